/* Holds a function to the calls that its address is seen to reach. Real code keeps functions of
   several types under one, and picks the cast by a tag. So an address must fit only one of the
   calls that it reaches from its source: a word of data, or the function that takes it. */
#include "verifier/link/facts/addresses.h"
#include "verifier/link/types/types-callbacks.h"
#include "verifier/link/types/types.h"

#include <string.h>

enum {
    WORD = 8,
    COLUMN_LIMIT = 63
};

/* Where addresses go: to a call, or to a parameter. */
struct destination {
    struct site site;
    const struct callback_call *calls;
    uint32_t call_count;
    bool is_doubtful; /* they may be meant for a call that is not among these */
};

/* A function's address, as it comes from one source. */
struct candidate {
    const void *source; /* a relocation, or a checked function */
    const struct checked_function *function;
    const struct unit *unit; /* that defines the function */
    bool fits;
    /* Of the first destination that it does not fit. */
    bool is_doubtful;
    struct site site;
    struct callback_call call;
};

/* A table as one destination reads it. Many calls read a table alike, and only the first goes
 * through it.
 */
struct reading {
    const struct section *section;
    int64_t low, high, stride;
    const void *destination; /* its parameter's calls, or its signature */
};

struct following {
    struct judge *judge;
    struct callbacks callbacks;
    htab_t candidates, readings;
    ARRAY(struct candidate *) misfits;
};

static hashval_t hash_candidate(const void *entry)
{
    return iterative_hash(entry, offsetof(struct candidate, unit), 0);
}

static int candidates_equal(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct candidate, unit)) == 0;
}

static hashval_t hash_reading(const void *entry)
{
    return iterative_hash(entry, sizeof(struct reading), 0);
}

static int readings_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct reading)) == 0;
}

/* By class and width alone: the rest of a signature is the business of the checker. */
static bool fits_call(const struct signature *call, const struct signature *definition,
                      struct error *difference)
{
    struct signature plain = *call;

    plain.flags = (call->flags & ~SIGNATURE_NORETURN) | SIGNATURE_RETURNS_TWICE;
    plain.clobbers = REGSET_ALL;
    return signature_fits(&plain, definition, difference);
}

static const struct checked_function *function_at(struct address address)
{
    uint32_t index = address_function(address);

    return !address.unit || index == NO_INDEX ||
                   (address.symbol && address.symbol->type == SYMBOL_IFUNC)
               ? NULL
               : &address.unit->interface.functions.items[index];
}

static void try_function(struct following *following, const void *source, struct address address,
                         const struct destination *destination)
{
    struct candidate key = {source, function_at(address), .unit = address.unit};
    struct error ignored;

    if (!key.function || !destination->call_count)
        return;

    struct candidate **slot =
        (struct candidate **)htab_find_slot(following->candidates, &key, INSERT);
    struct candidate *candidate = *slot = *slot ? *slot : xmemdup(&key, sizeof key, sizeof key);

    for (uint32_t i = 0; i < destination->call_count; i++)
        candidate->fits |=
            fits_call(destination->calls[i].signature, key.function->signature, &ignored);
    if (candidate->fits || candidate->site.unit)
        return;
    candidate->is_doubtful = destination->is_doubtful;
    candidate->site = destination->site;
    candidate->call = destination->calls[0];
    *ARRAY_PUSH(following->misfits) = candidate;
}

/* The bytes of the variable that an address lies in. */
static struct span variable_around(struct address address)
{
    const struct symbol *symbol = address_variable(address);

    return symbol ? (struct span){symbol->value, symbol->size}
                  : (struct span){address.offset, WORD};
}

/* Numbers beside the addresses may be tags, which say what each is for. */
static bool holds_numbers(const struct section *section, struct span variable)
{
    for (uint32_t at = variable.first; at < section->size && at - variable.first < variable.count;
         at++)
        if (section->bytes[at])
            return true;
    return false;
}

static struct address address_in_word(struct following *following, struct unit *unit,
                                      const struct relocation *word)
{
    return word->kind == RELOCATION_ABSOLUTE && word->size == WORD
               ? address_from(following->judge, unit, word->symbol, NO_INDEX, word->addend)
               : (struct address){0};
}

/* How many of a table's addresses, in a hundred, are unlike the one `stride` bytes on. */
static uint64_t irregularity(struct following *following, struct address start,
                             struct span variable, uint32_t stride)
{
    const struct section *section = address_section(start);
    uint64_t compared = 0, unlike = 0;
    struct error ignored;

    for (uint32_t i = section_relocations_from(section, variable.first);
         i < section->relocations.count &&
         section->relocations.items[i].offset - variable.first + stride < variable.count;
         i++) {
        const struct relocation *word = &section->relocations.items[i];
        const struct relocation *next = section_relocation_at(section, word->offset + stride);

        if (!next)
            continue;

        const struct checked_function *a =
            function_at(address_in_word(following, start.unit, word));
        const struct checked_function *b =
            function_at(address_in_word(following, start.unit, next));

        compared++;
        unlike += !a || !b ? a != b
                           : !fits_call(a->signature, b->signature, &ignored) ||
                                 !fits_call(b->signature, a->signature, &ignored);
    }
    return compared ? (100 * unlike + compared - 1) / compared : 0;
}

/* The checker knows only the power of two in the size of a table's rows. The odd factor is taken
   to be the one that makes its columns clearly the most regular. */
static uint32_t row_size(struct following *following, struct address start, struct span variable,
                         uint32_t stride)
{
    uint64_t least = irregularity(following, start, variable, stride);
    uint32_t best = stride;

    for (uint32_t factor = 3; factor <= COLUMN_LIMIT; factor += 2) {
        uint32_t size = factor * stride;

        if (variable.count % size || variable.count == size)
            continue;

        uint64_t found = irregularity(following, start, variable, size);

        if (2 * found < least) {
            least = found;
            best = size;
        }
    }
    return best;
}

static bool is_new_reading(struct following *following, struct reading reading)
{
    void **slot = htab_find_slot(following->readings, &reading, INSERT);

    if (*slot)
        return false;
    *slot = xmemdup(&reading, sizeof reading, sizeof reading);
    return true;
}

static void try_table(struct following *following, struct unit *unit,
                      const struct known_value *load, struct destination destination)
{
    struct address start = address_of_value(following->judge, unit, load);
    const struct section *section = address_section(start);
    uint64_t reach = load->is_unbounded ? UINT32_MAX : (uint64_t)load->high - load->low;
    uint32_t stride = load->stride;
    const void *reader =
        destination.calls->next || destination.calls->library_function || destination.call_count > 1
            ? (const void *)destination.calls
            : destination.calls->signature;

    if (!section || !section->relocations.count || section->code ||
        !is_new_reading(following,
                        (struct reading){section, start.offset, reach, load->stride, reader}))
        return;
    if (reach) {
        struct span variable = variable_around(start);
        uint64_t rest = (uint64_t)variable.first + variable.count - 1 - start.offset;

        /* A choice among variables looks like an index that runs from one into the next. */
        if (!load->is_unbounded && !start.symbol && reach > rest &&
            address_variable((struct address){unit, start.section, start.offset + reach, NULL}))
            return;
        reach = reach < rest ? reach : rest;
        stride = row_size(following, start, variable, stride < WORD ? WORD : stride);
        destination.is_doubtful |= holds_numbers(section, variable);
    }
    for (uint32_t i = section_relocations_from(section, start.offset);
         i < section->relocations.count; i++) {
        const struct relocation *word = &section->relocations.items[i];
        uint64_t distance = word->offset - start.offset;

        if (distance > reach)
            break;
        if (distance % stride == 0)
            try_function(following, word, address_in_word(following, start.unit, word),
                         &destination);
    }
}

static void try_value(struct following *following, struct unit *unit,
                      const struct known_value *value, const struct destination *destination)
{
    if (value->kind == KNOWN_ADDRESS)
        try_function(following,
                     &unit->interface.functions.items[destination->site.location.function],
                     address_of_value(following->judge, unit, value), destination);
    else if (value->kind == KNOWN_LOAD && destination->call_count)
        try_table(following, unit, value, *destination);
}

static bool may_be_function(struct following *following, struct unit *unit,
                            const struct known_value *value)
{
    if (value->kind != KNOWN_ADDRESS && value->kind != KNOWN_LOAD)
        return false;

    const struct section *section =
        address_section(address_of_value(following->judge, unit, value));

    return section && (value->kind == KNOWN_ADDRESS ? section->code : section->relocations.count);
}

static void follow_call(struct following *following, struct unit *unit,
                        const struct call_site *call)
{
    const struct known_value *values = unit->interface.values.items;
    struct site site = {unit, call->location};
    struct callback_call own = {call_site_signature(unit, call), .site = site};

    for (uint32_t i = 0; i < call->targets.count; i++)
        try_value(following, unit, &values[call->targets.first + i],
                  &(struct destination){site, &own, 1, false});
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        const struct known_value *value = &values[call->arguments.first + i];
        const struct callback *taker =
            may_be_function(following, unit, value)
                ? callback_of(&following->callbacks, unit, call, value->argument)
                : NULL;

        if (taker)
            try_value(following, unit, value,
                      &(struct destination){site, taker->calls, taker->call_count, taker->escapes});
    }
}

static void follow_store(struct following *following, struct unit *unit,
                         const struct pointer_store *store)
{
    const struct callback *variable = callback_stored(&following->callbacks, unit, store);

    for (uint32_t i = 0; variable && i < store->values.count; i++)
        try_value(
            following, unit, &unit->interface.values.items[store->values.first + i],
            &(struct destination){
                {unit, store->location}, variable->calls, variable->call_count, variable->escapes});
}

/* Beside the call that it does not fit there may be one that it does, whose pointer was lost. */
static bool may_fit_nearby(const struct candidate *candidate, struct site site)
{
    struct error ignored;

    if (!site.unit)
        return false;

    const struct interface *interface = &site.unit->interface;
    struct span calls = interface->functions.items[site.location.function].call_sites;

    for (uint32_t i = 0; i < calls.count; i++) {
        const struct call_site *call = &interface->call_sites.items[calls.first + i];

        if (call_is_indirect(call) && !call->targets.count &&
            fits_call(call_site_signature(site.unit, call), candidate->function->signature,
                      &ignored))
            return true;
    }
    return false;
}

/* A result that a function does not give does harm only if something looks at it, and a call that
   merely returns it, as pthread_create's does, cannot show that. */
static bool only_lacks_result(const struct signature *call, const struct signature *definition)
{
    struct signature statement = *call;
    struct error ignored;

    statement.results = (struct passing){0};
    return !definition->results.registers && fits_call(&statement, definition, &ignored);
}

static void report(struct judge *judge, const struct candidate *candidate)
{
    const struct callback_call *last = callback_last_call(&candidate->call);
    const struct signature *definition = candidate->function->signature;
    struct site defined = {candidate->unit,
                           {candidate->function->entry,
                            candidate->function - candidate->unit->interface.functions.items}};
    const char *name = site_function_name(defined);
    bool is_doubtful = candidate->is_doubtful || judge->program->options.probe ||
                       (last->library_function && only_lacks_result(last->signature, definition));
    struct complaint complaint = {.kind = FINDING_TARGET_MISMATCH,
                                  .severity = is_doubtful ? SEVERITY_WARNING : SEVERITY_VIOLATED,
                                  .site = candidate->site,
                                  .cause = candidate->function};
    struct error difference;

    if (may_fit_nearby(candidate, last->site))
        return;
    name = name ? name : "(unnamed)";
    if (candidate->function->symbol != NO_INDEX)
        complaint.callee = (struct binding){
            name, (struct unit *)candidate->unit,
            .symbol = &candidate->unit->object.symbols.items[candidate->function->symbol]};

    struct finding *finding =
        judge_report(judge, complaint, "'%s' does not fit the call that its address reaches", name);

    fits_call(last->signature, definition, &difference);
    finding_note(finding, NOWHERE, "%s", difference.text);
    note_signature(finding, last->site.unit ? last->site.unit->name : last->library_function,
                   "calls it as", last->site.unit, NO_INDEX, last->signature);
    note_signature(finding, candidate->unit->name, "defines it as", candidate->unit,
                   candidate->function->symbol, definition);
    if (last->site.unit)
        finding_note(finding, last->site, "the call is");
    finding_note(finding, defined, "the definition is");
}

void check_indirect_calls(struct judge *judge)
{
    struct following following = {
        judge, .candidates = htab_create(0, hash_candidate, candidates_equal, free),
        .readings = htab_create(0, hash_reading, readings_equal, free)};

    callbacks_open(&following.callbacks, judge);
    FOR_EACH (unit, judge->program->units) {
        if (unit->standing != STANDING_CHECKED || !unit->interface.values.count)
            continue;
        FOR_EACH (call, unit->interface.call_sites)
            if (call->location.function != NO_INDEX &&
                !unit_discards(unit, call->location.position))
                follow_call(&following, unit, call);
    }
    FOR_EACH (unit, judge->program->units)
        FOR_EACH (store, unit->interface.stores)
            follow_store(&following, unit, store);
    FOR_EACH (candidate, following.misfits)
        if (!(*candidate)->fits)
            report(judge, *candidate);
    ARRAY_FREE(following.misfits);
    htab_delete(following.candidates);
    htab_delete(following.readings);
    callbacks_free(&following.callbacks);
}

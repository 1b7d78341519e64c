/* Finding the functions that the compiler did not describe. */
#include "emit/inference.h"

static struct code *code_of(struct inference *in)
{
    return &in->searcher.checker.code;
}

/* A function with no instructions shares its entry with the next, which is the one to keep. Later
   functions have later signatures; but one that was only found gives way to one described. */
static int function_order(const void *a, const void *b)
{
    const struct draft_function *first = a, *second = b;
    int order = position_compare(first->claim.entry, second->claim.entry);

    if (order || first->is_described != second->is_described)
        return order ? order : second->is_described - first->is_described;
    return (first->claim.signature < second->claim.signature) -
           (first->claim.signature > second->claim.signature);
}

/* Of two claims of one kind about one instruction, the later has the later target list. */
static int site_order(const void *a, const void *b)
{
    const struct site_claim *first = a, *second = b;
    int order = position_compare(first->end, second->end);

    if (order || first->kind != second->kind)
        return order ? order : first->kind - second->kind;
    return (first->targets.first < second->targets.first) -
           (first->targets.first > second->targets.first);
}

static void publish_functions(struct inference *in)
{
    struct certificate *certificate = in->certificate;
    uint32_t kept = 0;

    ARRAY_SORT(in->functions, function_order);
    certificate->functions.count = 0;
    FOR_EACH (function, in->functions) {
        if (kept &&
            position_equal(function->claim.entry, in->functions.items[kept - 1].claim.entry)) {
            in->functions.items[kept - 1].is_public |= function->is_public;
            continue;
        }
        in->functions.items[kept++] = *function;
        *ARRAY_PUSH(certificate->functions) = function->claim;
    }
    in->functions.count = kept;
}

static void publish_sites(struct inference *in)
{
    struct certificate *certificate = in->certificate;
    uint32_t kept = 0;

    FOR_EACH (site, in->new_sites)
        *ARRAY_PUSH(certificate->sites) = *site;
    in->new_sites.count = 0;
    ARRAY_SORT(certificate->sites, site_order);
    FOR_EACH (site, certificate->sites) {
        const struct site_claim *last = kept ? &certificate->sites.items[kept - 1] : NULL;

        if (site->end.offset &&
            !(last && position_equal(last->end, site->end) && last->kind == site->kind))
            certificate->sites.items[kept++] = *site;
    }
    certificate->sites.count = kept;
}

void publish_claims(struct inference *in)
{
    publish_functions(in);
    publish_sites(in);
    code_index(code_of(in), in->certificate);
}

static void add_entry(struct inference *in, struct position entry, bool is_public)
{
    if (!code_contains(code_of(in), entry))
        return;

    uint32_t known = code_function_at(code_of(in), entry);

    if (known != NO_INDEX) {
        in->functions.items[known].is_public |= is_public;
        return;
    }
    struct signature guess = {.flags = SIGNATURE_UNTYPED};

    *ARRAY_PUSH(in->functions) = (struct draft_function){
        .claim = {.entry = entry,
                  .from_c = in->is_foreign_output && *code_mark(code_of(in), entry) & MARK_WALL,
                  .signature = add_signature(in->certificate, guess)},
        .is_public = is_public};
    in->has_learned = true;
}

/* GCC gives the part that it splits off a function a symbol, though nothing calls it. */
static bool is_cold_part(const struct symbol *symbol)
{
    const char *suffix = strstr(symbol->name, ".cold");

    return suffix && (!suffix[5] || suffix[5] == '.');
}

void find_named_entries(struct inference *in)
{
    const struct object *object = in->object;

    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const struct symbol *symbol = &object->symbols.items[i];
        bool is_public = symbol_is_entry(code_of(in), i);

        if (is_public || (symbol->type == SYMBOL_FUNCTION && !is_cold_part(symbol)))
            add_entry(in, symbol_position(object, i, 0), is_public);
    }
    for (uint32_t i = 0; i < object->sections.count; i++) {
        const struct section *section = &object->sections.items[i];

        if (section->called_by_loader)
            FOR_EACH (word, section->relocations)
                add_entry(in, symbol_position(object, word->symbol, word->addend), true);
    }
    publish_claims(in);
}

/* A routine that has been found is marked as named, so that it is added once. */
void find_called_entries(struct inference *in)
{
    const struct graph *graph = &in->searcher.checker.graph;
    uint32_t known = in->functions.count;

    for (uint32_t i = 0; i < in->functions.count; i++) {
        if (in->functions.items[i].is_explored ||
            !searcher_focus(&in->searcher, in->functions.items[i].claim.entry))
            continue;
        in->functions.items[i].is_explored = true;
        FOR_EACH (call, graph->transfers) {
            struct position entry = call->callee.position;

            if (call->kind != TRANSFER_CALL || call->callee.function != NO_INDEX ||
                entry.section == NO_INDEX || *code_mark(code_of(in), entry) & MARK_DATA)
                continue;
            *code_mark(code_of(in), entry) |= MARK_DATA;
            add_entry(in, entry, false);
        }
    }
    if (in->functions.count != known)
        publish_claims(in);
}

void note_data_access(struct checker *c, const struct access *access)
{
    struct value start = access->address;

    start.index = NO_ATOM;
    start.scale = 0;

    struct position position = code_position_of(c, start);

    if (position.section != NO_INDEX)
        *ARRAY_PUSH(inference_of(c)->read_as_data) = position;
}

/* Whether every path from here is made of instructions, and some path leaves. */
static bool looks_like_function(struct inference *in, struct position entry)
{
    bool leaves = false;

    if (!searcher_focus(&in->searcher, entry))
        return false;
    FOR_EACH (transfer, in->searcher.checker.graph.transfers) {
        if (transfer->kind >= TRANSFER_FAR ||
            (transfer->falls_off && transfer->kind != TRANSFER_CALL))
            return false;
        leaves |= transfer->kind != TRANSFER_LOCAL;
    }
    return leaves;
}

static uint32_t end_of_gap(const struct inference *in, struct position start)
{
    const uint8_t *marks = in->searcher.checker.code.sections[start.section].marks;
    uint32_t end = start.offset + 1;

    while (end < in->object->sections.items[start.section].size &&
           !(marks[end] & (MARK_LENGTH | MARK_TAKEN | MARK_WALL)))
        end++;
    return end;
}

static void find_taken_in_section(struct inference *in, uint32_t section, uint32_t *next_read)
{
    const uint8_t *marks = code_of(in)->sections[section].marks;
    bool is_in_c = false;

    for (struct position at = {section, 0}; at.offset < in->object->sections.items[section].size;) {
        uint8_t mark = marks[at.offset];
        uint32_t end = mark & MARK_LENGTH ? at.offset + (mark & MARK_LENGTH) : end_of_gap(in, at);

        if (mark & MARK_WALL) {
            uint32_t function = code_function_at(code_of(in), at);

            is_in_c = function != NO_INDEX && in->functions.items[function].is_described;
        }
        while (*next_read < in->read_as_data.count &&
               position_compare(in->read_as_data.items[*next_read], at) < 0)
            ++*next_read;

        bool is_read = *next_read < in->read_as_data.count &&
                       position_compare(in->read_as_data.items[*next_read],
                                        (struct position){section, end}) < 0;

        if ((mark & (MARK_LENGTH | MARK_TAKEN | MARK_DATA)) == MARK_TAKEN && !is_read &&
            (!is_in_c || code_statement_at(code_of(in), at)) && looks_like_function(in, at))
            add_entry(in, at, true);
        at.offset = end;
    }
}

/* An address that nothing has reached is a callback's, unless it is that of data. */
void find_taken_entries(struct inference *in)
{
    uint32_t next_read = 0;

    ARRAY_SORT(in->read_as_data, position_order);
    for (uint32_t i = 0; i < in->object->sections.count; i++)
        if (code_of(in)->sections[i].marks)
            find_taken_in_section(in, i, &next_read);
}

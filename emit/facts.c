#include "emit/facts.h"

#include "verifier/base/iberty.h"

#include <sodium.h>
#include <string.h>

/* Both tables find an entry by the string that it starts with. */
struct known_signature {
    const char *text;
    uint32_t index;
};

struct reader {
    const struct object *object;
    struct decoder *decoder;
    struct draft *draft;
    struct certificate *certificate;
    htab_t symbols, signatures;
    char *rest; /* of the line */
    bool malformed;
    ARRAY(uint32_t) functions; /* each function fact's claim, or NO_INDEX if it was dropped */
    struct position body;      /* where the last function's own instructions start */
    struct span targets;
};

static const struct position nowhere = {NO_INDEX, 0};

static hashval_t hash_entry(const void *entry)
{
    return htab_hash_string(*(const char *const *)entry);
}

static int entries_equal(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b) == 0;
}

static void index_code_symbols(struct reader *reader)
{
    const struct object *object = reader->object;

    reader->symbols = htab_create(2 * object->symbols.count, hash_entry, entries_equal, NULL);
    FOR_EACH (symbol, object->symbols)
        if (symbol_in_section(symbol) && symbol->type != SYMBOL_SECTION &&
            object->sections.items[symbol->section].code &&
            symbol->value <= object->sections.items[symbol->section].size)
            *htab_find_slot(reader->symbols, symbol, INSERT) = symbol;
}

static struct position find_place(const struct reader *reader, const char *name)
{
    const struct symbol *symbol = htab_find(reader->symbols, &name);

    return symbol ? (struct position){symbol->section, symbol->value} : nowhere;
}

static const char *take_word(struct reader *reader)
{
    const char *word = strsep(&reader->rest, " ");

    reader->malformed |= !word;
    return word ? word : "";
}

static struct position take_place(struct reader *reader)
{
    return find_place(reader, take_word(reader));
}

/* Reads a number that one of `ends`, or the end of the text, follows. */
static int64_t scan_number(struct reader *reader, const char **text, const char *ends)
{
    char *end;
    uint64_t number = strtoull(*text, &end, 0);

    reader->malformed |= end == *text || !strchr(ends, *end);
    *text = end;
    return (int64_t)number;
}

static int64_t take_number(struct reader *reader)
{
    const char *word = take_word(reader);

    return scan_number(reader, &word, "");
}

static bool skip(const char **text, char expected)
{
    bool found = **text == expected;

    *text += found;
    return found;
}

/* (REGISTER:SIZE,...) */
static void scan_passing(struct reader *reader, const char **text, struct passing *passing)
{
    reader->malformed |= !skip(text, '(');
    while (!reader->malformed && !skip(text, ')')) {
        uint64_t reg = scan_number(reader, text, ":");

        if (!skip(text, ':') || reg >= PASSING_REGISTERS) {
            reader->malformed = true;
            return;
        }
        passing->registers |= REGSET(reg);
        passing->size[reg] = scan_number(reader, text, ",)");
        skip(text, ',');
    }
}

static uint64_t scan_field(struct reader *reader, const char **text)
{
    uint64_t number = scan_number(reader, text, "/(");

    skip(text, '/');
    return number;
}

static struct signature scan_signature(struct reader *reader, const char *text)
{
    struct signature signature = {0};

    signature.type = scan_field(reader, &text);
    signature.clobbers = scan_field(reader, &text) & REGSET_ALL & ~REGSET(GPR_RSP);
    signature.flags = scan_field(reader, &text) & SIGNATURE_ALL_FLAGS;
    signature.stack_bytes = scan_field(reader, &text);
    signature.x87_results = scan_field(reader, &text);
    scan_passing(reader, &text, &signature.arguments);
    scan_passing(reader, &text, &signature.results);
    return signature;
}

static uint32_t take_signature(struct reader *reader)
{
    const char *text = take_word(reader);
    struct known_signature **known =
        (struct known_signature **)htab_find_slot(reader->signatures, &text, INSERT);

    if (!*known) {
        *known = XNEW(struct known_signature);
        **known = (struct known_signature){text, reader->certificate->signatures.count};
        *ARRAY_PUSH(reader->certificate->signatures) = scan_signature(reader, text);
    }
    return (*known)->index;
}

static void add_site(struct reader *reader, struct site_claim site)
{
    if (site.end.section != NO_INDEX)
        *ARRAY_PUSH(reader->certificate->sites) = site;
}

static void read_type(struct reader *reader)
{
    uint64_t type = take_number(reader);

    reader->malformed |= !reader->rest;
    *ARRAY_PUSH(reader->draft->names) = (struct type_name){type, reader->rest};
}

static void read_types(struct reader *reader)
{
    const char *digits = take_word(reader);
    size_t length = strlen(digits), size = 0;

    ARRAY_RESERVE(reader->draft->types, length / 2 + 1);
    reader->malformed |= sodium_hex2bin(reader->draft->types.items, length / 2, digits, length,
                                        NULL, &size, NULL) != 0;
    reader->draft->types.count = size;
}

/* The name of an `asm("...")` label may be in quotes, which the assembler removes. */
static const char *unquote(char *name)
{
    size_t length = strlen(name);

    if (length < 2 || name[0] != '"' || name[length - 1] != '"')
        return name;
    name[length - 1] = '\0';
    return name + 1;
}

static void read_function(struct reader *reader)
{
    struct certificate *certificate = reader->certificate;
    struct function_claim function = {.signature = NO_INDEX,
                                      .objects = {certificate->objects.count, 0}};

    function.from_c = take_number(reader);
    function.inlined = take_number(reader);
    function.entry = reader->rest ? find_place(reader, unquote(reader->rest)) : nowhere;
    reader->body = function.entry;
    if (function.entry.section == NO_INDEX) {
        *ARRAY_PUSH(reader->functions) = NO_INDEX;
        return;
    }
    *ARRAY_PUSH(reader->functions) = certificate->functions.count;
    *ARRAY_PUSH(certificate->functions) = function;
}

static struct function_claim *find_function(struct reader *reader, uint64_t number)
{
    reader->malformed |= number >= reader->functions.count;
    if (reader->malformed || reader->functions.items[number] == NO_INDEX)
        return NULL;
    return &reader->certificate->functions.items[reader->functions.items[number]];
}

static void read_signature(struct reader *reader)
{
    struct function_claim *function = find_function(reader, take_number(reader));

    if (function)
        function->signature = take_signature(reader);
}

static void read_object(struct reader *reader)
{
    struct function_claim *function = find_function(reader, reader->functions.count - 1);
    enum frame_area area = strcmp(take_word(reader), "entry") == 0 ? AREA_ENTRY : AREA_REALIGNED;
    int64_t offset = take_number(reader);
    int64_t size = take_number(reader);

    if (!function || offset < INT32_MIN || size < 0 || size > INT32_MAX ||
        offset > INT32_MAX - size)
        return;
    *ARRAY_PUSH(reader->certificate->objects) = (struct frame_object){offset, size, area};
    function->objects.count++;
}

static void read_targets(struct reader *reader)
{
    struct certificate *certificate = reader->certificate;
    uint32_t first = certificate->targets.count, distinct = 0;

    while (reader->rest) {
        struct position target = take_place(reader);

        if (target.section != NO_INDEX)
            *ARRAY_PUSH(certificate->targets) = target;
    }
    if (certificate->targets.count > first) {
        struct position *targets = certificate->targets.items + first;

        qsort(targets, certificate->targets.count - first, sizeof *targets, position_order);
        for (uint32_t i = 0; i < certificate->targets.count - first; i++)
            if (distinct == 0 || !position_equal(targets[i], targets[distinct - 1]))
                targets[distinct++] = targets[i];
    }
    certificate->targets.count = first + distinct;
    reader->targets = (struct span){first, distinct};
}

static struct position end_of_first_call(const struct reader *reader, struct position at)
{
    const struct section *section = &reader->object->sections.items[at.section];
    struct instruction instruction;

    while (section->bytes && decode(reader->decoder, section->bytes + at.offset,
                                    section->size - at.offset, &instruction) == DECODE_OK) {
        at.offset += instruction.form->length;
        if (instruction.form->control == CONTROL_CALL ||
            instruction.form->control == CONTROL_INDIRECT_CALL)
            return at;
    }
    return nowhere;
}

static void read_profiled(struct reader *reader)
{
    uint32_t signature = take_signature(reader);

    if (reader->body.section != NO_INDEX)
        reader->body = end_of_first_call(reader, reader->body);
    add_site(reader, (struct site_claim){reader->body, SITE_CALL, .signature = signature});
}

static void read_dead_entry(struct reader *reader)
{
    add_site(reader, (struct site_claim){reader->body, .kind = SITE_DEAD_END});
}

static void read_asm(struct reader *reader)
{
    struct asm_claim statement = {.start = take_place(reader), .labels = reader->targets};
    struct position end = take_place(reader);

    statement.length = end.offset - statement.start.offset;
    statement.inputs = take_number(reader) & REGSET_ALL;
    statement.outputs = take_number(reader) & REGSET_ALL;
    statement.clobbers = take_number(reader) & REGSET_ALL;
    statement.clobbers_memory = take_number(reader);
    if (end.section != NO_INDEX && end.section == statement.start.section &&
        end.offset > statement.start.offset)
        *ARRAY_PUSH(reader->certificate->statements) = statement;
}

static void read_source_call(struct reader *reader)
{
    struct source_call call = {.place = take_number(reader)};

    call.inlined = take_number(reader);
    call.callee = take_word(reader);
    call.caller = reader->rest ? find_place(reader, unquote(reader->rest)) : nowhere;
    *ARRAY_PUSH(reader->draft->source_calls) = call;
}

static void read_site(struct reader *reader, enum site_kind kind)
{
    struct site_claim site = {take_place(reader), .kind = kind};
    bool numbered = kind == SITE_TABLE_JUMP || kind == SITE_RECEIVERS;

    if (kind == SITE_CALL)
        site.signature = take_signature(reader);
    if (numbered)
        site.number = take_number(reader);
    if (numbered || kind == SITE_COMPUTED_JUMP)
        site.targets = reader->targets;
    add_site(reader, site);
}

static const char *const site_keywords[SITE_KIND_COUNT] = {
    [SITE_CALL] = "call",
    [SITE_TABLE_JUMP] = "table-jump",
    [SITE_COMPUTED_JUMP] = "computed-jump",
    [SITE_NONLOCAL_JUMP] = "nonlocal-jump",
    [SITE_RECEIVERS] = "receivers",
    [SITE_DEAD_END] = "dead-end",
    [SITE_DEAD_BRANCH] = "dead-branch",
};

static const struct {
    const char *keyword;
    void (*read)(struct reader *);
} other_facts[] = {
    {"object", read_object},
    {"function", read_function},
    {"signature", read_signature},
    {"type", read_type},
    {"types", read_types},
    {"targets", read_targets},
    {"asm", read_asm},
    {"profiled", read_profiled},
    {"dead-entry", read_dead_entry},
    {"source-call", read_source_call},
};

static void read_fact(struct reader *reader)
{
    const char *keyword = take_word(reader);

    for (enum site_kind kind = 0; kind < SITE_KIND_COUNT; kind++) {
        if (site_keywords[kind] && strcmp(keyword, site_keywords[kind]) == 0) {
            read_site(reader, kind);
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(other_facts); i++) {
        if (strcmp(keyword, other_facts[i].keyword) == 0) {
            other_facts[i].read(reader);
            return;
        }
    }
    reader->malformed |= *keyword != '\0';
}

bool facts_read(char *text, const struct object *object, struct decoder *decoder,
                struct draft *draft, struct error *error)
{
    struct reader reader = {object, decoder, draft, &draft->certificate, .body = nowhere};
    unsigned line = 0;

    index_code_symbols(&reader);
    reader.signatures = htab_create(64, hash_entry, entries_equal, free);
    for (; text && !reader.malformed; line++) {
        reader.rest = strsep(&text, "\n");
        read_fact(&reader);
    }
    htab_delete(reader.symbols);
    htab_delete(reader.signatures);
    ARRAY_FREE(reader.functions);

    if (reader.malformed)
        return fail(error, "line %u of the facts is malformed", line);
    FOR_EACH (function, draft->certificate.functions)
        if (function->signature == NO_INDEX)
            return fail(error, "the facts end before every function has a signature");
    return true;
}

void draft_free(struct draft *draft)
{
    certificate_free(&draft->certificate);
    ARRAY_FREE(draft->names);
    ARRAY_FREE(draft->types);
    ARRAY_FREE(draft->source_calls);
}

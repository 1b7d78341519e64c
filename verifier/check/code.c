#include "verifier/check/code.h"

#include "verifier/base/iberty.h"

#include <elf.h>

bool symbol_is_entry(const struct code *code, uint32_t symbol)
{
    const struct symbol *named = &code->object->symbols.items[symbol];

    if (named->type == SYMBOL_IFUNC)
        return named->section != SECTION_UNDEFINED;
    return named->binding != BINDING_LOCAL && named->type != SYMBOL_DATA &&
           code_contains(code, symbol_position(code->object, symbol, 0));
}

bool section_is_run_in_place(const struct section *section)
{
    return section->size && (!strcmp(section->name, ".init") || !strcmp(section->name, ".fini"));
}

static void mark_if_code(struct code *code, struct position position, enum mark mark)
{
    if (code_contains(code, position))
        *code_mark(code, position) |= mark;
}

static void mark_symbols(struct code *code)
{
    const struct object *object = code->object;

    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const struct symbol *symbol = &object->symbols.items[i];

        if (symbol->type == SYMBOL_DATA)
            mark_if_code(code, symbol_position(object, i, 0), MARK_DATA);
        if (symbol->type != SYMBOL_FUNCTION && symbol->type != SYMBOL_IFUNC)
            continue;
        mark_if_code(code, symbol_position(object, i, 0), MARK_WALL);
        mark_if_code(code, symbol_position(object, i, (int64_t)symbol->size), MARK_WALL);
    }
}

static void mark_addresses_in_data(struct code *code)
{
    const struct object *object = code->object;

    FOR_EACH (section, object->sections) {
        if (!section->loaded || section->code)
            continue;
        FOR_EACH (relocation, section->relocations)
            if (relocation->kind == RELOCATION_ABSOLUTE)
                mark_if_code(code, symbol_position(object, relocation->symbol, relocation->addend),
                             MARK_TAKEN);
    }
}

static uint32_t bucket_count(const struct section *section)
{
    return section->size / BUCKET_SIZE + 1;
}

static void init_section(struct code_section *code, const struct section *section)
{
    const struct relocation *relocations = section->relocations.items;
    uint32_t next = 0;

    code->marks = xcalloc((size_t)section->size + MARK_SLACK, sizeof *code->marks);
    code->nodes = xcalloc((size_t)section->size + 1, sizeof *code->nodes);
    code->buckets = xcalloc(bucket_count(section), sizeof *code->buckets);
    code->marks[section->size] = MARK_WALL;
    FOR_EACH (relocation, section->relocations)
        code->has_tls_sequences |=
            relocation->type == R_X86_64_TLSGD || relocation->type == R_X86_64_TLSLD;
    for (uint32_t i = 0; i < bucket_count(section); i++) {
        while (next < section->relocations.count &&
               relocations[next].offset + relocations[next].size < i * BUCKET_SIZE)
            next++;
        code->buckets[i].relocation = next;
    }
}

void code_init(struct code *code, const struct object *object, struct decoder *decoder)
{
    *code = (struct code){.object = object, .decoder = decoder};
    code->sections = xcalloc(object->sections.count, sizeof *code->sections);
    for (uint32_t i = 0; i < object->sections.count; i++) {
        const struct section *section = &object->sections.items[i];

        if (section->code && section->size) {
            init_section(&code->sections[i], section);
            code->size += section->size;
        }
    }
    mark_symbols(code);
    mark_addresses_in_data(code);
}

void code_free(struct code *code)
{
    for (uint32_t i = 0; i < code->object->sections.count; i++) {
        free(code->sections[i].marks);
        free(code->sections[i].nodes);
        free(code->sections[i].buckets);
    }
    free(code->sections);
    ARRAY_FREE(code->imports);
}

static void index_buckets(struct code *code)
{
    const struct certificate *certificate = code->certificate;
    uint32_t function = 0, site = 0;

    for (uint32_t s = 0; s < code->object->sections.count; s++) {
        struct bucket *buckets = code->sections[s].buckets;

        for (uint32_t i = 0; buckets && i < bucket_count(&code->object->sections.items[s]); i++) {
            struct position start = {s, i * BUCKET_SIZE};

            while (function < certificate->functions.count &&
                   position_compare(certificate->functions.items[function].entry, start) < 0)
                function++;
            while (site < certificate->sites.count &&
                   position_compare(certificate->sites.items[site].end, start) < 0)
                site++;
            buckets[i].function = function;
            buckets[i].site = site;
        }
    }
}

static int import_order(const void *a, const void *b)
{
    const struct import *first = a, *second = b;

    return position_compare((struct position){first->record, first->symbol},
                            (struct position){second->record, second->symbol});
}

static void index_imports(struct code *code)
{
    const struct certificate *certificate = code->certificate;

    code->imports.count = 0;
    FOR_EACH (claim, certificate->imports) {
        const struct record *record = code_record_at(code, claim->relocation);
        const struct relocation *relocation = section_relocation_at(
            &code->object->sections.items[claim->relocation.section], claim->relocation.offset);

        if (record && relocation)
            *ARRAY_PUSH(code->imports) = (struct import){record - certificate->records.items,
                                                         relocation->symbol, claim->signature};
    }
    ARRAY_SORT(code->imports, import_order);
}

static void mark_claim(struct code *code, struct position end)
{
    if (code->sections[end.section].marks)
        *code_mark(code, end) |= MARK_CLAIM;
}

void code_index(struct code *code, const struct certificate *certificate)
{
    code->certificate = certificate;
    index_buckets(code);
    index_imports(code);
    FOR_EACH (function, certificate->functions)
        if (function->from_c)
            mark_if_code(code, function->entry, MARK_WALL);
    FOR_EACH (site, certificate->sites)
        mark_claim(code, site->end);
    FOR_EACH (statement, certificate->statements)
        mark_claim(code, (struct position){statement->start.section,
                                           statement->start.offset + statement->length});
}

uint32_t code_function_at(const struct code *code, struct position entry)
{
    const struct certificate *certificate = code->certificate;

    for (uint32_t i = code_bucket(code, entry)->function; i < certificate->functions.count; i++) {
        int order = position_compare(certificate->functions.items[i].entry, entry);

        if (order >= 0)
            return order ? NO_INDEX : i;
    }
    return NO_INDEX;
}

struct claims code_claims_at(const struct code *code, struct position end)
{
    const struct certificate *certificate = code->certificate;
    struct claims claims = {{NULL}};

    for (uint32_t i = code_bucket(code, end)->site; i < certificate->sites.count; i++) {
        const struct site_claim *site = &certificate->sites.items[i];
        int order = position_compare(site->end, end);

        if (order > 0)
            break;
        if (!order)
            claims.of[site->kind] = site;
    }
    return claims;
}

static int locate_in_extent(struct position position, struct position start, uint32_t length)
{
    int order = position_compare(position, start);

    return order > 0 && position.section == start.section && position.offset - start.offset < length
               ? 0
               : order;
}

static int locate_in_statement(const void *key, const void *item)
{
    const struct asm_claim *statement = item;

    return locate_in_extent(*(const struct position *)key, statement->start, statement->length);
}

static int locate_in_record(const void *key, const void *item)
{
    const struct record *record = item;

    return locate_in_extent(*(const struct position *)key, record->start, record->length);
}

const struct asm_claim *code_statement_at(const struct code *code, struct position position)
{
    return ARRAY_SEARCH(code->certificate->statements, &position, locate_in_statement);
}

const struct record *code_record_at(const struct code *code, struct position position)
{
    return ARRAY_SEARCH(code->certificate->records, &position, locate_in_record);
}

const struct signature *code_import(const struct code *code, struct position position,
                                    uint32_t symbol)
{
    const struct record *record = code_record_at(code, position);

    if (!record)
        return NULL;

    struct import key = {record - code->certificate->records.items, symbol, 0};
    const struct import *found = ARRAY_SEARCH(code->imports, &key, import_order);

    return found ? &code->certificate->signatures.items[found->signature] : NULL;
}

#include "verifier/cli/gate/lto-resolution.h"

#include <string.h>

/* A line is "SLOT UNIT OUTCOME NAME". */
struct resolved_symbol {
    const char *slot, *unit, *outcome, *name;
    uint32_t source;
};

static hashval_t hash_symbol(const void *symbol)
{
    return htab_hash_string(((const struct resolved_symbol *)symbol)->name);
}

static int have_one_name(const void *a, const void *b)
{
    return strcmp(((const struct resolved_symbol *)a)->name,
                  ((const struct resolved_symbol *)b)->name) == 0;
}

static bool prevails(const struct resolved_symbol *symbol)
{
    return strncmp(symbol->outcome, "PREVAILING_DEF", strlen("PREVAILING_DEF")) == 0;
}

/* They follow the line "LABEL COUNT". */
static bool read_symbols(struct resolution *resolution, char **rest, const char *label,
                         uint32_t source)
{
    size_t length = strlen(label);

    if (!*rest || strncmp(*rest, label, length) != 0)
        return false;
    *rest += length;

    struct span *span = &resolution->of_source[source];
    *span = (struct span){resolution->symbols.count, strtoul(strsep(rest, "\n"), NULL, 10)};
    for (uint32_t i = 0; i < span->count; i++) {
        struct resolved_symbol *symbol = ARRAY_PUSH(resolution->symbols);

        symbol->slot = strsep(rest, " ");
        symbol->unit = strsep(rest, " ");
        symbol->outcome = strsep(rest, " ");
        symbol->name = strsep(rest, "\n");
        symbol->source = source;
        if (!*rest)
            return false;
    }
    return true;
}

bool resolution_read(struct resolution *resolution, const char *path,
                     const struct lto_sources *sources, struct error *error)
{
    struct source file;

    *resolution = (struct resolution){
        .of_source = xcalloc(sources->list.count, sizeof *resolution->of_source),
        .definitions = htab_create(0, hash_symbol, have_one_name, NULL)};
    if (!source_open(&file, path, error))
        return false;

    char *rest = resolution->text = xmemdup(file.input.bytes, file.input.size, file.input.size + 1);
    input_close(&file.input);
    strsep(&rest, "\n");
    for (uint32_t i = 0; i < sources->list.count; i++)
        if (!read_symbols(resolution, &rest, sources->list.items[i].label, i))
            return fail(error, "%s: the linker's list of its symbols cannot be read",
                        sources->list.items[i].label);
    FOR_EACH (symbol, resolution->symbols)
        if (prevails(symbol))
            *htab_find_slot(resolution->definitions, symbol, INSERT) = symbol;
    return true;
}

static bool has_lost(const struct resolved_symbol *symbol)
{
    return strncmp(symbol->outcome, "PREEMPTED", strlen("PREEMPTED")) == 0;
}

bool resolution_has_loser(const struct resolution *resolution, uint32_t source)
{
    struct span span = resolution->of_source[source];

    for (uint32_t i = span.first; i < span.first + span.count; i++)
        if (has_lost(&resolution->symbols.items[i]))
            return true;
    return false;
}

void resolution_part_losers(const struct resolution *resolution, bool *apart)
{
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (symbol, resolution->symbols) {
            const struct resolved_symbol *winner = has_lost(symbol) && !apart[symbol->source]
                                                       ? htab_find(resolution->definitions, symbol)
                                                       : NULL;
            if (winner && apart[winner->source])
                changed = apart[symbol->source] = true;
        }
    }
}

/* The names that some object which is apart has anything to do with. */
static htab_t names_used_apart(const struct resolution *resolution, const bool *apart)
{
    htab_t names = htab_create(0, hash_symbol, have_one_name, NULL);

    FOR_EACH (symbol, resolution->symbols)
        if (apart[symbol->source])
            *htab_find_slot(names, symbol, INSERT) = symbol;
    return names;
}

/* `shared` is NULL for an object alone, which keeps all its definitions as it would without LTO. */
static const char *outcome_for(const struct resolution *resolution,
                               const struct resolved_symbol *symbol, const bool *apart,
                               htab_t shared)
{
    const struct resolved_symbol *definition = htab_find(resolution->definitions, symbol);

    if (prevails(symbol))
        return !shared || htab_find(shared, symbol) ? "PREVAILING_DEF" : symbol->outcome;
    if (definition && (shared ? !apart[definition->source] : definition->source == symbol->source))
        return symbol->outcome;
    return strcmp(symbol->outcome, "RESOLVED_IR") == 0 ? "RESOLVED_EXEC" : symbol->outcome;
}

static void print_source(const struct resolution *resolution, const struct lto_sources *sources,
                         uint32_t source, const bool *apart, htab_t shared, FILE *stream)
{
    struct span span = resolution->of_source[source];

    fprintf(stream, "%s %u\n", sources->list.items[source].label, span.count);
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        const struct resolved_symbol *symbol = &resolution->symbols.items[i];

        fprintf(stream, "%s %s %s %s\n", symbol->slot, symbol->unit,
                outcome_for(resolution, symbol, apart, shared), symbol->name);
    }
}

void resolution_print(const struct resolution *resolution, const struct lto_sources *sources,
                      const bool *apart, uint32_t alone, FILE *stream)
{
    uint32_t count = 0;

    if (alone != NO_INDEX) {
        fputs("1\n", stream);
        print_source(resolution, sources, alone, apart, NULL, stream);
        return;
    }

    htab_t shared = names_used_apart(resolution, apart);
    for (uint32_t i = 0; i < sources->list.count; i++)
        count += !apart[i];
    fprintf(stream, "%u\n", count);
    for (uint32_t i = 0; i < sources->list.count; i++)
        if (!apart[i])
            print_source(resolution, sources, i, apart, shared, stream);
    htab_delete(shared);
}

void resolution_free(struct resolution *resolution)
{
    if (resolution->definitions)
        htab_delete(resolution->definitions);
    ARRAY_FREE(resolution->symbols);
    free(resolution->of_source);
    free(resolution->text);
}

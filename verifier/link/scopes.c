#include "verifier/link/scopes.h"

#include "verifier/link/contents.h"
#include "verifier/link/symbols.h"

#include <string.h>

/* A suffix or a version sorts straight after the plain name, before any longer name. */
static int rank(char letter)
{
    return letter == '.' ? 1 : letter == '@' ? 2 : letter ? (unsigned char)letter + 2 : 0;
}

static int compare_names(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return rank(*a) - rank(*b);
}

static int compare_entries(const void *a, const void *b)
{
    return compare_names(((const struct named_code *)a)->symbol->name,
                         ((const struct named_code *)b)->symbol->name);
}

static void index_unit(struct function_index *index, struct unit *unit)
{
    FOR_EACH (symbol, unit->object.symbols)
        if (symbol_in_section(symbol) && symbol->type != SYMBOL_SECTION &&
            unit->object.sections.items[symbol->section].code && !unit->discarded[symbol->section])
            *ARRAY_PUSH(index->entries) =
                (struct named_code){unit, symbol,
                                    binding_function((struct binding){
                                        .name = symbol->name, .unit = unit, .symbol = symbol})};
}

static bool is_version_of(const char *symbol, const char *name)
{
    size_t length = strlen(name);

    return strncmp(symbol, name, length) == 0 && rank(symbol[length]) <= rank('@');
}

struct span functions_named(struct function_index *index, struct program *program, const char *name)
{
    struct span found = {0};

    if (!index->built) {
        FOR_EACH (unit, program->units)
            if (unit->standing == STANDING_CHECKED)
                index_unit(index, unit);
        ARRAY_SORT(index->entries, compare_entries);
        index->built = true;
    }
    for (uint32_t high = index->entries.count; found.first < high;) {
        uint32_t middle = found.first + (high - found.first) / 2;
        if (compare_names(index->entries.items[middle].symbol->name, name) < 0)
            found.first = middle + 1;
        else
            high = middle;
    }
    while (found.first + found.count < index->entries.count &&
           is_version_of(index->entries.items[found.first + found.count].symbol->name, name))
        found.count++;
    return found;
}

static int compare_units(const void *a, const void *b)
{
    const struct named_unit *left = a, *right = b;
    int order = strcmp(left->name, right->name);

    return order ? order : (left->unit > right->unit) - (left->unit < right->unit);
}

/* These are all that unit_matches tries. */
static void index_unit_names(struct function_index *index, struct unit *unit)
{
    const struct contents *library = unit->within;
    char *in_archive =
        library && unit->member ? xasprintf("%s(%s)", unit->path, unit->member) : NULL;
    const char *names[] = {unit->path,
                           unit->member,
                           unit->name,
                           in_archive,
                           unit->library.soname,
                           library ? library->path : NULL,
                           library ? library->file.soname : NULL};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i])
            *ARRAY_PUSH(index->units) = (struct named_unit){xstrdup(lbasename(names[i])), unit};
    free(in_archive);
}

/* A policy may name each of thousands of objects, so a plain name is looked up. */
static void select_named_units(struct function_index *index, struct program *program,
                               const char *glob, struct selection *selection)
{
    const char *name = lbasename(glob);
    const struct unit *last = NULL;
    uint32_t low = 0;

    if (index->units.count == 0) {
        FOR_EACH (unit, program->units)
            index_unit_names(index, unit);
        ARRAY_SORT(index->units, compare_units);
    }
    for (uint32_t high = index->units.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(index->units.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < index->units.count && strcmp(index->units.items[low].name, name) == 0; low++) {
        struct unit *unit = index->units.items[low].unit;
        if (unit != last && unit_matches(unit, glob))
            *ARRAY_PUSH(selection->items) = (struct selected){unit, NO_INDEX};
        last = unit;
    }
}

void function_index_free(struct function_index *index)
{
    FOR_EACH (named, index->units)
        free(named->name);
    ARRAY_FREE(index->units);
    ARRAY_FREE(index->entries);
}

void select_scope(struct function_index *index, struct program *program, const struct scope *scope,
                  struct selection *selection)
{
    if (!scope->function.text && scope->object.text &&
        !strpbrk(lbasename(scope->object.text), "*?[]\\")) {
        select_named_units(index, program, scope->object.text, selection);
        return;
    }
    if (!scope->function.text) {
        FOR_EACH (unit, program->units)
            if (scope_admits(scope, unit))
                *ARRAY_PUSH(selection->items) = (struct selected){unit, NO_INDEX};
        return;
    }

    struct span found = functions_named(index, program, scope->function.text);
    for (uint32_t i = found.first; i < found.first + found.count; i++) {
        const struct named_code *code = &index->entries.items[i];
        if (code->function != NO_INDEX && scope_admits(scope, code->unit))
            *ARRAY_PUSH(selection->items) = (struct selected){code->unit, code->function};
    }
}

bool selection_covers(const struct selection *selection, const struct unit *unit, uint32_t function)
{
    FOR_EACH (item, selection->items)
        if (item->unit == unit && (item->function == NO_INDEX || item->function == function))
            return true;
    return false;
}

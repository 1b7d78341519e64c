#include "verifier/link/scopes.h"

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
            *ARRAY_PUSH(index->entries) = (struct named_code){
                unit, symbol, binding_function((struct binding){symbol->name, unit, symbol})};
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

void select_scope(struct function_index *index, struct program *program, const struct scope *scope,
                  struct selection *selection)
{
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

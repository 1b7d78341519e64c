#include "verifier/link/facts/pieces.h"

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

struct position position_of(const struct object *object, const struct symbol *symbol,
                            int64_t offset)
{
    int64_t place = (int64_t)(symbol->value + (uint64_t)offset);

    if (!symbol_in_section(symbol))
        return (struct position){NO_INDEX, 0};
    place = clamp(place, 0, object->sections.items[symbol->section].size);
    return (struct position){symbol->section, (uint32_t)place};
}

static void propose(const struct object *object, piece_list *cuts, struct position at,
                    const struct symbol *symbol)
{
    if (at.section >= object->sections.count)
        return;
    const struct section *section = &object->sections.items[at.section];
    bool is_variable = symbol && symbol->size && section->loaded && !section->code;
    uint32_t size = section->size;
    if (at.offset < size && (is_variable || holds_addresses(section)))
        *ARRAY_PUSH(*cuts) = (struct piece){
            at, symbol, symbol ? clamp((int64_t)symbol->size, 0, size - at.offset) : 0};
}

/* Every address that the unit forms may start a constant that has no symbol. */
static void propose_all(const struct unit *unit, piece_list *cuts)
{
    const struct object *object = &unit->object;

    FOR_EACH (symbol, object->symbols) {
        if (symbol->type == SYMBOL_SECTION)
            continue;
        propose(object, cuts, position_of(object, symbol, 0), symbol);
        propose(object, cuts, position_of(object, symbol, (int64_t)symbol->size), NULL);
    }
    FOR_EACH (reference, unit->interface.references)
        if (reference->symbol == NO_INDEX)
            propose(object, cuts, reference->target, NULL);
    for (uint32_t i = 0; i < object->sections.count; i++)
        propose(object, cuts, (struct position){i, 0}, NULL);
    FOR_EACH (site, unit->interface.open)
        if (site->kind == OPEN_DATA_IN_CODE)
            *ARRAY_PUSH(*cuts) = (struct piece){.start = site->location.position};
}

/* At one position the largest symbol comes first. */
static int compare_cuts(const void *a, const void *b)
{
    const struct piece *left = a, *right = b;
    int order = position_compare(left->start, right->start);

    if (order || left->size != right->size)
        return order ? order : left->size > right->size ? -1 : 1;
    return !left->symbol - !right->symbol;
}

void cut_pieces(const struct unit *unit, piece_list *pieces)
{
    uint32_t kept = 0;

    propose_all(unit, pieces);
    ARRAY_SORT(*pieces, compare_cuts);
    FOR_EACH (cut, *pieces) {
        struct piece *last = kept ? &pieces->items[kept - 1] : NULL;
        if (!last || last->start.section != cut->start.section ||
            cut->start.offset - last->start.offset >= clamp(last->size, 1, UINT32_MAX))
            pieces->items[kept++] = *cut;
        else
            last->size =
                clamp(cut->start.offset - last->start.offset + cut->size, last->size, UINT32_MAX);
    }
    pieces->count = kept;
}

uint32_t piece_at(const piece_list *pieces, struct position at)
{
    const struct piece *piece = LAST_STARTING_BY(*pieces, at);

    return piece && piece->start.section == at.section ? piece - pieces->items : NO_INDEX;
}

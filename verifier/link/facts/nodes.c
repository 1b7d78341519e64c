#include "verifier/link/facts/nodes.h"

#include <string.h>

/* A node that is known by its name. */
struct named_node {
    const struct unit *unit;
    const char *name;
    enum node_kind kind;
    uint32_t node;
};

static hashval_t hash_named(const void *named)
{
    return htab_hash_string(((const struct named_node *)named)->name);
}

static int named_equal(const void *a, const void *b)
{
    const struct named_node *left = a, *right = b;

    return left->unit == right->unit && left->kind == right->kind &&
           strcmp(left->name, right->name) == 0;
}

static struct unit_nodes *nodes_of(const struct nodes *nodes, const struct unit *unit)
{
    return &nodes->units[unit - nodes->symbols->program->units.items];
}

static void add_node(struct nodes *nodes, const struct unit *unit, enum node_kind kind,
                     uint32_t index)
{
    *ARRAY_PUSH(nodes->all) = (struct node){(struct unit *)unit, kind, index};
}

static void add_code_nodes(struct nodes *nodes, const struct unit *unit)
{
    struct span *code = &nodes_of(nodes, unit)->code;

    code->first = nodes->all.count;
    if (unit->standing == STANDING_CHECKED) {
        for (uint32_t i = 0; i < unit->interface.functions.count; i++)
            add_node(nodes, unit, NODE_FUNCTION, i);
        add_node(nodes, unit, NODE_REST, NO_INDEX);
    } else if (unit->standing != STANDING_TOOLCHAIN || unit->kind != UNIT_LIBRARY) {
        add_node(nodes, unit, NODE_INSIDE, NO_INDEX);
    }
    code->count = nodes->all.count - code->first;
}

void nodes_open(struct nodes *nodes, const struct symbol_table *symbols)
{
    *nodes = (struct nodes){.symbols = symbols,
                            .units = xcalloc(symbols->program->units.count, sizeof *nodes->units),
                            .named = htab_create(0, hash_named, named_equal, free)};
    add_node(nodes, NULL, NODE_INSIDE, NO_INDEX);
    FOR_EACH (unit, symbols->program->units)
        add_code_nodes(nodes, unit);
}

void nodes_close(struct nodes *nodes)
{
    FOR_EACH (unit, nodes->symbols->program->units)
        ARRAY_FREE(nodes_of(nodes, unit)->pieces);
    free(nodes->units);
    ARRAY_FREE(nodes->all);
    ARRAY_FREE(nodes->bindings);
    htab_delete(nodes->named);
}

const struct unit_nodes *unit_nodes(struct nodes *nodes, const struct unit *unit)
{
    struct unit_nodes *own = nodes_of(nodes, unit);

    if (own->is_cut || unit->standing != STANDING_CHECKED)
        return own;
    own->is_cut = true;
    cut_pieces(unit, &own->pieces);
    own->data = (struct span){nodes->all.count, own->pieces.count};
    FOR_EACH (piece, own->pieces)
        add_node(nodes, unit,
                 unit->object.sections.items[piece->start.section].code ? NODE_DATA_IN_CODE
                                                                        : NODE_DATA,
                 piece - own->pieces.items);
    return own;
}

uint32_t function_node(const struct nodes *nodes, const struct unit *unit, uint32_t function)
{
    struct span code = nodes_of(nodes, unit)->code;

    if (code.count == 0)
        return TOOLCHAIN_NODE;
    return code.first + (function < code.count ? function : code.count - 1);
}

static bool function_starts_between(const struct unit *unit, struct position after,
                                    struct position until)
{
    const struct checked_function *last = LAST_STARTING_BY(unit->interface.functions, until);

    return last && position_compare(last->entry, after) > 0;
}

uint32_t node_at(struct nodes *nodes, const struct unit *unit, struct position at)
{
    if (at.section >= unit->object.sections.count)
        return NO_INDEX;

    const struct section *section = &unit->object.sections.items[at.section];
    uint32_t function = section->code ? interface_function_at(&unit->interface, at) : NO_INDEX;
    if (function != NO_INDEX)
        return function_node(nodes, unit, function);

    const struct unit_nodes *own = unit_nodes(nodes, unit);
    uint32_t index = piece_at(&own->pieces, at);
    if (index == NO_INDEX)
        return NO_INDEX;
    const struct piece *piece = &own->pieces.items[index];
    if (section->code ? function_starts_between(unit, piece->start, at)
                      : !holds_addresses(section) && at.offset - piece->start.offset >= piece->size)
        return NO_INDEX;
    return own->data.first + index;
}

uint32_t open_site_node(struct nodes *nodes, const struct unit *unit, const struct open_site *site)
{
    if (site->kind != OPEN_DATA_IN_CODE)
        return function_node(nodes, unit, site->location.function);

    const struct unit_nodes *own = unit_nodes(nodes, unit);
    uint32_t piece = piece_at(&own->pieces, site->location.position);
    return piece == NO_INDEX ? NO_INDEX : own->data.first + piece;
}

static uint32_t named_node(struct nodes *nodes, enum node_kind kind, struct binding binding)
{
    struct named_node key = {binding.unit, binding.name, kind, nodes->all.count};
    void **slot = htab_find_slot(nodes->named, &key, INSERT);

    if (!*slot) {
        *slot = xmemdup(&key, sizeof key, sizeof key);
        add_node(nodes, binding.unit, kind, nodes->bindings.count);
        *ARRAY_PUSH(nodes->bindings) = binding;
    }
    return ((const struct named_node *)*slot)->node;
}

uint32_t gathered_node(const struct nodes *nodes, const char *section)
{
    const struct named_node *found =
        htab_find(nodes->named, &(struct named_node){.name = section, .kind = NODE_GATHERED});

    return found ? found->node : NO_INDEX;
}

uint32_t mark_node(struct nodes *nodes, const char *mark)
{
    const char *section = strncmp(mark, "__start_", 8) == 0  ? mark + 8
                          : strncmp(mark, "__stop_", 7) == 0 ? mark + 7
                                                             : NULL;

    return section ? named_node(nodes, NODE_GATHERED, (struct binding){.name = section}) : NO_INDEX;
}

uint32_t assigned_marks_node(struct nodes *nodes)
{
    return named_node(nodes, NODE_GATHERED, (struct binding){.name = ASSIGNED_MARKS_SECTION});
}

uint32_t binding_node(struct nodes *nodes, struct binding binding)
{
    if (!binding.unit && binding.symbol)
        return mark_node(nodes, binding.name);
    if (!binding.unit || binding_is_foreign(binding))
        return named_node(nodes, NODE_FOREIGN, binding);
    if (binding.symbol->section == SECTION_COMMON)
        return named_node(nodes, NODE_COMMON, binding);

    uint32_t node =
        node_at(nodes, binding.unit, position_of(&binding.unit->object, binding.symbol, 0));
    if (node == NO_INDEX && unit_has_unchecked_code(binding.unit))
        return named_node(nodes, NODE_FOREIGN, binding);
    return node;
}

const struct piece *node_piece(const struct nodes *nodes, const struct node *node)
{
    return &nodes_of(nodes, node->unit)->pieces.items[node->index];
}

struct site node_site(const struct nodes *nodes, uint32_t number)
{
    const struct node *node = node_numbered(nodes, number);
    struct location location = {{NO_INDEX, 0}, NO_INDEX};

    if (node->kind == NODE_FUNCTION)
        location = (struct location){node->unit->interface.functions.items[node->index].entry,
                                     node->index};
    else if (node->kind == NODE_DATA || node->kind == NODE_DATA_IN_CODE)
        location.position = node_piece(nodes, node)->start;
    return (struct site){node->unit, location};
}

const char *node_name(const struct nodes *nodes, uint32_t number)
{
    const struct node *node = node_numbered(nodes, number);

    switch (node->kind) {
    case NODE_FUNCTION:
        return site_function_name(node_site(nodes, number));
    case NODE_DATA:
    case NODE_DATA_IN_CODE:
        return node_piece(nodes, node)->symbol ? node_piece(nodes, node)->symbol->name : NULL;
    case NODE_COMMON:
    case NODE_FOREIGN:
        return node_binding(nodes, node).name;
    default:
        return NULL;
    }
}

char *node_describe(const struct nodes *nodes, uint32_t number, bool quoted)
{
    const struct node *node = node_numbered(nodes, number);
    const struct unit *unit = node->unit;
    const char *name = node_name(nodes, number);

    if (name)
        return quoted ? xasprintf("'%s'", name) : xstrdup(name);
    if (node->kind == NODE_GATHERED)
        return xasprintf("the section %s", node_binding(nodes, node).name);
    if (node->kind == NODE_INSIDE)
        return xstrdup(unit ? unit->name : "the toolchain's code");
    if (node->kind == NODE_FUNCTION || node->kind == NODE_REST)
        return xasprintf("unnamed code in %s", unit->name);
    return xasprintf("data in %s of %s",
                     unit->object.sections.items[node_piece(nodes, node)->start.section].name,
                     unit->name);
}

#include "verifier/link/reach.h"

#include "verifier/check/code.h"
#include "verifier/x86/decode.h"

#include <string.h>

enum {
    TOOLCHAIN_NODE = 0
};

static struct unit_nodes *nodes_of(const struct reach *reach, const struct unit *unit)
{
    return &reach->units[unit - reach->symbols->program->units.items];
}

struct span reach_unit_nodes(const struct reach *reach, const struct unit *unit)
{
    return nodes_of(reach, unit)->nodes;
}

uint32_t reach_function_node(const struct reach *reach, const struct unit *unit, uint32_t function)
{
    return nodes_of(reach, unit)->nodes.first +
           (function == NO_INDEX ? unit->interface.functions.count : function);
}

const struct piece *reach_piece(const struct reach *reach, const struct node *node)
{
    return &nodes_of(reach, node->unit)->pieces.items[node->index];
}

static uint32_t piece_node(const struct reach *reach, const struct unit *unit, uint32_t piece)
{
    return piece == NO_INDEX ? NO_INDEX : reach_function_node(reach, unit, NO_INDEX) + 1 + piece;
}

uint32_t reach_open_site_node(const struct reach *reach, const struct unit *unit,
                              const struct open_site *site)
{
    if (site->kind != OPEN_DATA_IN_CODE)
        return reach_function_node(reach, unit, site->location.function);
    return piece_node(reach, unit,
                      piece_at(&nodes_of(reach, unit)->pieces, site->location.position));
}

static bool function_starts_between(const struct unit *unit, struct position after,
                                    struct position until)
{
    const struct checked_function *functions = unit->interface.functions.items;
    uint32_t low = 0;

    for (uint32_t high = unit->interface.functions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (position_compare(functions[middle].entry, until) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && position_compare(functions[low - 1].entry, after) > 0;
}

/* A label inside a function leads nowhere new. */
static uint32_t node_at(const struct reach *reach, const struct unit *unit, struct position at)
{
    const piece_list *pieces = &nodes_of(reach, unit)->pieces;
    uint32_t function = interface_function_at(&unit->interface, at);

    if (function != NO_INDEX)
        return reach_function_node(reach, unit, function);
    uint32_t piece = piece_at(pieces, at);
    if (piece != NO_INDEX && function_starts_between(unit, pieces->items[piece].start, at))
        return NO_INDEX;
    return piece_node(reach, unit, piece);
}

uint32_t reach_binding_node(const struct reach *reach, struct binding binding)
{
    if (!binding.unit || binding.unit->standing == STANDING_REFUSED)
        return NO_INDEX;
    if (binding.unit->standing == STANDING_CHECKED)
        return node_at(reach, binding.unit, position_of(&binding.unit->object, binding.symbol, 0));
    struct span own = reach_unit_nodes(reach, binding.unit);
    return own.count ? own.first : TOOLCHAIN_NODE;
}

static void add_node(struct reach *reach, struct unit *unit, enum node_kind kind, uint32_t index)
{
    *ARRAY_PUSH(reach->nodes) = (struct node){.unit = unit, .kind = kind, .index = index};
}

static void add_unit_nodes(struct reach *reach, struct unit *unit)
{
    struct unit_nodes *own = nodes_of(reach, unit);

    own->nodes.first = reach->nodes.count;
    if (unit->standing == STANDING_CHECKED) {
        for (uint32_t i = 0; i < unit->interface.functions.count; i++)
            add_node(reach, unit, NODE_FUNCTION, i);
        add_node(reach, unit, NODE_REST, NO_INDEX);
        cut_pieces(unit, &own->pieces);
        FOR_EACH (piece, own->pieces)
            add_node(reach, unit,
                     unit->object.sections.items[piece->start.section].code ? NODE_DATA_IN_CODE
                                                                            : NODE_DATA,
                     piece - own->pieces.items);
    } else if (unit->standing == STANDING_TRUSTED && unit->kind == UNIT_OBJECT) {
        add_node(reach, unit, NODE_FOREIGN, NO_INDEX);
    }
    own->nodes.count = reach->nodes.count - own->nodes.first;
}

static void add_edge(struct reach *reach, struct edge edge, uint32_t to)
{
    edge.to = to;
    if (to != NO_INDEX && edge.from != NO_INDEX && to != edge.from)
        *ARRAY_PUSH(reach->edges) = edge;
}

static void add_plain_edge(struct reach *reach, enum edge_kind kind, uint32_t from, uint32_t to)
{
    add_edge(reach, (struct edge){from, to, NO_INDEX, kind, {{NO_INDEX, 0}, NO_INDEX}}, to);
}

/* The linker's __start_NAME and __stop_NAME lead into every section of that name. */
static void add_section_edges(struct reach *reach, struct edge edge, const char *symbol)
{
    const char *name = strncmp(symbol, "__start_", 8) == 0  ? symbol + 8
                       : strncmp(symbol, "__stop_", 7) == 0 ? symbol + 7
                                                            : NULL;

    for (uint32_t i = 0; name && i < reach->nodes.count; i++) {
        const struct node *node = &reach->nodes.items[i];
        if (node->kind == NODE_REST || node->kind == NODE_FOREIGN)
            continue;
        struct position start = node->kind == NODE_FUNCTION
                                    ? node->unit->interface.functions.items[node->index].entry
                                    : reach_piece(reach, node)->start;
        if (strcmp(node->unit->object.sections.items[start.section].name, name) == 0)
            add_edge(reach, edge, i);
    }
}

static bool is_unseen(struct binding binding, uint32_t node)
{
    if (!binding.unit)
        return !binding.symbol;
    return binding.unit->standing == STANDING_REFUSED ||
           (node == NO_INDEX && unit_has_unchecked_code(binding.unit));
}

static void add_symbol_edge(struct reach *reach, struct unit *unit, struct edge edge)
{
    struct binding binding = symbols_bind(reach->symbols, unit, edge.symbol);

    edge.to = reach_binding_node(reach, binding);
    if (is_unseen(binding, edge.to))
        *ARRAY_PUSH(reach->edges) = edge;
    else if (binding.unit)
        add_edge(reach, edge, edge.to);
    else
        add_section_edges(reach, edge, binding.name);
}

/* One function's symbol plus an offset may be another function's address. */
static void add_offset_edge(struct reach *reach, const struct unit *unit, struct edge edge,
                            struct position target)
{
    const struct symbol *symbol = &unit->object.symbols.items[edge.symbol];
    uint32_t function = interface_function_at(&unit->interface, target);

    edge.symbol = NO_INDEX;
    if (function != NO_INDEX && target.offset != symbol->value)
        add_edge(reach, edge, reach_function_node(reach, unit, function));
}

/* Whether the instruction reads or writes the very address that it names, and no other. */
static bool accesses_exactly(struct decoder *decoder, const struct unit *unit, struct position at)
{
    const struct section *section = &unit->object.sections.items[at.section];
    struct instruction instruction;

    if (decode(decoder, section->bytes + at.offset, section->size - at.offset, &instruction) !=
            DECODE_OK ||
        !instruction.form->memory.rip_relative)
        return false;
    for (unsigned i = 0; i < instruction.form->uop_count; i++)
        if (instruction.form->uops[i].kind >= UOP_LOAD &&
            instruction.form->uops[i].kind <= UOP_STORE_WIDE)
            return true;
    return false;
}

/* GCC writes table[i - 1] as (table - 8)[i], which points into the object before. */
static void add_biased_edge(struct reach *reach, struct decoder *decoder, const struct unit *unit,
                            struct edge edge, struct position target)
{
    const piece_list *pieces = &nodes_of(reach, unit)->pieces;
    uint32_t index = piece_at(pieces, target);

    if (index == NO_INDEX || index + 1 == pieces->count)
        return;
    const struct piece *piece = &pieces->items[index], *next = piece + 1;
    const struct section *section = &unit->object.sections.items[target.section];
    if (section->code || next->start.section != target.section || !next->symbol)
        return;

    bool is_padding = !piece->symbol && section_relocations_from(section, target.offset) ==
                                            section_relocations_from(section, next->start.offset);
    for (uint32_t at = target.offset; is_padding && at < next->start.offset; at++)
        is_padding = section->bytes[at] == 0;
    edge.kind = EDGE_NEIGHBOUR;
    if ((is_padding || target.offset != piece->start.offset) &&
        !accesses_exactly(decoder, unit, edge.location.position))
        add_edge(reach, edge, piece_node(reach, unit, index + 1));
}

static void add_code_edges(struct reach *reach, struct decoder *decoder, struct unit *unit)
{
    uint32_t rest = reach_function_node(reach, unit, NO_INDEX);

    FOR_EACH (reference, unit->interface.references) {
        struct edge edge = {reach_function_node(reach, unit, reference->location.function),
                            NO_INDEX, reference->symbol,
                            reference->calls ? EDGE_CALL : EDGE_ADDRESS, reference->location};
        if (reference->symbol != NO_INDEX) {
            add_symbol_edge(reach, unit, edge);
            add_offset_edge(reach, unit, edge, reference->target);
            continue;
        }
        add_edge(reach, edge, node_at(reach, unit, reference->target));
        add_biased_edge(reach, decoder, unit, edge, reference->target);
    }
    for (uint32_t i = 0; i < unit->interface.functions.count; i++)
        add_plain_edge(reach, EDGE_PART, reach_function_node(reach, unit, i), rest);
    FOR_EACH (site, unit->interface.open)
        if (site->kind == OPEN_DATA_IN_CODE)
            add_plain_edge(reach, EDGE_PART,
                           reach_function_node(reach, unit, site->location.function),
                           reach_open_site_node(reach, unit, site));
}

static bool is_jump_target(const struct unit *unit, struct position at)
{
    FOR_EACH (target, unit->certificate.targets)
        if (position_equal(*target, at))
            return true;
    return false;
}

static void add_relocation_edges(struct reach *reach, struct unit *unit, struct edge edge,
                                 const struct relocation *relocation, uint32_t table_start)
{
    const struct symbol *symbol = &unit->object.symbols.items[relocation->symbol];
    uint32_t plain = node_at(reach, unit, position_of(&unit->object, symbol, relocation->addend));

    if (unit->globals[relocation->symbol]) {
        edge.symbol = relocation->symbol;
        add_symbol_edge(reach, unit, edge);
        if (relocation->kind == RELOCATION_ABSOLUTE)
            add_offset_edge(reach, unit, edge,
                            position_of(&unit->object, symbol, relocation->addend));
    } else if (relocation->kind != RELOCATION_RELATIVE) {
        add_edge(reach, edge, plain);
    } else {
        /* A relative entry counts from itself, or from the start of its table. */
        uint64_t bias = relocation->offset - table_start;
        struct position target =
            position_of(&unit->object, symbol, (int64_t)((uint64_t)relocation->addend - bias));
        uint32_t tabled = node_at(reach, unit, target);
        if ((plain == NO_INDEX && tabled == NO_INDEX) || is_jump_target(unit, target))
            return;
        add_edge(reach, edge, plain);
        add_edge(reach, edge, tabled);
    }
}

/* The unwind tables point at every function, but call only a personality routine. */
static void add_unwind_entries(struct reach *reach, struct unit *unit,
                               const struct section *section)
{
    FOR_EACH (relocation, section->relocations) {
        uint32_t node =
            reach_binding_node(reach, symbols_bind(reach->symbols, unit, relocation->symbol));
        if (unit->globals[relocation->symbol] && node != NO_INDEX)
            *ARRAY_PUSH(reach->loader_entries) = node;
    }
}

static void add_section_contents(struct reach *reach, struct unit *unit, uint32_t index)
{
    const struct section *section = &unit->object.sections.items[index];
    const piece_list *pieces = &nodes_of(reach, unit)->pieces;
    uint32_t first = node_at(reach, unit, (struct position){index, 0});

    if (section_is_run_in_place(section) && first != NO_INDEX)
        *ARRAY_PUSH(reach->loader_entries) = first;
    if (strcmp(section->name, ".eh_frame") == 0) {
        add_unwind_entries(reach, unit, section);
        return;
    }
    FOR_EACH (relocation, section->relocations) {
        struct position at = {index, relocation->offset};
        uint32_t piece = piece_at(pieces, at), from = piece_node(reach, unit, piece);
        if (piece == NO_INDEX || (section->code && node_at(reach, unit, at) != from))
            continue;
        add_relocation_edges(reach, unit,
                             (struct edge){from, NO_INDEX, NO_INDEX, EDGE_ADDRESS, {at, NO_INDEX}},
                             relocation, pieces->items[piece].start.offset);
        if (section->called_by_loader)
            *ARRAY_PUSH(reach->loader_entries) = from;
    }
}

static bool is_all_compiled(const struct unit *unit)
{
    FOR_EACH (record, unit->certificate.records)
        if (record->origin != ORIGIN_COMPILED)
            return false;
    return unit->certificate.records.count > 0;
}

/* A table of assembly runs on past its labels. And a compiler keeps a local object only if it is
   used, so one that nothing points into is reached from an address beside it. */
static void join_neighbours(struct reach *reach, const struct unit *unit, const bool *pointed_at)
{
    const piece_list *pieces = &nodes_of(reach, unit)->pieces;
    bool compiled = is_all_compiled(unit);

    for (uint32_t i = 1; i < pieces->count; i++) {
        const struct piece *after = &pieces->items[i], *before = after - 1;
        uint32_t node = piece_node(reach, unit, i);
        if (before->start.section != after->start.section ||
            reach->nodes.items[node].kind != NODE_DATA)
            continue;
        if ((!compiled && !before->size) || !pointed_at[node])
            add_plain_edge(reach, EDGE_NEIGHBOUR, node - 1, node);
        if (!pointed_at[node - 1])
            add_plain_edge(reach, EDGE_NEIGHBOUR, node, node - 1);
    }
}

static void add_neighbour_edges(struct reach *reach)
{
    bool *pointed_at = xcalloc(reach->nodes.count, sizeof *pointed_at);

    for (uint32_t i = 0; i < reach->edges.count; i++)
        if (reach->edges.items[i].to != NO_INDEX)
            pointed_at[reach->edges.items[i].to] = true;
    FOR_EACH (unit, reach->symbols->program->units) {
        const piece_list *pieces = &nodes_of(reach, unit)->pieces;
        FOR_EACH (piece, *pieces) {
            uint32_t node = piece_node(reach, unit, piece - pieces->items);
            bool is_global = piece->symbol && piece->symbol->binding != BINDING_LOCAL;
            pointed_at[node] |= is_global || !piece->symbol;
        }
        join_neighbours(reach, unit, pointed_at);
    }
    free(pointed_at);
}

static bool is_entry_point(const struct program *program, const char *name)
{
    FOR_EACH (entry, program->options.entries)
        if (strcmp(*entry, name) == 0)
            return true;
    return false;
}

static void add_symbol_entries(struct reach *reach, struct unit *unit)
{
    FOR_EACH (symbol, unit->object.symbols) {
        const struct global *global = unit->globals[symbol - unit->object.symbols.items];
        uint32_t node = node_at(reach, unit, position_of(&unit->object, symbol, 0));
        if (node != NO_INDEX && symbol->type == SYMBOL_IFUNC)
            *ARRAY_PUSH(reach->loader_entries) = node;
        if (global && global->definition.symbol == symbol &&
            global->known_to & 1U << STANDING_TOOLCHAIN &&
            !is_entry_point(reach->symbols->program, global->key))
            add_plain_edge(reach, EDGE_CALLBACK, TOOLCHAIN_NODE, node);
    }
}

static void add_assigned_entries(struct reach *reach)
{
    const struct program *program = reach->symbols->program;

    FOR_EACH (assignment, program->options.assignments) {
        const struct global *global = symbols_find(reach->symbols, assignment->name);
        if (global->known_to & 1U << STANDING_TOOLCHAIN && !is_entry_point(program, global->key))
            add_plain_edge(reach, EDGE_CALLBACK, TOOLCHAIN_NODE,
                           reach_binding_node(reach, global->definition));
    }
}

static void add_trusted_edges(struct reach *reach, const struct unit *unit, uint32_t node)
{
    for (uint32_t i = 0; i < unit->object.symbols.count; i++)
        if (unit->globals[i])
            add_plain_edge(reach, EDGE_CALLBACK, node,
                           reach_binding_node(reach, unit->globals[i]->definition));
}

static void add_unit_edges(struct reach *reach, struct decoder *decoder, struct unit *unit)
{
    struct span own = reach_unit_nodes(reach, unit);

    if (unit->standing != STANDING_CHECKED) {
        if (own.count)
            add_trusted_edges(reach, unit, own.first);
        return;
    }
    add_code_edges(reach, decoder, unit);
    for (uint32_t i = 0; i < unit->object.sections.count; i++)
        if (!unit->discarded[i])
            add_section_contents(reach, unit, i);
    add_symbol_entries(reach, unit);
}

/* A counting sort, which keeps each node's edges in the order of its code. */
static void group_edges(struct reach *reach)
{
    struct edge *grouped = xmalloc(reach->edges.count * sizeof *grouped);
    uint32_t next = 0;

    FOR_EACH (edge, reach->edges)
        reach->nodes.items[edge->from].edges.count++;
    FOR_EACH (node, reach->nodes) {
        node->edges.first = next;
        next += node->edges.count;
        node->edges.count = 0;
    }
    FOR_EACH (edge, reach->edges) {
        struct span *own = &reach->nodes.items[edge->from].edges;
        grouped[own->first + own->count++] = *edge;
    }
    free(reach->edges.items);
    reach->edges.items = grouped;
    reach->edges.capacity = reach->edges.count;
}

void reach_build(struct reach *reach, const struct symbol_table *symbols)
{
    const struct program *program = symbols->program;
    struct decoder *decoder = decoder_create(X86_MODE_64);

    *reach = (struct reach){.symbols = symbols,
                            .units = xcalloc(program->units.count, sizeof *reach->units)};
    add_node(reach, NULL, NODE_FOREIGN, NO_INDEX);
    FOR_EACH (unit, program->units)
        add_unit_nodes(reach, unit);
    FOR_EACH (unit, program->units)
        add_unit_edges(reach, decoder, unit);
    add_assigned_entries(reach);
    add_neighbour_edges(reach);
    group_edges(reach);
    decoder_free(decoder);
}

void reach_free(struct reach *reach)
{
    FOR_EACH (unit, reach->symbols->program->units)
        ARRAY_FREE(nodes_of(reach, unit)->pieces);
    free(reach->units);
    ARRAY_FREE(reach->nodes);
    ARRAY_FREE(reach->edges);
    ARRAY_FREE(reach->loader_entries);
}

#include "verifier/link/facts/reach.h"

#include "verifier/check/code.h"
#include "verifier/link/rivals.h"
#include "verifier/object/unwind.h"
#include "verifier/x86/decode.h"

#include <string.h>

void reach_add_edge(struct reach *reach, struct edge edge, uint32_t to)
{
    edge.to = to;
    if (to != NO_INDEX && edge.from != NO_INDEX && (to != edge.from || edge.kind == EDGE_CALL))
        *ARRAY_PUSH(reach->edges) = edge;
}

void reach_add_plain_edge(struct reach *reach, enum edge_kind kind, uint32_t from, uint32_t to)
{
    reach_add_edge(reach, (struct edge){from, to, NO_INDEX, kind, {{NO_INDEX, 0}, NO_INDEX}}, to);
}

/* A script may also place a mark that has the name of a table's bound, or of a section's. */
static uint32_t symbol_node(struct reach *reach, struct unit *unit, uint32_t symbol)
{
    const struct symbol_table *symbols = reach->nodes->symbols;
    struct binding binding = symbols_bind(symbols, unit, symbol);
    uint32_t node = binding_node(reach->nodes, binding);

    if (binding.unit || !binding.symbol ||
        (binding.symbol != &assigned_symbol &&
         !policy_toolchain_has(symbols->program->policy, TOOLCHAIN_TABLES, binding.name)))
        return node;
    uint32_t marks = assigned_marks_node(reach->nodes);
    reach_add_plain_edge(reach, EDGE_NEIGHBOUR, node, marks);
    return node == NO_INDEX ? marks : node;
}

/* One function's symbol plus an offset may be another function's address. */
static void add_offset_edge(struct reach *reach, const struct unit *unit, struct edge edge,
                            struct position target)
{
    const struct symbol *symbol = &unit->object.symbols.items[edge.symbol];
    uint32_t function =
        target.offset == symbol->value ? NO_INDEX : interface_function_at(&unit->interface, target);

    edge.symbol = NO_INDEX;
    if (function != NO_INDEX)
        reach_add_edge(reach, edge, function_node(reach->nodes, unit, function));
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
    if (target.section >= unit->object.sections.count ||
        !holds_addresses(&unit->object.sections.items[target.section]))
        return;

    const piece_list *pieces = &unit_nodes(reach->nodes, unit)->pieces;
    uint32_t index = piece_at(pieces, target);
    if (index == NO_INDEX || index + 1 == pieces->count)
        return;
    const struct piece *piece = &pieces->items[index], *next = piece + 1;
    const struct section *section = &unit->object.sections.items[target.section];
    if (next->start.section != target.section || !next->symbol)
        return;

    bool is_padding = !piece->symbol && section_relocations_from(section, target.offset) ==
                                            section_relocations_from(section, next->start.offset);
    for (uint32_t at = target.offset; is_padding && at < next->start.offset; at++)
        is_padding = section->bytes[at] == 0;
    edge.kind = EDGE_NEIGHBOUR;
    if ((is_padding || target.offset != piece->start.offset) &&
        !accesses_exactly(decoder, unit, edge.location.position))
        reach_add_edge(reach, edge, unit_nodes(reach->nodes, unit)->data.first + index + 1);
}

static void add_code_edges(struct reach *reach, struct decoder *decoder, struct unit *unit)
{
    uint32_t rest = function_node(reach->nodes, unit, NO_INDEX);

    FOR_EACH (reference, unit->interface.references) {
        struct edge edge = {function_node(reach->nodes, unit, reference->location.function),
                            NO_INDEX, reference->symbol,
                            reference->calls ? EDGE_CALL : EDGE_ADDRESS, reference->location};
        if (reference->symbol != NO_INDEX) {
            reach_add_edge(reach, edge, symbol_node(reach, unit, edge.symbol));
            add_offset_edge(reach, unit, edge, reference->target);
            continue;
        }
        reach_add_edge(reach, edge, node_at(reach->nodes, unit, reference->target));
        add_biased_edge(reach, decoder, unit, edge, reference->target);
    }
    for (uint32_t i = 0; i < unit->interface.functions.count; i++)
        reach_add_plain_edge(reach, EDGE_PART, function_node(reach->nodes, unit, i), rest);
    FOR_EACH (site, unit->interface.open)
        if (site->kind == OPEN_DATA_IN_CODE)
            reach_add_plain_edge(reach, EDGE_PART,
                                 function_node(reach->nodes, unit, site->location.function),
                                 open_site_node(reach->nodes, unit, site));
}

typedef ARRAY(struct position) position_list;

static void add_relocation_edges(struct reach *reach, struct unit *unit, struct edge edge,
                                 const struct relocation *relocation, uint32_t table_start,
                                 const position_list *jump_targets)
{
    const struct symbol *symbol = &unit->object.symbols.items[relocation->symbol];
    uint32_t plain =
        node_at(reach->nodes, unit, position_of(&unit->object, symbol, relocation->addend));

    if (unit->globals[relocation->symbol]) {
        edge.symbol = relocation->symbol;
        reach_add_edge(reach, edge, symbol_node(reach, unit, edge.symbol));
        if (relocation->kind == RELOCATION_ABSOLUTE)
            add_offset_edge(reach, unit, edge,
                            position_of(&unit->object, symbol, relocation->addend));
    } else if (relocation->kind != RELOCATION_RELATIVE) {
        reach_add_edge(reach, edge, plain);
    } else {
        /* A relative entry counts from itself, or from the start of its table. */
        uint64_t bias = relocation->offset - table_start;
        struct position target =
            position_of(&unit->object, symbol, (int64_t)((uint64_t)relocation->addend - bias));
        uint32_t tabled = node_at(reach->nodes, unit, target);
        if ((plain == NO_INDEX && tabled == NO_INDEX) ||
            ARRAY_SEARCH(*jump_targets, &target, position_order))
            return;
        reach_add_edge(reach, edge, plain);
        reach_add_edge(reach, edge, tabled);
    }
}

static void add_loader_entry(struct reach *reach, uint32_t node)
{
    if (node != NO_INDEX)
        *ARRAY_PUSH(reach->loader_entries) = node;
}

/* The unwind tables point at every function, but call only a personality routine. */
static void add_unwind_entries(struct reach *reach, struct unit *unit,
                               const struct section *section)
{
    FOR_EACH (relocation, section->relocations) {
        if (!unit->globals[relocation->symbol])
            continue;
        struct binding target = symbols_bind(reach->nodes->symbols, unit, relocation->symbol);
        uint32_t node = binding_node(reach->nodes, target);

        add_loader_entry(reach, node);
        if (node != NO_INDEX && !is_gcc_personality_name(target.name) &&
            (!target.unit || target.unit->standing == STANDING_TOOLCHAIN))
            *ARRAY_PUSH(reach->toolchain_entries) = node;
    }
}

static void add_section_contents(struct reach *reach, struct unit *unit, uint32_t index,
                                 const position_list *jump_targets)
{
    const struct section *section = &unit->object.sections.items[index];
    const struct unit_nodes *own = unit_nodes(reach->nodes, unit);

    if (section_is_run_in_place(section))
        add_loader_entry(reach, node_at(reach->nodes, unit, (struct position){index, 0}));
    if (strcmp(section->name, ".eh_frame") == 0) {
        add_unwind_entries(reach, unit, section);
        return;
    }
    FOR_EACH (relocation, section->relocations) {
        struct position at = {index, relocation->offset};
        uint32_t piece = piece_at(&own->pieces, at), from = own->data.first + piece;
        if (piece == NO_INDEX || (section->code && node_at(reach->nodes, unit, at) != from))
            continue;
        add_relocation_edges(reach, unit,
                             (struct edge){from, NO_INDEX, NO_INDEX, EDGE_ADDRESS, {at, NO_INDEX}},
                             relocation, own->pieces.items[piece].start.offset, jump_targets);
        if (section->called_by_loader)
            add_loader_entry(reach, from);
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
    const piece_list *pieces = &unit_nodes(reach->nodes, unit)->pieces;
    bool compiled = is_all_compiled(unit);

    for (uint32_t i = 1; i < pieces->count; i++) {
        const struct piece *after = &pieces->items[i], *before = after - 1;
        uint32_t node = unit_nodes(reach->nodes, unit)->data.first + i;
        if (before->start.section != after->start.section ||
            !holds_addresses(&unit->object.sections.items[after->start.section]))
            continue;
        if ((!compiled && !before->size) || !pointed_at[node])
            reach_add_plain_edge(reach, EDGE_NEIGHBOUR, node - 1, node);
        if (!pointed_at[node - 1])
            reach_add_plain_edge(reach, EDGE_NEIGHBOUR, node, node - 1);
    }
}

static void add_neighbour_edges(struct reach *reach)
{
    bool *pointed_at = xcalloc(reach->node_count, sizeof *pointed_at);

    for (uint32_t i = 0; i < reach->edges.count; i++)
        pointed_at[reach->edges.items[i].to] = true;
    FOR_EACH (unit, reach->nodes->symbols->program->units) {
        const piece_list *pieces = &unit_nodes(reach->nodes, unit)->pieces;
        FOR_EACH (piece, *pieces) {
            uint32_t node = unit_nodes(reach->nodes, unit)->data.first + (piece - pieces->items);
            bool is_global = piece->symbol && piece->symbol->binding != BINDING_LOCAL;
            pointed_at[node] |= is_global || !piece->symbol;
        }
        join_neighbours(reach, unit, pointed_at);
    }
    free(pointed_at);
}

static void add_gathered_edges(struct reach *reach, struct span own)
{
    const struct section *last = NULL;
    uint32_t gathered = NO_INDEX;

    for (uint32_t node = own.first; node < own.first + own.count; node++) {
        struct site start = node_site(reach->nodes, node);
        if (start.location.position.section == NO_INDEX)
            continue;
        const struct section *section =
            &start.unit->object.sections.items[start.location.position.section];
        if (section != last)
            gathered = gathered_node(reach->nodes, section->name);
        last = section;
        reach_add_plain_edge(reach, EDGE_PART, gathered, node);
    }
}

/* A script may put a mark at any table, or at the start of any section of code. The constructors'
   tables are entries already. */
static void add_marked_edges(struct reach *reach, const struct unit *unit)
{
    uint32_t marks = gathered_node(reach->nodes, ASSIGNED_MARKS_SECTION);
    const struct unit_nodes *own = unit_nodes(reach->nodes, unit);

    for (uint32_t i = 0; marks != NO_INDEX && i < own->pieces.count; i++) {
        const struct section *section =
            &unit->object.sections.items[own->pieces.items[i].start.section];
        if (holds_addresses(section) && !section->called_by_loader)
            reach_add_plain_edge(reach, EDGE_NEIGHBOUR, marks, own->data.first + i);
    }
    for (uint32_t i = 0; marks != NO_INDEX && i < unit->interface.functions.count; i++)
        if (unit->interface.functions.items[i].entry.offset == 0)
            reach_add_plain_edge(reach, EDGE_NEIGHBOUR, marks,
                                 function_node(reach->nodes, unit, i));
}

static void add_unit_edges(struct reach *reach, struct decoder *decoder, struct unit *unit)
{
    position_list jump_targets = {0};

    FOR_EACH (target, unit->certificate.targets)
        *ARRAY_PUSH(jump_targets) = *target;
    ARRAY_SORT(jump_targets, position_order);
    symbols_prefetch(unit);
    ARRAY_RESERVE(reach->edges, (size_t)reach->edges.count + unit->interface.references.count);
    add_code_edges(reach, decoder, unit);
    for (uint32_t i = 0; i < unit->object.sections.count; i++)
        if (!unit->discarded[i])
            add_section_contents(reach, unit, i, &jump_targets);
    FOR_EACH (symbol, unit->object.symbols)
        if (symbol->type == SYMBOL_IFUNC)
            add_loader_entry(reach,
                             node_at(reach->nodes, unit, position_of(&unit->object, symbol, 0)));
    ARRAY_FREE(jump_targets);
}

/* A counting sort, which keeps each node's edges in the order of its code. */
static void group_edges(struct reach *reach)
{
    struct edge *grouped = xmalloc(reach->edges.count * sizeof *grouped);
    uint32_t *first = xcalloc(reach->node_count + 1, sizeof *first);

    FOR_EACH (edge, reach->edges)
        first[edge->from]++;
    for (uint32_t i = 0; i < reach->node_count; i++)
        first[i + 1] += first[i];
    for (uint32_t i = reach->edges.count; i-- > 0;)
        grouped[--first[reach->edges.items[i].from]] = reach->edges.items[i];
    free(reach->edges.items);
    reach->edges.items = grouped;
    reach->edges.capacity = reach->edges.count;
    reach->first_edges = first;
}

void reach_build(struct reach *reach, struct nodes *nodes)
{
    const struct program *program = nodes->symbols->program;
    struct decoder *decoder = decoder_create(X86_MODE_64);

    *reach = (struct reach){.nodes = nodes};
    FOR_EACH (unit, program->units)
        if (unit->standing == STANDING_CHECKED)
            add_unit_edges(reach, decoder, unit);
    if (program->most_rivals > 1)
        reach_add_rival_edges(reach);
    reach_add_lookup_edges(reach);
    reach_add_foreign_edges(reach);
    FOR_EACH (unit, program->units) {
        add_gathered_edges(reach, unit_nodes(nodes, unit)->code);
        add_gathered_edges(reach, unit_nodes(nodes, unit)->data);
    }
    reach->node_count = nodes->all.count;
    add_neighbour_edges(reach);
    FOR_EACH (unit, program->units)
        add_marked_edges(reach, unit);
    group_edges(reach);
    decoder_free(decoder);
}

void reach_free(struct reach *reach)
{
    ARRAY_FREE(reach->edges);
    ARRAY_FREE(reach->loader_entries);
    ARRAY_FREE(reach->toolchain_entries);
    free(reach->first_edges);
}

/* The vertices of the graph, and those that names lead to. */
#include "verifier/link/facts/targets.h"

#include "verifier/link/contents.h"
#include "verifier/link/facts/reach.h"

#include <string.h>

/* The contract of this name says what lazy binding takes. */
#define LAZY_BINDER "_dl_runtime_resolve"

enum {
    WORK_PER_EDGE = 16,
    LEAST_BUDGET = 1 << 22
};

struct numbered_vertex {
    struct vertex vertex;
    uint32_t number;
};

static hashval_t hash_vertex(const void *vertex)
{
    return iterative_hash(vertex, sizeof(struct vertex), 0);
}

static int vertices_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct vertex)) == 0;
}

static uint32_t add_vertex(struct targets *targets, struct vertex vertex)
{
    *ARRAY_PUSH(targets->terms) = number_term(targets->facts, targets->vertices.count);
    *ARRAY_PUSH(targets->vertices) = vertex;
    return targets->vertices.count - 1;
}

uint32_t vertex_number(struct targets *targets, struct vertex vertex)
{
    void **slot = htab_find_slot(targets->index, &vertex, INSERT);

    if (!*slot) {
        struct numbered_vertex numbered = {vertex, add_vertex(targets, vertex)};

        *slot = xmemdup(&numbered, sizeof numbered, sizeof numbered);
    }
    return ((const struct numbered_vertex *)*slot)->number;
}

uint32_t gap_vertex(struct targets *targets, enum gap gap)
{
    return vertex_number(targets, (struct vertex){.kind = VERTEX_GAP, .other = gap});
}

void add_choice(struct targets *targets, uint32_t from, uint32_t to)
{
    if (to != NOTHING_VERTEX)
        RELATION_ADD(&targets->facts->relations[FACT_STACK_CHOICE], targets->terms.items[from],
                     targets->terms.items[to]);
}

bool targets_afford(struct targets *targets, uint64_t work)
{
    if (work > targets->budget)
        return false;
    targets->budget -= work;
    return true;
}

void targets_open(struct targets *targets, struct facts *facts)
{
    const struct reach *reach = facts_reach(facts);
    uint32_t count = facts->nodes.all.count;

    *targets =
        (struct targets){.facts = facts,
                         .index = htab_create(0, hash_vertex, vertices_equal, free),
                         .budget = LEAST_BUDGET + (uint64_t)WORK_PER_EDGE * reach->edges.count,
                         .node_count = count,
                         .bodies = xcalloc(count, sizeof *targets->bodies),
                         .is_taken = xcalloc(count, sizeof *targets->is_taken),
                         .called_parameters = xcalloc(count, sizeof(regset)),
                         .other_code = NO_INDEX};
    add_vertex(targets, (struct vertex){.kind = VERTEX_NOTHING});
    for (uint32_t node = 0; node < count; node++)
        if (node_numbered(&facts->nodes, node)->kind == NODE_FUNCTION)
            targets->bodies[node] =
                add_vertex(targets, (struct vertex){.kind = VERTEX_BODY, .node = node});
    find_called_parameters(targets);
    find_taken_addresses(targets);
}

void targets_close(struct targets *targets)
{
    ARRAY_FREE(targets->vertices);
    ARRAY_FREE(targets->terms);
    ARRAY_FREE(targets->signatures);
    ARRAY_FREE(targets->taken_shapes);
    htab_delete(targets->index);
    htab_delete(targets->signature_index);
    free(targets->bodies);
    free(targets->is_taken);
    free(targets->called_parameters);
}

uint32_t entered_vertex(struct targets *targets, uint32_t node)
{
    enum node_kind kind =
        node == NO_INDEX ? NODE_REST : node_numbered(&targets->facts->nodes, node)->kind;

    if (kind == NODE_FOREIGN)
        return vertex_number(targets, (struct vertex){.kind = VERTEX_FOREIGN, .node = node});
    if (kind != NODE_FUNCTION)
        return gap_vertex(targets, GAP_UNREAD);
    if (!targets->called_parameters[node])
        return targets->bodies[node];
    return vertex_number(targets, (struct vertex){.kind = VERTEX_OPEN, .node = node});
}

static struct binding bound(const struct targets *targets, const struct unit *unit, uint32_t symbol)
{
    return symbols_bind(&targets->facts->judge->symbols, (struct unit *)unit, symbol);
}

static bool is_in_program(const struct judge *judge, const struct unit *unit)
{
    return unit->within ? unit->within->file.is_program : link_kind_of(judge) == LINK_EXECUTABLE;
}

/* What is missing, or weak, may yet be defined. In the end a weak name that is missing is null. */
static bool leads_nowhere(const struct targets *targets, const struct unit *unit, uint32_t symbol,
                          struct binding binding)
{
    const struct judge *judge = targets->facts->judge;

    if (link_is_partial(judge))
        return !binding.unit || binding.symbol->binding == BINDING_WEAK;
    return !binding.symbol && unit->object.symbols.items[symbol].binding == BINDING_WEAK &&
           is_in_program(judge, unit);
}

static bool is_checked_ifunc(struct binding binding)
{
    return binding.unit && !binding_is_foreign(binding) && binding.symbol->type == SYMBOL_IFUNC;
}

static uint32_t simple_function(struct targets *targets, const struct unit *unit, uint32_t symbol)
{
    struct binding binding = bound(targets, unit, symbol);

    if (!binding.unit || binding_is_foreign(binding) || is_checked_ifunc(binding) ||
        leads_nowhere(targets, unit, symbol, binding))
        return NO_INDEX;

    uint32_t function = binding_function(binding);

    return function == NO_INDEX ? NO_INDEX
                                : function_node(&targets->facts->nodes, binding.unit, function);
}

uint32_t direct_callee(struct targets *targets, const struct unit *unit,
                       const struct call_site *call)
{
    if (call->symbol != NO_INDEX)
        return simple_function(targets, unit, call->symbol);
    return call->callee == NO_INDEX ? NO_INDEX
                                    : function_node(&targets->facts->nodes, unit, call->callee);
}

uint32_t symbol_vertex(struct targets *targets, const struct unit *unit, uint32_t symbol)
{
    struct binding binding = bound(targets, unit, symbol);

    if (leads_nowhere(targets, unit, symbol, binding))
        return NOTHING_VERTEX;

    uint32_t node = binding_node(&targets->facts->nodes, binding);

    if (is_checked_ifunc(binding) && binding_function(binding) != NO_INDEX)
        return vertex_number(targets, (struct vertex){.kind = VERTEX_IFUNC, .node = node});
    return entered_vertex(targets, node);
}

/* Whether the loader, and not the linker, binds the unit's uses of the symbol. */
static bool is_dynamic(const struct targets *targets, const struct unit *unit, uint32_t symbol)
{
    struct binding binding = bound(targets, unit, symbol);

    if (!unit->globals[symbol] || leads_nowhere(targets, unit, symbol, binding))
        return false;
    if (!binding.unit || binding.unit->kind == UNIT_LIBRARY || binding.unit->within != unit->within)
        return true;
    return !binding.symbol->hidden && !unit->object.symbols.items[symbol].hidden &&
           (unit->within ? !unit->within->file.is_program
                         : link_kind_of(targets->facts->judge) == LINK_SHARED) &&
           unit->globals[symbol]->exported;
}

uint32_t loader_vertex(struct targets *targets, const struct unit *unit, uint32_t symbol)
{
    const struct program *program = targets->facts->judge->program;

    if ((unit->within ? unit->within->file.binds_now : program->options.binds_now) ||
        !is_dynamic(targets, unit, symbol))
        return NOTHING_VERTEX;

    struct binding binding = bound(targets, unit, symbol);

    if (!binding.unit || binding_is_foreign(binding)) {
        struct contract_summary contract = foreign_contract(program->policy, binding);

        if (contract.has_stack && !contract.stack)
            return NOTHING_VERTEX;
    }
    struct nodes *nodes = &targets->facts->nodes;
    struct vertex binder = {.kind = VERTEX_FOREIGN,
                            .node = binding_node(nodes, (struct binding){.name = LAZY_BINDER})};

    if (is_checked_ifunc(binding))
        binder.other = entered_vertex(targets, binding_node(nodes, binding));
    return vertex_number(targets, binder);
}

struct contract_summary foreign_contract(const struct policy *policy, struct binding binding)
{
    if (!binding.unit || binding.unit->standing == STANDING_TOOLCHAIN)
        return contract_summary(policy, binding.name);
    if (binding.unit->standing == STANDING_TRUSTED)
        return site_contract_summary(policy, binding.name);
    return (struct contract_summary){.known = false};
}

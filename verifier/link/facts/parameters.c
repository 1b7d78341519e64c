#include "verifier/link/facts/parameters.h"

#include "verifier/link/facts/reach.h"

enum {
    WORK_PER_EDGE = 16,
    LEAST_BUDGET = 1 << 22
};

static void list_arrivals(struct origins *origins)
{
    const struct reach *reach = facts_reach(origins->facts);

    origins->latest = xcalloc(reach->node_count, sizeof *origins->latest);
    origins->earlier = xmalloc(reach->edges.count * sizeof *origins->earlier);
    origins->followed = xcalloc(reach->node_count, sizeof *origins->followed);
    origins->budget = LEAST_BUDGET + (uint64_t)WORK_PER_EDGE * reach->edges.count;
    for (uint32_t i = 0; i < reach->edges.count; i++) {
        origins->earlier[i] = origins->latest[reach->edges.items[i].to];
        origins->latest[reach->edges.items[i].to] = i + 1;
    }
}

static bool afford(struct origins *origins, uint64_t work)
{
    origins->budget -= work < origins->budget ? work : origins->budget;
    return origins->budget > 0;
}

static bool add_values(struct origins *origins, const struct unit *unit, uint32_t function,
                       struct span values)
{
    for (uint32_t i = values.first; i < values.first + values.count; i++)
        *ARRAY_PUSH(origins->found) =
            (struct passed_value){&unit->interface.values.items[i], unit, function};
    return values.count > 0;
}

/* False unless the edge is a call whose argument is known. */
static bool add_passed(struct origins *origins, const struct edge *edge, enum reg argument)
{
    const struct node *caller = node_numbered(&origins->facts->nodes, edge->from);
    const struct node *callee = node_numbered(&origins->facts->nodes, edge->to);
    bool is_call = false;

    if (edge->kind > EDGE_ADDRESS || caller->kind != NODE_FUNCTION)
        return false;
    const struct interface *interface = &caller->unit->interface;
    struct span calls = interface->functions.items[caller->index].call_sites;
    if (!afford(origins, calls.count))
        return false;
    for (uint32_t i = calls.first; i < calls.first + calls.count; i++) {
        const struct call_site *call = &interface->call_sites.items[i];
        if (!position_equal(call->location.position, edge->location.position))
            continue;
        if (call->symbol != edge->symbol ||
            (call->symbol == NO_INDEX && call->callee != callee->index) ||
            !add_values(origins, caller->unit, caller->index,
                        interface_argument(interface, call, argument)))
            return false;
        is_call = true;
    }
    return is_call;
}

/* The graph has no edge for this. */
static bool takes_own_address(struct origins *origins, uint32_t number)
{
    struct nodes *nodes = &origins->facts->nodes;
    struct node node = *node_numbered(nodes, number);
    struct span own = node.unit->interface.functions.items[node.index].references;

    if (!afford(origins, own.count))
        return true;
    for (uint32_t i = own.first; i < own.first + own.count; i++) {
        const struct reference *reference = &node.unit->interface.references.items[i];
        if (!reference->calls && (node_at(nodes, node.unit, reference->target) == number ||
                                  (reference->symbol != NO_INDEX &&
                                   binding_node(nodes, symbols_bind(nodes->symbols, node.unit,
                                                                    reference->symbol)) == number)))
            return true;
    }
    return false;
}

static bool follow(struct origins *origins, struct passed_value parameter, node_list *visited)
{
    struct facts *facts = origins->facts;
    enum reg reg = parameter.value->parameter;

    if (!facts || parameter.function == NO_INDEX)
        return false;
    if (!origins->latest)
        list_arrivals(origins);

    uint32_t node = function_node(&facts->nodes, parameter.unit, parameter.function);
    if (regset_has(origins->followed[node], reg))
        return true;
    origins->followed[node] |= REGSET(reg);
    *ARRAY_PUSH(*visited) = node;
    /* The body stands for its inlined copies too, whose arguments no call shows. */
    if (!origins->latest[node] ||
        certify_rows_of(facts_get(facts, FACT_INLINED), code_term(node)).count ||
        certify_rows_of(facts_get(facts, FACT_ENTRY), code_term(node)).count)
        return false;
    for (uint32_t next = origins->latest[node]; next; next = origins->earlier[next - 1])
        if (!add_passed(origins, &facts->reach->edges.items[next - 1], reg))
            return false;
    return !takes_own_address(origins, node);
}

bool find_origins(struct origins *origins, const struct unit *unit, uint32_t function,
                  struct span values)
{
    node_list visited = {0};
    uint32_t kept = 0;

    origins->found.count = 0;
    bool is_known = add_values(origins, unit, function, values);
    for (uint32_t i = 0; is_known && i < origins->found.count; i++) {
        struct passed_value origin = origins->found.items[i];
        if (origin.value->kind == KNOWN_PARAMETER)
            is_known = follow(origins, origin, &visited);
        else
            origins->found.items[kept++] = origin;
    }
    FOR_EACH (node, visited)
        origins->followed[*node] = 0;
    ARRAY_FREE(visited);
    origins->found.count = is_known ? kept : 0;
    return origins->found.count > 0;
}

void origins_free(struct origins *origins)
{
    ARRAY_FREE(origins->found);
    free(origins->latest);
    free(origins->earlier);
    free(origins->followed);
}

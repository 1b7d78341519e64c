/* To give dlsym a constant name is to take the address of whatever has that name. */
#include "verifier/link/facts/arguments.h"
#include "verifier/link/facts/reach.h"

/* With RTLD_NEXT it finds the toolchain's function, even if the program has one of its own. */
static void add_found(struct reach *reach, struct edge edge, const char *name)
{
    const struct program *program = reach->nodes->symbols->program;
    const struct global *global = symbols_find(reach->nodes->symbols, name);
    struct binding own = global ? global->definition : (struct binding){0};
    bool is_toolchains = own.unit && own.unit->standing == STANDING_TOOLCHAIN;

    if (!is_toolchains && (own.unit ? standard_contract_summary(program->policy, name)
                                    : contract_summary(program->policy, name))
                              .known)
        reach_add_edge(reach, edge, binding_node(reach->nodes, (struct binding){.name = name}));
    if (!own.unit || own.symbol->hidden)
        return;
    if (is_toolchains || global->exported || own.unit->kind == UNIT_LIBRARY || own.unit->within)
        reach_add_edge(reach, edge, binding_node(reach->nodes, own));
    else if (program->options.kind == LINK_FILES) /* its link may export it */
        reach_add_plain_edge(reach, EDGE_CALLBACK, edge.from, binding_node(reach->nodes, own));
}

/* For each node so far. The caller frees it. */
static bool *mark_finders(const struct nodes *nodes)
{
    bool *finders = xcalloc(nodes->all.count, sizeof *finders);

    for (uint32_t i = 0; i < nodes->all.count; i++)
        finders[i] = node_numbered(nodes, i)->kind == NODE_FOREIGN &&
                     policy_toolchain_has(nodes->symbols->program->policy, TOOLCHAIN_FINDERS,
                                          node_name(nodes, i));
    return finders;
}

void reach_add_lookup_edges(struct reach *reach)
{
    bool *finders = mark_finders(reach->nodes);
    struct call_index calls = {0};
    text_list names = {0};

    for (uint32_t i = 0, count = reach->edges.count; i < count; i++) {
        struct edge call = reach->edges.items[i];
        if (call.kind > EDGE_ADDRESS || !finders[call.to])
            continue;
        names.count = 0;
        /* A call through the GOT also takes the address, in the same place. */
        reach->has_open_lookup |= !call_strings(
            &calls, node_numbered(reach->nodes, call.from)->unit, call.location, GPR_RSI, &names);
        FOR_EACH (name, names)
            add_found(reach,
                      (struct edge){call.from, NO_INDEX, NO_INDEX, EDGE_ADDRESS, call.location},
                      *name);
    }
    ARRAY_FREE(names);
    call_index_free(&calls);
    free(finders);
}

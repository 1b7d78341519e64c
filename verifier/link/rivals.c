#include "verifier/link/rivals.h"

#include <string.h>

/* A foreign file lists a name once for each version. */
void rivals_offer(struct symbol_table *table, struct global *name, struct rival rival)
{
    struct rival **end = &name->rivals;

    for (; *end; end = &(*end)->next)
        if ((*end)->file == rival.file && !rival.symbol)
            return;
    rival.next = NULL;
    *(*end = symbols_allocate(table, sizeof rival)) = rival;
}

static bool can_meet(const struct dynamic_symbol *definition, const struct dynamic_symbol *import)
{
    if (!definition || !definition->version)
        return true;
    return import->version ? strcmp(import->version, definition->version) == 0
                           : !definition->old_version;
}

void rivals_choose(struct symbol_table *table, struct program *program, const struct unit *file,
                   struct global *use, const struct global *name,
                   const struct dynamic_symbol *import, struct binding *bound)
{
    uint32_t count = 0;

    for (const struct rival *rival = name->rivals; rival; rival = rival->next) {
        if (!can_meet(rival->symbol, import))
            continue;
        if (count == 0 && file->load_time == LOADED_AT_START &&
            rival->file->load_time & LOADED_AT_START)
            return;
        if (count++ <= program->rival_choice)
            *bound = rival->definition;
        rivals_offer(table, use, *rival);
    }
    if (count > program->most_rivals)
        program->most_rivals = count;
}

void reach_add_rival_edges(struct reach *reach)
{
    for (uint32_t i = 0, count = reach->edges.count; i < count; i++) {
        struct edge edge = reach->edges.items[i];
        const struct unit *unit = node_numbered(reach->nodes, edge.from)->unit;
        const struct global *use =
            !unit || edge.symbol == NO_INDEX ? NULL : unit->globals[edge.symbol];

        for (const struct rival *rival = use ? use->rivals : NULL; rival; rival = rival->next) {
            uint32_t node = binding_node(reach->nodes, rival->definition);

            if (node != edge.to)
                reach_add_edge(reach, edge, node);
        }
    }
}

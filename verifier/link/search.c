#include "verifier/link/search.h"

#include "verifier/link/contents.h"

enum {
    PATH_NOTES = 12 /* a longer path loses its middle */
};

static void visit(struct search *search, uint32_t node, enum visit how, uint32_t parent)
{
    if (node == NO_INDEX || search->visits[node] != VISIT_NONE)
        return;
    search->visits[node] = how;
    search->parents[node] = parent;
    if (how != VISIT_EXCEPTED)
        *ARRAY_PUSH(search->reached) = node;
}

static void visit_selection(struct search *search, const struct selection *selection,
                            enum visit how)
{
    FOR_EACH (item, selection->items) {
        struct span nodes = reach_unit_nodes(search->reach, item->unit);
        if (item->function != NO_INDEX)
            nodes = (struct span){nodes.first + item->function, 1};
        for (uint32_t i = 0; i < nodes.count; i++)
            visit(search, nodes.first + i, how, NO_INDEX);
    }
}

static void visit_named(struct search *search, const name_list *names)
{
    FOR_EACH (name, *names) {
        const struct global *global = symbols_find(&search->judge->symbols, *name);
        if (global)
            visit(search, reach_binding_node(search->reach, global->definition), VISIT_CERTAIN,
                  NO_INDEX);
    }
}

/* Before the final link any global may be used. While compiling, though, its only caller may be a
   function of another unit that the statement excepts. */
static bool any_global_is_entry(const struct search *search)
{
    enum link_kind kind = link_kind_of(search->judge);

    return kind == LINK_FILES ||
           (link_is_partial(search->judge) && search->statement->exceptions.count == 0);
}

static bool is_way_in(const struct unit *unit, const struct global *global, bool any_global)
{
    return (any_global && (!unit->within || global->exported)) || global->run_by_loader ||
           global_known_to_foreign(global);
}

/* A name that --defsym gives is in no unit's symbols. */
static void visit_assigned(struct search *search, const struct symbol_table *table,
                           const assignment_list *assignments, bool any_global)
{
    FOR_EACH (assignment, *assignments) {
        const struct global *global = symbols_find(table, assignment->name);
        if (global->definition.unit && is_way_in(global->definition.unit, global, any_global))
            visit(search, reach_binding_node(search->reach, global->definition), VISIT_CERTAIN,
                  NO_INDEX);
    }
}

static void visit_entry_points(struct search *search)
{
    struct program *program = search->judge->program;
    bool any_global = any_global_is_entry(search);

    visit_named(search, &program->options.entries);
    FOR_EACH (node, search->reach->loader_entries)
        visit(search, *node, VISIT_CERTAIN, NO_INDEX);
    visit_named(search, &program->options.exports);
    visit_assigned(search, &search->judge->symbols, &program->options.assignments, any_global);
    FOR_EACH (unit, program->units) {
        if (unit_is_checked_library(unit))
            visit_assigned(search, unit->contents->symbols, &unit->contents->manifest.assignments,
                           any_global);
        for (uint32_t i = 0; unit->standing == STANDING_CHECKED && i < unit->object.symbols.count;
             i++)
            if (unit->globals[i] && is_way_in(unit, unit->globals[i], any_global)) {
                struct binding binding = symbols_bind(&search->judge->symbols, unit, i);
                if (binding.unit == unit)
                    visit(search, reach_binding_node(search->reach, binding), VISIT_CERTAIN,
                          NO_INDEX);
            }
    }
}

/* Breadth first, so that the paths in notes are short. */
static void spread(struct search *search, enum visit how)
{
    for (uint32_t next = 0; next < search->reached.count; next++) {
        struct span edges = search->reach->nodes.items[search->reached.items[next]].edges;
        for (uint32_t i = edges.first; i < edges.first + edges.count; i++)
            if (how == VISIT_POSSIBLE || search->reach->edges.items[i].kind <= EDGE_PART)
                visit(search, search->reach->edges.items[i].to, how, i);
    }
}

void search_run(struct search *search, const struct selection *scope,
                const struct selection *exceptions)
{
    search->visits = xcalloc(search->reach->nodes.count, sizeof *search->visits);
    search->parents = xmalloc(search->reach->nodes.count * sizeof *search->parents);
    for (uint32_t i = 0; i < search->statement->exceptions.count; i++)
        visit_selection(search, &exceptions[i], VISIT_EXCEPTED);
    if (search->statement->scopes.count)
        visit_selection(search, scope, VISIT_CERTAIN);
    else
        visit_entry_points(search);
    spread(search, VISIT_CERTAIN);
    spread(search, VISIT_POSSIBLE);
}

void search_free(struct search *search)
{
    free(search->visits);
    free(search->parents);
    ARRAY_FREE(search->reached);
}

/* The caller frees it. */
static char *describe(const struct reach *reach, uint32_t index)
{
    const struct node *node = &reach->nodes.items[index];
    const struct unit *unit = node->unit;

    if (node->kind == NODE_FOREIGN)
        return xstrdup(unit ? unit->name : "the toolchain's code");
    if (node->kind == NODE_FUNCTION || node->kind == NODE_REST) {
        const char *name = site_function_name((struct site){unit, {.function = node->index}});
        return name ? xasprintf("'%s'", name) : xasprintf("unnamed code in %s", unit->name);
    }
    const struct piece *piece = reach_piece(reach, node);
    if (piece->symbol)
        return xasprintf("'%s'", piece->symbol->name);
    return xasprintf("data in %s of %s", unit->object.sections.items[piece->start.section].name,
                     unit->name);
}

static void note_step(const struct reach *reach, struct finding *finding, const struct edge *edge)
{
    static const char *const verbs[] = {[EDGE_CALL] = "calls",
                                        [EDGE_ADDRESS] = "refers to",
                                        [EDGE_PART] = "comes with",
                                        [EDGE_NEIGHBOUR] = "may lead into the neighbouring",
                                        [EDGE_CALLBACK] = "may call"};
    char *from = describe(reach, edge->from), *to = describe(reach, edge->to);
    struct site site = {reach->nodes.items[edge->from].unit, edge->location};

    finding_note(finding, edge->location.position.section == NO_INDEX ? NOWHERE : site, "%s %s %s",
                 from, verbs[edge->kind], to);
    free(from);
    free(to);
}

void search_note_path(const struct search *search, struct finding *finding, uint32_t node)
{
    const struct edge *edges = search->reach->edges.items;
    ARRAY(uint32_t) path = {0};

    if (!finding)
        return;
    for (; search->parents[node] != NO_INDEX; node = edges[search->parents[node]].from)
        *ARRAY_PUSH(path) = search->parents[node];
    for (uint32_t step = 0; step < path.count; step++) {
        if (step == PATH_NOTES / 2 && path.count > PATH_NOTES + 1) {
            finding_note(finding, NOWHERE, "%u more steps follow", path.count - PATH_NOTES);
            step = path.count - PATH_NOTES / 2;
        }
        note_step(search->reach, finding, &edges[path.items[path.count - 1 - step]]);
    }
    ARRAY_FREE(path);
}

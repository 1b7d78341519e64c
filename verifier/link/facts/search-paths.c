/* Tells the way to a node, in a finding's notes. */
#include "verifier/link/facts/search.h"

enum {
    PATH_NOTES = 32,     /* a longer path loses its middle */
    CALLERS_LIMIT = 1024 /* how many roots are looked at for the start of one path */
};

static void note_step(const struct nodes *nodes, struct finding *finding, const struct edge *edge)
{
    static const char *const verbs[] = {[EDGE_CALL] = "calls",
                                        [EDGE_ADDRESS] = "refers to",
                                        [EDGE_PART] = "comes with",
                                        [EDGE_NEIGHBOUR] = "may lead into the neighbouring",
                                        [EDGE_CALLBACK] = "may call"};
    char *from = node_describe(nodes, edge->from, true), *to = node_describe(nodes, edge->to, true);
    struct site site = {node_numbered(nodes, edge->from)->unit, edge->location};

    finding_note(finding, edge->location.position.section == NO_INDEX ? NOWHERE : site, "%s %s %s",
                 from, verbs[edge->kind], to);
    free(from);
    free(to);
}

static bool is_foreign(const struct search *search, uint32_t node)
{
    return node_numbered(search->reach->nodes, node)->kind >= NODE_FOREIGN;
}

typedef ARRAY(struct edge) edge_list;

/* A way through foreign files makes one step. */
static void shorten_path(const struct search *search, edge_list *path)
{
    uint32_t kept = 0;

    FOR_EACH (step, *path) {
        if (kept && is_foreign(search, path->items[kept - 1].from) &&
            is_foreign(search, step->from))
            step->from = path->items[--kept].from;
        path->items[kept++] = *step;
    }
    path->count = kept;
}

static void note_path(const struct search *search, struct finding *finding, edge_list *path)
{
    shorten_path(search, path);
    for (uint32_t step = 0; step < path->count; step++) {
        if (step == PATH_NOTES / 2 && path->count > PATH_NOTES + 1) {
            finding_note(finding, NOWHERE, "%u more steps follow", path->count - PATH_NOTES);
            step = path->count - PATH_NOTES / 2;
        }
        note_step(search->reach->nodes, finding, &path->items[step]);
    }
    ARRAY_FREE(*path);
}

static bool is_root(const struct search *search, uint32_t node)
{
    return search->visits[node] && search->parents[node] == NO_INDEX;
}

/* A root that leads to another, as one of a breadth-first search backwards. */
struct caller {
    uint32_t node, edge;
    uint32_t callee; /* among the callers */
};

typedef ARRAY(struct caller) caller_list;

/* Whether any root leads to this one. */
static bool add_callers(struct search *search, caller_list *callers, uint32_t callee)
{
    struct span arrivals = search_arrivals(search, callers->items[callee].node);
    bool is_called = false;

    for (uint32_t i = 0; i < arrivals.count && i < CALLERS_LIMIT; i++) {
        uint32_t index = search->arrivals[arrivals.first + i];
        const struct edge *edge = &search->reach->edges.items[index];
        if (edge->kind > EDGE_ADDRESS || edge->from == edge->to || !is_root(search, edge->from))
            continue;
        is_called = true;
        if (!search->is_caller[edge->from] && callers->count < CALLERS_LIMIT) {
            search->is_caller[edge->from] = true;
            *ARRAY_PUSH(*callers) = (struct caller){edge->from, index, callee};
        }
    }
    return is_called;
}

/* All of an object's functions are roots, but people want to see the way in from its interface:
   the nearest root that no other leads to. */
static void add_way_to_root(struct search *search, uint32_t root, edge_list *path)
{
    caller_list callers = {0};
    uint32_t outermost = 0;

    *ARRAY_PUSH(callers) = (struct caller){.node = root};
    search->is_caller[root] = true;
    while (add_callers(search, &callers, outermost) && outermost + 1 < callers.count)
        outermost++;
    for (; outermost; outermost = callers.items[outermost].callee)
        *ARRAY_PUSH(*path) = search->reach->edges.items[callers.items[outermost].edge];
    FOR_EACH (caller, callers)
        search->is_caller[caller->node] = false;
    ARRAY_FREE(callers);
}

void search_note_path(struct search *search, struct finding *finding, uint32_t node)
{
    edge_list backwards = {0}, path = {0};

    for (; search->parents[node] != NO_INDEX; node = backwards.items[backwards.count - 1].from)
        *ARRAY_PUSH(backwards) = search->reach->edges.items[search->parents[node]];
    add_way_to_root(search, node, &path);
    while (backwards.count)
        *ARRAY_PUSH(path) = backwards.items[--backwards.count];
    ARRAY_FREE(backwards);
    note_path(search, finding, &path);
}

uint32_t search_note_way(const struct search *search, const struct goal *goal,
                         struct finding *finding, uint32_t node)
{
    edge_list path = {0};

    for (; goal->ways[node] != NO_INDEX; node = path.items[path.count - 1].to)
        *ARRAY_PUSH(path) = search->reach->edges.items[goal->ways[node] - 1];
    note_path(search, finding, &path);
    return node;
}

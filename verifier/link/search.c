#include "verifier/link/search.h"

#include <string.h>

enum {
    PATH_NOTES = 32 /* a longer path loses its middle */
};

static hashval_t hash_goal(const void *goal)
{
    return htab_hash_string(((const struct goal *)goal)->name) + ((const struct goal *)goal)->key;
}

static int goals_equal(const void *a, const void *b)
{
    const struct goal *left = a, *right = b;

    return left->key == right->key && strcmp(left->name, right->name) == 0;
}

static void free_goal(void *entry)
{
    struct goal *goal = entry;

    free(goal->name);
    ARRAY_FREE(goal->rows.terms);
    free(goal->ways);
    free(goal);
}

void search_open(struct search *search, struct facts *facts)
{
    uint32_t count = facts_reach(facts)->node_count;

    *search = (struct search){.facts = facts,
                              .reach = facts->reach,
                              .goals = htab_create(0, hash_goal, goals_equal, free_goal),
                              .blocks = xcalloc(count, sizeof *search->blocks),
                              .touched = xcalloc(count, sizeof *search->touched),
                              .visits = xcalloc(count, sizeof *search->visits),
                              .parents = xmalloc(count * sizeof *search->parents)};
}

void search_close(struct search *search)
{
    htab_delete(search->goals);
    free(search->first_arrivals);
    free(search->arrivals);
    free(search->blocks);
    free(search->touched);
    free(search->visits);
    free(search->parents);
    ARRAY_FREE(search->reached);
}

/* Goals */

static void index_arrivals(struct search *search)
{
    const struct reach *reach = search->reach;
    uint32_t *first = search->first_arrivals = xcalloc(reach->node_count + 1, sizeof *first);

    search->arrivals = xmalloc(reach->edges.count * sizeof *search->arrivals);
    FOR_EACH (edge, reach->edges)
        first[edge->to]++;
    for (uint32_t i = 0; i < reach->node_count; i++)
        first[i + 1] += first[i];
    for (uint32_t i = reach->edges.count; i-- > 0;)
        search->arrivals[--first[reach->edges.items[i].to]] = i;
}

static void find_ways(struct search *search, struct goal *goal)
{
    ARRAY(uint32_t) found = {0};

    if (!search->arrivals)
        index_arrivals(search);
    goal->ways = xcalloc(search->reach->node_count, sizeof *goal->ways);
    for (uint32_t i = 0; i < goal->rows.view.count; i++) {
        certify_term code = certify_row(&goal->rows.view, i)[0];
        if (term_kind(code) == TERM_CODE && term_index(code) < search->reach->node_count &&
            !goal->ways[term_index(code)]) {
            goal->ways[term_index(code)] = NO_INDEX;
            *ARRAY_PUSH(found) = term_index(code);
        }
    }
    for (uint32_t next = 0; next < found.count; next++) {
        const uint32_t *first = &search->first_arrivals[found.items[next]];
        for (uint32_t i = first[0]; i < first[1]; i++) {
            uint32_t from = search->reach->edges.items[search->arrivals[i]].from;
            if (!goal->ways[from]) {
                goal->ways[from] = search->arrivals[i] + 1;
                *ARRAY_PUSH(found) = from;
            }
        }
    }
    ARRAY_FREE(found);
}

const struct goal *search_goal(struct search *search, const char *relation, certify_term key)
{
    struct goal wanted = {.name = (char *)relation, .key = key};
    struct goal *goal = htab_find(search->goals, &wanted);

    if (goal || !facts_select(search->facts, relation, key, &wanted.rows))
        return goal;
    wanted.name = xstrdup(relation);
    if (wanted.rows.view.count)
        find_ways(search, &wanted);
    goal = xmemdup(&wanted, sizeof wanted, sizeof wanted);
    *htab_find_slot(search->goals, goal, INSERT) = goal;
    return goal;
}

/* Searching */

static void visit(struct search *search, const struct goal *goal, uint32_t node,
                  enum certify_reach how, uint32_t parent)
{
    if (node >= search->reach->node_count || search->visits[node] || (goal && !goal->ways[node]))
        return;
    if (search->blocks[node]) {
        if (search->touched)
            search->touched[node] = true;
        return;
    }
    search->visits[node] = how;
    search->parents[node] = parent;
    *ARRAY_PUSH(search->reached) = node;
}

/* Breadth first, so that the paths in notes are short. */
static void spread(struct search *search, const struct goal *goal, enum certify_reach how)
{
    for (uint32_t next = 0; next < search->reached.count; next++) {
        struct span edges = reach_edges(search->reach, search->reached.items[next]);
        for (uint32_t i = edges.first; i < edges.first + edges.count; i++)
            if (how == CERTIFY_MAY_BE_REACHED || search->reach->edges.items[i].kind <= EDGE_PART)
                visit(search, goal, search->reach->edges.items[i].to, how, i);
    }
}

void search_run(struct search *search, const struct certify_relation *roots,
                const struct goal *goal)
{
    FOR_EACH (node, search->reached)
        search->visits[*node] = CERTIFY_UNREACHED;
    search->reached.count = 0;
    if (goal && !goal->ways)
        return;
    for (uint32_t i = 0; i < roots->count; i++)
        visit(search, goal, term_index(roots->rows[i]), CERTIFY_REACHED, NO_INDEX);
    spread(search, goal, CERTIFY_REACHED);
    spread(search, goal, CERTIFY_MAY_BE_REACHED);
}

/* Paths */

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

void search_note_path(const struct search *search, struct finding *finding, uint32_t node)
{
    const struct edge *edges = search->reach->edges.items;
    edge_list path = {0};

    for (uint32_t at = node; search->parents[at] != NO_INDEX; at = edges[search->parents[at]].from)
        path.count++;
    ARRAY_RESERVE(path, path.count);
    for (uint32_t step = path.count; step-- > 0; node = path.items[step].from)
        path.items[step] = edges[search->parents[node]];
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

#include "verifier/link/facts/search.h"

#include <string.h>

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
                              .is_caller = xcalloc(count, sizeof *search->is_caller),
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
    free(search->is_caller);
    free(search->visits);
    free(search->parents);
    ARRAY_FREE(search->reached);
    ARRAY_FREE(search->sought);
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

struct span search_arrivals(struct search *search, uint32_t node)
{
    if (!search->arrivals)
        index_arrivals(search);
    return (struct span){search->first_arrivals[node],
                         search->first_arrivals[node + 1] - search->first_arrivals[node]};
}

static void find_ways(struct search *search, struct goal *goal)
{
    node_list found = {0};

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
        struct span arrivals = search_arrivals(search, found.items[next]);
        for (uint32_t i = arrivals.first; i < arrivals.first + arrivals.count; i++) {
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

static void mark_last_stop(const struct search *search, bool *marks, node_list *open, uint32_t node)
{
    if (!marks[node] && !search->blocks[node])
        *ARRAY_PUSH(*open) = node;
    marks[node] = true;
}

bool *search_last_stops(struct search *search)
{
    bool *marks = xcalloc(search->reach->node_count, sizeof *marks);
    node_list open = {0};

    FOR_EACH (goal, search->sought)
        for (uint32_t node = 0; node < search->reach->node_count; node++)
            if ((*goal)->ways[node] == NO_INDEX)
                mark_last_stop(search, marks, &open, node);
    for (uint32_t next = 0; next < open.count; next++) {
        struct span arrivals = search_arrivals(search, open.items[next]);
        for (uint32_t i = arrivals.first; i < arrivals.first + arrivals.count; i++)
            mark_last_stop(search, marks, &open,
                           search->reach->edges.items[search->arrivals[i]].from);
    }
    ARRAY_FREE(open);
    return marks;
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
    if (goal)
        *ARRAY_PUSH(search->sought) = goal;
    search->went_everywhere |= !goal;
    for (uint32_t i = 0; i < roots->count; i++)
        visit(search, goal, term_index(roots->rows[i]), CERTIFY_REACHED, NO_INDEX);
    spread(search, goal, CERTIFY_REACHED);
    spread(search, goal, CERTIFY_MAY_BE_REACHED);
}

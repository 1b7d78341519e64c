/* Walks the graph from a scope, around exceptions. A search for a goal goes only where the goal can
   be reached, so a statement that holds costs no more than the size of its scope. */
#ifndef CERTIFY_LINK_FACTS_SEARCH_H
#define CERTIFY_LINK_FACTS_SEARCH_H

#include "verifier/link/facts/facts.h"
#include "verifier/link/facts/reach.h"

/* The rows of a relation that have one key, and the nodes that can lead to their first column. */
struct goal {
    char *name;
    certify_term key;
    struct relation rows;
    /* For each node: 0 if it leads to none, else one more than the first edge of a shortest way, or
       NO_INDEX if it has a row. NULL if there are no rows. */
    uint32_t *ways;
};

struct search {
    struct facts *facts;
    const struct reach *reach;
    htab_t goals;
    uint32_t *first_arrivals, *arrivals; /* the edges by target, once there is a goal */

    /* For each node. */
    uint32_t *blocks;  /* the number of exceptions that name it; the user keeps these */
    bool *touched;     /* a search was stopped here; the user clears these, or takes them away */
    uint8_t *visits;   /* enum certify_reach */
    uint32_t *parents; /* if it was reached: the edge that led to it, or NO_INDEX */
    bool *is_caller;   /* scratch, for paths */
    node_list reached;

    /* What was searched for, since the user last cleared these. */
    ARRAY(const struct goal *) sought;
    bool went_everywhere;
};

void search_open(struct search *search, struct facts *facts);
void search_close(struct search *search);

/* Found once, and kept. A `key` of 0 takes all the rows. NULL if no relation has the name. */
const struct goal *search_goal(struct search *search, const char *relation, certify_term key);

static inline bool goal_is_ahead(const struct search *search, const struct goal *goal,
                                 uint32_t node)
{
    return goal->ways && node < search->reach->node_count && goal->ways[node];
}

/* In `arrivals`: the edges that lead to the node. */
struct span search_arrivals(struct search *search, uint32_t node);

/* For each node: whether it leads to a goal that was sought, with no excepted node after it on the
   way. The caller frees it. */
bool *search_last_stops(struct search *search);

/* Forgets the last search. `roots` has one column, and with no goal the search goes everywhere. */
void search_run(struct search *search, const struct certify_relation *roots,
                const struct goal *goal);

static inline enum certify_reach search_visit(const struct search *search, uint32_t node)
{
    return node < search->reach->node_count ? search->visits[node] : CERTIFY_UNREACHED;
}

/* Notes the steps from the roots to a node that was reached. */
void search_note_path(struct search *search, struct finding *finding, uint32_t node);
/* Notes a shortest way on from a node that has the goal ahead, whatever the exceptions. Yields the
   node at its end. */
uint32_t search_note_way(const struct search *search, const struct goal *goal,
                         struct finding *finding, uint32_t node);

#endif

/* Walks the graph from a restriction's scope, around its exceptions. */
#ifndef CERTIFY_LINK_SEARCH_H
#define CERTIFY_LINK_SEARCH_H

#include "verifier/link/judge.h"
#include "verifier/link/reach.h"

enum visit {
    VISIT_NONE,
    VISIT_EXCEPTED,
    VISIT_CERTAIN,
    VISIT_POSSIBLE /* only through an edge that may not be there */
};

struct search {
    struct judge *judge;
    const struct reach *reach;
    const struct statement *statement;
    uint8_t *visits;   /* for each node: enum visit */
    uint32_t *parents; /* for each node that was reached: the edge that led to it, or NO_INDEX */
    ARRAY(uint32_t) reached;
};

/* `exceptions` has a selection for each of the statement's. */
void search_run(struct search *search, const struct selection *scope,
                const struct selection *exceptions);
void search_free(struct search *search);

static inline bool search_reached(const struct search *search, uint32_t node)
{
    return node != NO_INDEX && search->visits[node] >= VISIT_CERTAIN;
}

/* Notes the steps from the scope to the node. Does nothing to a NULL finding. */
void search_note_path(const struct search *search, struct finding *finding, uint32_t node);

#endif

/* What can lead to what: calls, and addresses that are taken in code or kept in data. An indirect
   call has no edge of its own, since a callback is charged to whoever took its address. */
#ifndef CERTIFY_LINK_FACTS_REACH_H
#define CERTIFY_LINK_FACTS_REACH_H

#include "verifier/link/facts/nodes.h"

enum edge_kind {
    EDGE_CALL,
    EDGE_ADDRESS,
    EDGE_PART, /* the target belongs with the source */
    /* The rest may not be there, so what lies beyond them is unproved, not violated. */
    EDGE_NEIGHBOUR, /* the address may have been meant for the object beside it */
    EDGE_CALLBACK   /* foreign code may call the target by name */
};

struct edge {
    uint32_t from, to;
    uint32_t symbol; /* the global that the source's unit names, or NO_INDEX */
    enum edge_kind kind;
    struct location location; /* nowhere, but for a call or an address */
};

typedef ARRAY(uint32_t) node_list;

struct reach {
    struct nodes *nodes;
    uint32_t node_count;         /* nothing leads to or from a node that was numbered later */
    ARRAY(struct edge) edges;    /* by source, and then in the order of its code */
    uint32_t *first_edges;       /* for each node, and one more */
    node_list loader_entries;    /* constructors, IFUNC resolvers and the like */
    node_list toolchain_entries; /* its functions that a link's options or scripts start */
    bool has_open_lookup;        /* dlsym may be given a name that is not known */
};

void reach_build(struct reach *reach, struct nodes *nodes);
void reach_free(struct reach *reach);

static inline struct span reach_edges(const struct reach *reach, uint32_t node)
{
    if (node >= reach->node_count)
        return (struct span){0};
    return (struct span){reach->first_edges[node],
                         reach->first_edges[node + 1] - reach->first_edges[node]};
}

/* Adds a trusted object's constructors and destructors, which need contracts like its exports. */
void trusted_constructors(struct nodes *nodes, struct unit *unit, node_list *found);

/* For the builders. An edge with an end that is NO_INDEX is dropped. */
void reach_add_edge(struct reach *reach, struct edge edge, uint32_t to);
void reach_add_plain_edge(struct reach *reach, enum edge_kind kind, uint32_t from, uint32_t to);
/* reach-lookups.c: what checked code finds by name. It needs the edges of calls. */
void reach_add_lookup_edges(struct reach *reach);
/* reach-foreign.c: how foreign code may lead back into checked code. */
void reach_add_foreign_edges(struct reach *reach);

#endif

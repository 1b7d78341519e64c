/* The facts stack_* as a graph, and the heaviest path from each vertex that a scope leads to. */
#ifndef CERTIFY_MODULES_STACK_GRAPH_H
#define CERTIFY_MODULES_STACK_GRAPH_H

#include "verifier/base/array.h"
#include "verifier/link/module.h"

/* A step, or a choice if it has no site. */
struct stack_edge {
    uint32_t from, to;
    uint32_t bytes;
    certify_term site;
};

struct stack_vertex {
    certify_term code; /* that it is a run of, or 0 */
    certify_term gap;  /* why it has no bound, or 0 */
    uint32_t contract; /* bytes */
    struct span edges;
    bool is_excepted;

    /* The rest is set by stack_graph_solve, for the vertices that the root leads to. */
    uint32_t number, low; /* in the search for cycles */
    uint32_t component;   /* a vertex that stands for all those on a cycle with it */

    /* These hold for a vertex that stands for its component. Cycles count for nothing. */
    uint64_t bytes;
    uint32_t deepest; /* the edge by which the heaviest path leaves, or NO_INDEX */
    uint32_t largest; /* the run with the largest frame on that path, or NO_INDEX */
    uint32_t largest_bytes;
    uint32_t nearest_gap; /* one that a choice leads to, with no step between; or NO_INDEX */
    bool grows;           /* the stack does, on some way round */
};

struct stack_graph {
    ARRAY(struct stack_vertex) vertices;
    ARRAY(struct stack_edge) edges; /* by `from` */
    uint32_t visits;
    ARRAY(struct span) path; /* of the search: a vertex, and the edges tried */
    ARRAY(uint32_t) waiting; /* vertices that have no component yet */
};

void stack_graph_read(struct stack_graph *graph, struct certify_host *host);
void stack_graph_free(struct stack_graph *graph);

/* The vertex for a term of the facts. */
uint32_t stack_vertex_number(struct stack_graph *graph, struct certify_host *host,
                             certify_term term);

/* All the calls on one graph take linear time together. */
void stack_graph_solve(struct stack_graph *graph, uint32_t root);

static inline struct stack_vertex *stack_component(const struct stack_graph *graph, uint32_t vertex)
{
    return &graph->vertices.items[graph->vertices.items[vertex].component];
}

/* A gap that the vertex is, or that its choices lead to; or NO_INDEX. */
uint32_t stack_gap_beyond(const struct stack_graph *graph, uint32_t vertex);

#endif

/* A function's control-flow graph: all the code that its entry reaches without a call, wherever
   in the object that lies. Indirect jumps go where the certificate says; the walk confirms it. */
#ifndef CERTIFY_CHECK_GRAPH_H
#define CERTIFY_CHECK_GRAPH_H

#include "verifier/check/callee.h"
#include "verifier/object/unwind.h"

enum transfer_kind {
    TRANSFER_LOCAL,        /* all that it does is in its edges */
    TRANSFER_PUSH_ADDRESS, /* a call to the next instruction, which learns where it is */
    TRANSFER_CALL,
    TRANSFER_TAIL_CALL, /* when it is taken, if it is conditional */
    TRANSFER_INDIRECT_JUMP,
    TRANSFER_NONLOCAL_JUMP,
    TRANSFER_RETURN,
    TRANSFER_FAR,
    TRANSFER_BAD_TARGET,
    TRANSFER_UNREADABLE /* there is no instruction; `status` says why */
};

/* What an instruction does to control, beyond going on to the next. */
struct transfer {
    uint8_t kind;   /* enum transfer_kind */
    uint8_t status; /* enum read_status */
    bool falls_off;
    bool is_dead_end, has_dead_branch;
    struct callee callee;
    const struct signature *signature; /* with which the callee is called */
    const struct site_claim *jump;     /* an indirect jump's table or computed claim */
    struct span edges;
    uint32_t node;
    uint32_t next; /* the node into which it falls through, or NO_INDEX */
};

static inline bool transfer_may_return(const struct transfer *transfer)
{
    return transfer->kind == TRANSFER_RETURN ||
           (transfer->kind == TRANSFER_TAIL_CALL &&
            !(transfer->signature->flags & SIGNATURE_NORETURN));
}

enum edge_kind {
    EDGE_JUMP,
    EDGE_BRANCH,  /* the instruction's condition holds */
    EDGE_LANDING, /* a call ends in an exception */
    EDGE_RECEIVER /* a call ends in a nonlocal jump */
};

struct edge {
    struct position target;
    uint32_t node, block;
    uint32_t popped; /* bytes of arguments, on the last two kinds */
    enum edge_kind kind;
};

struct node {
    struct placed_instruction at;
    uint32_t transfer; /* or NO_INDEX, if it only falls through into the next node */
    uint32_t block;    /* set only if it starts one */
};

struct block {
    struct span nodes;
    uint32_t next; /* the block into which it falls through, or NO_INDEX */
    struct span edges;
    uint32_t rank;       /* its place in `order` */
    uint32_t back_edges; /* those from itself or from a later block; if any, it is a loop head */
};

/* Computed jumps with the same targets share one empty node, which keeps the edges few. */
struct dispatch {
    struct span targets;
    uint32_t node;
};

struct graph {
    ARRAY(struct node) nodes;
    ARRAY(struct transfer) transfers;
    ARRAY(struct edge) edges;
    ARRAY(struct block) blocks;
    ARRAY(uint32_t) order; /* reverse postorder */
    bool has_loops, has_pause, uses_x87;
    bool resumes; /* it calls something that returns twice */

    uint64_t work;         /* nodes and edges, over all the graphs built so far */
    uint32_t first_number; /* node i has the number first_number + i */
    ARRAY(struct dispatch) dispatches;
    ARRAY(uint64_t) leaders; /* a bit for each node that starts a block */
    ARRAY(struct span) path; /* of the depth-first search: block, and successors tried */
};

/* Replaces the graph with that of a function. False if that would take `work` past `budget`. */
bool graph_build(struct graph *graph, struct code *code, const struct unwind_table *unwind,
                 struct position entry, uint64_t budget);
void graph_free(struct graph *graph);

/* Cuts the nodes into blocks, and orders those. */
void graph_order(struct graph *graph);

/* Whether it has a pause, and no exit that is reached without passing one. */
bool graph_halts(const struct graph *graph);

static inline const struct node *block_last(const struct graph *graph, const struct block *block)
{
    return &graph->nodes.items[block->nodes.first + block->nodes.count - 1];
}

#endif

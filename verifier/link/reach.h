/* What can lead to what: calls, and addresses that are taken in code or kept in data. An indirect
   call has no edge of its own, since a callback is charged to whoever took its address. */
#ifndef CERTIFY_LINK_REACH_H
#define CERTIFY_LINK_REACH_H

#include "verifier/link/pieces.h"
#include "verifier/link/symbols.h"

enum node_kind {
    NODE_FUNCTION,
    NODE_REST, /* a checked unit's code that belongs to no function */
    NODE_DATA,
    NODE_DATA_IN_CODE,
    NODE_FOREIGN /* a trusted object, or all of the toolchain */
};

struct node {
    struct unit *unit; /* NULL for the toolchain */
    enum node_kind kind;
    uint32_t index; /* of a function in the interface, or of a piece */
    struct span edges;
};

enum edge_kind {
    EDGE_CALL,
    EDGE_ADDRESS,
    EDGE_PART, /* the target belongs with the source */
    /* The rest may not be there, so what lies beyond them is unproved, not violated. */
    EDGE_NEIGHBOUR, /* the address may have been meant for the object beside it */
    EDGE_CALLBACK   /* foreign code may call the target by name */
};

struct edge {
    uint32_t from;
    uint32_t to;     /* NO_INDEX if the target's code cannot be seen */
    uint32_t symbol; /* the global that the source's unit names, or NO_INDEX */
    enum edge_kind kind;
    struct location location;
};

/* A checked unit's nodes are its functions, then its rest, then its pieces. */
struct unit_nodes {
    struct span nodes;
    piece_list pieces;
};

struct reach {
    const struct symbol_table *symbols;
    struct unit_nodes *units;
    ARRAY(struct node) nodes;
    ARRAY(struct edge) edges;
    ARRAY(uint32_t) loader_entries; /* constructors, IFUNC resolvers and the like */
};

void reach_build(struct reach *reach, const struct symbol_table *symbols);
void reach_free(struct reach *reach);

struct span reach_unit_nodes(const struct reach *reach, const struct unit *unit);
uint32_t reach_function_node(const struct reach *reach, const struct unit *unit, uint32_t function);
const struct piece *reach_piece(const struct reach *reach, const struct node *node);
/* NO_INDEX if it has no code and holds no address. */
uint32_t reach_binding_node(const struct reach *reach, struct binding binding);
uint32_t reach_open_site_node(const struct reach *reach, const struct unit *unit,
                              const struct open_site *site);

#endif

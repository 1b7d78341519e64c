/* Numbers a program's code and data. Only its checked functions are numbered from the start: data
   and foreign names join as they are asked for. */
#ifndef CERTIFY_LINK_FACTS_NODES_H
#define CERTIFY_LINK_FACTS_NODES_H

#include "verifier/link/facts/pieces.h"
#include "verifier/link/symbols.h"
#include "verifier/link/verdict.h"

enum node_kind {
    NODE_FUNCTION,
    NODE_REST, /* a checked unit's code that belongs to no function */
    NODE_DATA,
    NODE_DATA_IN_CODE,
    NODE_COMMON,   /* a checked unit's variable that has no section yet */
    NODE_GATHERED, /* all the sections that the linker's __start_NAME leads into */
    NODE_FOREIGN,  /* a function or a variable that was not checked, or that nothing defines */
    NODE_INSIDE    /* the rest of a foreign object, or of all the toolchain's shared libraries */
};

struct node {
    struct unit *unit; /* NULL if nothing defines it, and for TOOLCHAIN_NODE */
    enum node_kind kind;
    uint32_t index; /* of a function in the interface, of a piece, or in `bindings` */
};

#define ASSIGNED_MARKS_SECTION "at a script's mark"

enum {
    TOOLCHAIN_NODE = 0
};

struct unit_nodes {
    struct span code; /* its functions and then its rest; or its inside */
    struct span data; /* one for each piece, once `is_cut` */
    piece_list pieces;
    bool is_cut;
};

struct nodes {
    const struct symbol_table *symbols;
    ARRAY(struct node) all;
    struct unit_nodes *units;
    ARRAY(struct binding) bindings;
    htab_t named;
};

void nodes_open(struct nodes *nodes, const struct symbol_table *symbols);
void nodes_close(struct nodes *nodes);

/* With its data cut into pieces. */
const struct unit_nodes *unit_nodes(struct nodes *nodes, const struct unit *unit);

/* NO_INDEX for `function` means the unit's rest, or its inside if it is foreign. */
uint32_t function_node(const struct nodes *nodes, const struct unit *unit, uint32_t function);

/* These yield NO_INDEX where there is nothing: a label inside a function leads nowhere new. */
uint32_t node_at(struct nodes *nodes, const struct unit *unit, struct position at);
uint32_t binding_node(struct nodes *nodes, struct binding binding);
uint32_t open_site_node(struct nodes *nodes, const struct unit *unit, const struct open_site *site);
/* The linker's __start_NAME and __stop_NAME lead into every section of that name. */
uint32_t mark_node(struct nodes *nodes, const char *mark);
/* Where a mark of a script's or of --defsym lies is not known, so all share this node. */
uint32_t assigned_marks_node(struct nodes *nodes);
/* NO_INDEX too if nothing has asked for the bounds of the sections with this name. */
uint32_t gathered_node(const struct nodes *nodes, const char *section);

static inline const struct node *node_numbered(const struct nodes *nodes, uint32_t node)
{
    return &nodes->all.items[node];
}

/* Of a NODE_FOREIGN or a NODE_COMMON. */
static inline struct binding node_binding(const struct nodes *nodes, const struct node *node)
{
    return nodes->bindings.items[node->index];
}

/* Of a NODE_DATA or a NODE_DATA_IN_CODE. */
const struct piece *node_piece(const struct nodes *nodes, const struct node *node);

/* NULL if it has none. */
const char *node_name(const struct nodes *nodes, uint32_t number);
/* Its name, in quotes if `quoted`, or else what it is. The caller frees it. */
char *node_describe(const struct nodes *nodes, uint32_t number, bool quoted);
/* Where it starts. */
struct site node_site(const struct nodes *nodes, uint32_t number);

#endif

/* What a call may enter, as a graph that stays linear in the program's size: all calls that may
   enter the same functions share one vertex. It is written out as the facts stack_*. */
#ifndef CERTIFY_LINK_FACTS_TARGETS_H
#define CERTIFY_LINK_FACTS_TARGETS_H

#include "verifier/link/facts/facts.h"

enum vertex_kind {
    /* A run of the code `node`. */
    VERTEX_BODY,    /* but for its calls through its own parameters */
    VERTEX_PASSED,  /* only those through `reg`, which leads to `other`, or anywhere if NO_INDEX */
    VERTEX_FOREIGN, /* which goes on to `other` */
    /* A choice among other vertices. */
    VERTEX_NOTHING,
    VERTEX_OPEN,   /* the function `node`, with any arguments */
    VERTEX_START,  /* the same, with those that the program passes */
    VERTEX_DATA,   /* what `node` points to */
    VERTEX_INSIDE, /* what the foreign file `node` calls by name */
    VERTEX_IFUNC,  /* what the resolver `node` may return */
    VERTEX_LAZY,   /* `other`, or the loader's vertex `node` on the way there */
    VERTEX_TABLE,  /* the entries of `words` that fit the signature `other` */
    VERTEX_ANY,    /* every function whose address is taken, and that fits the signature `other` */
    VERTEX_ALIKE,  /* those that have the signature `other` */
    VERTEX_GAP     /* an enum gap in `other` */
};

/* Why there is no bound. */
enum gap {
    GAP_DYNAMIC,
    GAP_LOST,
    GAP_UNREAD,
    GAP_NO_FIGURE,
    GAP_CALLS_BACK,
    GAP_NO_TARGET,
    GAP_OUTSIDE_TARGET,
    GAP_FOREIGN_TARGET
};

/* The words at `first`, `first + stride` and so on up to `last`. */
struct words {
    uint32_t unit, section, first, last, stride;
};

/* It has no padding, and is interned by its bytes. */
struct vertex {
    uint16_t kind, reg;
    uint32_t node, other;
    struct words words;
};

struct targets {
    struct facts *facts;
    ARRAY(struct vertex) vertices;
    ARRAY(certify_term) terms; /* of each vertex */
    htab_t index;
    uint64_t budget; /* of entries and calls to go through; past it, any pointer may be anything */

    /* By node, for those that were numbered when the graph was begun. */
    uint32_t node_count;
    uint32_t *bodies;
    bool *is_taken;
    regset *called_parameters;

    ARRAY(const struct signature *) signatures; /* one of each shape */
    htab_t signature_index;
    ARRAY(uint32_t) taken_shapes; /* of the functions whose address is taken */
    uint32_t other_code;          /* a gap for what else may hand out addresses, or NO_INDEX */
};

enum {
    NOTHING_VERTEX = 0,
    ANY_SHAPE = 0 /* the signature that everything fits */
};

/* targets.c */
void targets_open(struct targets *targets, struct facts *facts);
void targets_close(struct targets *targets);

uint32_t vertex_number(struct targets *targets, struct vertex vertex);
uint32_t gap_vertex(struct targets *targets, enum gap gap);
void add_choice(struct targets *targets, uint32_t from, uint32_t to);

/* Takes from the budget, if there is enough. */
bool targets_afford(struct targets *targets, uint64_t work);

/* A node that is entered with any arguments. */
uint32_t entered_vertex(struct targets *targets, uint32_t node);
/* Likewise what a unit's symbol is bound to. */
uint32_t symbol_vertex(struct targets *targets, const struct unit *unit, uint32_t symbol);
/* What a call to the symbol runs first, if the loader binds it lazily; or NOTHING_VERTEX. */
uint32_t loader_vertex(struct targets *targets, const struct unit *unit, uint32_t symbol);

/* The checked function that a call enters directly, or NO_INDEX. */
uint32_t direct_callee(struct targets *targets, const struct unit *unit,
                       const struct call_site *call);

/* The standard contracts do not speak for a trusted file, and none speaks for a refused one. */
struct contract_summary foreign_contract(const struct policy *policy, struct binding binding);

/* targets-indirect.c */
bool may_be_function(const struct targets *targets, uint32_t number);
void find_taken_addresses(struct targets *targets);
uint32_t shape_of(struct targets *targets, const struct signature *signature);
uint32_t any_vertex(struct targets *targets, uint32_t shape);
/* Where a pointer that is not a parameter may lead, or NO_INDEX if that is not known. */
uint32_t pointer_vertex(struct targets *targets, const struct unit *unit,
                        const struct known_value *pointer, uint32_t shape);
void expand_table(struct targets *targets, uint32_t number);
void expand_any(struct targets *targets, uint32_t number);
void expand_ifunc(struct targets *targets, uint32_t number);

/* targets-passed.c: fills in `called_parameters`. */
void find_called_parameters(struct targets *targets);

static inline const struct checked_function *node_function(const struct node *node)
{
    return &node->unit->interface.functions.items[node->index];
}

#endif

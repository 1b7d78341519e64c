/* Whether code that was compiled for one C type can go wrong when it is given another. */
#ifndef CERTIFY_LINK_TYPES_TYPES_COMPARE_H
#define CERTIFY_LINK_TYPES_TYPES_COMPARE_H

#include "verifier/base/findings.h"
#include "verifier/base/iberty.h"
#include "verifier/format/types.h"

enum {
    COMPARISON_STEP_LIMIT = 1 << 24 /* for the declarations of one unit */
};

enum side {
    USER,
    DEFINER,
    SIDES
};

/* A unit's types, and the number that the first has among all the program's. */
struct numbered_types {
    struct type_table table;
    uint64_t first;
};

enum relation_of_types {
    AS_VALUES,    /* they must be laid out alike */
    AS_POINTEES,  /* one may be a prefix of the other, or say nothing */
    AS_VARIABLES, /* the user may know only how it starts */
    AS_CALL,      /* the user may pass more than the definition takes */
    AS_STATEMENT  /* and it makes nothing of the result */
};

/* Where in a declaration two types meet. */
struct type_context {
    uint32_t parameter;    /* from 1; 0 for the result, and NO_INDEX for neither */
    uint32_t owner[SIDES]; /* the labels of the nearest structures and members, or NO_INDEX */
    uint32_t member[SIDES];
};

#define WHOLE_DECLARATION \
    ((struct type_context){NO_INDEX, {NO_INDEX, NO_INDEX}, {NO_INDEX, NO_INDEX}})

struct type_difference {
    enum severity severity; /* unproved if the limit was reached */
    struct type_context context;
    struct error what;
};

/* It starts zeroed. */
struct comparer {
    uint64_t *same_as; /* a forest over the program's types: those found to be identical */
    htab_t met;        /* the pairs that the current user has met */
    uint64_t steps, walks;
    const struct numbered_types *sides[SIDES];
    ARRAY(struct type_pair) pairs;
    ARRAY(struct leaf) leaves[SIDES];
    struct type_difference *difference;
    bool differ, identical;
};

void comparer_open(struct comparer *comparer, uint64_t type_count);
void comparer_close(struct comparer *comparer);

/* Forgets the pairs of the previous one, and starts counting steps again. */
void comparer_set_user(struct comparer *comparer, const struct numbered_types *user);

/* Whether earlier walks have shown the user's type to be the program's type of this number. */
bool types_known_identical(struct comparer *comparer, uint32_t used, uint64_t number);

/* If they do not agree, the first of the gravest differences. */
bool types_agree(struct comparer *comparer, uint32_t used, const struct numbered_types *definer,
                 uint32_t defined, enum relation_of_types relation,
                 struct type_difference *difference);

/* What is left of a type without its array bounds. */
uint32_t innermost_element(const struct type_table *table, uint32_t type);

/* `void` and `char`, through which C may look at anything. */
static inline bool type_is_bytes(const struct type_node *type)
{
    return type->kind == SORT_VOID || (type->kind == SORT_INTEGER && type->size == 1);
}

/* `void (void)` and `T ()`, under which C keeps any function. */
static inline bool type_is_any_function(const struct type_node *type)
{
    return type->is_unprototyped || (!type->members.count && type->target == SCALAR_VOID);
}

/* For types-layouts.c, which compares structures and unions. */

struct type_pair {
    uint32_t types[SIDES];
    enum relation_of_types relation;
    struct type_context context;
};

/* A member, perhaps of a member. */
struct leaf {
    struct type_member member; /* with its offset in the outermost structure */
    const struct type_node *owner;
    uint32_t label;
};

static inline const struct type_node *side_type(const struct comparer *comparer, enum side side,
                                                uint32_t type)
{
    return &comparer->sides[side]->table.types.items[type];
}

void comparer_add(struct comparer *comparer, struct type_pair pair);
__attribute__((format(printf, 4, 5))) void comparer_differ(struct comparer *comparer,
                                                           enum severity severity,
                                                           struct type_context context,
                                                           const char *format, ...);
void compare_layouts(struct comparer *comparer, const struct type_pair *pair);

#endif

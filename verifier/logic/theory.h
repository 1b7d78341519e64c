/* Horn clauses over numbered predicates. They hold only variables: a constant is written as a
   given predicate of one column, so that it can stand for several terms. */
#ifndef CERTIFY_LOGIC_THEORY_H
#define CERTIFY_LOGIC_THEORY_H

#include "verifier/base/array.h"

#include <stdbool.h>

/* Evaluation adds a few variables and atoms to a clause, and keeps sets of each in 64 bits. It
   recurses once for each predicate that another depends on. */
enum {
    LOGIC_MAX_ARITY = 8,
    LOGIC_MAX_VARIABLES = 48,
    LOGIC_MAX_BODY = 48,
    LOGIC_MAX_PREDICATES = 1024 /* that have clauses */
};

typedef uint64_t variable_set;
typedef unsigned column_set;

enum atom_kind {
    ATOM_HOLDS,
    ATOM_ABSENT, /* a variable that no ATOM_HOLDS binds stands for anything */
    ATOM_EQUAL,
    ATOM_UNEQUAL,
    ATOM_LESS,
    ATOM_AT_MOST
};

struct atom {
    enum atom_kind kind;
    uint32_t predicate; /* NO_INDEX for a comparison */
    uint8_t arity;
    uint8_t variables[LOGIC_MAX_ARITY];
};

/* Some ATOM_HOLDS binds each variable of its head and of its comparisons. */
struct horn_clause {
    struct atom head;
    ARRAY(struct atom) body;
};

struct predicate {
    unsigned arity;
    ARRAY(struct horn_clause) clauses; /* with none, its facts are given */
    bool is_fixed;                     /* it is a constant, or follows from constants alone */

    /* From theory_stratify. */
    uint32_t component;   /* the first of the predicates that it is defined together with */
    uint32_t next_member; /* of those, or NO_INDEX */
    bool is_recursive;

    /* From theory_reshape. */
    column_set steady; /* a fact has the terms here of those of its own that it follows from */
    column_set idle;   /* steady, and the recursion never looks at them */
    uint32_t turned;   /* the same facts, found from the other end; or NO_INDEX */
    uint32_t original; /* itself, or the predicate that it was made to help */
    bool needs_demand; /* only what is asked of it binds its variables */
};

struct theory {
    ARRAY(struct predicate) predicates;
};

uint32_t theory_add_predicate(struct theory *theory, unsigned arity);
/* The clause has no body yet, and lasts until its predicate gains another. */
struct horn_clause *theory_add_clause(struct theory *theory, struct atom head);
void theory_free(struct theory *theory);

/* Groups the predicates by recursion. A theory can be evaluated only if no clause negates a
   predicate of its own component. */
void theory_stratify(struct theory *theory);

/* Prepares a stratified theory for evaluation. It keeps its meaning, and may gain predicates. */
void theory_reshape(struct theory *theory);

variable_set atom_variables_in(const struct atom *atom, column_set columns);
column_set atom_columns_of(const struct atom *atom, variable_set variables);

static inline column_set all_columns(unsigned arity)
{
    return (1U << arity) - 1;
}

static inline variable_set atom_variables(const struct atom *atom)
{
    return atom_variables_in(atom, all_columns(atom->arity));
}

static inline bool atom_is_comparison(const struct atom *atom)
{
    return atom->kind >= ATOM_EQUAL;
}

#endif

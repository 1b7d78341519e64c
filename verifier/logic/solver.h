/* What the parts of the solver share. */
#ifndef CERTIFY_LOGIC_SOLVER_H
#define CERTIFY_LOGIC_SOLVER_H

#include "verifier/logic/table.h"

enum {
    SET_BITS = 64,
    /* Past this many tables for one question, predicates are derived whole, and so only once. */
    MAX_TAILORED_TABLES = 4096
};

/* An atom, and the facts that it is matched against. */
struct premise {
    struct atom atom;
    struct table *table; /* NULL for a comparison, and until the facts are found */
    bool is_recursive;
    bool is_filter; /* it only says what was asked, and is no part of a proof */
};

/* A clause, as it is used to fill one table. */
struct instance {
    uint32_t number; /* in the solver, or NO_INDEX if its facts need no proof */
    struct atom head;
    struct table *target;
    ARRAY(struct premise) body;
};

/* What is asked of a predicate. A filter's variables are the numbers of the predicate's columns. */
struct demand {
    uint32_t predicate;
    column_set distinct;
    unsigned filter_count;
    struct premise filters[LOGIC_MAX_ARITY];
};

struct known {
    struct table *tables[VIEW_COUNT]; /* with all of a predicate's facts, or NULL */
};

struct solver {
    const struct theory *theory;
    struct logic_source source;
    struct known *known; /* by predicate */
    ARRAY(struct table *) given;

    /* Of the latest question. */
    ARRAY(struct table *) derived;
    ARRAY(struct instance *) instances;
    ARRAY(uint32_t) witnesses; /* each an instance's number, and a row for each premise it cites */
    const struct table *answers;
    int64_t facts_left, steps_left;
};

/* solver.c */
struct table *solver_add_table(struct solver *solver, uint32_t predicate, unsigned arity,
                               column_set key);
/* The table may hold more than was asked for. */
struct table *solve(struct solver *solver, enum view view, const struct demand *demand);

/* demand.c: finds the facts for each premise that is not recursive. False if the clause cannot
 * apply. */
bool solve_premises(struct solver *solver, enum view view, struct instance *instance);

/* join.c */
struct join;
/* `fresh` is the recursive premise that sees only the last round's facts, or NULL. */
struct join *join_plan(struct solver *solver, const struct instance *instance,
                       const struct premise *fresh);
void join_run(struct join *join);
void join_once(struct solver *solver, const struct instance *instance);

/* The variables that matching facts gives values to. */
variable_set instance_variables(const struct instance *instance);

static inline bool premise_is_cited(const struct premise *premise)
{
    return premise->atom.kind == ATOM_HOLDS && !premise->is_filter;
}

static inline bool solver_is_spent(const struct solver *solver)
{
    return solver->facts_left < 0 || solver->steps_left < 0;
}

static inline const struct predicate *solver_predicate(const struct solver *solver, uint32_t index)
{
    return &solver->theory->predicates.items[index];
}

#endif

/* Evaluates a theory from the bottom up, but only as far as a question needs. It knows nothing of
   what its terms stand for. */
#ifndef CERTIFY_LOGIC_LOGIC_H
#define CERTIFY_LOGIC_LOGIC_H

#include "verifier/logic/theory.h"

/* Given facts may be in doubt. What is certain needs what it negates to be impossible, and what is
   possible needs it to be uncertain. So the truth lies between the two views. */
enum view {
    VIEW_CERTAIN,
    VIEW_POSSIBLE,
    VIEW_COUNT
};

/* In possible facts, the term 0 stands for any number of unknown things, so it may differ from
 * itself. */
struct rows {
    const uint32_t *terms; /* count * arity of them */
    uint32_t count;
};

/* The rows must outlast the solver. False if they are too many to list. */
typedef bool logic_given(void *context, uint32_t predicate, enum view view, struct rows *rows);

struct logic_source {
    void *context;
    logic_given *given;
    int64_t (*number)(void *context, uint32_t term); /* for ATOM_LESS and ATOM_AT_MOST */
    bool is_growing; /* more facts may come, so only what is fixed can be certainly absent */
    uint64_t max_facts, max_steps; /* for one question */
};

struct solver;

struct solver *solver_create(const struct theory *theory, struct logic_source source);
void solver_free(struct solver *solver);

/* The predicate's facts: at least one for each combination of terms that the columns `distinct`
   can have. They last until the next question. False if the budget ran out; those found by then are
   still true, in VIEW_CERTAIN. */
bool solver_ask(struct solver *solver, uint32_t predicate, enum view view, column_set distinct,
                struct rows *answers);

/* A line of a proof. Those that it follows from come next, one deeper. */
struct proof_line {
    uint32_t predicate;
    uint32_t depth;
    bool is_absent;
    uint32_t terms[LOGIC_MAX_ARITY]; /* 0 where an absent fact may have anything */
};

struct proof {
    ARRAY(struct proof_line) lines;
    bool is_cut_short;
};

/* Why the latest question has the answer number `row`. A recursion is listed flat, as the steps
   that it took, which are as few as can be. Comparisons are left out. */
void solver_prove(const struct solver *solver, uint32_t row, uint32_t max_depth,
                  struct proof *proof);

#endif

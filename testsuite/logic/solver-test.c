/* The solver against a naive evaluator, on random theories; and its cost on large graphs. */
#include "verifier/logic/logic.h"

#include <stdio.h>
#include <string.h>

enum {
    VARIABLES = 4,
    TUPLES = 64,
    GIVEN = 4,
    PREDICATES = 9,
    THEORIES = 6000
};

struct world {
    struct theory theory;
    bool truth[VIEW_COUNT][PREDICATES][TUPLES];
    uint32_t terms[VIEW_COUNT][GIVEN][TUPLES * 3];
};

static uint64_t seed;

static unsigned below(unsigned limit)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (seed >> 33) % limit;
}

static bool expect(bool holds, const char *name)
{
    printf("%s: %s\n", holds ? "PASS" : "FAIL", name);
    return holds;
}

static unsigned digit(unsigned tuple, unsigned place)
{
    return tuple >> 2 * place & 3;
}

static unsigned tuple_of_terms(const uint32_t *terms, unsigned arity)
{
    unsigned tuple = 0;

    for (unsigned column = 0; column < arity; column++)
        tuple |= (terms[column] - 1) << 2 * column;
    return tuple;
}

static unsigned tuple_of_atom(const struct atom *atom, unsigned values)
{
    unsigned tuple = 0;

    for (unsigned column = 0; column < atom->arity; column++)
        tuple |= digit(values, atom->variables[column]) << 2 * column;
    return tuple;
}

static unsigned digit_mask(column_set columns)
{
    return (columns & 1 ? 3 : 0) | (columns & 2 ? 12 : 0) | (columns & 4 ? 48 : 0);
}

static bool has_tuple(const bool *truth, unsigned tuple, column_set columns)
{
    for (unsigned other = 0; other < TUPLES; other++)
        if (truth[other] && !((other ^ tuple) & digit_mask(columns)))
            return true;
    return false;
}

static bool atom_is_true(const struct world *world, enum view view, const struct atom *atom,
                         unsigned values)
{
    unsigned tuple = tuple_of_atom(atom, values), left = digit(tuple, 0), right = digit(tuple, 1);

    switch (atom->kind) {
    case ATOM_HOLDS:
        return world->truth[view][atom->predicate][tuple];
    case ATOM_ABSENT:
        return !has_tuple(world->truth[!view][atom->predicate], tuple,
                          atom_columns_of(atom, all_columns(VARIABLES)));
    case ATOM_EQUAL:
        return left == right;
    case ATOM_UNEQUAL:
        return left != right;
    case ATOM_LESS:
        return left < right;
    default:
        return left <= right;
    }
}

static bool apply_naively(struct world *world, enum view view, const struct horn_clause *clause)
{
    bool has_grown = false;

    for (unsigned values = 0; values < 1U << 2 * VARIABLES; values++) {
        bool *fact =
            &world->truth[view][clause->head.predicate][tuple_of_atom(&clause->head, values)];
        bool holds = !*fact;

        FOR_EACH (atom, clause->body)
            holds = holds && atom_is_true(world, view, atom, values);
        has_grown |= holds;
        *fact |= holds;
    }
    return has_grown;
}

/* The last two predicates may use each other; any other uses only itself and those before it. */
static unsigned stratum_end(unsigned predicate)
{
    return predicate == PREDICATES - 2 ? PREDICATES : predicate + 1;
}

static void evaluate_naively(struct world *world)
{
    for (unsigned first = GIVEN; first < PREDICATES; first = stratum_end(first)) {
        for (bool has_grown = true; has_grown;) {
            has_grown = false;
            for (unsigned i = first; i < stratum_end(first); i++)
                FOR_EACH (clause, world->theory.predicates.items[i].clauses)
                    for (enum view view = 0; view < VIEW_COUNT; view++)
                        has_grown |= apply_naively(world, view, clause);
        }
    }
}

static struct atom random_atom(const struct world *world, enum atom_kind kind, uint32_t predicate,
                               variable_set among)
{
    struct atom atom = {kind, predicate, 2, {0}};

    if (predicate != NO_INDEX)
        atom.arity = world->theory.predicates.items[predicate].arity;
    for (unsigned column = 0; column < atom.arity; column++)
        do
            atom.variables[column] = below(VARIABLES);
        while (!(among >> atom.variables[column] & 1));
    return atom;
}

static void add_random_clause(struct world *world, uint32_t predicate)
{
    struct horn_clause clause = {0};
    variable_set bound = 0;

    for (unsigned count = 1 + below(3); count--;) {
        struct atom atom = random_atom(world, ATOM_HOLDS, below(stratum_end(predicate)), -1);
        bound |= atom_variables(&atom);
        *ARRAY_PUSH(clause.body) = atom;
    }
    if (!below(3)) {
        unsigned lower = predicate - (predicate == PREDICATES - 1);
        struct atom atom = random_atom(world, ATOM_ABSENT, below(lower), bound);
        if (!below(3))
            atom.variables[below(atom.arity)] = VARIABLES;
        *ARRAY_PUSH(clause.body) = atom;
    }
    if (!below(4))
        *ARRAY_PUSH(clause.body) = random_atom(world, ATOM_EQUAL + below(4), NO_INDEX, bound);
    clause.head = random_atom(world, ATOM_HOLDS, predicate, bound);
    *theory_add_clause(&world->theory, clause.head) = clause;
}

static struct atom pair(uint32_t predicate, uint8_t first, uint8_t second)
{
    return (struct atom){ATOM_HOLDS, predicate, 2, {first, second}};
}

static struct atom single(uint32_t predicate, uint8_t variable)
{
    return (struct atom){ATOM_HOLDS, predicate, 1, {variable}};
}

/* Shapes 0, 1 and 2 recur on the left, on the right, and on both sides. */
static void add_closure_step(struct theory *theory, uint32_t closure, uint32_t step, unsigned shape)
{
    struct horn_clause *clause = theory_add_clause(theory, pair(closure, 0, 2));

    *ARRAY_PUSH(clause->body) = pair(shape == 1 ? step : closure, 0, 1);
    *ARRAY_PUSH(clause->body) = pair(shape == 0 ? step : closure, 1, 2);
}

static void make_world(struct world *world)
{
    memset(world, 0, sizeof *world);
    for (unsigned i = 0; i < PREDICATES; i++)
        theory_add_predicate(&world->theory, i < 2 ? 2 : i == 2 ? 1 : below(2) ? 2 : 1 + below(3));
    for (unsigned i = 0; i < GIVEN; i++) {
        for (unsigned tuple = 0; tuple < 1U << 2 * world->theory.predicates.items[i].arity;
             tuple++) {
            world->truth[VIEW_CERTAIN][i][tuple] = !below(3);
            world->truth[VIEW_POSSIBLE][i][tuple] =
                world->truth[VIEW_CERTAIN][i][tuple] || !below(9);
        }
    }
    for (unsigned i = GIVEN; i < PREDICATES; i++) {
        for (unsigned count = 1 + below(2); count--;)
            add_random_clause(world, i);
        if (world->theory.predicates.items[i].arity == 2 && below(3))
            add_closure_step(&world->theory, i, below(2), below(3));
    }
}

static bool give(void *context, uint32_t predicate, enum view view, struct rows *rows)
{
    struct world *world = context;
    uint32_t *next = world->terms[view][predicate];

    rows->terms = next;
    for (unsigned tuple = 0; tuple < TUPLES; tuple++) {
        if (!world->truth[view][predicate][tuple])
            continue;
        for (unsigned i = 0; i < world->theory.predicates.items[predicate].arity; i++)
            *next++ = 1 + digit(tuple, i);
        rows->count++;
    }
    return true;
}

static int64_t number(void *context, uint32_t term)
{
    (void)context;
    return term;
}

static bool proof_is_true(const struct world *world, const struct solver *solver, enum view view,
                          uint32_t row)
{
    struct proof proof = {0};

    solver_prove(solver, row, UINT32_MAX, &proof);
    bool is_true = proof.lines.count > 1 && !proof.is_cut_short;
    FOR_EACH (line, proof.lines) {
        unsigned arity = world->theory.predicates.items[line->predicate].arity;
        column_set columns = 0;

        for (unsigned column = 0; column < arity; column++) {
            columns |= (line->terms[column] != 0) << column;
            line->terms[column] += !line->terms[column];
        }
        is_true &= has_tuple(world->truth[view ^ line->is_absent][line->predicate],
                             tuple_of_terms(line->terms, arity), columns) != line->is_absent;
    }
    ARRAY_FREE(proof.lines);
    return is_true;
}

/* With a small budget, answers may be missing but not wrong. */
static bool agrees(struct world *world, struct solver *solver, uint32_t predicate, enum view view)
{
    unsigned arity = world->theory.predicates.items[predicate].arity;
    const bool *truth = world->truth[view][predicate];
    column_set distinct = below(1U << arity);
    bool found[TUPLES] = {false}, is_right = true;
    struct rows rows;
    bool is_complete = solver_ask(solver, predicate, view, distinct, &rows);

    for (uint32_t row = 0; row < rows.count; row++) {
        unsigned tuple = tuple_of_terms(rows.terms + (size_t)row * arity, arity);
        found[tuple] = true;
        is_right &= truth[tuple] && proof_is_true(world, solver, view, row);
    }
    for (unsigned tuple = 0; is_complete && tuple < TUPLES; tuple++)
        is_right &= !truth[tuple] || has_tuple(found, tuple, distinct);
    return is_right;
}

static bool random_theories_agree(void)
{
    static struct world world;
    bool is_right = true;

    for (unsigned i = 0; is_right && i < THEORIES; i++) {
        seed = i;
        make_world(&world);
        evaluate_naively(&world);
        theory_stratify(&world.theory);
        theory_reshape(&world.theory);
        struct solver *solver =
            solver_create(&world.theory, (struct logic_source){&world, give, number, false, 1 << 20,
                                                               i % 8 ? 1 << 24 : below(400)});
        for (uint32_t predicate = GIVEN; predicate < PREDICATES; predicate++)
            is_right &= agrees(&world, solver, predicate, below(VIEW_COUNT));
        if (!is_right)
            printf("the seed is %u\n", i);
        solver_free(solver);
        theory_free(&world.theory);
    }
    return is_right;
}

/* A chain of calls, whose closure has five thousand million pairs. */
enum {
    LINKS = 100000,
    ENDS = 100,
    CALLS = 0,
    SOURCES,
    SINKS,
    LEADS_TO,
    GOAL
};

static bool give_chain(void *context, uint32_t predicate, enum view view, struct rows *rows)
{
    static uint32_t calls[2 * LINKS], ends[2][ENDS];

    (void)context, (void)view;
    for (uint32_t i = 0; i < 2 * LINKS; i++)
        calls[i] = 1 + (i + 1) / 2;
    for (uint32_t i = 0; i < ENDS; i++) {
        ends[0][i] = 1 + i;
        ends[1][i] = LINKS + 1 - i;
    }
    *rows = predicate == CALLS ? (struct rows){calls, LINKS}
                               : (struct rows){ends[predicate - SOURCES], ENDS};
    return true;
}

static bool closure_is_linear(unsigned shape, unsigned asked_end)
{
    static const unsigned arities[] = {2, 1, 1, 2, 2};
    struct theory theory = {0};
    struct proof proof = {0};
    struct rows rows;

    for (unsigned i = 0; i < COUNT_OF(arities); i++)
        theory_add_predicate(&theory, arities[i]);
    struct horn_clause *clause = theory_add_clause(&theory, pair(LEADS_TO, 0, 1));
    *ARRAY_PUSH(clause->body) = pair(CALLS, 0, 1);
    add_closure_step(&theory, LEADS_TO, CALLS, shape);
    clause = theory_add_clause(&theory, pair(GOAL, 0, 1));
    *ARRAY_PUSH(clause->body) = pair(LEADS_TO, 0, 1);
    *ARRAY_PUSH(clause->body) = single(SOURCES, 0);
    *ARRAY_PUSH(clause->body) = single(SINKS, 1);
    theory_stratify(&theory);
    theory_reshape(&theory);

    struct solver *solver = solver_create(
        &theory, (struct logic_source){NULL, give_chain, number, false, 3L * LINKS, 30L * LINKS});
    bool is_right = !solver_ask(solver, LEADS_TO, VIEW_CERTAIN, 3, &rows) &&
                    solver_ask(solver, GOAL, VIEW_CERTAIN, 1U << asked_end, &rows) &&
                    rows.count == ENDS;
    if (is_right)
        solver_prove(solver, 0, UINT32_MAX, &proof);
    is_right &= proof.lines.count > LINKS - 2 * ENDS;
    for (uint32_t i = 3; is_right && proof.lines.items[i].predicate == CALLS; i++)
        is_right = proof.lines.items[i].terms[0] == proof.lines.items[i - 1].terms[1];
    ARRAY_FREE(proof.lines);
    solver_free(solver);
    theory_free(&theory);
    return is_right;
}

int main(void)
{
    bool is_linear = true;

    for (unsigned i = 0; i < 6; i++)
        is_linear &= closure_is_linear(i / 2, i % 2);
    expect(is_linear, "a closure of any shape takes linear time from either end");
    return !(expect(random_theories_agree(), "random theories mean what they naively do") &&
             is_linear);
}

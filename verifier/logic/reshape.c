/* Reachability is written as a closure over all pairs, and asked about a few ends. A question can
   be pushed into a recursion only through the columns that the recursion leaves alone, so this
   finds those, and adds a version of the predicate that leaves the other end alone. */
#include "verifier/logic/theory.h"

enum {
    SPARE_VARIABLE = LOGIC_MAX_VARIABLES,
    OTHER_SPARE_VARIABLE
};

static bool recurs(const struct horn_clause *clause, const struct atom *atom)
{
    return atom->predicate == clause->head.predicate;
}

/* NULL for a clause that starts the recursion. */
static const struct atom *recursive_atom(const struct horn_clause *clause)
{
    FOR_EACH (atom, clause->body)
        if (recurs(clause, atom))
            return atom;
    return NULL;
}

static struct atom pair(uint32_t predicate, uint8_t first, uint8_t second)
{
    return (struct atom){ATOM_HOLDS, predicate, 2, {first, second}};
}

/* Adds `head :- BODY, link`, where BODY is the model's without its recursion. A proof lists a body
   in order, so `link` leads if it stands for the start of a path. */
static void add_linked_clause(struct theory *theory, struct atom head, struct horn_clause model,
                              struct atom link, bool leads)
{
    struct horn_clause *clause = theory_add_clause(theory, head);

    if (leads)
        *ARRAY_PUSH(clause->body) = link;
    FOR_EACH (atom, model.body)
        if (!recurs(&model, atom))
            *ARRAY_PUSH(clause->body) = *atom;
    if (!leads)
        *ARRAY_PUSH(clause->body) = link;
}

/* p(A, C) :- p(A, B), p(B, C) */
static bool is_transitivity(const struct horn_clause *clause)
{
    const struct atom *body = clause->body.items;
    const uint8_t *ends = clause->head.variables;

    if (clause->head.arity != 2 || clause->body.count != 2 || !recurs(clause, &body[0]) ||
        !recurs(clause, &body[1]))
        return false;
    bool swapped = body[0].variables[0] != ends[0];
    const uint8_t *first = body[swapped].variables, *second = body[!swapped].variables;
    return first[0] == ends[0] && second[1] == ends[1] && first[1] == second[0] &&
           ends[0] != ends[1] && first[1] != ends[0] && first[1] != ends[1];
}

/* Joining paths to paths finds no more than adding one step at a time. */
static void make_linear(struct theory *theory, uint32_t index)
{
    struct predicate *predicate = &theory->predicates.items[index];
    uint32_t starts = 0;

    FOR_EACH (clause, predicate->clauses)
        if (recursive_atom(clause) && !is_transitivity(clause))
            return;
    FOR_EACH (clause, predicate->clauses)
        if (recursive_atom(clause))
            ARRAY_FREE(clause->body);
        else
            predicate->clauses.items[starts++] = *clause;
    predicate->clauses.count = starts;
    for (uint32_t i = 0; i < starts; i++) {
        struct horn_clause step = predicate->clauses.items[i];
        add_linked_clause(theory, pair(index, step.head.variables[0], OTHER_SPARE_VARIABLE), step,
                          pair(index, step.head.variables[1], OTHER_SPARE_VARIABLE), false);
    }
}

static unsigned count_uses(const struct horn_clause *clause, uint8_t variable)
{
    variable_set set = (variable_set)1 << variable;
    unsigned uses = __builtin_popcount(atom_columns_of(&clause->head, set));

    FOR_EACH (atom, clause->body)
        uses += __builtin_popcount(atom_columns_of(atom, set));
    return uses;
}

static void find_steady_columns(struct predicate *predicate)
{
    FOR_EACH (clause, predicate->clauses) {
        FOR_EACH (atom, clause->body) {
            for (unsigned column = 0; recurs(clause, atom) && column < atom->arity; column++) {
                if (atom->variables[column] != clause->head.variables[column])
                    predicate->steady &= ~(1U << column);
                if (count_uses(clause, atom->variables[column]) != 2)
                    predicate->idle &= ~(1U << column);
            }
        }
    }
    predicate->idle &= predicate->steady;
}

/* Whether each step can be taken backwards, with nothing known but where it ends. */
static bool steps_bind_their_start(const struct predicate *predicate, unsigned moving)
{
    FOR_EACH (clause, predicate->clauses) {
        const struct atom *before = recursive_atom(clause);
        variable_set bound = 0;

        FOR_EACH (atom, clause->body)
            if (atom->kind == ATOM_HOLDS && !recurs(clause, atom))
                bound |= atom_variables(atom);
        if (before && !(bound >> before->variables[moving] & 1))
            return false;
    }
    return true;
}

/* From   p(X, Y) :- START(X, Y).              p(X, Z) :- p(X, Y), STEP(Y, Z).
   makes  t(X, A) :- START(X, Y), w(Y, A).     w(Y, A) :- STEP(Y, Z), w(Z, A).     w(A, A). */
static void add_turned(struct theory *theory, uint32_t index, unsigned moving)
{
    struct predicate model = theory->predicates.items[index];
    uint32_t turned = theory_add_predicate(theory, model.arity);
    uint32_t way = theory_add_predicate(theory, 2);
    struct predicate *predicates = theory->predicates.items;

    predicates[index].turned = turned;
    predicates[turned].original = predicates[way].original = index;
    predicates[turned].needs_demand = predicates[way].needs_demand = true;
    predicates[turned].steady = predicates[turned].idle = all_columns(model.arity);
    predicates[way].steady = predicates[way].idle = 1U << 1;
    theory_add_clause(theory, pair(way, SPARE_VARIABLE, SPARE_VARIABLE));
    FOR_EACH (clause, model.clauses) {
        const struct atom *before = recursive_atom(clause);
        struct atom head = clause->head;
        struct atom rest = pair(way, head.variables[moving], SPARE_VARIABLE);

        head.predicate = turned;
        head.variables[moving] = SPARE_VARIABLE;
        if (before)
            head = pair(way, before->variables[moving], SPARE_VARIABLE);
        add_linked_clause(theory, head, *clause, rest, moving == 0);
    }
}

static bool can_start(const struct predicate *predicate)
{
    FOR_EACH (clause, predicate->clauses)
        if (!recursive_atom(clause))
            return true;
    return false;
}

static void reshape_recursion(struct theory *theory, uint32_t index)
{
    struct predicate *predicate = &theory->predicates.items[index];

    if (predicate->component != index || predicate->next_member != NO_INDEX ||
        !can_start(predicate)) {
        predicate->steady = predicate->idle = 0;
        return;
    }
    make_linear(theory, index);
    find_steady_columns(predicate);
    column_set moving = all_columns(predicate->arity) & ~predicate->idle;
    if (predicate->idle && __builtin_popcount(moving) == 1 && !(moving & predicate->steady) &&
        steps_bind_their_start(predicate, __builtin_ctz(moving)))
        add_turned(theory, index, __builtin_ctz(moving));
}

void theory_reshape(struct theory *theory)
{
    uint32_t count = theory->predicates.count;

    for (uint32_t i = 0; i < count; i++) {
        struct predicate *predicate = &theory->predicates.items[i];

        predicate->steady = predicate->idle = all_columns(predicate->arity);
        if (predicate->is_recursive)
            reshape_recursion(theory, i);
    }
    if (theory->predicates.count != count)
        theory_stratify(theory);
}

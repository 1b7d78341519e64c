/* Rebuilds a proof from the witnesses that derived facts keep. */
#include "verifier/logic/solver.h"

/* Facts can be shared, so a tree may be far larger than the tables. */
enum {
    MAX_VISITS = 1 << 20
};

struct pending {
    struct proof_line line;
    const struct table *table; /* NULL for an absent fact */
    uint32_t row;
    bool is_shown;
};

typedef ARRAY(struct pending) pending_list;

static struct pending pending_fact(const struct solver *solver, const struct table *table,
                                   uint32_t row)
{
    struct pending fact = {.line.predicate = solver_predicate(solver, table->predicate)->original,
                           .table = table,
                           .row = row,
                           .is_shown = true};

    for (unsigned column = 0; column < table->arity; column++)
        fact.line.terms[column] = table_row(table, row)[column];
    return fact;
}

static struct pending pending_absence(const struct atom *atom, const uint32_t *values)
{
    struct pending fact = {.line = {.predicate = atom->predicate, .is_absent = true},
                           .is_shown = true};

    for (unsigned column = 0; column < atom->arity; column++)
        fact.line.terms[column] = values[atom->variables[column]];
    return fact;
}

static void push_premises(const struct solver *solver, const struct pending *fact,
                          pending_list *stack)
{
    const uint32_t *witness = &solver->witnesses.items[fact->table->witnesses.items[fact->row]];
    const struct instance *instance = solver->instances.items[*witness];
    uint32_t component = solver_predicate(solver, fact->line.predicate)->component;
    uint32_t values[SET_BITS] = {0};

    FOR_EACH (premise, instance->body) {
        if (!premise_is_cited(premise))
            continue;
        const uint32_t *terms = table_row(premise->table, *++witness);
        for (unsigned column = 0; column < premise->atom.arity; column++)
            values[premise->atom.variables[column]] = terms[column];
    }
    for (uint32_t i = instance->body.count; i--;) {
        const struct premise *premise = &instance->body.items[i];
        if (!premise->table || premise->is_filter)
            continue;
        struct pending next = premise_is_cited(premise)
                                  ? pending_fact(solver, premise->table, *witness--)
                                  : pending_absence(&premise->atom, values);
        next.line.depth = fact->line.depth + fact->is_shown;
        next.is_shown = solver_predicate(solver, next.line.predicate)->component != component;
        *ARRAY_PUSH(*stack) = next;
    }
}

void solver_prove(const struct solver *solver, uint32_t row, uint32_t max_depth,
                  struct proof *proof)
{
    pending_list stack = {0};

    proof->lines.count = 0;
    *ARRAY_PUSH(stack) = pending_fact(solver, solver->answers, row);
    for (unsigned visits = 0; stack.count && visits < MAX_VISITS; visits++) {
        struct pending fact = stack.items[--stack.count];

        if (fact.is_shown)
            *ARRAY_PUSH(proof->lines) = fact.line;
        if (fact.line.depth < max_depth && fact.table && fact.table->witnesses.count)
            push_premises(solver, &fact, &stack);
    }
    proof->is_cut_short = stack.count > 0;
    ARRAY_FREE(stack);
}

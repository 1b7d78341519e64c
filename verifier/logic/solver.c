/* Fills the tables of one group of recursive predicates, semi-naively: each round joins only with
   the facts that the round before it added. */
#include "verifier/logic/solver.h"

#include "verifier/base/iberty.h"

struct fixpoint {
    struct solver *solver;
    enum view view;
    const struct demand *demand;
    ARRAY(struct table *) tables;
    ARRAY(struct join *) joins;
};

struct solver *solver_create(const struct theory *theory, struct logic_source source)
{
    struct solver *solver = xmalloc(sizeof *solver);

    *solver = (struct solver){.theory = theory,
                              .source = source,
                              .known = xcalloc(theory->predicates.count, sizeof *solver->known)};
    return solver;
}

static void forget_question(struct solver *solver)
{
    FOR_EACH (table, solver->derived) {
        if ((*table)->predicate != NO_INDEX)
            solver->known[(*table)->predicate] = (struct known){0};
        table_free(*table);
    }
    FOR_EACH (instance, solver->instances) {
        ARRAY_FREE((*instance)->body);
        free(*instance);
    }
    ARRAY_FREE(solver->derived);
    ARRAY_FREE(solver->instances);
    ARRAY_FREE(solver->witnesses);
}

void solver_free(struct solver *solver)
{
    forget_question(solver);
    FOR_EACH (table, solver->given)
        table_free(*table);
    ARRAY_FREE(solver->given);
    free(solver->known);
    free(solver);
}

struct table *solver_add_table(struct solver *solver, uint32_t predicate, unsigned arity,
                               column_set key)
{
    return *ARRAY_PUSH(solver->derived) = table_create(predicate, arity, key);
}

static struct table *fetch_given(struct solver *solver, enum view view, uint32_t predicate)
{
    unsigned arity = solver_predicate(solver, predicate)->arity;
    struct table **tables = solver->known[predicate].tables, *other = tables[!view];
    struct rows rows = {0};

    if (!solver->source.given(solver->source.context, predicate, view, &rows)) {
        solver->facts_left = solver->steps_left = -1;
        return solver_add_table(solver, NO_INDEX, arity, 0);
    }
    if (other && other->rows.terms == rows.terms && other->rows.count == rows.count)
        return tables[view] = other;
    tables[view] = *ARRAY_PUSH(solver->given) = table_create(predicate, arity, 0);
    tables[view]->rows = rows;
    return tables[view];
}

/* NULL if the predicate is not one of those being derived. */
static struct table *own_table(const struct fixpoint *fixpoint, uint32_t predicate)
{
    FOR_EACH (table, fixpoint->tables)
        if ((*table)->predicate == predicate)
            return *table;
    return NULL;
}

static bool may_be_refuted_later(const struct solver *solver, const struct horn_clause *clause)
{
    FOR_EACH (atom, clause->body)
        if (solver->source.is_growing && atom->kind == ATOM_ABSENT &&
            !solver_predicate(solver, atom->predicate)->is_fixed)
            return true;
    return false;
}

static void add_filters(struct instance *instance, const struct demand *demand)
{
    for (unsigned i = 0; i < demand->filter_count; i++) {
        struct premise filter = demand->filters[i];

        for (unsigned column = 0; column < filter.atom.arity; column++)
            filter.atom.variables[column] = instance->head.variables[filter.atom.variables[column]];
        *ARRAY_PUSH(instance->body) = filter;
    }
}

/* Filters are on steady columns, so what follows from filtered facts needs none. */
static void start_clause(struct fixpoint *fixpoint, const struct horn_clause *clause)
{
    struct solver *solver = fixpoint->solver;
    struct instance *instance = xmalloc(sizeof *instance);
    bool is_recursive = false;

    *instance = (struct instance){.number = solver->instances.count,
                                  .head = clause->head,
                                  .target = own_table(fixpoint, clause->head.predicate)};
    *ARRAY_PUSH(solver->instances) = instance;
    FOR_EACH (atom, clause->body) {
        struct table *own = own_table(fixpoint, atom->predicate);
        *ARRAY_PUSH(instance->body) = (struct premise){*atom, own, own != NULL, false};
        is_recursive |= own != NULL;
    }
    if (!is_recursive)
        add_filters(instance, fixpoint->demand);
    if (!solve_premises(solver, fixpoint->view, instance))
        return;
    if (!is_recursive)
        join_once(solver, instance);
    FOR_EACH (premise, instance->body)
        if (premise->is_recursive && !solver_is_spent(solver))
            *ARRAY_PUSH(fixpoint->joins) = join_plan(solver, instance, premise);
}

static bool start_round(struct fixpoint *fixpoint)
{
    bool has_grown = false;

    fixpoint->solver->steps_left -= fixpoint->tables.count;
    FOR_EACH (table, fixpoint->tables) {
        struct span *fresh = &(*table)->fresh;

        fresh->first += fresh->count;
        fresh->count = (*table)->rows.count - fresh->first;
        has_grown |= fresh->count > 0;
    }
    return has_grown && !solver_is_spent(fixpoint->solver);
}

static struct table *derive(struct solver *solver, enum view view, const struct demand *demand)
{
    const struct predicate *asked = solver_predicate(solver, demand->predicate);
    struct fixpoint fixpoint = {.solver = solver, .view = view, .demand = demand};
    column_set spare = asked->idle & ~demand->distinct;

    for (uint32_t i = asked->component; i != NO_INDEX;) {
        const struct predicate *member = solver_predicate(solver, i);
        struct table *table =
            solver_add_table(solver, i, member->arity, all_columns(member->arity) & ~spare);

        *ARRAY_PUSH(fixpoint.tables) = table;
        if (!spare && !demand->filter_count)
            solver->known[i].tables[view] = table;
        i = member->next_member;
    }
    FOR_EACH (table, fixpoint.tables)
        FOR_EACH (clause, solver_predicate(solver, (*table)->predicate)->clauses)
            if (!solver_is_spent(solver) && !may_be_refuted_later(solver, clause))
                start_clause(&fixpoint, clause);
    while (start_round(&fixpoint))
        FOR_EACH (join, fixpoint.joins)
            join_run(*join);

    struct table *table = own_table(&fixpoint, demand->predicate);
    FOR_EACH (join, fixpoint.joins)
        free(*join);
    ARRAY_FREE(fixpoint.joins);
    ARRAY_FREE(fixpoint.tables);
    return table;
}

struct table *solve(struct solver *solver, enum view view, const struct demand *demand)
{
    struct table *known = solver->known[demand->predicate].tables[view];

    if (known)
        return known;
    return solver_predicate(solver, demand->predicate)->clauses.count
               ? derive(solver, view, demand)
               : fetch_given(solver, view, demand->predicate);
}

bool solver_ask(struct solver *solver, uint32_t predicate, enum view view, column_set distinct,
                struct rows *answers)
{
    forget_question(solver);
    solver->facts_left = (int64_t)solver->source.max_facts;
    solver->steps_left = (int64_t)solver->source.max_steps;
    solver->answers =
        solve(solver, view, &(struct demand){.predicate = predicate, .distinct = distinct});
    *answers = solver->answers->rows;
    return !solver_is_spent(solver);
}

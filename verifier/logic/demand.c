/* Decides what a clause asks of the predicates in its body. The premises whose facts are known say
   which terms can matter, and become filters on the next. And where the rest of the clause cannot
   tell two facts apart, one is enough: "what leads to any lock" costs no more than one search. */
#include "verifier/logic/solver.h"

/* Known premises that share variables. */
struct cluster {
    uint64_t premises;
    variable_set variables;
};

struct inquiry {
    struct solver *solver;
    const struct instance *instance;
    const struct premise *asked;
    uint64_t usable;     /* the premises that can be joined without it */
    variable_set bound;  /* by those */
    variable_set wanted; /* by the head, or by the other premises */
};

static struct inquiry open_inquiry(struct solver *solver, const struct instance *instance,
                                   const struct premise *asked)
{
    struct inquiry inquiry = {
        .solver = solver,
        .instance = instance,
        .asked = asked,
        .wanted = atom_variables_in(&instance->head, instance->target->key.columns)};
    variable_set bindable = instance_variables(instance);

    FOR_EACH (premise, instance->body)
        if (premise->atom.kind == ATOM_HOLDS && premise->table && !premise->is_recursive)
            inquiry.bound |= atom_variables(&premise->atom);
    FOR_EACH (premise, instance->body) {
        variable_set variables = atom_variables(&premise->atom);

        if ((premise->table || atom_is_comparison(&premise->atom)) && !premise->is_recursive &&
            !(variables & bindable & ~inquiry.bound))
            inquiry.usable |= (uint64_t)1 << (premise - instance->body.items);
        else if (premise != asked)
            inquiry.wanted |= variables;
    }
    /* That one fact is there says nothing of whether another is absent. */
    if (asked->atom.kind == ATOM_ABSENT)
        inquiry.wanted |= bindable;
    return inquiry;
}

static struct cluster cluster_of(const struct inquiry *inquiry, unsigned column)
{
    struct cluster cluster = {0, atom_variables_in(&inquiry->asked->atom, 1U << column)};

    for (uint64_t rest = inquiry->usable; rest;) {
        unsigned i = __builtin_ctzll(rest);
        variable_set variables = atom_variables(&inquiry->instance->body.items[i].atom);

        rest &= rest - 1;
        if (variables & cluster.variables) {
            cluster.premises |= (uint64_t)1 << i;
            cluster.variables |= variables;
            rest = inquiry->usable & ~cluster.premises;
        }
    }
    return cluster;
}

/* The columns among `idle` of which any one answer that passes the filters will do. */
static column_set spare_columns(const struct inquiry *inquiry, column_set idle)
{
    const struct atom *atom = &inquiry->asked->atom;
    column_set spare = 0;

    for (unsigned column = 0; column < atom->arity; column++) {
        struct cluster cluster = cluster_of(inquiry, column);
        column_set columns = atom_columns_of(atom, cluster.variables);

        if (!(cluster.variables & inquiry->wanted) && !(columns & ~idle) &&
            (cluster.premises || columns == 1U << column))
            spare |= columns;
    }
    return spare;
}

/* The terms that the cluster allows in these columns. */
static struct premise make_filter(const struct inquiry *inquiry, struct cluster cluster,
                                  column_set columns)
{
    struct premise filter = {.atom.predicate = NO_INDEX, .is_filter = true};
    struct instance projection = {.number = NO_INDEX};

    for (; columns; columns &= columns - 1) {
        unsigned column = __builtin_ctz(columns);
        filter.atom.variables[filter.atom.arity++] = column;
        projection.head.variables[projection.head.arity++] = inquiry->asked->atom.variables[column];
    }
    filter.table = projection.target = solver_add_table(
        inquiry->solver, NO_INDEX, filter.atom.arity, all_columns(filter.atom.arity));
    for (uint64_t rest = cluster.premises; rest; rest &= rest - 1)
        *ARRAY_PUSH(projection.body) = inquiry->instance->body.items[__builtin_ctzll(rest)];
    join_once(inquiry->solver, &projection);
    ARRAY_FREE(projection.body);
    return filter;
}

static void add_filters(const struct inquiry *inquiry, column_set columns, struct demand *demand)
{
    const struct atom *atom = &inquiry->asked->atom;

    for (columns &= atom_columns_of(atom, inquiry->bound); columns;) {
        struct cluster cluster = cluster_of(inquiry, __builtin_ctz(columns));
        column_set own = columns & atom_columns_of(atom, cluster.variables);

        demand->filters[demand->filter_count++] = make_filter(inquiry, cluster, own);
        columns &= ~own;
    }
}

/* How many searches it takes to start from these columns. */
static uint64_t count_searches(const struct inquiry *inquiry, column_set columns)
{
    struct demand demand = {0};

    if (spare_columns(inquiry, columns) == columns)
        return 1;
    add_filters(inquiry, columns, &demand);
    return demand.filter_count ? demand.filters[0].table->rows.count : UINT64_MAX;
}

static bool is_better_turned(const struct inquiry *inquiry, const struct predicate *predicate)
{
    column_set moving = all_columns(predicate->arity) & ~predicate->idle;

    return predicate->turned != NO_INDEX &&
           atom_columns_of(&inquiry->asked->atom, inquiry->bound) & moving &&
           count_searches(inquiry, moving) < count_searches(inquiry, predicate->idle);
}

static void tailor(const struct inquiry *inquiry, struct demand *demand)
{
    const struct predicate *predicate = solver_predicate(inquiry->solver, demand->predicate);

    if (is_better_turned(inquiry, predicate)) {
        demand->predicate = predicate->turned;
        predicate = solver_predicate(inquiry->solver, demand->predicate);
    }
    demand->distinct &= ~spare_columns(inquiry, predicate->idle);
    add_filters(inquiry, predicate->steady, demand);
}

static bool is_worth_tailoring(const struct solver *solver, enum view view, uint32_t index)
{
    const struct predicate *predicate = solver_predicate(solver, index);

    return predicate->needs_demand ||
           (predicate->clauses.count && !predicate->is_fixed &&
            !solver->known[index].tables[view] && solver->derived.count < MAX_TAILORED_TABLES);
}

static void solve_premise(struct solver *solver, enum view view, const struct instance *instance,
                          struct premise *premise)
{
    struct demand demand = {.predicate = premise->atom.predicate,
                            .distinct = all_columns(premise->atom.arity)};

    if (premise->atom.kind == ATOM_ABSENT)
        view = view == VIEW_CERTAIN ? VIEW_POSSIBLE : VIEW_CERTAIN;
    if (is_worth_tailoring(solver, view, demand.predicate)) {
        struct inquiry inquiry = open_inquiry(solver, instance, premise);
        tailor(&inquiry, &demand);
    }
    premise->table = solve(solver, view, &demand);
}

/* What is cheap comes first, so that it can narrow what is dear. */
static unsigned rank(const struct solver *solver, const struct atom *atom, variable_set bound)
{
    const struct predicate *predicate = solver_predicate(solver, atom->predicate);
    column_set known = atom_columns_of(atom, bound);

    if (!predicate->clauses.count || predicate->is_fixed)
        return 0;
    if (atom->arity <= 1)
        return known ? 1 : 2 + (atom->kind == ATOM_ABSENT);
    return 4 + 4 * (atom->kind == ATOM_ABSENT) + 2 * !known + predicate->is_recursive;
}

bool solve_premises(struct solver *solver, enum view view, struct instance *instance)
{
    while (!solver_is_spent(solver)) {
        struct premise *next = NULL;
        variable_set bound = 0;

        FOR_EACH (premise, instance->body)
            if (premise->table && !premise->is_recursive && premise->atom.kind == ATOM_HOLDS)
                bound |= atom_variables(&premise->atom);
        FOR_EACH (premise, instance->body)
            if (!premise->table && !atom_is_comparison(&premise->atom) &&
                (!next || rank(solver, &premise->atom, bound) < rank(solver, &next->atom, bound)))
                next = premise;
        if (!next)
            return true;
        solver->steps_left -= instance->body.count;
        solve_premise(solver, view, instance, next);
        if (next->atom.kind == ATOM_HOLDS && !next->table->rows.count)
            break;
    }
    return false;
}

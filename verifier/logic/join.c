/* Applies one clause: nested loops over indexes, with the most selective premise first. */
#include "verifier/base/iberty.h"
#include "verifier/logic/solver.h"

struct stage {
    const struct premise *premise;
    struct index *index; /* or NULL to scan */
    column_set tested;   /* the columns whose variables have values by then */
    bool is_fresh;
    bool binds_nothing; /* that matters later, so one match is as good as another */
    bool is_past_key;   /* earlier stages decide which fact is derived */
};

struct join {
    struct solver *solver;
    const struct instance *instance;
    uint32_t values[SET_BITS]; /* by variable */
    uint32_t rows[SET_BITS];   /* by premise */
    unsigned stage_count;
    struct stage stages[];
};

variable_set instance_variables(const struct instance *instance)
{
    variable_set variables = 0;

    FOR_EACH (premise, instance->body)
        if (premise->atom.kind == ATOM_HOLDS)
            variables |= atom_variables(&premise->atom);
    return variables;
}

/* A guess at the logarithm of how many matches there will be, given the variables `bound`. */
static unsigned cost(const struct premise *premise, variable_set bound, variable_set bindable)
{
    const struct atom *atom = &premise->atom;
    unsigned open = __builtin_popcount(atom_columns_of(atom, bindable & ~bound));

    if (!open)
        return premise->table != NULL;
    if (atom->kind != ATOM_HOLDS)
        return UINT32_MAX;
    uint32_t count = premise->is_recursive ? UINT32_MAX : premise->table->rows.count;
    unsigned size = count ? 32 - __builtin_clz(count) : 0;
    if (open < atom->arity)
        return 2 + 4 * size * open / atom->arity;
    /* With nothing bound it multiplies the work, unless it has one fact at most. */
    return count > 1 ? 256 + size : 2 * count;
}

static void add_stage(struct join *join, const struct premise *premise, variable_set bound,
                      bool is_fresh)
{
    const struct instance *instance = join->instance;
    column_set known = atom_columns_of(&premise->atom, bound);
    struct stage stage = {
        .premise = premise,
        .is_fresh = is_fresh,
        .is_past_key =
            !(atom_variables_in(&instance->head, instance->target->key.columns) & ~bound)};

    if (premise->table && known)
        stage.index = table_index(premise->table, known);
    for (unsigned column = 0; column < premise->atom.arity; column++) {
        stage.tested |= (bound >> premise->atom.variables[column] & 1) << column;
        bound |= (variable_set)1 << premise->atom.variables[column];
    }
    join->stages[join->stage_count++] = stage;
}

static void mark_idle_stages(struct join *join)
{
    const struct instance *instance = join->instance;
    variable_set wanted = atom_variables_in(&instance->head, instance->target->key.columns);

    for (struct stage *stage = join->stages + join->stage_count; stage-- > join->stages;) {
        stage->binds_nothing = !(atom_variables_in(&stage->premise->atom, ~stage->tested) & wanted);
        wanted |= atom_variables(&stage->premise->atom);
    }
}

struct join *join_plan(struct solver *solver, const struct instance *instance,
                       const struct premise *fresh)
{
    struct join *join = xcalloc(1, sizeof *join + instance->body.count * sizeof *join->stages);
    const struct premise *body = instance->body.items;
    variable_set bound = 0, bindable = instance_variables(instance);
    uint64_t placed = 0;

    join->solver = solver;
    join->instance = instance;
    solver->steps_left -= (int64_t)instance->body.count * instance->body.count;
    while (join->stage_count < instance->body.count) {
        unsigned best = 0;
        uint64_t least = UINT64_MAX;

        for (unsigned i = 0; i < instance->body.count; i++) {
            uint64_t own = &body[i] == fresh ? 0 : 1 + (uint64_t)cost(&body[i], bound, bindable);
            if (!(placed >> i & 1) && own < least) {
                best = i;
                least = own;
            }
        }
        add_stage(join, &body[best], bound, &body[best] == fresh);
        placed |= (uint64_t)1 << best;
        bound |= atom_variables(&body[best].atom) & bindable;
    }
    mark_idle_stages(join);
    return join;
}

static void derive(struct join *join)
{
    const struct instance *instance = join->instance;
    struct solver *solver = join->solver;
    uint32_t terms[LOGIC_MAX_ARITY];

    for (unsigned column = 0; column < instance->head.arity; column++)
        terms[column] = join->values[instance->head.variables[column]];
    if (!table_add(instance->target, terms))
        return;
    if (--solver->facts_left < 0)
        solver->steps_left = -1;
    if (instance->number == NO_INDEX)
        return;
    *ARRAY_PUSH(instance->target->witnesses) = solver->witnesses.count;
    *ARRAY_PUSH(solver->witnesses) = instance->number;
    for (unsigned i = 0; i < instance->body.count; i++)
        if (premise_is_cited(&instance->body.items[i]))
            *ARRAY_PUSH(solver->witnesses) = join->rows[i];
}

static bool compares(const struct join *join, const struct atom *atom)
{
    const struct logic_source *source = &join->solver->source;
    uint32_t left = join->values[atom->variables[0]], right = join->values[atom->variables[1]];

    if (atom->kind == ATOM_EQUAL)
        return left == right;
    if (atom->kind == ATOM_UNEQUAL)
        return left != right || !left;
    int64_t low = source->number(source->context, left);
    int64_t high = source->number(source->context, right);
    return atom->kind == ATOM_LESS ? low < high : low <= high;
}

static bool matches(struct join *join, const struct stage *stage, uint32_t row)
{
    const struct atom *atom = &stage->premise->atom;
    const uint32_t *terms = table_row(stage->premise->table, row);

    for (unsigned column = 0; column < atom->arity; column++) {
        uint32_t *value = &join->values[atom->variables[column]];
        if (!(stage->tested >> column & 1))
            *value = terms[column];
        else if (*value != terms[column])
            return false;
    }
    return true;
}

/* What a round derives is not seen until the next. */
static uint32_t visible_rows(const struct premise *premise)
{
    const struct table *table = premise->table;

    return premise->is_recursive ? table->fresh.first + table->fresh.count : table->rows.count;
}

static uint32_t first_row(const struct join *join, const struct stage *stage, uint32_t end)
{
    const struct premise *premise = stage->premise;
    uint32_t terms[LOGIC_MAX_ARITY];

    if (!stage->index)
        return stage->is_fresh ? premise->table->fresh.first : 0;
    if (stage->index->next.count < end) {
        join->solver->steps_left -= end - stage->index->next.count;
        index_update(stage->index, premise->table, end);
    }
    for (unsigned column = 0; column < premise->atom.arity; column++)
        terms[column] = join->values[premise->atom.variables[column]];
    return index_first(stage->index, terms);
}

/* Whether the stages from this one on can all be met. */
static bool descend(struct join *join, const struct stage *stage)
{
    if (--join->solver->steps_left < 0)
        return false;
    if (stage == join->stages + join->stage_count) {
        derive(join);
        return true;
    }
    const struct premise *premise = stage->premise;
    if (!premise->table)
        return compares(join, &premise->atom) && descend(join, stage + 1);

    bool is_met = false;
    for (uint32_t end = visible_rows(premise), row = first_row(join, stage, end); row < end;
         row = stage->index ? stage->index->next.items[row] : row + 1) {
        if (--join->solver->steps_left < 0)
            return false;
        if (!matches(join, stage, row))
            continue;
        if (premise->atom.kind == ATOM_ABSENT)
            return false;
        join->rows[premise - join->instance->body.items] = row;
        is_met |= descend(join, stage + 1);
        if (stage->binds_nothing || (is_met && stage->is_past_key))
            break;
    }
    return premise->atom.kind == ATOM_ABSENT ? descend(join, stage + 1) : is_met;
}

void join_run(struct join *join)
{
    descend(join, join->stages);
}

void join_once(struct solver *solver, const struct instance *instance)
{
    if (solver_is_spent(solver))
        return;
    struct join *join = join_plan(solver, instance, NULL);
    join_run(join);
    free(join);
}

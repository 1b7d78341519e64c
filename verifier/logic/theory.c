#include "verifier/logic/theory.h"

#include "verifier/base/iberty.h"

#include <sys/param.h>

uint32_t theory_add_predicate(struct theory *theory, unsigned arity)
{
    uint32_t index = theory->predicates.count;

    *ARRAY_PUSH(theory->predicates) =
        (struct predicate){.arity = arity, .turned = NO_INDEX, .original = index};
    return index;
}

struct horn_clause *theory_add_clause(struct theory *theory, struct atom head)
{
    struct horn_clause *clause = ARRAY_PUSH(theory->predicates.items[head.predicate].clauses);

    *clause = (struct horn_clause){.head = head};
    return clause;
}

void theory_free(struct theory *theory)
{
    FOR_EACH (predicate, theory->predicates) {
        FOR_EACH (clause, predicate->clauses)
            ARRAY_FREE(clause->body);
        ARRAY_FREE(predicate->clauses);
    }
    ARRAY_FREE(theory->predicates);
}

variable_set atom_variables_in(const struct atom *atom, column_set columns)
{
    variable_set variables = 0;

    for (unsigned column = 0; column < atom->arity; column++)
        if (columns >> column & 1)
            variables |= (variable_set)1 << atom->variables[column];
    return variables;
}

column_set atom_columns_of(const struct atom *atom, variable_set variables)
{
    column_set columns = 0;

    for (unsigned column = 0; column < atom->arity; column++)
        columns |= (variables >> atom->variables[column] & 1) << column;
    return columns;
}

/* Tarjan's search for strongly connected components. */
struct search {
    struct predicate *predicates;
    uint32_t *height; /* on the stack, from 1; 0 if not yet seen, and NO_INDEX once placed */
    ARRAY(uint32_t) stack;
};

static void close_component(struct search *search, uint32_t root)
{
    uint32_t next = NO_INDEX;

    while (next != root) {
        uint32_t member = search->stack.items[--search->stack.count];

        search->predicates[member].component = root;
        search->predicates[member].next_member = next;
        search->height[member] = NO_INDEX;
        next = member;
    }
}

/* Returns the lowest height that the predicate leads back to. */
static uint32_t visit(struct search *search, uint32_t index)
{
    struct predicate *predicate = &search->predicates[index];
    uint32_t lowest = NO_INDEX;
    bool is_fixed = true;

    if (search->height[index])
        return search->height[index];
    *ARRAY_PUSH(search->stack) = index;
    search->height[index] = search->stack.count;
    FOR_EACH (clause, predicate->clauses) {
        FOR_EACH (atom, clause->body) {
            if (atom_is_comparison(atom))
                continue;
            uint32_t reached = visit(search, atom->predicate);
            lowest = MIN(lowest, reached);
            is_fixed &= search->predicates[atom->predicate].is_fixed;
        }
    }
    if (predicate->clauses.count)
        predicate->is_fixed = is_fixed;
    predicate->is_recursive = lowest != NO_INDEX;
    if (lowest < search->height[index])
        return lowest;
    close_component(search, index);
    return NO_INDEX;
}

void theory_stratify(struct theory *theory)
{
    struct search search = {.predicates = theory->predicates.items,
                            .height = xcalloc(theory->predicates.count, sizeof *search.height)};

    for (uint32_t i = 0; i < theory->predicates.count; i++)
        visit(&search, i);
    free(search.height);
    ARRAY_FREE(search.stack);
}

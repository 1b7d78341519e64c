/* The facts that rules start from, in both views. What is possible adds the edges that only may
   exist, and everything that unseen code could do. The term 0 stands for whatever such code may use
   that the program does not otherwise mention. */
#include "verifier/link/rules/rules.h"

#include <string.h>

bool is_about_a_body(enum fact fact)
{
    switch (fact) {
    case FACT_FUNCTION:
    case FACT_VARIABLE:
    case FACT_NAMED:
    case FACT_DEFINED_IN:
    case FACT_FOREIGN:
    case FACT_INLINED:
    case FACT_ENTRY:
    case FACT_TOOLCHAIN_ENTRY:
    case FACT_MAY_CALL:
    case FACT_UNSEEN:
    case FACT_UNSEEN_AT:
        return false;
    default:
        return program_facts.items[fact].columns[0] == COLUMN_CODE;
    }
}

/* The rest of the program could undo these. */
static bool needs_whole_program(enum fact fact)
{
    return fact == FACT_FOREIGN || fact == FACT_ENTRY || fact == FACT_TOOLCHAIN_ENTRY ||
           fact == FACT_MAY_CALL || fact == FACT_UNSEEN || fact == FACT_UNSEEN_AT;
}

static void add_rows(struct relation *relation, const struct certify_relation *rows)
{
    for (uint32_t i = 0; i < rows->count; i++)
        relation_add(relation, certify_row(rows, i), rows->arity);
}

static bool is_constant_of(const struct rules *rules, uint32_t predicate, enum column_type type)
{
    return rules->set.meanings.items[predicate].role == ROLE_CONSTANT &&
           rule_set_column(&rules->set, predicate, 0)->type == type;
}

/* An ordering can tell apart what lies on each side of a number. */
static void add_nearby_numbers(struct facts *facts, struct relation *values)
{
    RELATION_ADD(values, number_term(facts, 0));
    for (uint32_t i = values->terms.count; i--;) {
        int64_t number = term_number(facts, values->terms.items[i]);

        RELATION_ADD(values, number_term(facts, number - (number > INT64_MIN)));
        RELATION_ADD(values, number_term(facts, number + (number < INT64_MAX)));
    }
}

/* Every value in this column that a rule could tell from the others. */
static void list_values(struct rules *rules, enum fact fact, unsigned column,
                        struct relation *values)
{
    struct facts *facts = rules->judge->facts;
    enum column_type type = (enum column_type)program_facts.items[fact].columns[column];
    const struct certify_relation *known = facts_get(facts, fact);

    if (type == COLUMN_CODE) {
        add_rows(values, facts_get(facts, FACT_FUNCTION));
        add_rows(values, facts_get(facts, FACT_VARIABLE));
    } else if (type != COLUMN_SITE) {
        for (uint32_t i = 0; i < known->count; i++)
            RELATION_ADD(values, certify_row(known, i)[column]);
        for (uint32_t i = 0; i < rules->set.meanings.count; i++)
            if (is_constant_of(rules, i, type))
                add_rows(values, constant_terms(rules, i));
    }
    if (type == COLUMN_NUMBER)
        add_nearby_numbers(facts, values);
    else
        RELATION_ADD(values, 0);
    relation_finish(values, 1);
}

static bool add_unseen_rows(struct rules *rules, enum fact fact, struct relation *possible)
{
    unsigned arity = strlen(program_facts.items[fact].columns);
    struct relation values[LOGIC_MAX_ARITY] = {0};
    uint64_t count = 1;

    add_rows(&values[0], facts_get(rules->judge->facts, FACT_UNSEEN));
    RELATION_ADD(&values[0], 0);
    relation_finish(&values[0], 1);
    for (unsigned column = 0; column < arity && count <= RULES_MAX_FACTS; column++) {
        if (column)
            list_values(rules, fact, column, &values[column]);
        count *= values[column].view.count;
    }
    for (uint64_t i = 0; count <= RULES_MAX_FACTS && i < count; i++) {
        certify_term row[LOGIC_MAX_ARITY];
        uint64_t rest = i;

        for (unsigned column = arity; column--; rest /= values[column].view.count)
            row[column] = values[column].view.rows[rest % values[column].view.count];
        relation_add(possible, row, arity);
    }
    for (unsigned column = 0; column < arity; column++)
        ARRAY_FREE(values[column].terms);
    return count <= RULES_MAX_FACTS;
}

static bool is_named_by_rules(struct rules *rules, certify_term code)
{
    for (uint32_t i = 0; i < rules->set.meanings.count; i++) {
        if (!is_constant_of(rules, i, COLUMN_CODE))
            continue;
        const struct certify_relation *terms = constant_terms(rules, i);
        for (uint32_t j = 0; j < terms->count; j++)
            if (terms->rows[j] == code)
                return true;
    }
    return false;
}

/* What an inlined copy does is charged to the function that holds it, so no path is lost. Only a
   rule that names the inlined function can miss the call to it. */
static void add_inlined_calls(struct rules *rules, unsigned arity, struct relation *possible)
{
    struct facts *facts = rules->judge->facts;
    const struct certify_relation *inlined = facts_get(facts, FACT_INLINED);

    for (uint32_t i = 0; i < inlined->count; i++) {
        const certify_term *row = certify_row(inlined, i);
        const struct unit *unit = term_site(facts, row[1]).unit;

        if (!is_named_by_rules(rules, row[0]))
            continue;
        for (uint32_t function = 0; function < unit->interface.functions.count; function++) {
            certify_term call[] = {function_term(facts, unit, function), row[0], 0};
            if (call[0] != call[1])
                relation_add(possible, call, arity);
        }
    }
}

/* Leaves `possible` empty if it would be no more than what is certain. */
static bool find_possible(struct rules *rules, uint32_t predicate,
                          const struct certify_relation *certain, struct relation *possible)
{
    struct facts *facts = rules->judge->facts;
    bool some_unseen = facts_get(facts, FACT_UNSEEN)->count > 0;

    if (predicate == FACT_CALLS)
        add_rows(possible, facts_get(facts, FACT_MAY_CALL));
    if (predicate == FACT_CALLS || predicate == FACT_CALLS_AT)
        add_inlined_calls(rules, certain->arity, possible);
    if (some_unseen && predicate < FACT_COUNT && is_about_a_body(predicate) &&
        !add_unseen_rows(rules, predicate, possible))
        return false;
    if (some_unseen &&
        (predicate == FACT_FUNCTION || predicate == FACT_FOREIGN || predicate == FACT_UNSEEN ||
         (is_constant_of(rules, predicate, COLUMN_CODE) && !certain->count)))
        RELATION_ADD(possible, 0);
    if (possible->terms.count)
        add_rows(possible, certain);
    return true;
}

bool rules_give(struct rules *rules, uint32_t predicate, enum view view, struct rows *rows)
{
    struct relation *possible = &rules->given[predicate][VIEW_POSSIBLE];
    bool is_partial = link_is_partial(rules->judge);

    if (is_partial && predicate < FACT_COUNT && needs_whole_program(predicate))
        return true;
    const struct certify_relation *certain = predicate < FACT_COUNT
                                                 ? facts_get(rules->judge->facts, predicate)
                                                 : constant_terms(rules, predicate);
    *rows = (struct rows){certain->rows, certain->count};
    if (view == VIEW_CERTAIN || is_partial)
        return true;
    if (!possible->built && !find_possible(rules, predicate, certain, possible)) {
        ARRAY_FREE(possible->terms);
        return false;
    }
    possible->built = true;
    if (possible->terms.count)
        *rows = (struct rows){possible->terms.items, possible->terms.count / certain->arity};
    return true;
}

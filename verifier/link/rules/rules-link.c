#include "verifier/link/rules/rules-link.h"

#include "policylang/rules.h"
#include "verifier/logic/logic.h"

static const struct fact_description trait_descriptions[] = {
#define TRAIT(id, name, columns) {name, columns},
#define OUTCOME(id, name)
#include "policylang/obligations.def"
};

static const char *const outcome_names[] = {
#define TRAIT(id, name, columns)
#define OUTCOME(id, name) name,
#include "policylang/obligations.def"
};

struct ruling {
    trait_set traits;
    outcome_set outcomes;
};

struct link_rules {
    struct rule_set set;
    bool is_sound;
    ARRAY(struct ruling) rulings; /* there are few */
    bool knows_returns;
    ARRAY(certify_term) stopping; /* sorted */
};

static uint32_t find_rule(struct judge *judge, struct link_rules *rules, const char *name)
{
    uint32_t predicate = rule_set_find(&rules->set, name);

    if (predicate != NO_INDEX && rules->set.theory.predicates.items[predicate].arity == 1)
        return predicate;
    judge_report_policy(judge, FINDING_POLICY, (struct policy_place){0},
                        "the installed link.policy has no rule '%s'", name);
    rules->is_sound = false;
    return NO_INDEX;
}

static struct link_rules *rules_of(struct judge *judge)
{
    if (judge->link_rules)
        return judge->link_rules;
    struct link_rules *rules = judge->link_rules = xcalloc(1, sizeof *rules);

    rule_set_open(&rules->set, (struct fact_list){trait_descriptions, COUNT_OF(trait_descriptions)},
                  judge->program->policy, true);
    rules->is_sound = rule_set_finish(&rules->set);
    FOR_EACH (found, rules->set.mistakes)
        judge_report_policy(judge, FINDING_POLICY, found->mistake.place, "%s",
                            found->mistake.message);
    return rules;
}

void link_rules_free(struct link_rules *rules)
{
    if (!rules)
        return;
    rule_set_free(&rules->set);
    ARRAY_FREE(rules->rulings);
    ARRAY_FREE(rules->stopping);
    free(rules);
}

/* These rules are linear in the program, and need no budget. */
static struct solver *open_solver(const struct link_rules *rules, logic_given *given, void *context)
{
    return solver_create(&rules->set.theory, (struct logic_source){.context = context,
                                                                   .given = given,
                                                                   .max_facts = INT64_MAX,
                                                                   .max_steps = INT64_MAX});
}

static struct rows ask(struct judge *judge, struct solver *solver, const char *name)
{
    struct link_rules *rules = judge->link_rules;
    uint32_t predicate = rules->is_sound ? find_rule(judge, rules, name) : NO_INDEX;
    struct rows answers = {0};

    if (predicate != NO_INDEX)
        solver_ask(solver, predicate, VIEW_CERTAIN, all_columns(1), &answers);
    return answers;
}

static bool give_trait(void *traits, uint32_t trait, enum view view, struct rows *rows)
{
    static const uint32_t obligation_and_definition[] = {1, 2};

    (void)view;
    rows->terms = obligation_and_definition + (trait_descriptions[trait].columns[0] != COLUMN_SITE);
    rows->count = *(const trait_set *)traits >> trait & 1;
    return true;
}

static bool is_ordinary(trait_set traits)
{
    return traits == (1U << TRAIT_CALL | 1U << TRAIT_CHECKED) || traits == 1U << TRAIT_LOAD ||
           traits == 1U << TRAIT_STORE;
}

/* A compilation keeps no tally, and is quicker if it need not read the rules. */
__attribute__((noinline)) static outcome_set make_ruling(struct judge *judge, trait_set traits)
{
    outcome_set outcomes = 0;

    if (link_kind_of(judge) == LINK_ONE_UNIT && is_ordinary(traits))
        return 0;
    struct link_rules *rules = rules_of(judge);
    struct solver *solver = open_solver(rules, give_trait, &traits);
    for (unsigned i = 0; i < OUTCOME_COUNT; i++)
        outcomes |= (outcome_set)(ask(judge, solver, outcome_names[i]).count > 0) << i;
    solver_free(solver);
    *ARRAY_PUSH(rules->rulings) = (struct ruling){traits, outcomes};
    return outcomes;
}

outcome_set judge_traits(struct judge *judge, trait_set traits)
{
    for (uint32_t i = 0; judge->link_rules && i < judge->link_rules->rulings.count; i++)
        if (judge->link_rules->rulings.items[i].traits == traits)
            return judge->link_rules->rulings.items[i].outcomes;
    return judge_is_stand_in(judge) ? 0 : make_ruling(judge, traits);
}

struct returns {
    struct relation calls, promises;
};

static bool give_returns(void *context, uint32_t trait, enum view view, struct rows *rows)
{
    const struct returns *returns = context;

    (void)view;
    if (trait == TRAIT_CANNOT_AVOID)
        *rows = (struct rows){returns->calls.terms.items, returns->calls.terms.count / 2};
    else if (trait == TRAIT_PROMISES_NO_RETURN)
        *rows = (struct rows){returns->promises.terms.items, returns->promises.terms.count};
    return true;
}

static int compare_terms(const void *a, const void *b)
{
    certify_term left = *(const certify_term *)a, right = *(const certify_term *)b;

    return (left > right) - (left < right);
}

static void find_stopping_functions(struct judge *judge, struct link_rules *rules)
{
    struct returns returns = {0};
    struct solver *solver = open_solver(rules, give_returns, &returns);

    list_unavoidable_calls(judge, &returns.calls, &returns.promises);
    struct rows found = ask(judge, solver, "never_returns");
    for (uint32_t i = 0; i < found.count; i++)
        *ARRAY_PUSH(rules->stopping) = found.terms[i];
    ARRAY_SORT(rules->stopping, compare_terms);
    rules->knows_returns = true;
    solver_free(solver);
    ARRAY_FREE(returns.calls.terms);
    ARRAY_FREE(returns.promises.terms);
}

bool never_returns(struct judge *judge, const struct unit *unit, uint32_t function)
{
    if (judge_is_stand_in(judge))
        return false;
    struct link_rules *rules = rules_of(judge);
    certify_term term = function_term(judge->facts, unit, function);

    if (!rules->knows_returns)
        find_stopping_functions(judge, rules);
    return ARRAY_SEARCH(rules->stopping, &term, compare_terms) != NULL;
}

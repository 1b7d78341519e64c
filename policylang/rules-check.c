/* The mistakes that only all of the rules together can show. */
#include "policylang/capabilities.h"
#include "policylang/rules.h"
#include "policylang/vocabulary.h"

#include <stdarg.h>
#include <string.h>

static const struct fact_description program_fact_items[] = {
#define FACT(id, name, columns, meaning) {name, columns},
#include "policylang/facts.def"
#undef FACT
};

const struct fact_list program_facts = {program_fact_items, COUNT_OF(program_fact_items)};

const char *column_type_name(enum column_type type)
{
    switch (type) {
    case COLUMN_CODE:
        return "a function or a variable";
    case COLUMN_OBJECT:
        return "an object";
    case COLUMN_SITE:
        return "a site";
    case COLUMN_NUMBER:
        return "a number";
    case COLUMN_CAPABILITY:
        return "a capability";
    case COLUMN_INSTRUCTION:
        return "an instruction";
    case COLUMN_OPEN_CLASS:
        return "a class of open sites";
    default:
        return "a text";
    }
}

void rule_set_complain(struct rule_set *set, bool is_warning, struct policy_place place,
                       const char *format, ...)
{
    va_list arguments;

    set->error_count += !is_warning;
    if ((is_warning ? set->mistakes.count : set->error_count) > POLICY_MAX_MISTAKES)
        return;
    va_start(arguments, format);
    *ARRAY_PUSH(set->mistakes) = (struct rule_mistake){
        {.place = place, .message = xvasprintf(format, arguments)}, is_warning};
    va_end(arguments);
}

/* Names of code and of objects wait for a program. */
static bool can_stand_for(enum column_type type, struct nearest *nearest)
{
    struct instruction_set instructions = {0};

    switch (type) {
    case COLUMN_CAPABILITY:
        for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
            nearest_offer(nearest, capability_descriptions[i].name);
        return capability_named(nearest->wanted) != CAPABILITY_COUNT;
    case COLUMN_OPEN_CLASS:
        offer_open_class_names(nearest);
        return open_class_named(nearest->wanted) != OPEN_CLASS_COUNT;
    case COLUMN_INSTRUCTION:
        if (instruction_set_add(&instructions, nearest->wanted))
            return !instructions.classes; /* which have facts of their own */
        offer_instruction_names(nearest);
        return false;
    default:
        return type != COLUMN_SITE && type != COLUMN_NUMBER;
    }
}

static void check_constant(struct rule_set *set, uint32_t predicate)
{
    const struct argument *constant = set->meanings.items[predicate].constant;
    enum column_type type = rule_set_column(set, predicate, 0)->type;
    struct nearest nearest = {.wanted = constant->word.text};

    if (constant->kind == ARGUMENT_TEXT && !can_stand_for(type, &nearest))
        rule_set_complain(set, false, constant->word.place, "'%s' is not %s%s", constant->word.text,
                          column_type_name(type), nearest.hint);
}

/* The shortest way from one predicate to another, as "a -> b -> c". The caller frees it. */
static char *describe_dependence(const struct rule_set *set, uint32_t from, uint32_t to)
{
    uint32_t *user = xcalloc(set->meanings.count, sizeof *user); /* plus one */
    ARRAY(uint32_t) queue = {0};

    *ARRAY_PUSH(queue) = from;
    for (uint32_t i = 0; i < queue.count; i++) {
        FOR_EACH (clause, set->theory.predicates.items[queue.items[i]].clauses) {
            FOR_EACH (atom, clause->body) {
                if (atom_is_comparison(atom) || user[atom->predicate])
                    continue;
                user[atom->predicate] = queue.items[i] + 1;
                *ARRAY_PUSH(queue) = atom->predicate;
            }
        }
    }
    char *text = xstrdup(set->meanings.items[to].name.text);
    while (to != from) {
        to = user[to] - 1;
        if (set->meanings.items[to].role == ROLE_RULE)
            text = reconcat(text, set->meanings.items[to].name.text, " -> ", text, NULL);
    }
    ARRAY_FREE(queue);
    free(user);
    return text;
}

static void check_strata(struct rule_set *set, uint32_t index)
{
    const struct predicate *predicates = set->theory.predicates.items;
    struct word name = set->meanings.items[index].name;

    FOR_EACH (clause, predicates[index].clauses) {
        FOR_EACH (atom, clause->body) {
            if (atom->kind != ATOM_ABSENT ||
                predicates[atom->predicate].component != predicates[index].component)
                continue;
            char *cycle = describe_dependence(set, atom->predicate, index);
            rule_set_complain(set, false, name.place,
                              "'%s' depends on its own negation, so the rules cannot be "
                              "stratified: %s -> not %s",
                              name.text, name.text, cycle);
            free(cycle);
            return;
        }
    }
}

static bool can_apply(const struct horn_clause *clause, const bool *can_hold)
{
    FOR_EACH (atom, clause->body)
        if (atom->kind == ATOM_HOLDS && !can_hold[atom->predicate])
            return false;
    return true;
}

static void check_recursions_start(struct rule_set *set)
{
    const struct predicate *predicates = set->theory.predicates.items;
    bool *can_hold = xmalloc(set->meanings.count * sizeof *can_hold);

    for (uint32_t i = 0; i < set->meanings.count; i++)
        can_hold[i] = !predicates[i].is_recursive;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (index, set->named)
            FOR_EACH (clause, predicates[*index].clauses)
                if (!can_hold[*index] && can_apply(clause, can_hold))
                    has_grown = can_hold[*index] = true;
    }
    FOR_EACH (index, set->named)
        if (!can_hold[*index])
            rule_set_complain(set, false, set->meanings.items[*index].name.place,
                              "'%s' can never hold, since no rule starts its recursion",
                              set->meanings.items[*index].name.text);
    free(can_hold);
}

bool rule_set_finish(struct rule_set *set)
{
    /* An object may yet join an archive, and then answer to that name too. */
    for (uint32_t i = 0; i < set->meanings.count; i++)
        set->theory.predicates.items[i].is_fixed =
            set->meanings.items[i].role == ROLE_CONSTANT &&
            rule_set_column(set, i, 0)->type != COLUMN_OBJECT;
    theory_stratify(&set->theory);
    for (uint32_t i = 0; i < set->meanings.count && set->error_count < POLICY_MAX_MISTAKES; i++) {
        if (set->meanings.items[i].role == ROLE_CONSTANT)
            check_constant(set, i);
        check_strata(set, i);
    }
    if (!set->error_count)
        check_recursions_start(set);
    if (!set->error_count)
        theory_reshape(&set->theory);
    return !set->error_count;
}

void rule_set_open_site(struct rule_set *set, const struct policy *policy)
{
    rule_set_open(set, program_facts, policy, false);
    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_DENY_FACT && statement->facts.count)
            rule_set_add_goal(set, &statement->facts);
}

bool policy_has_rules(const struct policy *policy)
{
    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_DENY_FACT)
            return true;
    FOR_EACH (rule, policy->rules)
        if (!rule->head.predicate.place.file->standard)
            return true;
    return false;
}

void policy_check_rules(struct policy *policy)
{
    struct rule_set set;

    if (!policy_has_rules(policy))
        return;
    rule_set_open_site(&set, policy);
    rule_set_finish(&set);
    FOR_EACH (found, set.mistakes)
        if (!found->is_warning)
            policy_mistake(policy, found->mistake.place, "%s", found->mistake.message);
    rule_set_free(&set);
}

const struct statement *policy_add_goal(struct policy *policy, const char *text)
{
    char *source = concat("deny ", text, ";", NULL);
    uint32_t index = policy->statements.count;

    if (policy_read_text(policy, "<goal>", source, strlen(source)) &&
        (policy->statements.count != index + 1 ||
         policy->statements.items[index].kind != STATEMENT_DENY_FACT))
        policy_mistake(policy, (struct policy_place){0},
                       "'%s' is not a goal such as calls(F, socket)", text);
    free(source);
    return policy->mistakes.count ? NULL : &policy->statements.items[index];
}

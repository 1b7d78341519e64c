/* What the names, strings and numbers in rules stand for in a program. */
#include "policylang/vocabulary.h"
#include "verifier/link/rules/rules.h"

#include <fnmatch.h>
#include <string.h>

static void add_code(struct facts *facts, const char *name, struct relation *terms)
{
    add_known_as(facts, name, terms);
    if (terms->terms.count)
        return;
    const struct certify_relation *variables = facts_get(facts, FACT_VARIABLE);
    for (uint32_t i = 0; i < variables->count; i++)
        if (strcmp(node_name(&facts->nodes, term_index(variables->rows[i])), name) == 0)
            RELATION_ADD(terms, variables->rows[i]);
}

static bool has_wildcard(const char *glob)
{
    return strpbrk(glob, "*?[") != NULL;
}

/* No wildcard matches the toolchain's files, lest "lib*" take in the C library. */
static void add_objects(struct facts *facts, const char *glob, struct relation *terms)
{
    FOR_EACH (unit, facts->judge->program->units)
        if ((unit->standing != STANDING_TOOLCHAIN || !has_wildcard(glob)) &&
            unit_matches(unit, glob))
            RELATION_ADD(terms, object_term(facts, unit));
}

static void add_instructions(struct facts *facts, const char *name, struct relation *terms)
{
    struct instruction_set set = {0};

    instruction_set_add(&set, name);
    for (unsigned mnemonic = 0; mnemonic < MNEMONIC_LIMIT; mnemonic++)
        if (set.mnemonics[mnemonic])
            RELATION_ADD(terms, text_term(facts, mnemonic_name(mnemonic)));
}

static void add_names(struct facts *facts, const char *glob, struct relation *terms)
{
    const struct certify_relation *named = facts_get(facts, FACT_NAMED);

    for (uint32_t i = 0; i < named->count; i++)
        if (fnmatch(glob, term_text(facts, certify_row(named, i)[1]), 0) == 0)
            RELATION_ADD(terms, certify_row(named, i)[1]);
}

const struct certify_relation *constant_terms(struct rules *rules, uint32_t predicate)
{
    const struct argument *constant = rules->set.meanings.items[predicate].constant;
    const struct type_slot *column = rule_set_column(&rules->set, predicate, 0);
    struct relation *terms = &rules->given[predicate][VIEW_CERTAIN];
    struct facts *facts = rules->judge->facts;

    if (terms->built)
        return &terms->view;
    if (column->type == COLUMN_NUMBER)
        RELATION_ADD(terms, number_term(facts, constant->number));
    else if (column->type == COLUMN_CODE)
        add_code(facts, constant->word.text, terms);
    else if (column->type == COLUMN_OBJECT)
        add_objects(facts, constant->word.text, terms);
    else if (column->type == COLUMN_INSTRUCTION)
        add_instructions(facts, constant->word.text, terms);
    else if (column->fact == FACT_NAMED && has_wildcard(constant->word.text))
        add_names(facts, constant->word.text, terms);
    else
        RELATION_ADD(terms, text_term(facts, constant->word.text));
    terms->built = true;
    return relation_finish(terms, 1);
}

static void check_code_name(struct judge *judge, struct word name, bool is_found)
{
    if (functions_named(&judge->functions, judge->program, name.text).count ||
        certify_rows_of(facts_get(judge->facts, FACT_BODILESS), text_term(judge->facts, name.text))
            .count)
        check_scope_name(judge, &(struct statement){.kind = STATEMENT_DENY_FACT},
                         &(struct scope){.function = name});
    else if (!is_found)
        check_callee_name(judge, name);
}

static void check_constant(struct rules *rules, uint32_t predicate)
{
    const struct type_slot *column = rule_set_column(&rules->set, predicate, 0);
    struct word word = rules->set.meanings.items[predicate].name;
    bool is_found = constant_terms(rules, predicate)->count > 0;

    if (column->type == COLUMN_CODE) {
        check_code_name(rules->judge, word, is_found);
    } else if (column->type == COLUMN_OBJECT && !is_found) {
        check_scope_name(rules->judge, &(struct statement){.kind = STATEMENT_DENY_FACT},
                         &(struct scope){.object = word});
    } else if (column->fact == FACT_NAMED) {
        struct relation names = {0};

        add_names(rules->judge->facts, word.text, &names);
        if (!names.terms.count)
            check_code_name(rules->judge, word, false);
        ARRAY_FREE(names.terms);
    }
}

void check_constants(struct rules *rules, uint32_t predicate)
{
    const struct predicate *own = &rules->set.theory.predicates.items[predicate];

    if (rules->is_checked[predicate] || link_is_partial(rules->judge))
        return;
    rules->is_checked[predicate] = true;
    if (rules->set.meanings.items[predicate].role == ROLE_CONSTANT)
        check_constant(rules, predicate);
    FOR_EACH (clause, own->clauses)
        FOR_EACH (atom, clause->body)
            if (!atom_is_comparison(atom))
                check_constants(rules, atom->predicate);
}

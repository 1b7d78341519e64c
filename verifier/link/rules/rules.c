#include "verifier/link/rules/rules.h"

#include <string.h>

enum {
    MAX_EXPLAINED = 200,
    /* Waived answers need proofs too, to find their sites. Past this many lines they get one level.
     */
    MAX_PROOF_LINES = 1 << 24
};

/* One evaluation of a question, in one view. */
struct pass {
    struct rules *rules;
    const struct question *question;
    uint32_t goal;
    enum view view;
    ARRAY(certify_term *) kept; /* copies of facts, without the excepted */
    htab_t told;                /* the answers that were offered */
    uint32_t told_count;
};

static int64_t give_number(void *pass, uint32_t term)
{
    return term_number(((struct pass *)pass)->rules->judge->facts, term);
}

static struct rows without_exceptions(struct pass *pass, struct rows rows, unsigned arity)
{
    const struct certify_relation *excepted = pass->question->excepted;
    const struct certify_relation *unseen = facts_get(pass->rules->judge->facts, FACT_UNSEEN);
    bool some_unseen = false;
    uint32_t node_count = pass->rules->judge->facts->nodes.all.count, count = 0;
    bool *is_excepted = xcalloc(node_count, sizeof *is_excepted);
    certify_term *kept = *ARRAY_PUSH(pass->kept) =
        XNEWVEC(certify_term, (size_t)rows.count * arity);

    for (uint32_t i = 0; i < excepted->count; i++)
        is_excepted[term_index(excepted->rows[i])] = true;
    for (uint32_t i = 0; i < unseen->count; i++)
        some_unseen |= !is_excepted[term_index(unseen->rows[i])];
    for (uint32_t i = 0; i < rows.count; i++) {
        const certify_term *row = rows.terms + (size_t)i * arity;
        bool is_kept = row[0] || some_unseen;

        for (unsigned column = 0; column < arity; column++)
            is_kept &= term_kind(row[column]) != TERM_CODE || !is_excepted[term_index(row[column])];
        if (is_kept)
            memcpy(kept + (size_t)count++ * arity, row, arity * sizeof *row);
    }
    free(is_excepted);
    return (struct rows){kept, count};
}

/* What is negated is seen in the other view, and keeps its facts: an exception adds no answer. */
static bool give(void *context, uint32_t predicate, enum view view, struct rows *rows)
{
    struct pass *pass = context;
    const struct certify_relation *excepted = pass->question->excepted;
    bool is_exact = predicate == FACT_FOREIGN || predicate == FACT_UNSEEN; /* even of the term 0 */

    if (!rules_give(pass->rules, predicate, is_exact ? pass->view : view, rows))
        return false;
    if (view == pass->view && excepted && excepted->count)
        *rows = without_exceptions(pass, *rows,
                                   pass->rules->set.theory.predicates.items[predicate].arity);
    return true;
}

static struct solver *open_pass(struct pass *pass, enum view view)
{
    pass->view = view;
    return solver_create(&pass->rules->set.theory,
                         (struct logic_source){.context = pass,
                                               .given = give,
                                               .number = give_number,
                                               .is_growing = link_is_partial(pass->rules->judge),
                                               .max_facts = RULES_MAX_FACTS,
                                               .max_steps = RULES_MAX_STEPS});
}

static void close_pass(struct pass *pass, struct solver *solver)
{
    solver_free(solver);
    FOR_EACH (copy, pass->kept)
        free(*copy);
    ARRAY_FREE(pass->kept);
}

static column_set distinct_columns(const struct pass *pass)
{
    return all_columns(pass->rules->set.theory.predicates.items[pass->goal].arity) &
           (pass->question->wants_all ? ~0U : 1U);
}

/* An answer that is certain is possible too, and is not offered again. */
static bool is_new_answer(struct pass *pass, const certify_term *row)
{
    certify_term key[LOGIC_MAX_ARITY] = {0};

    for (unsigned column = 0; distinct_columns(pass) >> column; column++)
        key[column] = row[column];
    void **slot = htab_find_slot(pass->told, key, INSERT);
    if (*slot)
        return false;
    *slot = xmemdup(key, sizeof key, sizeof key);
    return true;
}

static hashval_t hash_answer(const void *key)
{
    return iterative_hash(key, LOGIC_MAX_ARITY * sizeof(certify_term), 0);
}

static int answers_equal(const void *a, const void *b)
{
    return memcmp(a, b, LOGIC_MAX_ARITY * sizeof(certify_term)) == 0;
}

static bool is_vague(const certify_term *row, unsigned arity)
{
    for (unsigned column = 0; column < arity; column++)
        if (!row[column])
            return true;
    return false;
}

/* Tells either the answers that have an unknown term, or the others. */
static void tell_answers(struct pass *pass, const struct solver *solver, struct rows rows,
                         bool vague)
{
    const struct question *question = pass->question;
    unsigned arity = pass->rules->set.theory.predicates.items[pass->goal].arity;
    struct proof proof = {0};
    uint64_t lines = 0;

    for (uint32_t i = 0; i < rows.count && pass->told_count < question->limit; i++) {
        const certify_term *row = rows.terms + (size_t)i * arity;
        struct answer answer = {
            .is_certain = pass->view == VIEW_CERTAIN,
            .subject = arity ? row[0] : 0,
            .others = pass->told_count + 1 == question->limit ? rows.count - i - 1 : 0};

        if (is_vague(row, arity) != vague || !is_new_answer(pass, row))
            continue;
        solver_prove(solver, i, lines < MAX_PROOF_LINES ? UINT32_MAX : 1, &proof);
        lines += proof.lines.count;
        word_answer(pass->rules, &proof, &answer);
        pass->told_count += question->tell(question->context, &answer);
        answer_free(&answer);
    }
    ARRAY_FREE(proof.lines);
}

/* False if the budget ran out. */
static bool tell_certain_answers(struct pass *pass)
{
    struct solver *solver = open_pass(pass, VIEW_CERTAIN);
    struct rows rows;
    bool is_complete = solver_ask(solver, pass->goal, VIEW_CERTAIN, distinct_columns(pass), &rows);

    tell_answers(pass, solver, rows, false);
    close_pass(pass, solver);
    return is_complete;
}

/* Most statements hold, and then what is possible is all that need be found. */
static bool tell_all_answers(struct pass *pass)
{
    struct pass possible = *pass;
    struct solver *solver = open_pass(&possible, VIEW_POSSIBLE);
    struct rows rows;
    bool is_complete = solver_ask(solver, pass->goal, VIEW_POSSIBLE, distinct_columns(pass), &rows);

    if (rows.count)
        is_complete &= tell_certain_answers(pass);
    possible.told_count = pass->told_count;
    if (is_complete && (!pass->told_count || pass->question->wants_all))
        tell_answers(&possible, solver, rows, false);
    if (is_complete && !possible.told_count)
        tell_answers(&possible, solver, rows, true);
    close_pass(&possible, solver);
    return is_complete;
}

/* The policy has no mistakes, so neither have its rules. */
static struct rules *open_rules(struct judge *judge)
{
    if (judge->rules)
        return judge->rules;
    struct rules *rules = judge->rules = xcalloc(1, sizeof *rules);

    rules->judge = judge;
    rule_set_open_site(&rules->set, judge->program->policy);
    rule_set_finish(&rules->set);
    rules->given = xcalloc(rules->set.meanings.count, sizeof *rules->given);
    rules->is_checked = xcalloc(rules->set.meanings.count, sizeof *rules->is_checked);
    return rules;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    for (uint32_t i = 0; i < rules->set.meanings.count; i++)
        for (enum view view = 0; view < VIEW_COUNT; view++)
            ARRAY_FREE(rules->given[i][view].terms);
    free(rules->given);
    free(rules->is_checked);
    rule_set_free(&rules->set);
    free(rules);
}

bool rules_answer(struct judge *judge, const struct question *question)
{
    struct pass pass = {.rules = open_rules(judge), .question = question};

    while (pass.rules->set.meanings.items[pass.goal].goal != question->goal)
        pass.goal++;
    check_constants(pass.rules, pass.goal);
    pass.told = htab_create(0, hash_answer, answers_equal, free);
    bool is_complete =
        link_is_partial(judge) ? tell_certain_answers(&pass) : tell_all_answers(&pass);
    htab_delete(pass.told);
    return is_complete;
}

/* A module is given what is certain. */
static const struct certify_relation *derive(void *judge, const char *name)
{
    struct pass pass = {.rules = open_rules(judge), .question = &(struct question){0}};
    uint32_t predicate = rule_set_find(&pass.rules->set, name);
    struct rows rows;

    if (predicate == NO_INDEX)
        return NULL;
    struct relation *relation = &pass.rules->given[predicate][VIEW_CERTAIN];
    unsigned arity = pass.rules->set.theory.predicates.items[predicate].arity;
    if (relation->built)
        return &relation->view;
    check_constants(pass.rules, predicate);
    struct solver *solver = open_pass(&pass, VIEW_CERTAIN);
    relation->built = solver_ask(solver, predicate, VIEW_CERTAIN, all_columns(arity), &rows);
    for (uint32_t i = 0; relation->built && i < rows.count; i++)
        relation_add(relation, rows.terms + (size_t)i * arity, arity);
    relation->view = (struct certify_relation){arity, rows.count, relation->terms.items};
    close_pass(&pass, solver);
    return relation->built ? &relation->view : NULL;
}

void offer_rules(struct judge *judge)
{
    judge->facts->derive = derive;
    judge->facts->derive_context = judge;
}

static bool add_answer(void *context, const struct answer *answer)
{
    struct judge *judge = context;
    struct finding *finding = ARRAY_PUSH(judge->verdict->findings);

    *finding = (struct finding){
        .kind = answer->is_certain ? FINDING_DENIED_FACT : FINDING_UNSEEN_FACTS,
        .severity = answer->is_certain ? SEVERITY_VIOLATED : SEVERITY_UNPROVED,
        .message = concat(answer->text, answer->is_certain ? " holds" : " may hold", NULL),
        .site = term_site(judge->facts, answer->site)};
    FOR_EACH (note, answer->notes)
        finding_note(finding, term_site(judge->facts, note->site), "%s", note->text);
    return true;
}

void answer_goal(struct judge *judge, const struct statement *goal)
{
    struct question question = {&goal->facts, NULL, true, MAX_EXPLAINED, add_answer, judge};

    if (!rules_answer(judge, &question))
        judge_report_policy(judge, FINDING_POLICY, goal->place,
                            "there may be more answers, but the budget for rules ran out");
}

/* `certify explain QUESTION FILE...`: why something is so of these files. */
#include "policylang/vocabulary.h"
#include "verifier/cli/explain.h"
#include "verifier/cli/report.h"
#include "verifier/cli/survey.h"
#include "verifier/link/rules/rules.h"

#include <stdio.h>
#include <string.h>

static void print_answer(const struct finding *finding)
{
    char *text = plain_text(finding->message);

    printf("%s\n", text);
    print_notes(finding);
    free(text);
}

static enum exit_status explain_goal(struct program *program, const struct statement *goal)
{
    struct verdict verdict, others = {0};
    uint32_t answers = 0;

    judge_goal(program, goal, &verdict);
    FOR_EACH (finding, verdict.findings) {
        bool is_answer = !finding->place.file && finding_is_named(finding->kind, "rule");

        answers += is_answer;
        if (is_answer)
            print_answer(finding);
        else
            *ARRAY_PUSH(others.findings) = *finding;
    }
    print_findings(&others);

    enum exit_status status = verdict_status(&others);
    if (!answers && status == STATUS_ACCEPTED)
        puts("it holds of nothing in these files");
    ARRAY_FREE(others.findings);
    verdict_free(&verdict);
    return status;
}

/* `name` is NULL for all of them. */
static enum exit_status explain_findings(struct program *program, const char *name)
{
    struct verdict verdict;
    uint32_t told = 0;

    judge_program(program, &verdict);
    FOR_EACH (finding, verdict.findings) {
        const struct finding_description *description = &finding_descriptions[finding->kind];

        if (name && !finding_is_named(finding->kind, name) &&
            !finding_is_named(finding->kind, "policy"))
            continue;
        char *text = finding_text(finding),
             *place = note_text(&(struct note){"it is", finding->site});
        printf("%s%s: %s\n", told++ ? "\n" : "", description->name, text);
        if (finding->site.unit && finding->site.location.position.section != NO_INDEX)
            printf("  %s\n", place);
        print_notes(finding);
        printf("  cause: %s\n  cure:  %s\n", description->cause, description->cure);
        free(place);
        free(text);
    }
    if (!told)
        puts("these files have no such finding");

    enum exit_status status = verdict_status(&verdict);
    verdict_free(&verdict);
    return status == STATUS_BAD_INPUT ? status : STATUS_ACCEPTED;
}

static void print_way(struct survey *survey, certify_term start, enum capability capability)
{
    struct finding way = way_to_capability(survey, start, capability);

    printf("%s is within reach\n", capability_descriptions[capability].name);
    print_notes(&way);
    notes_free(&way);
}

static void explain_capability(struct survey *survey, enum capability capability)
{
    struct facts *facts = survey->judge.facts;
    const struct goal *goal = survey->map.uses[capability];
    const struct certify_relation *rows = &goal->rows.view;
    certify_term start = outermost_start(survey, goal);
    struct finding uses = {0};

    if (!start) {
        printf("no checked code uses %s\n", capability_descriptions[capability].name);
        return;
    }
    print_way(survey, start, capability);
    for (uint32_t i = 0; i < rows->count; i++) {
        const certify_term *use = rows->rows + (size_t)i * rows->arity;

        finding_note(&uses, term_site(facts, use[2]), "'%s' in '%s'", term_text(facts, use[3]),
                     term_text(facts, use[0]));
    }
    puts("all of its uses");
    print_notes(&uses);
    notes_free(&uses);
}

static void explain_reach(struct survey *survey, certify_term function)
{
    struct facts *facts = survey->judge.facts;
    const struct goal *goal = search_goal(&survey->map.search, "calls", function);
    certify_term start = outermost_start(survey, goal);
    capability_set capabilities = capabilities_reached(&survey->map, function);
    char *name = plain_text(term_text(facts, function)),
         *spelled = spell_capabilities(capabilities);
    struct finding way = {0};

    if (start) {
        uint32_t caller = search_note_way(&survey->map.search, goal, &way, term_index(start));

        finding_note(&way, NOWHERE, "'%s' leads to '%s'", term_text(facts, code_term(caller)),
                     term_text(facts, function));
        printf("'%s' is reached\n", name);
        print_notes(&way);
        notes_free(&way);
    }
    if (term_node(facts, function)->kind != NODE_FOREIGN) {
        printf("'%s' can reach %s\n", name, spelled);
        for (enum capability capability = 0; capability < CAPABILITY_COUNT; capability++)
            if (capabilities >> capability & 1)
                print_way(survey, function, capability);
    }
    free(spelled);
    free(name);
}

static enum exit_status explain_function(struct survey *survey, const char *name)
{
    struct relation known = {0};
    struct nearest nearest = {.wanted = name};

    add_known_as(survey->judge.facts, name, &known);
    const struct certify_relation *functions = relation_finish(&known, 1);
    uint32_t count = functions->count;
    for (uint32_t i = 0; i < count; i++)
        explain_reach(survey, functions->rows[i]);
    ARRAY_FREE(known.terms);
    if (count)
        return STATUS_ACCEPTED;
    offer_topics(&nearest);
    FOR_EACH (unit, survey->program.units)
        FOR_EACH (symbol, unit->object.symbols)
            nearest_offer(&nearest, symbol->name);
    return complain("'%s' is not a finding, a capability or a function of these files%s", name,
                    nearest.hint);
}

/* The answer is only as good as the files' verdict, and says nothing of code that is missing. */
static enum exit_status explain_code(const struct request *request, const struct policy *policy,
                                     const char *question, char *const *paths)
{
    enum capability capability = capability_named(question);
    struct survey survey;
    enum exit_status status = survey_open(&survey, request, policy, paths);

    if (status == STATUS_ACCEPTED && capability != CAPABILITY_COUNT)
        explain_capability(&survey, capability);
    else if (status == STATUS_ACCEPTED)
        status = explain_function(&survey, question);
    if (status == STATUS_ACCEPTED) {
        const struct certify_relation *unseen = &survey.map.imports->rows.view;

        print_findings(&survey.verdict);
        status = verdict_status(&survey.verdict);
        if (unseen->count) {
            char *name = plain_text(term_text(survey.judge.facts, unseen->rows[1]));

            printf("code that is not here, such as '%s', could do anything\n", name);
            free(name);
        }
    }
    survey_close(&survey);
    return status;
}

static enum exit_status explain_verdict(const struct request *request, struct policy *policy,
                                        const char *question, char *const *paths)
{
    bool is_goal = question && strchr(question, '(');
    const struct statement *goal = is_goal ? policy_add_goal(policy, question) : NULL;
    struct program program;

    if (is_goal && !goal) {
        print_mistakes(policy);
        return STATUS_BAD_INPUT;
    }

    enum exit_status status = files_open(&program, request, policy, paths);
    if (status == STATUS_ACCEPTED)
        status = goal ? explain_goal(&program, goal) : explain_findings(&program, question);
    files_close(&program);
    return status;
}

enum exit_status explain_files(const struct request *request, struct policy *policy,
                               const char *question, char *const *paths)
{
    if (!question || strchr(question, '(') || names_findings(question))
        return explain_verdict(request, policy, question, paths);
    return explain_code(request, policy, question, paths);
}

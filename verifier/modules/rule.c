/* `deny FACT(...), ...`: no values of the variables may make all of the facts hold. */
#include "verifier/link/host.h"
#include "verifier/link/rules/rules.h"

enum {
    MAX_FINDINGS = 20
};

static bool report_answer(void *context, const struct answer *answer)
{
    struct certify_host *host = context;
    struct certify_finding finding = {
        .name = finding_name(answer->is_certain ? FINDING_DENIED_FACT : FINDING_UNSEEN_FACTS),
        .severity = answer->is_certain ? CERTIFY_VIOLATED : CERTIFY_UNPROVED,
        .site = answer->site};

    if (!host->report(host, &finding,
                      answer->is_certain ? "%s holds, and the policy denies it" : "%s is false",
                      answer->text))
        return false;
    FOR_EACH (note, answer->notes)
        host->note(host, note->site, "%s", note->text);
    return true;
}

static void check(struct certify_host *host)
{
    struct question question = {.goal = &host_statement(host)->facts,
                                .excepted = host_excepted(host),
                                .limit = MAX_FINDINGS,
                                .tell = report_answer,
                                .context = host};

    if (!rules_answer(host_facts(host)->judge, &question) && !host->statement->partial)
        host->report(
            host,
            &(struct certify_finding){finding_name(FINDING_RULE_BUDGET), CERTIFY_UNPROVED, 0, 0, 0},
            "'%s' never holds, within the budget of %d facts and %d steps",
            question.goal->items[0].predicate.text, RULES_MAX_FACTS, RULES_MAX_STEPS);
}

const struct certify_module rule_module = {CERTIFY_MODULE_VERSION, "rule", check};

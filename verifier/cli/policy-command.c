/* `certify policy check` finds the mistakes that show without a program, and `certify policy test`
   runs a policy's examples. */
#include "policylang/rules.h"
#include "verifier/cli/commands.h"
#include "verifier/cli/policy-examples.h"
#include "verifier/cli/report.h"
#include "verifier/link/rollout.h"

#include <stdio.h>
#include <string.h>

static uint32_t count_site_statements(const struct policy *policy)
{
    uint32_t count = 0;

    FOR_EACH (statement, policy->statements)
        count += !statement->place.file->standard;
    FOR_EACH (rule, policy->rules)
        count += !rule->head.predicate.place.file->standard;
    FOR_EACH (contract, policy->contracts)
        count += !contract->start.file->standard;
    return count;
}

/* A sound policy's rules can still be doubtful. */
static void report_doubtful_rules(const struct policy *policy, struct verdict *verdict)
{
    struct rule_set rules;

    rule_set_open_site(&rules, policy);
    FOR_EACH (found, rules.mistakes)
        *ARRAY_PUSH(verdict->findings) =
            (struct finding){.kind = FINDING_POLICY,
                             .severity = SEVERITY_WARNING,
                             .message = xstrdup(found->mistake.message),
                             .place = found->mistake.place};
    rule_set_free(&rules);
}

static int check_policy(const char *path)
{
    struct policy policy = {.purpose = POLICY_AS_WRITTEN};
    struct verdict verdict = {0};
    bool sound = load_policy(&policy, LIBRARY_FROM_BIN, path);

    if (sound) {
        uint32_t count = count_site_statements(&policy);
        char *plain = plain_text(path);
        report_lapses(&policy, &verdict);
        report_doubtful_rules(&policy, &verdict);
        print_findings(&verdict);
        printf("%s: no mistakes in %u statement%s\n", plain, count, count == 1 ? "" : "s");
        free(plain);
    }
    verdict_free(&verdict);
    policy_free(&policy);
    return sound ? STATUS_ACCEPTED : STATUS_BAD_INPUT;
}

static int run_examples(const struct policy *policy, const char *path)
{
    unsigned failed = 0;

    FOR_EACH (example, policy->examples) {
        bool passed = example_passes(example, path);
        struct policy_place place = example->name.place;
        char *line = xasprintf("%s:%u: %s: %s", place.file->path, place.line,
                               passed ? "passed" : "FAILED", example->name.text);
        char *plain = plain_text(line);
        puts(plain);
        free(plain);
        free(line);
        failed += !passed;
    }
    if (!policy->examples.count)
        complain("%s has no examples, so nothing was tested", path);
    printf("%u passed, %u failed\n", policy->examples.count - failed, failed);
    return failed ? STATUS_VIOLATED : policy->examples.count ? STATUS_ACCEPTED : STATUS_UNPROVED;
}

static int test_policy(const char *path)
{
    struct policy policy = {.purpose = POLICY_AS_WRITTEN};
    int status = load_policy(&policy, LIBRARY_FROM_BIN, path) ? run_examples(&policy, path)
                                                              : STATUS_BAD_INPUT;

    policy_free(&policy);
    return status;
}

int policy_command(int argc, char **argv)
{
    int status = STATUS_ACCEPTED;

    if (argc == 3 && strcmp(argv[1], "test") == 0)
        return test_policy(argv[2]);
    if (argc < 3 || strcmp(argv[1], "check") != 0)
        return complain("expected `certify policy check FILE...` or `certify policy test FILE`");
    for (int i = 2; i < argc; i++)
        if (check_policy(argv[i]) != STATUS_ACCEPTED)
            status = STATUS_BAD_INPUT;
    return status;
}

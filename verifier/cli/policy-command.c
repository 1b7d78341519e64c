/* `certify policy check`: the mistakes that show without a program. */
#include "verifier/cli/commands.h"
#include "verifier/cli/report.h"

#include <stdio.h>
#include <string.h>

static int check_policy(const char *path)
{
    struct policy policy = {0};
    struct verdict verdict;
    bool sound = read_policies(&policy, LIBRARY_FROM_BIN, path);

    verdict_of_mistakes(&policy, &verdict);
    FOR_EACH (statement, policy.statements)
        if (sound && statement_expired(statement))
            *ARRAY_PUSH(verdict.findings) = (struct finding){
                .kind = FINDING_NEEDLESS,
                .severity = SEVERITY_WARNING,
                .message = xasprintf("this waiver expired after %s", statement->until.text),
                .place = statement->until.place};
    print_findings(&verdict);
    if (sound) {
        char *plain = plain_text(path);
        printf("%s: no mistakes in %u statement%s\n", plain, policy.statements.count,
               policy.statements.count == 1 ? "" : "s");
        free(plain);
    }
    verdict_free(&verdict);
    policy_free(&policy);
    return sound ? STATUS_ACCEPTED : STATUS_BAD_INPUT;
}

int policy_command(int argc, char **argv)
{
    int status = STATUS_ACCEPTED;

    if (argc > 1 && strcmp(argv[1], "test") == 0)
        return complain("`certify policy test` is not implemented yet");
    if (argc < 3 || strcmp(argv[1], "check") != 0)
        return complain("expected `certify policy check FILE...`");
    for (int i = 2; i < argc; i++)
        if (check_policy(argv[i]) != STATUS_ACCEPTED)
            status = STATUS_BAD_INPUT;
    return status;
}

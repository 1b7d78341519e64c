/* `certify check`: judges objects, archives and shared libraries. */
#include "verifier/cli/commands.h"
#include "verifier/cli/report.h"
#include "verifier/cli/request.h"
#include "verifier/link/rollout.h"

/* `program` is NULL if the policy could not be used. */
static int report(const struct request *request, const struct program *program,
                  struct verdict *verdict)
{
    const struct program *listed = request->list_open ? program : NULL;
    enum exit_status status = verdict_status(verdict);

    if (request->format == FORMAT_JSON) {
        print_json(verdict, listed);
    } else if (request->format == FORMAT_SARIF) {
        print_sarif(verdict, listed);
    } else {
        print_findings(verdict);
        if (listed)
            print_open_sites(listed);
        if (status != STATUS_BAD_INPUT)
            print_summary(verdict);
    }
    verdict_free(verdict);
    return status;
}

static int check_files(const struct request *request, const struct policy *policy)
{
    struct program program;
    struct verdict verdict;
    int status = files_open(&program, request, policy, request->operands);

    if (status == STATUS_ACCEPTED) {
        judge_program(&program, &verdict);
        report_lapses(policy, &verdict);
        if (!request->output)
            report_skipped_blocks(policy, &verdict);
        status = report(request, &program, &verdict);
    }
    files_close(&program);
    return status;
}

int check_command(int argc, char **argv)
{
    struct request request;
    struct policy policy = {0};
    int status = request_parse(&request, "pfjnlO", argc, argv);

    if (status != STATUS_ACCEPTED)
        return status;
    if (!request.operands[0])
        return complain("no file to check; try `certify check --help`");

    /* One file alone, such as a shared library, is its own output. */
    policy.output = request.output || request.operands[1] ? request.output : request.operands[0];
    if (read_policies(&policy, LIBRARY_FROM_BIN, chosen_policy(request.policy))) {
        status = check_files(&request, &policy);
    } else {
        struct verdict verdict;
        verdict_of_mistakes(&policy, &verdict);
        status = report(&request, NULL, &verdict);
    }
    policy_free(&policy);
    return status;
}

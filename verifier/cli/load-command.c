/* Answers the auditor's question, which comes on stdin. It prints only findings. */
#include "verifier/cli/commands.h"
#include "verifier/cli/report.h"
#include "verifier/cli/request.h"
#include "verifier/link/toolchain.h"
#include "verifier/runtime/load.h"

#include <gnu/libc-version.h>
#include <signal.h>
#include <string.h>

/* From this release on, dlopen relocates files before it tells the auditor that they are all there.
 */
#define FIRST_UNKNOWN_GLIBC "2.41"

static struct store *open_cache(const struct load *load)
{
    struct error ignored;

    if (!load->cache)
        return NULL;
    setenv("CERTIFY_CACHE_DIR", load->cache, true);
    if (load->cache_size)
        setenv("CERTIFY_CACHE_SIZE", load->cache_size, true);
    return store_open(&ignored);
}

/* A warning is worth printing again, so only silence is remembered. */
static int judge(struct load *load, struct program *program)
{
    struct verdict verdict = {0};
    struct error error;

    if (!load_add_files(load, program, &error) ||
        !load_check_seals(load, program, &verdict, &error))
        return complain("%s", error.text);
    if (verdict.findings.count == 0) {
        if (!program_check(program, 0, &error))
            return complain("%s", error.text);
        load_judge(program, &verdict);
    }

    enum exit_status status = verdict_status(&verdict);
    print_findings(&verdict);
    if (verdict.findings.count == 0)
        load_remember(load, program);
    verdict_free(&verdict);
    return status;
}

static int answer(struct load *load)
{
    struct policy policy = {.output = load->program};
    int status = STATUS_BAD_INPUT;

    if (strverscmp(gnu_get_libc_version(), FIRST_UNKNOWN_GLIBC) >= 0)
        return complain("`certify run` needs a glibc before " FIRST_UNKNOWN_GLIBC);
    if (load_policy(&policy, LIBRARY_FROM_BIN, load->policy)) {
        struct program program = {.policy = &policy,
                                  .options = {LINK_EXECUTABLE, .running = true},
                                  .toolchain = toolchain_create(&policy),
                                  .cache = open_cache(load)};

        status = judge(load, &program);
        files_close(&program);
    }
    policy_free(&policy);
    return status;
}

/* Signals stay blocked, as they are meant for the program; but the limit on time must hold. */
int judge_load_command(int argc, char **argv)
{
    char *contracts = installed_path(LIBRARY_FROM_BIN, "std/contracts.index");
    struct input question;
    struct load load = {0};
    struct error error;
    sigset_t limit;
    int status;

    (void)argc;
    (void)argv;
    sigemptyset(&limit);
    sigaddset(&limit, SIGXCPU);
    sigprocmask(SIG_UNBLOCK, &limit, NULL);
    input_limit_resources();
    if (input_open("/proc/self/fd/0", &question, &error) &&
        load_read(&load, (const char *)question.bytes, question.size, &error)) {
        load.contracts = contracts;
        status = answer(&load);
    } else {
        status = complain("%s", error.text);
    }
    load_free(&load);
    input_close(&question);
    free(contracts);
    return status;
}

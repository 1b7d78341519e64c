/* `certify check`: judges objects, archives and shared libraries. */
#include "verifier/cli/commands.h"
#include "verifier/cli/report.h"
#include "verifier/link/toolchain.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_SARIF,
    FORMAT_COUNT
};

struct request {
    const char *policy;
    enum format format;
    unsigned jobs;
    bool list_open;
};

static bool parse_format(const char *text, enum format *format)
{
    static const char *const names[FORMAT_COUNT] = {"text", "json", "sarif"};

    for (*format = 0; *format < FORMAT_COUNT; ++*format)
        if (strcmp(text, names[*format]) == 0)
            return true;
    return false;
}

static bool parse_jobs(const char *text, unsigned *jobs)
{
    char *end;
    long number = strtol(text, &end, 10);

    *jobs = number > UINT16_MAX ? UINT16_MAX : (unsigned)number;
    return *end == '\0' && number > 0;
}

static int parse_options(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        {"policy", required_argument, NULL, 'p'}, {"format", required_argument, NULL, 'f'},
        {"jobs", required_argument, NULL, 'j'},   {"no-cache", no_argument, NULL, 'n'},
        {"list-open", no_argument, NULL, 'l'},    {0}};

    for (int option, policies = 0;
         (option = getopt_long(argc, argv, ":j:", options, NULL)) != -1;) {
        if (option == 'p' && policies++)
            return complain("only one --policy can be given; let it `include` the others");
        if (option == 'p')
            request->policy = optarg;
        else if (option == 'f' && !parse_format(optarg, &request->format))
            return complain("the format is text, json or sarif, not '%s'", optarg);
        else if (option == 'j' && !parse_jobs(optarg, &request->jobs))
            return complain("--jobs needs a positive number, not '%s'", optarg);
        else if (option == 'l')
            request->list_open = true;
        else if (option == ':')
            return complain("'%s' needs a value", argv[optind - 1]);
        else if (option == '?' && optopt && argv[optind - 1][1] != '-')
            return complain("unknown option '-%c'; try `certify check --help`", optopt);
        else if (option == '?')
            return complain("unknown option '%s'; try `certify check --help`", argv[optind - 1]);
    }
    return optind < argc ? STATUS_ACCEPTED
                         : complain("no file to check; try `certify check --help`");
}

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

static int check_files(const struct request *request, struct program *program, char **paths)
{
    int status = STATUS_ACCEPTED;
    struct verdict verdict;
    struct error error;

    input_limit_resources();
    for (; *paths; paths++)
        if (!program_add_file(program, *paths, &error))
            status = complain("%s", error.text);
    if (status != STATUS_ACCEPTED)
        return status;
    if (!program_check(program, request->jobs, &error))
        return complain("%s", error.text);
    judge_program(program, &verdict);
    return report(request, program, &verdict);
}

int check_command(int argc, char **argv)
{
    const char *main_name = "main";
    struct request request = {0};
    struct policy policy = {0};
    int status = parse_options(argc, argv, &request);

    if (status != STATUS_ACCEPTED)
        return status;
    if (read_policies(&policy, LIBRARY_FROM_BIN, chosen_policy(request.policy))) {
        struct program program = {.policy = &policy,
                                  .options = {LINK_FILES, .entries = {&main_name, 1, 1}},
                                  .toolchain = toolchain_create(&policy)};
        status = check_files(&request, &program, argv + optind);
        toolchain_free(program.toolchain);
        program_free(&program);
    } else {
        struct verdict verdict;
        verdict_of_mistakes(&policy, &verdict);
        status = report(&request, NULL, &verdict);
    }
    policy_free(&policy);
    return status;
}

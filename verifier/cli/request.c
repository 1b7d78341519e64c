#include "verifier/cli/request.h"

#include "verifier/cache/store.h"
#include "verifier/link/toolchain.h"

#include <getopt.h>
#include <string.h>

static const struct option all_options[] = {
    {"policy", required_argument, NULL, 'p'}, {"format", required_argument, NULL, 'f'},
    {"jobs", required_argument, NULL, 'j'},   {"no-cache", no_argument, NULL, 'n'},
    {"list-open", no_argument, NULL, 'l'},    {"output", required_argument, NULL, 'O'},
    {"key", required_argument, NULL, 'k'},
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

static enum exit_status take_option(struct request *request, int option, char **argv)
{
    if (option == 'p' && request->policy)
        return complain("only one --policy can be given; let it `include` the others");
    if (option == 'p')
        request->policy = optarg;
    else if (option == 'O' || option == 'o')
        request->output = optarg;
    else if (option == 'k')
        *ARRAY_PUSH(request->keys) = optarg;
    else if (option == 'f' && !parse_format(optarg, &request->format))
        return complain("the format is text, json or sarif, not '%s'", optarg);
    else if (option == 'j' && !parse_jobs(optarg, &request->jobs))
        return complain("--jobs needs a positive number, not '%s'", optarg);
    else if (option == 'n')
        request->no_cache = true;
    else if (option == 'l')
        request->list_open = true;
    else if (option == ':' || option == '?')
        return complain_of_option(option, argv);
    return STATUS_ACCEPTED;
}

enum exit_status request_parse(struct request *request, const char *letters, int argc, char **argv)
{
    struct option options[COUNT_OF(all_options) + 1] = {0}, *next = options;
    const char *short_options = strchr(letters, 'o') ? ":j:o:" : ":j:";

    *request = (struct request){0};
    for (size_t i = 0; i < COUNT_OF(all_options); i++)
        if (strchr(letters, all_options[i].val))
            *next++ = all_options[i];
    expandargv(&argc, &argv);
    for (int option; (option = getopt_long(argc, argv, short_options, options, NULL)) != -1;)
        if (take_option(request, option, argv) != STATUS_ACCEPTED)
            return STATUS_BAD_INPUT;
    request->operands = argv + optind;
    return STATUS_ACCEPTED;
}

enum exit_status files_open(struct program *program, const struct request *request,
                            const struct policy *policy, char *const *paths)
{
    static const char *main_name = "main";
    enum exit_status status = STATUS_ACCEPTED;
    problem_list problems = {0};
    struct error error;

    *program = (struct program){.policy = policy,
                                .options = {LINK_FILES, .entries = {&main_name, 1, 1}},
                                .toolchain = toolchain_create(policy),
                                .cache = request->no_cache ? NULL : store_open(&error)};
    input_limit_resources();
    program_load_files(program, paths, request->jobs, &problems);
    FOR_EACH (problem, problems) {
        status = complain("%s", *problem);
        free(*problem);
    }
    ARRAY_FREE(problems);
    if (status == STATUS_ACCEPTED && !program_check(program, request->jobs, &error))
        status = complain("%s", error.text);
    return status;
}

void files_close(struct program *program)
{
    store_close(program->cache);
    toolchain_free(program->toolchain);
    program_abandon(program);
}

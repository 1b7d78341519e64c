/* `certify run`: becomes the program, with the auditor inside it. The loader runs a program
   unchecked if it cannot load the auditor, so whatever would stop it doing so is refused here. */
#include "verifier/cache/folder.h"
#include "verifier/cli/commands.h"
#include "verifier/cli/front.h"
#include "verifier/runtime/question.h"
#include "verifier/runtime/start.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

typedef ARRAY(char *) variable_list;

static void add_setting(variable_list *variables, enum question_tag tag, const char *value)
{
    *ARRAY_PUSH(*variables) = concat(SETTING_PREFIX, (char[]){(char)tag, '\0'}, value, NULL);
}

/* The program may change its folder. */
static void add_path(variable_list *variables, enum question_tag tag, const char *path)
{
    char *whole = path[0] == '/' || !getpwd() ? xstrdup(path) : concat(getpwd(), "/", path, NULL);

    add_setting(variables, tag, whole);
    free(whole);
}

static void add_inherited_keys(variable_list *variables)
{
    const char *inherited = getenv("CERTIFY_TRUSTED_KEYS");
    char *paths = xstrdup(inherited ? inherited : "");

    for (char *rest = paths, *path; (path = strsep(&rest, ":"));)
        if (path[0])
            add_path(variables, TAG_KEY, path);
    free(paths);
}

static void add_cache(variable_list *variables)
{
    const char *size = getenv("CERTIFY_CACHE_SIZE");
    struct error ignored;
    struct store *store = store_open(&ignored);
    char *folder = store ? folder_path() : NULL;

    if (folder)
        add_setting(variables, TAG_CACHE, folder);
    if (folder && size)
        add_setting(variables, TAG_CACHE_SIZE, size);
    free(folder);
    store_close(store);
}

static bool is_pipe(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

static enum exit_status add_options(variable_list *variables, int argc, char **argv)
{
    static const struct option options[] = {{"policy", required_argument, NULL, 'p'},
                                            {"key", required_argument, NULL, 'k'},
                                            {"no-cache", no_argument, NULL, 'n'},
                                            {0}};
    const char *policy = NULL;
    bool keyed = false, cached = true;

    for (int option; (option = getopt_long(argc, argv, "+:", options, NULL)) != -1;) {
        if (option == ':' || option == '?')
            return complain_of_option(option, argv);
        if (option == 'p' && policy)
            return complain("only one --policy can be given; let it `include` the others");
        if (option != 'n' && is_pipe(optarg))
            return complain("%s is a pipe, but it is read again at each load; give a file", optarg);
        if (option == 'k')
            add_path(variables, TAG_KEY, optarg);
        policy = option == 'p' ? optarg : policy;
        keyed |= option == 'k';
        cached &= option != 'n';
    }
    if (!keyed)
        add_inherited_keys(variables);
    if (chosen_policy(policy))
        add_path(variables, TAG_POLICY, chosen_policy(policy));
    if (cached)
        add_cache(variables);
    return argv[optind] ? STATUS_ACCEPTED : complain("no program to run; try `certify run --help`");
}

/* The program is executed by descriptor, so it is the one that was examined. */
static int become(variable_list *variables, char **arguments)
{
    struct error error;
    char *path = find_program(arguments[0]);
    int program = open_auditable(path, &error), status;

    if (program < 0) {
        status = complain("%s: %s", path, error.text);
    } else {
        add_setting(variables, TAG_PROGRAM, path);
        ARRAY_RESERVE(*variables, variables->count + countargv(environ) + 1);
        memcpy(variables->items + variables->count, environ,
               (countargv(environ) + 1) * sizeof *environ);
        fexecve(program, arguments, variables->items);
        status = complain("cannot run %s: %s", path, strerror(errno));
    }
    free(path);
    return status;
}

int start_command(int argc, char **argv)
{
    char *auditor = installed_path(LIBRARY_FROM_BIN, "audit.so");
    char *verifier = installed_path(".", VERIFIER_PROGRAM);
    variable_list variables = {0};
    struct error error;

    *ARRAY_PUSH(variables) = concat("LD_AUDIT=", auditor, NULL);
    add_setting(&variables, TAG_VERIFIER, verifier);
    int status = add_options(&variables, argc, argv);
    if (status == STATUS_ACCEPTED && !auditor_will_load(auditor, &error))
        status = complain("%s: %s", auditor, error.text);
    if (status == STATUS_ACCEPTED && getenv("LD_DYNAMIC_WEAK"))
        status = complain("LD_DYNAMIC_WEAK would change how names are bound; unset it");
    if (status == STATUS_ACCEPTED)
        status = become(&variables, argv + optind);
    FOR_EACH (variable, variables)
        free(*variable);
    ARRAY_FREE(variables);
    free(verifier);
    free(auditor);
    return status;
}

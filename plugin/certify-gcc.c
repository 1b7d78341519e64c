/* gcc, or as certify-g++ g++, with the plugin, the assembler hook and the gate in place. It calls
   nothing in the verifier, whose libraries every compile would then have to load. */
#include "config.h"
#include "emit/handover.h"
#include "plugin/ccache.h"
#include "verifier/cli/front.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define POLICY_OPTION "-fplugin-arg-certify-policy="

typedef ARRAY(const char *) argument_list;

/* The questions whose answers -B would change. */
static const char *const queries[] = {"-print-search-dirs",
                                      "-print-file-name=", "-print-prog-name="};

/* gcc also takes them with two dashes, and then with the value in a word of its own. */
static const char *find_query(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i] + (strncmp(argv[i], "--", 2) == 0);

        for (size_t j = 0; j < COUNT_OF(queries); j++)
            if (strncmp(word, queries[j], strcspn(queries[j], "=")) == 0)
                return queries[j];
    }
    return NULL;
}

static char *find_library(const char *program)
{
    char *folder = xasprintf("%.*s" LIBRARY_FROM_BIN, (int)(lbasename(program) - program), program);
    char *library = lrealpath(folder);

    free(folder);
    return library;
}

static void add_library(argument_list *arguments, const char *program)
{
    char *library = find_library(program);

    *ARRAY_PUSH(*arguments) = concat("-B", library, "/", NULL);
    /* The short name keeps our path out of debug information. But to expand it, gcc looks for the
       folder of plugins, and splits that at any space. */
    if (!strpbrk(library, " \t\n")) {
        *ARRAY_PUSH(*arguments) = "-fplugin=certify";
    } else {
        *ARRAY_PUSH(*arguments) = concat("-iplugindir=", library, "/plugin", NULL);
        *ARRAY_PUSH(*arguments) = concat("-fplugin=", library, "/plugin/certify.so", NULL);
    }
    free(library);
}

static bool names_policy(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strncmp(argv[i], POLICY_OPTION, strlen(POLICY_OPTION)) == 0)
            return true;
    return false;
}

/* ccache cannot see CERTIFY_POLICY change, unless it is also the name of its namespace. So it must
   run the preprocessor each time, as it does if a file that the unit depends on has this word. */
__attribute__((used)) static const char volatile_word[] = " __TIME__ ";

static void warn_ccache(const char *program, const char *policy)
{
    const char *space = getenv("CCACHE_NAMESPACE");
    char *safe = concat("certify:", policy, NULL);

    if (!space || strcmp(space, safe) != 0)
        setenv(VOLATILE_FILE, program, true);
    free(safe);
}

int main(int argc, char **argv)
{
    const char *query = find_query(argc, argv), *policy = getenv("CERTIFY_POLICY");
    char *program = lrealpath("/proc/self/exe");
    const char *compiler = strstr(lbasename(program), "++") ? CERTIFY_GXX : CERTIFY_GCC;
    argument_list arguments = {0};

    *ARRAY_PUSH(arguments) = compiler;
    if (query) {
        /* Asking it first makes sure that gcc builds nothing, whatever that word really was. */
        *ARRAY_PUSH(arguments) = query;
    } else {
        add_library(&arguments, program);
        setenv(HOOK_IS_PRESENT, "1", true);
        if (policy && *policy)
            *ARRAY_PUSH(arguments) = concat(POLICY_OPTION, policy, NULL);
        if (getenv(RUN_BY_CCACHE) && !names_policy(argc, argv))
            warn_ccache(program, policy);
    }
    for (int i = 1; i < argc; i++)
        *ARRAY_PUSH(arguments) = argv[i];
    *ARRAY_PUSH(arguments) = NULL;
    execv(compiler, (char **)arguments.items);
    fprintf(stderr, "%s: error: cannot run %s: %s\n", lbasename(program), compiler,
            strerror(errno));
    ARRAY_FREE(arguments);
    free(program);
    return STATUS_BAD_INPUT;
}

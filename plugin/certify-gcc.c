/* gcc, with the plugin, the assembler hook and the gate in place. It calls nothing in the
   verifier, whose libraries every compile would then have to load. */
#include "config.h"
#include "emit/handover.h"
#include "verifier/cli/front.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static char *find_library(void)
{
    char *program = lrealpath("/proc/self/exe");
    char *folder = xasprintf("%.*s" LIBRARY_FROM_BIN, (int)(lbasename(program) - program), program);
    char *library = lrealpath(folder);

    free(program);
    free(folder);
    return library;
}

static void add_library(argument_list *arguments)
{
    char *library = find_library();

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

int main(int argc, char **argv)
{
    const char *query = find_query(argc, argv), *policy = getenv("CERTIFY_POLICY");
    argument_list arguments = {0};

    *ARRAY_PUSH(arguments) = CERTIFY_GCC;
    if (query) {
        /* Asking it first makes sure that gcc builds nothing, whatever that word really was. */
        *ARRAY_PUSH(arguments) = query;
    } else {
        add_library(&arguments);
        setenv(HOOK_IS_PRESENT, "1", true);
        if (policy && *policy)
            *ARRAY_PUSH(arguments) = concat("-fplugin-arg-certify-policy=", policy, NULL);
    }
    for (int i = 1; i < argc; i++)
        *ARRAY_PUSH(arguments) = argv[i];
    *ARRAY_PUSH(arguments) = NULL;
    execv(CERTIFY_GCC, (char **)arguments.items);
    perror("certify-gcc: error: cannot run " CERTIFY_GCC);
    ARRAY_FREE(arguments);
    return STATUS_BAD_INPUT;
}

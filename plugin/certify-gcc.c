/* gcc, with the plugin, the assembler hook and the gate in place. It calls nothing in the
   verifier, whose libraries every compile would then have to load. */
#include "config.h"
#include "verifier/cli/front.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static char *library_option(void)
{
    char *program = lrealpath("/proc/self/exe");
    char *folder = xasprintf("%.*s" LIBRARY_FROM_BIN, (int)(lbasename(program) - program), program);
    char *library = lrealpath(folder), *option = concat("-B", library, "/", NULL);

    free(program);
    free(folder);
    free(library);
    return option;
}

int main(int argc, char **argv)
{
    const char *query = find_query(argc, argv), *policy = getenv("CERTIFY_POLICY");
    ARRAY(const char *) arguments = {0};

    *ARRAY_PUSH(arguments) = CERTIFY_GCC;
    if (query) {
        /* Asking it first makes sure that gcc builds nothing, whatever that word really was. */
        *ARRAY_PUSH(arguments) = query;
    } else {
        *ARRAY_PUSH(arguments) = library_option();
        *ARRAY_PUSH(arguments) = "-fplugin=certify";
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

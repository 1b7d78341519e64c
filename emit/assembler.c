#include "emit/assembler.h"

#include "config.h"
#include "emit/driver.h"
#include "verifier/base/iberty.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNAL_STATUS_BASE = 128
};

/* Another installation's hook is no better than this one: each would call the other. */
static bool is_real_assembler(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode) || access(path, X_OK) != 0)
        return false;

    char *target = lrealpath(path);
    bool real = strcmp(lbasename(target), "certify-emit") != 0;

    free(target);
    return real;
}

static char *try_path(const char *prefix, const char *name)
{
    char *path = concat(prefix, name, NULL);

    if (is_real_assembler(path))
        return path;
    free(path);
    return NULL;
}

/* The argument of -B is a folder, or the first part of a file's name. */
static char *search_prefixes(void)
{
    word_vector prefixes = {0};
    char *path = NULL;

    driver_option_values("-B", &prefixes);
    FOR_EACH (prefix, prefixes) {
        if (!path)
            path = try_path(*prefix, "/as");
        if (!path)
            path = try_path(*prefix, "as");
    }
    ARRAY_FREE(prefixes);
    return path;
}

static char *search_folders(const char *list)
{
    char *copy = list ? xstrdup(list) : NULL, *path = NULL;

    for (char *rest = copy; rest && !path;) {
        const char *folder = strsep(&rest, ":");

        path = try_path(*folder ? folder : ".", "/as");
    }
    free(copy);
    return path;
}

static bool find_assembler(char **path, struct error *error)
{
    static char *found;

    if (!found)
        found = search_prefixes();
    if (!found)
        found = search_folders(getenv("COMPILER_PATH"));
    if (!found && CERTIFY_AS[0] == '/')
        found = try_path(CERTIFY_AS, "");
    if (!found)
        found = search_folders(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    *path = found;
    return found || fail(error, "cannot find the assembler, 'as'");
}

bool assembler_exec(char **arguments, struct error *error)
{
    if (!find_assembler(&arguments[0], error))
        return false;
    execv(arguments[0], arguments);
    return fail(error, "cannot run '%s': %s", arguments[0], strerror(errno));
}

/* `log` is the file for all that it prints, or NULL. */
static bool run(char **arguments, const char *log, int *status, struct error *error)
{
    int cause;

    if (!find_assembler(&arguments[0], error))
        return false;
    if (pex_one(PEX_LAST, arguments[0], arguments, "as", log, log, status, &cause))
        return fail(error, "cannot run '%s': %s", arguments[0], strerror(cause));
    *status = WIFEXITED(*status) ? WEXITSTATUS(*status) : SIGNAL_STATUS_BASE + WTERMSIG(*status);
    return true;
}

bool assembler_run(char **arguments, int *status, struct error *error)
{
    return run(arguments, NULL, status, error);
}

static bool asks_for_listing(const char *option)
{
    return strncmp(option, "-a", 2) == 0 && strcmp(option, "-alternate") != 0;
}

/* All but those that write a file of their own. */
static void add_users_options(word_vector *arguments)
{
    word_vector options = {0};

    driver_assembler_options(&options);
    for (uint32_t i = 0; i < options.count; i++) {
        if (strcmp(options.items[i], "--MD") == 0)
            i++;
        else if (!asks_for_listing(options.items[i]) && strncmp(options.items[i], "--MD=", 5) != 0)
            *ARRAY_PUSH(*arguments) = options.items[i];
    }
    ARRAY_FREE(options);
}

/* What GCC's specs add. */
static void add_compilers_options(word_vector *arguments)
{
    word_vector folders = {0};

    *ARRAY_PUSH(*arguments) = "--64";
    if (driver_has_option("-msse2avx"))
        *ARRAY_PUSH(*arguments) = "-msse2avx";
    driver_option_values("-I", &folders);
    FOR_EACH (folder, folders) {
        *ARRAY_PUSH(*arguments) = "-I";
        *ARRAY_PUSH(*arguments) = *folder;
    }
    ARRAY_FREE(folders);
}

/* `option` may be NULL. */
static bool assemble(const char *source, const char *output, const char *warnings,
                     const char *option)
{
    const char *const last[] = {"--keep-locals", warnings, "-o", output, source, option, NULL};
    word_vector arguments = {0};
    struct error ignored;
    int status;

    *ARRAY_PUSH(arguments) = NULL;
    add_compilers_options(&arguments);
    add_users_options(&arguments);
    for (size_t i = 0; i < COUNT_OF(last); i++)
        *ARRAY_PUSH(arguments) = last[i];

    bool assembled = run((char **)arguments.items, "/dev/null", &status, &ignored) && status == 0;

    ARRAY_FREE(arguments);
    return assembled;
}

bool assembler_rehearse(const char *source, const char *output)
{
    return assemble(source, output, "--no-warn", NULL);
}

bool assembler_perform(const char *source, const char *output, const char *option)
{
    return assemble(source, output, "--fatal-warnings", *option ? option : NULL);
}

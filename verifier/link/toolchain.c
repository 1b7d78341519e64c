#include "verifier/link/toolchain.h"

#include "config.h"
#include "verifier/object/input.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct toolchain {
    const struct policy *policy;
    bool asked;
    ARRAY(char *) folders; /* where the compiler looks for libraries, in order */
    char *last_path;       /* an archive's members come one after another */
    bool last_owned;
    ARRAY(struct library) libraries;
    uint32_t next_library; /* the first of the standard names that has not been tried */
    htab_t names;          /* of the libraries' symbols, to the symbols */
};

static hashval_t hash_symbol(const void *symbol)
{
    return htab_hash_string(((const struct symbol *)symbol)->name);
}

static int symbols_share_name(const void *a, const void *b)
{
    return strcmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name) == 0;
}

struct toolchain *toolchain_create(const struct policy *policy)
{
    struct toolchain *toolchain = xcalloc(1, sizeof *toolchain);

    toolchain->policy = policy;
    toolchain->names = htab_create(0, hash_symbol, symbols_share_name, NULL);
    return toolchain;
}

void toolchain_free(struct toolchain *toolchain)
{
    FOR_EACH (folder, toolchain->folders)
        free(*folder);
    FOR_EACH (library, toolchain->libraries)
        library_free(library);
    ARRAY_FREE(toolchain->folders);
    ARRAY_FREE(toolchain->libraries);
    htab_delete(toolchain->names);
    free(toolchain->last_path);
    free(toolchain);
}

static void read_folders(struct toolchain *toolchain, FILE *answer)
{
    static const char heading[] = "libraries: =";
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, answer) > 0) {
        if (strncmp(line, heading, strlen(heading)) != 0)
            continue;
        for (char *rest = line + strlen(heading), *folder; (folder = strsep(&rest, ":\n"));)
            if (folder[0] == '/')
                *ARRAY_PUSH(toolchain->folders) = xstrdup(folder);
    }
    free(line);
}

/* The environment is empty, so that LIBRARY_PATH and the like cannot widen the answer. If the
   compiler does not answer, nothing is the toolchain's. */
static void ask_compiler(struct toolchain *toolchain)
{
    char *arguments[] = {CERTIFY_GCC, "-print-search-dirs", NULL}, *environment[] = {NULL};
    struct pex_obj *child = pex_init(PEX_USE_PIPES, "certify", NULL);
    FILE *answer;
    int reason;

    if (!pex_run_in_environment(child, 0, arguments[0], arguments, environment, NULL, NULL,
                                &reason) &&
        (answer = pex_read_output(child, 0)))
        read_folders(toolchain, answer);
    pex_free(child);
    toolchain->asked = true;
}

/* As `gcc -print-file-name`; NULL if there is no such file. The caller frees it. */
static char *find_file(struct toolchain *toolchain, const char *name, struct stat *status)
{
    if (!toolchain->asked)
        ask_compiler(toolchain);
    FOR_EACH (folder, toolchain->folders) {
        char *path = concat(*folder, "/", name, NULL);
        if (stat(path, status) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static bool is_found_as(struct toolchain *toolchain, const char *path, const struct stat *status,
                        const char *name)
{
    struct stat named, own;
    char *found = policy_toolchain_has(toolchain->policy, TOOLCHAIN_FILES, name)
                      ? find_file(toolchain, name, &own)
                      : NULL;

    if (found && !status && stat(path, &named) == 0)
        status = &named;
    bool same = found && status && status->st_dev == own.st_dev && status->st_ino == own.st_ino;
    free(found);
    return same;
}

/* The loader knows "libitm.so" as "libitm.so.1", and a standard name may include one folder. */
bool toolchain_owns_file(struct toolchain *toolchain, const char *path, const struct stat *status)
{
    const char *name = lbasename(path), *version = strstr(name, ".so.");
    const char *slash = name > path ? memrchr(path, '/', name - 1 - path) : NULL;
    char *stem = version ? xstrndup(name, version + strlen(".so") - name) : NULL;
    bool found = is_found_as(toolchain, path, status, name) ||
                 (stem && is_found_as(toolchain, path, status, stem)) ||
                 (slash && is_found_as(toolchain, path, status, slash + 1));

    free(stem);
    return found;
}

bool toolchain_owns(struct toolchain *toolchain, const char *path)
{
    if (!toolchain->last_path || strcmp(toolchain->last_path, path) != 0) {
        free(toolchain->last_path);
        toolchain->last_path = xstrdup(path);
        toolchain->last_owned = toolchain_owns_file(toolchain, path, NULL);
    }
    return toolchain->last_owned;
}

char *toolchain_path(struct toolchain *toolchain, const char *name)
{
    struct stat status;
    char *path = strchr(name, '/') ? NULL : find_file(toolchain, name, &status);

    if (path && toolchain_owns(toolchain, path))
        return path;
    free(path);
    return NULL;
}

bool toolchain_provides(struct toolchain *toolchain, const char *needed)
{
    char *path = toolchain_path(toolchain, needed);
    bool provided = path != NULL;

    free(path);
    return provided;
}

/* A library that cannot be read offers no names, which only leaves more unproved. */
static void read_library(struct toolchain *toolchain, const char *name)
{
    struct stat status;
    char *path = find_file(toolchain, name, &status);
    struct input input = {0};
    struct library library = {0};
    struct error ignored;

    if (path && input_open(path, &input, &ignored) &&
        input_read_library(&input, &library, &ignored)) {
        FOR_EACH (symbol, library.symbols)
            *htab_find_slot(toolchain->names, symbol, INSERT) = symbol;
        *ARRAY_PUSH(toolchain->libraries) = library;
    }
    input_close(&input);
    free(path);
}

static bool read_next_library(struct toolchain *toolchain)
{
    const word_list *files = &toolchain->policy->toolchain[TOOLCHAIN_FILES];

    while (toolchain->next_library < files->count) {
        const char *name = files->items[toolchain->next_library++].text;
        if (fnmatch("*.so.[0-9]", name, 0) == 0) {
            read_library(toolchain, name);
            return true;
        }
    }
    return false;
}

static const struct symbol *find_symbol(struct toolchain *toolchain, const char *name)
{
    const struct symbol key = {.name = name}, *found;

    while (!(found = htab_find(toolchain->names, &key)) && read_next_library(toolchain))
        continue;
    return found;
}

bool toolchain_defines(struct toolchain *toolchain, const char *name)
{
    return find_symbol(toolchain, name) != NULL;
}

static bool library_holds(const struct library *library, const struct symbol *symbol)
{
    return (uintptr_t)symbol - (uintptr_t)library->symbols.items <
           library->symbols.count * sizeof *symbol;
}

const char *toolchain_definer(struct toolchain *toolchain, const char *name)
{
    const struct symbol *symbol = find_symbol(toolchain, name);

    FOR_EACH (library, toolchain->libraries)
        if (symbol && library_holds(library, symbol))
            return library->soname;
    return NULL;
}

bool toolchain_aliases(struct toolchain *toolchain, const char *name, const char *other)
{
    const struct symbol *a = find_symbol(toolchain, name), *b = find_symbol(toolchain, other);

    FOR_EACH (library, toolchain->libraries)
        if (a && b && library_holds(library, a) && library_holds(library, b))
            return a->value == b->value;
    return false;
}

void toolchain_offer_names(struct toolchain *toolchain, struct nearest *nearest)
{
    while (read_next_library(toolchain))
        continue;
    FOR_EACH (library, toolchain->libraries)
        FOR_EACH (symbol, library->symbols)
            nearest_offer(nearest, symbol->name);
}

/* The order is that of ld.so(8). Folders for particular processors are not searched. */
#include "verifier/link/needed.h"

#include "verifier/link/contents.h"
#include "verifier/link/toolchain.h"

#include <string.h>

#define SYSTEM_FOLDERS \
    "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib"
#define SYSTEM_CACHE "/etc/ld.so.cache"

/* A file that the loader would map. */
struct user {
    uint32_t unit;
    uint32_t parent; /* the user that first needed it, or NO_INDEX */
};

struct finder {
    struct program *program;
    ARRAY(struct user) users;
    const char *needed;
    bool found, failed;
    struct error *error;
};

static const struct contents *contents_of(const struct finder *finder, uint32_t user)
{
    return finder->program->units.items[finder->users.items[user].unit].contents;
}

/* The loader passes over a file for another machine. */
static void try_path(struct finder *finder, const char *path)
{
    struct source source;
    struct error ignored;

    if (finder->found || !source_open(&source, path, &ignored))
        return;
    finder->found = source.input.kind == INPUT_SHARED_LIBRARY && !source.input.foreign;
    if (finder->found && !toolchain_owns(finder->program->toolchain, path))
        finder->failed = !program_add(finder->program, NULL, &source, finder->error);
    input_close(&source.input);
}

/* A program's $ORIGIN is where its symbolic links lead. An empty folder is the current one. */
static void try_folders(struct finder *finder, const char *folders, const struct contents *owner)
{
    char *list = xstrdup(folders ? folders : ""), *rest = *list ? list : NULL;
    struct contents origin = {.path = owner->file.is_program ? lrealpath(owner->path)
                                                             : xstrdup(owner->path)};

    for (char *folder; !finder->found && (folder = strsep(&rest, ":"));) {
        char *path = library_candidate(&origin, *folder ? folder : ".", finder->needed);

        try_path(finder, path);
        free(path);
    }
    free(origin.path);
    free(list);
}

/* Among the cache's strings is the whole path of each library. */
static void try_system_cache(struct finder *finder)
{
    char *ending = concat("/", finder->needed, NULL);
    size_t size = strlen(ending) + 1;
    struct input cache;
    struct error ignored;

    if (!finder->found && input_open(SYSTEM_CACHE, &cache, &ignored)) {
        const char *bytes = (const char *)cache.bytes, *end = bytes + cache.size, *before;

        for (const char *at = bytes; (at = memmem(at, end - at, ending, size)); at += size)
            if ((before = memrchr(bytes, '\0', at - bytes)))
                try_path(finder, before + 1);
        input_close(&cache);
    }
    free(ending);
}

static void search(struct finder *finder, uint32_t user)
{
    const struct contents *own = contents_of(finder, user), *first = own;
    bool has_new_path = own->file.run_path && !own->file.old_run_path;

    for (uint32_t at = user; at != NO_INDEX; at = finder->users.items[at].parent) {
        first = contents_of(finder, at);
        if (!has_new_path && first->file.old_run_path)
            try_folders(finder, first->file.run_path, first);
    }
    try_folders(finder, getenv("LD_LIBRARY_PATH"), first);
    if (has_new_path)
        try_folders(finder, own->file.run_path, own);
    try_system_cache(finder);
    try_folders(finder, SYSTEM_FOLDERS, own);
}

static void add_user(struct finder *finder, uint32_t parent)
{
    FOR_EACH (unit, finder->program->units) {
        uint32_t index = unit - finder->program->units.items;

        if (!library_answers_to(unit, finder->needed))
            continue;
        FOR_EACH (user, finder->users)
            if (user->unit == index)
                return;
        if (unit_is_checked_library(unit))
            *ARRAY_PUSH(finder->users) = (struct user){index, parent};
        return;
    }
}

bool program_add_needed(struct program *program, const char *last_folders, struct error *error)
{
    struct finder finder = {.program = program, .error = error};

    FOR_EACH (unit, program->units)
        if (unit_is_checked_library(unit) && (last_folders || unit->contents->file.is_program))
            *ARRAY_PUSH(finder.users) = (struct user){unit - program->units.items, NO_INDEX};
    for (uint32_t user = 0; user < finder.users.count; user++) {
        FOR_EACH (needed, contents_of(&finder, user)->file.needed) {
            finder.needed = *needed;
            finder.found = finder.failed || program_has_library(program, *needed);
            search(&finder, user);
            try_folders(&finder, last_folders, contents_of(&finder, user));
            add_user(&finder, user);
        }
    }
    ARRAY_FREE(finder.users);
    return !finder.failed;
}

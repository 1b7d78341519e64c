/* The path is walked one descriptor at a time, so what was examined is what is used. */
#include "verifier/cache/folder.h"

#include "verifier/base/iberty.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 16
};

struct walk {
    int at;
    char *path, *rest;
    unsigned links;
};

char *folder_path(void)
{
    const char *own = getenv("CERTIFY_CACHE_DIR"), *shared = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");

    if (own && own[0])
        return own[0] == '/' ? xstrdup(own) : getpwd() ? concat(getpwd(), "/", own, NULL) : NULL;
    if (shared && shared[0] == '/')
        return concat(shared, "/certify", NULL);
    return home && home[0] == '/' ? concat(home, "/.cache/certify", NULL) : NULL;
}

bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* In a sticky folder such as /tmp, others cannot replace what is ours. */
static bool may_pass(const struct stat *status, const char *name, struct error *error)
{
    if (status->st_uid != geteuid() && status->st_uid != 0)
        return fail(error, "'%s' belongs to another user", name);
    if (S_ISLNK(status->st_mode))
        return true;
    if (!S_ISDIR(status->st_mode))
        return fail(error, "'%s' is not a folder", name);
    return !(status->st_mode & (S_IWGRP | S_IWOTH)) || status->st_mode & S_ISVTX ||
           fail(error, "others can write to '%s'", name);
}

static bool follow(struct walk *walk, int link, struct error *error)
{
    char target[PATH_MAX] = "";

    if (++walk->links > LINK_LIMIT || readlinkat(link, "", target, sizeof target - 1) <= 0)
        return fail(error, "%s", strerror(ELOOP));
    walk->rest = walk->path = reconcat(walk->path, target, "/", walk->rest, NULL);
    return true;
}

static bool enter(struct walk *walk, const char *name, struct error *error)
{
    int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, next = openat(walk->at, name, flags);
    struct stat status;

    if (next < 0 && errno == ENOENT && (mkdirat(walk->at, name, S_IRWXU) == 0 || errno == EEXIST))
        next = openat(walk->at, name, flags);
    if (next < 0 || fstat(next, &status) != 0)
        return fail(error, "'%s': %s", name, strerror(errno));

    bool entered = may_pass(&status, name, error);
    if (entered && S_ISLNK(status.st_mode)) {
        entered = follow(walk, next, error);
        close(next);
    } else {
        close(walk->at);
        walk->at = next;
    }
    return entered;
}

static bool walk_on(struct walk *walk, struct error *error)
{
    size_t length = walk->rest[0] == '/' ? 1 : strcspn(walk->rest, "/");
    char *name = xstrndup(walk->rest, length);

    walk->rest += length + strspn(walk->rest + length, "/");
    bool entered = enter(walk, name, error);
    free(name);
    return entered;
}

static int open_reached(int reached, struct error *error)
{
    struct stat status;
    int folder = -1;

    if (fstat(reached, &status) == 0 && !is_private(&status))
        fail(error, "others can write to it");
    else if ((folder = openat(reached, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        fail(error, "%s", strerror(errno));
    return folder;
}

int folder_open(const char *path, struct error *error)
{
    struct walk walk = {.at = -1, .path = xstrdup(path)};
    bool reached = true;

    for (walk.rest = walk.path; reached && walk.rest[0];)
        reached = walk_on(&walk, error);
    int folder = reached ? open_reached(walk.at, error) : -1;
    close(walk.at);
    free(walk.path);
    return folder;
}

#include "verifier/cli/gate/stage-folder.h"

#include "verifier/base/iberty.h"
#include "verifier/cli/front.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define RANDOM_PART "XXXXXX"

/* A lock on a folder is not seen across a network, so each machine clears only its own. */
static char *own_prefix(void)
{
    struct utsname machine = {0};

    uname(&machine);
    return xasprintf(".certify-%08x-", htab_hash_string(machine.nodename));
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_if_stale(const char *path)
{
    int folder = open_folder(path);
    struct stat status;

    if (folder < 0)
        return;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
        flock(folder, LOCK_EX | LOCK_NB) == 0)
        remove_folder(path);
    close(folder);
}

static void remove_stale_folders(const char *parent, const char *prefix)
{
    DIR *listing = opendir(*parent ? parent : ".");
    size_t length = strlen(prefix);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, prefix, length) != 0 ||
            strlen(entry->d_name + length) != strlen(RANDOM_PART))
            continue;
        char *path = concat(parent, entry->d_name, NULL);
        remove_if_stale(path);
        free(path);
    }
    if (listing)
        closedir(listing);
}

/* False if another gate took the folder for stale before it was locked. */
static bool lock_new_folder(const char *path, int *lock)
{
    if ((*lock = open_folder(path)) < 0)
        return errno != ENOENT;
    flock(*lock, LOCK_EX);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return true;
    close(*lock);
    return false;
}

char *stage_folder_make(const char *parent, int *lock)
{
    char *prefix = own_prefix(), *path = NULL;
    bool made;

    remove_stale_folders(parent, prefix);
    do {
        free(path);
        path = concat(parent, prefix, RANDOM_PART, NULL);
        made = mkdtemp(path);
    } while (made && !lock_new_folder(path, lock));
    free(prefix);
    if (made)
        return path;
    free(path);
    return NULL;
}

int stage_folder_add_nameless(const char *folder, const char *path)
{
    int file = open(folder, O_TMPFILE | O_RDWR, DEFFILEMODE);
    char *target = xasprintf("/proc/self/fd/%d", file);

    if (file >= 0 && symlink(target, path) != 0) {
        close(file);
        file = -1;
    }
    free(target);
    return file;
}

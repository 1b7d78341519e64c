/* An entry is one file, named by its key, whose trailer repeats the key and has a checksum. It is
   written in place, with no lock and no sync: whatever a race, a kill or a full disk leaves of it
   fails to match. The trailer is no defence against a writer; the folder's permissions are.

   The size of the file `tally` is never less than the number of blocks in the entries, since a
   writer first appends to it. So the folder is read only when it may be over its limit. */
#include "verifier/cache/store.h"

#include "verifier/base/iberty.h"
#include "verifier/cache/folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* libzstd has this, but declares it in a header that is not installed. */
unsigned long long ZSTD_XXH64(const void *bytes, size_t size, unsigned long long seed);

#define TALLY "tally"
#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

enum {
    NAME_LENGTH = 2 * sizeof(struct key),
    BLOCK_SIZE = 4096,
    LARGE_ENTRY = 1 << 20,
    FRESH_SECONDS = 60 /* a use within this time of the last is not recorded */
};

struct store {
    int folder, tally;
    uint64_t limit;
    uint64_t allowance; /* of bytes that this process may write */
    atomic_uint_least64_t written;
    bool tally_is_new;

    /* The one entry that is put beside the caller's work. */
    atomic_bool writer_is_taken;
    pthread_t writer;
    struct key late_key;
    byte_list late_entry;
};

struct trailer {
    struct key key;
    uint64_t size, checksum;
};

struct listed_entry {
    char name[NAME_LENGTH + 1];
    struct timespec used;
    uint64_t blocks;
};

typedef ARRAY(struct listed_entry) entry_list;

static uint64_t blocks_for(uint64_t size)
{
    return size ? (size - 1) / BLOCK_SIZE + 1 : 1;
}

static bool read_limit(uint64_t *limit, struct error *error)
{
    static const char units[] = "KMGT";
    const char *text = getenv("CERTIFY_CACHE_SIZE");
    char *end;

    *limit = STORE_DEFAULT_LIMIT;
    if (!text || !text[0])
        return true;
    *limit = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    unsigned shift = unit ? 10 * (unit - units + 1) : 0;
    if (!isdigit((unsigned char)text[0]) || end[unit != NULL] ||
        *limit > (uint64_t)INT64_MAX >> shift)
        return fail(error, "CERTIFY_CACHE_SIZE is '%s', not a size such as 500M or 2G", text);
    *limit <<= shift;
    return *limit || fail(error, "CERTIFY_CACHE_SIZE is 0");
}

/* A write past the process's limit on the size of files would end it. */
static void open_tally(struct store *store)
{
    struct rlimit largest;
    struct stat status;

    store->tally =
        openat(store->folder, TALLY, O_WRONLY | O_CREAT | O_APPEND | OPEN_FLAGS, S_IRUSR | S_IWUSR);
    if (fstat(store->tally, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1 ||
        getrlimit(RLIMIT_FSIZE, &largest) != 0 ||
        largest.rlim_cur < status.st_size + 2 * blocks_for(store->limit))
        return;
    store->tally_is_new = status.st_size == 0;
    store->allowance = store->limit < largest.rlim_cur ? store->limit : largest.rlim_cur;
}

struct store *store_open(struct error *error)
{
    char *path = folder_path();
    struct store *store = NULL;
    uint64_t limit;
    int folder;

    if (!path) {
        fail(error, "none of CERTIFY_CACHE_DIR, XDG_CACHE_HOME and HOME names a folder");
    } else if (read_limit(&limit, error) && (folder = folder_open(path, error)) >= 0) {
        store = xcalloc(1, sizeof *store);
        store->folder = folder;
        store->limit = limit;
        open_tally(store);
    }
    free(path);
    return store;
}

static struct trailer trailer_for(const struct key *key, const byte_list *entry)
{
    return (struct trailer){*key, entry->count, ZSTD_XXH64(entry->items, entry->count, 0)};
}

static bool read_entry(int file, const struct key *key, byte_list *entry)
{
    struct trailer expected;
    struct stat status;

    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status))
        return false;
    size_t size = status.st_size;
    if (size < sizeof expected || size - sizeof expected > ENCODING_SIZE_LIMIT)
        return false;
    *entry = (byte_list){xmalloc(size), 0, size};
    if (read(file, entry->items, size) != status.st_size)
        return false;
    entry->count = size - sizeof expected;
    expected = trailer_for(key, entry);
    if (memcmp(entry->items + entry->count, &expected, sizeof expected) != 0)
        return false;
    if (time(NULL) - status.st_mtime > FRESH_SECONDS)
        futimens(file, NULL);
    return true;
}

bool store_get(const struct store *store, const struct key *key, byte_list *entry)
{
    char name[NAME_LENGTH + 1];

    sodium_bin2hex(name, sizeof name, key->bytes, sizeof key->bytes);
    *entry = (byte_list){0};
    int file = openat(store->folder, name, O_RDONLY | OPEN_FLAGS);
    if (file < 0)
        return false;
    bool found = read_entry(file, key, entry);
    close(file);
    if (!found)
        ARRAY_FREE(*entry);
    return found;
}

static bool reserve(struct store *store, uint64_t blocks)
{
    static const char marks[BLOCK_SIZE];
    uint64_t size = blocks * BLOCK_SIZE;

    if (size > store->allowance ||
        atomic_fetch_add(&store->written, size) > store->allowance - size)
        return false;
    for (ssize_t added; blocks; blocks -= added)
        if ((added = write(store->tally, marks, blocks < sizeof marks ? blocks : sizeof marks)) <=
            0)
            return false;
    return true;
}

static int create_entry(const struct store *store, const char *name)
{
    return openat(store->folder, name, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, S_IRUSR | S_IWUSR);
}

void store_put(struct store *store, const struct key *key, const byte_list *entry)
{
    struct trailer trailer = trailer_for(key, entry);
    struct iovec parts[] = {{entry->items, entry->count}, {&trailer, sizeof trailer}};
    ssize_t size = (ssize_t)(entry->count + sizeof trailer);
    char name[NAME_LENGTH + 1];

    if (!reserve(store, blocks_for(size)))
        return;
    sodium_bin2hex(name, sizeof name, key->bytes, sizeof key->bytes);
    int file = create_entry(store, name);
    if (file < 0 && errno == EEXIST && unlinkat(store->folder, name, 0) == 0)
        file = create_entry(store, name);
    if (file < 0)
        return;
    if (writev(file, parts, COUNT_OF(parts)) != size)
        unlinkat(store->folder, name, 0);
    close(file);
}

static void *put_late_entry(void *argument)
{
    struct store *store = argument;

    store_put(store, &store->late_key, &store->late_entry);
    return NULL;
}

void store_put_beside(struct store *store, const struct key *key, byte_list *entry)
{
    if (entry->count >= LARGE_ENTRY && !atomic_exchange(&store->writer_is_taken, true)) {
        store->late_key = *key;
        store->late_entry = *entry;
        if (pthread_create(&store->writer, NULL, put_late_entry, store) == 0) {
            *entry = (byte_list){0};
            return;
        }
        store->late_entry = (byte_list){0};
    }
    store_put(store, key, entry);
}

/* Files with other names are not the store's, and are left alone. Yields the number of blocks. */
static uint64_t list_entries(const struct store *store, entry_list *entries)
{
    DIR *folder = fdopendir(openat(store->folder, ".", O_RDONLY | O_CLOEXEC));
    uint64_t blocks = 0;
    struct stat status;

    for (const struct dirent *found; folder && (found = readdir(folder));) {
        if (strspn(found->d_name, "0123456789abcdef") != NAME_LENGTH ||
            found->d_name[NAME_LENGTH] ||
            fstatat(store->folder, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        struct listed_entry *entry = ARRAY_PUSH(*entries);
        *entry =
            (struct listed_entry){.used = status.st_mtim, .blocks = blocks_for(status.st_size)};
        memcpy(entry->name, found->d_name, NAME_LENGTH);
        blocks += entry->blocks;
    }
    if (folder)
        closedir(folder);
    return blocks;
}

static int oldest_first(const void *a, const void *b)
{
    const struct timespec *left = &((const struct listed_entry *)a)->used;
    const struct timespec *right = &((const struct listed_entry *)b)->used;

    if (left->tv_sec != right->tv_sec)
        return left->tv_sec < right->tv_sec ? -1 : 1;
    return (left->tv_nsec > right->tv_nsec) - (left->tv_nsec < right->tv_nsec);
}

static uint64_t tallied_blocks(const struct store *store)
{
    struct stat status;

    return fstat(store->tally, &status) == 0 ? status.st_size : 0;
}

/* If there are more than `most` blocks, leaves four fifths of that, so that it is not soon needed
   again. */
static bool evict(struct store *store, uint64_t most)
{
    entry_list entries = {0};
    uint64_t tallied = tallied_blocks(store), blocks = list_entries(store, &entries);
    uint64_t kept = blocks > most ? most - most / 5 : most;

    ARRAY_SORT(entries, oldest_first);
    FOR_EACH (entry, entries)
        if (blocks > kept && (unlinkat(store->folder, entry->name, 0) == 0 || errno == ENOENT))
            blocks -= entry->blocks;
    ARRAY_FREE(entries);

    uint64_t now = tallied_blocks(store), added = now > tallied ? now - tallied : 0;
    return (!store->allowance || ftruncate(store->tally, (off_t)(blocks + added)) == 0) &&
           blocks <= kept;
}

struct store_usage store_measure(const struct store *store)
{
    entry_list entries = {0};
    uint64_t blocks = list_entries(store, &entries);
    struct store_usage usage = {entries.count, blocks * BLOCK_SIZE, store->limit};

    ARRAY_FREE(entries);
    return usage;
}

bool store_clear(struct store *store)
{
    return evict(store, 0);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    if (store->late_entry.items)
        pthread_join(store->writer, NULL);
    ARRAY_FREE(store->late_entry);

    uint64_t most = store->limit / BLOCK_SIZE;
    if (store->written && (store->tally_is_new || tallied_blocks(store) > most) &&
        flock(store->folder, LOCK_EX | LOCK_NB) == 0)
        evict(store, most);
    close(store->tally);
    close(store->folder);
    free(store);
}

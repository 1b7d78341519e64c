/* Writes the cache's entry for a question. The auditor reads it, in audit/ask.c. */
#include "verifier/runtime/load.h"

#include <string.h>

/* The clock that stamps a file moves in ticks, and some file systems keep only even seconds. */
bool load_is_settled(const struct load *load, const struct stat *status)
{
    struct timespec changed = status->st_ctim;

    if (changed.tv_nsec == 0)
        changed.tv_sec += 2;
    return changed.tv_sec < load->began.tv_sec ||
           (changed.tv_sec == load->began.tv_sec && changed.tv_nsec < load->began.tv_nsec);
}

static void append(byte_list *entry, const char *bytes, size_t size)
{
    ARRAY_RESERVE(*entry, entry->count + size);
    memcpy(entry->items + entry->count, bytes, size);
    entry->count += size;
}

static void append_tagged(byte_list *entry, enum question_tag tag, const char *text)
{
    *ARRAY_PUSH(*entry) = tag;
    append(entry, text, strlen(text) + 1);
}

/* False unless the file is as it was when this process began. */
static bool add_source(const struct load *load, byte_list *entry, const char *path,
                       struct stat *status)
{
    char stamp[STAMP_SIZE];

    if (stat(path, status) != 0 || !S_ISREG(status->st_mode) || !load_is_settled(load, status))
        return false;
    write_stamp(stamp, status);
    append_tagged(entry, TAG_SOURCE, path);
    append_tagged(entry, TAG_STAMP, stamp);
    return true;
}

static bool add_sources(const struct load *load, const struct policy *policy, byte_list *entry)
{
    struct stat status;

    /* A site's module may go by anything. */
    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_MODULE)
            return false;
    FOR_EACH (file, policy->files)
        if (!add_source(load, entry, (*file)->path, &status) || status.st_dev != (*file)->device ||
            status.st_ino != (*file)->inode)
            return false;
    FOR_EACH (key, load->keys)
        if (!add_source(load, entry, *key, &status))
            return false;
    return add_source(load, entry, load->verifier, &status) &&
           (!load->contracts || add_source(load, entry, load->contracts, &status));
}

void load_remember(const struct load *load, const struct program *program)
{
    struct key key = question_key(load->question, load->size);
    byte_list entry = {0};

    if (program->cache && !load->unsettled && add_sources(load, program->policy, &entry)) {
        *ARRAY_PUSH(entry) = '\0';
        append(&entry, load->question, load->size);
        store_put(program->cache, &key, &entry);
    }
    ARRAY_FREE(entry);
}

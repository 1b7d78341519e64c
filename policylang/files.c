/* A policy's files: finding them, keeping them within limits, and turning their bytes into text. */
#include "policylang/reader.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* NULL if the bytes are not UTF-16 after all. */
static const char *from_utf16(struct reader *reader, const char *bytes, size_t *size)
{
    size_t capacity = *size * 2, room = capacity;
    char *text = policy_allocate(reader->policy, capacity + 1), *end = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");

    if (converter == (iconv_t)-1)
        return NULL;
    size_t converted = iconv(converter, (char **)&bytes, size, &end, &room);
    iconv_close(converter);
    *end = '\0';
    *size = capacity - room;
    return converted == (size_t)-1 ? NULL : text;
}

static const char *decode_text(struct reader *reader, const char *bytes, size_t *size)
{
    if (*size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        return from_utf16(reader, bytes, size);
    size_t mark = *size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    *size -= mark;
    return reader_copy(reader, bytes + mark, *size);
}

void reader_read_bytes(struct reader *outer, struct policy_place from, struct policy_file identity,
                       const char *bytes, size_t size)
{
    struct policy *policy = outer->policy;

    if (size > POLICY_MAX_BYTES - policy->bytes) {
        reader_mistake(outer, from, "'%s' takes the policy past its limit of %d bytes",
                       identity.path, POLICY_MAX_BYTES);
        return;
    }
    policy->bytes += size;
    identity.text = decode_text(outer, bytes, &size);
    if (!identity.text || memchr(identity.text, '\0', size)) {
        reader_mistake(outer, from, "'%s' is not a text file", identity.path);
        return;
    }

    struct policy_file *file = policy_allocate(policy, sizeof *file);
    *file = identity;
    file->path = reader_copy(outer, identity.path, strlen(identity.path));
    file->size = size;
    file->block = outer->block;
    file->being_read = true;
    *ARRAY_PUSH(policy->files) = file;

    struct reader reader = {
        .policy = policy, .depth = outer->depth + 1, .next = {file, 1, 0}, .block = outer->block};
    reader_parse(&reader, file->size);
    file->being_read = false;
}

/* A file that is included twice in one block is read once. */
static bool is_new_file(struct reader *outer, struct policy_place from, const char *path,
                        const struct stat *status)
{
    FOR_EACH (file, outer->policy->files) {
        if ((*file)->device != status->st_dev || (*file)->inode != status->st_ino)
            continue;
        if ((*file)->being_read)
            reader_mistake(outer, from, "'%s' includes itself", path);
        if ((*file)->being_read || (*file)->block == outer->block)
            return false;
    }
    return true;
}

void reader_read_file(struct reader *outer, struct policy_place from, const char *path,
                      bool standard)
{
    struct stat status;
    bool found = stat(path, &status) == 0;

    if (found && from.file && !S_ISREG(status.st_mode)) {
        reader_mistake(outer, from, "'%s' is not a regular file", path);
        return;
    }
    if (found && !is_new_file(outer, from, path, &status))
        return;

    FILE *stream = found ? fopen(path, "re") : NULL;
    char *bytes = xmalloc(POLICY_MAX_BYTES + 1);
    size_t size = stream ? fread(bytes, 1, POLICY_MAX_BYTES + 1, stream) : 0;
    if (!stream || ferror(stream)) {
        reader_mistake(outer, from, "cannot read the policy '%s': %s", path, strerror(errno));
    } else {
        struct policy_file identity = {
            .path = path, .device = status.st_dev, .inode = status.st_ino, .standard = standard};
        reader_read_bytes(outer, from, identity, bytes, size);
    }
    if (stream)
        fclose(stream);
    free(bytes);
}

char *path_from_policy(struct word path)
{
    const char *holder = path.place.file->path;
    int folder = path.text[0] == '/' ? 0 : lbasename(holder) - holder;

    return xasprintf("%.*s%s", folder, holder, path.text);
}

void reader_include(struct reader *reader, struct word path)
{
    if (reader->depth > POLICY_MAX_INCLUDE_DEPTH) {
        reader_mistake(reader, path.place, "includes nest deeper than the limit of %d",
                       POLICY_MAX_INCLUDE_DEPTH);
    } else if (reader->policy->files.count >= POLICY_MAX_FILES) {
        reader_mistake(reader, path.place, "the policy has more files than the limit of %d",
                       POLICY_MAX_FILES);
    } else {
        char *whole = path_from_policy(path);
        reader_read_file(reader, path.place, whole, path.place.file->standard);
        free(whole);
    }
}

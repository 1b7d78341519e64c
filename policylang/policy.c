/* A policy's files: finding them, keeping them within limits, and turning their bytes into text. */
#include "policylang/reader.h"

#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <libiberty/objalloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static void *allocate(struct policy *policy, size_t size)
{
    if (!policy->storage)
        policy->storage = objalloc_create();
    void *block = policy->storage ? objalloc_alloc(policy->storage, size) : NULL;
    if (!block)
        xmalloc_failed(size);
    return block;
}

char *reader_copy(struct reader *reader, const char *text, size_t length)
{
    char *copy = allocate(reader->policy, length + 1);

    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void reader_mistake(struct reader *reader, struct policy_place place, const char *format, ...)
{
    va_list arguments;

    if (reader->policy->mistakes.count == POLICY_MAX_MISTAKES)
        return;
    va_start(arguments, format);
    *ARRAY_PUSH(reader->policy->mistakes) =
        (struct policy_mistake){place, xvasprintf(format, arguments)};
    va_end(arguments);
}

/* NULL if the bytes are not UTF-16 after all. */
static const char *from_utf16(struct reader *reader, const char *bytes, size_t *size)
{
    size_t capacity = *size * 2, room = capacity;
    char *text = allocate(reader->policy, capacity + 1), *end = text;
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

/* `outer` reads the file that asks for this one, at `from`; for a first file it reads none. */
static void read_bytes(struct reader *outer, struct policy_place from, struct policy_file identity,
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

    struct policy_file *file = allocate(policy, sizeof *file);
    *file = identity;
    file->path = reader_copy(outer, identity.path, strlen(identity.path));
    file->size = size;
    file->being_read = true;
    *ARRAY_PUSH(policy->files) = file;

    struct reader reader = {.policy = policy, .depth = outer->depth + 1, .next = {file, 1, 0}};
    reader_next_statement(&reader);
    reader_parse(&reader);
    statement_free(&reader.statement);
    file->being_read = false;
}

/* A file that is included twice is read once. */
static bool is_new_file(struct reader *outer, struct policy_place from, const char *path,
                        const struct stat *status)
{
    FOR_EACH (file, outer->policy->files) {
        if ((*file)->device != status->st_dev || (*file)->inode != status->st_ino)
            continue;
        if ((*file)->being_read)
            reader_mistake(outer, from, "'%s' includes itself", path);
        return false;
    }
    return true;
}

static void read_file(struct reader *outer, struct policy_place from, const char *path,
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
        read_bytes(outer, from, identity, bytes, size);
    }
    if (stream)
        fclose(stream);
    free(bytes);
}

void reader_include(struct reader *reader, struct word path)
{
    const struct policy_file *including = reader->next.file;
    int folder = path.text[0] == '/' ? 0 : lbasename(including->path) - including->path;

    if (reader->depth > POLICY_MAX_INCLUDE_DEPTH) {
        reader_mistake(reader, path.place, "includes nest deeper than the limit of %d",
                       POLICY_MAX_INCLUDE_DEPTH);
    } else if (reader->policy->files.count >= POLICY_MAX_FILES) {
        reader_mistake(reader, path.place, "the policy has more files than the limit of %d",
                       POLICY_MAX_FILES);
    } else {
        char *whole = xasprintf("%.*s%s", folder, including->path, path.text);
        read_file(reader, path.place, whole, including->standard);
        free(whole);
    }
}

static int compare_contracts(const void *a, const void *b)
{
    return strcmp(((const struct contract *)a)->name.text, ((const struct contract *)b)->name.text);
}

static bool finish(struct policy *policy)
{
    ARRAY_SORT(policy->contracts, compare_contracts);
    return policy->mistakes.count == 0;
}

bool policy_read(struct policy *policy, const char *path)
{
    read_file(&(struct reader){.policy = policy}, (struct policy_place){0}, path, false);
    return finish(policy);
}

bool policy_read_standard(struct policy *policy, const char *path)
{
    read_file(&(struct reader){.policy = policy}, (struct policy_place){0}, path, true);
    return finish(policy);
}

bool policy_read_text(struct policy *policy, const char *path, const char *text, size_t size)
{
    read_bytes(&(struct reader){.policy = policy}, (struct policy_place){0},
               (struct policy_file){.path = path}, text, size);
    return finish(policy);
}

void statement_free(struct statement *statement)
{
    ARRAY_FREE(statement->subjects);
    ARRAY_FREE(statement->scopes);
    ARRAY_FREE(statement->exceptions);
}

void policy_free(struct policy *policy)
{
    FOR_EACH (statement, policy->statements)
        statement_free(statement);
    FOR_EACH (mistake, policy->mistakes)
        free(mistake->message);
    for (unsigned list = 0; list < TOOLCHAIN_LIST_COUNT; list++)
        ARRAY_FREE(policy->toolchain[list]);
    ARRAY_FREE(policy->statements);
    ARRAY_FREE(policy->contracts);
    ARRAY_FREE(policy->mistakes);
    ARRAY_FREE(policy->files);
    if (policy->storage)
        objalloc_free(policy->storage);
    *policy = (struct policy){0};
}

unsigned policy_known_flags(const char *name, void *policy)
{
    const struct contract *contracts = ((const struct policy *)policy)->contracts.items;
    uint32_t count = ((const struct policy *)policy)->contracts.count, low = 0;
    unsigned flags = 0;

    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(contracts[middle].name.text, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && strcmp(contracts[low].name.text, name) == 0; low++)
        flags |= contracts[low].flags;
    return flags;
}

bool policy_toolchain_has(const struct policy *policy, enum toolchain_list list, const char *name)
{
    FOR_EACH (glob, policy->toolchain[list])
        if ((glob->text[0] == name[0] || glob->text[0] == '*') && fnmatch(glob->text, name, 0) == 0)
            return true;
    return false;
}

bool statement_expired(const struct statement *statement)
{
    char today[sizeof "YYYY-MM-DD"];
    time_t now = time(NULL);
    struct tm date;

    if (!statement->until.text)
        return false;
    return !strftime(today, sizeof today, "%F", gmtime_r(&now, &date)) ||
           strcmp(today, statement->until.text) > 0;
}

bool policy_restricts(const struct policy *policy)
{
    FOR_EACH (statement, policy->statements)
        if (statement_restricts(statement))
            return true;
    return false;
}

/* Puts a question together, and has it answered by the cache or else by the verifier. */
#include "verifier/runtime/audit/auditor.h"

#include <fcntl.h>

struct text {
    size_t size;
    bool overflowed;
    char bytes[QUESTION_LIMIT];
};

static struct text question, scratch;
static size_t settings_size;

struct file_list {
    struct mapped_file *items;
    unsigned count;
};

static const char *append(struct text *text, const char *bytes, size_t size)
{
    text->overflowed |= size > sizeof text->bytes - text->size;
    if (text->overflowed)
        return "";
    text->size += size;
    return memcpy(text->bytes + text->size - size, bytes, size);
}

static const char *append_string(struct text *text, const char *string)
{
    return append(text, string, strlen(string) + 1);
}

static void add_to_question(enum question_tag tag, const char *string)
{
    append(&question, &(char){(char)tag}, 1);
    append_string(&question, string);
}

static const char *after(const char *string)
{
    return string + strlen(string) + 1;
}

int cannot_judge(const char *reason)
{
    const char *parts[] = {"certify: error: ", reason, "\n"};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        SYSTEM(write, 2, parts[i], strlen(parts[i]));
    return CANNOT_JUDGE;
}

/* LD_AUDIT comes first, and then the settings. */
void take_settings(char **environment)
{
    const size_t skipped = sizeof SETTING_PREFIX - 1;
    char **next = environment + (*environment != NULL);

    while (!setting(TAG_PROGRAM)) {
        if (!*next || memcmp(SETTING_PREFIX, *next, skipped) != 0)
            end_program(cannot_judge("only `certify run` can use this audit library"));
        append_string(&question, *next++ + skipped);
        settings_size = question.size;
    }
    while (*next)
        *environment++ = *next++;
    while (environment < next)
        *environment++ = NULL;
}

const char *setting(enum question_tag tag)
{
    for (const char *at = question.bytes; at < question.bytes + settings_size; at = after(at))
        if (*at == (char)tag)
            return at + 1;
    return NULL;
}

static void note_mapping(uintptr_t start, uintptr_t end, const char *mapping, void *context)
{
    FOR_EACH (file, *(struct file_list *)context)
        if (file->dynamic >= start && file->dynamic < end)
            file->mapping = append_string(&scratch, mapping);
}

static void write_question(struct file_list files)
{
    char day[HEX_WORD + 1];

    question.size = settings_size;
    write_hex(day, SYSTEM(time, NULL) / SECONDS_PER_DAY);
    add_to_question(TAG_DAY, day);
    FOR_EACH (file, files) {
        add_to_question(file->opened_later ? TAG_OPENED_LATER : TAG_AT_START,
                        file == files.items ? setting(TAG_PROGRAM)
                        : file->closed      ? mapping_path(file->mapping)
                                            : file->map->l_name);
        add_to_question(TAG_MAPPING, file->mapping);
        add_to_question(TAG_STAMP, file->stamp);
    }
    append_string(&question, "");
}

/* Into `scratch`, with two zero bytes after it. Yields its size, or less than 1. */
static long read_entry(const char *folder)
{
    struct key key = question_key(question.bytes, question.size);
    char name[2 * sizeof key + 1];
    struct stat status = {0};
    long size = 0;

    for (size_t i = 0; i < sizeof key; i += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, key.bytes + i, sizeof word);
        write_hex(name + 2 * i, __builtin_bswap64(word));
    }
    scratch.size = 0;
    append(&scratch, folder, strlen(folder));
    append(&scratch, "/", 1);
    append_string(&scratch, name);

    long file = SYSTEM(open, scratch.bytes, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (SYSTEM(fstat, file, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_uid == SYSTEM(geteuid, 0) && !(status.st_mode & (S_IWGRP | S_IWOTH)))
        size = SYSTEM(read, file, scratch.bytes, sizeof scratch.bytes - 2);
    SYSTEM(close, file);
    if (size > 0)
        scratch.bytes[size] = scratch.bytes[size + 1] = '\0';
    return size;
}

static bool is_unchanged(const char *path, const char *stamp)
{
    struct stat status = {0};
    char now[STAMP_SIZE];

    if (SYSTEM(stat, path, &status) != 0)
        return false;
    write_stamp(now, &status);
    return strcmp(now, stamp) == 0;
}

static bool was_accepted(void)
{
    const char *folder = setting(TAG_CACHE), *at = scratch.bytes;
    long size = folder ? read_entry(folder) : 0;

    if (size <= 0)
        return false;
    for (; *at == TAG_SOURCE; at = after(after(at)))
        if (*after(at) != TAG_STAMP || !is_unchanged(at + 1, after(at) + 1))
            return false;
    return !*at && scratch.bytes + size - (at + 1) >= (long)question.size &&
           memcmp(at + 1, question.bytes, question.size) == 0;
}

int ask_about(struct mapped_file *files, unsigned count)
{
    struct file_list list = {files, count};

    scratch.size = 0;
    scratch.overflowed = question.overflowed = false;
    FOR_EACH (file, list)
        file->mapping = "";
    if (!visit_mappings(note_mapping, &list))
        return cannot_judge("cannot tell which files are mapped: /proc is not readable");
    write_question(list);
    if (scratch.overflowed || question.overflowed)
        return cannot_judge("the names of the loaded files are too long");
    return was_accepted() ? 0 : run_verifier(question.bytes, question.size);
}

#include "verifier/runtime/question.h"

#include "verifier/runtime/system.h"

#include <fcntl.h>
#include <string.h>

char *write_hex(char *text, uint64_t word)
{
    for (int shift = 4 * (HEX_WORD - 1); shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[word >> shift & 15];
    *text = '\0';
    return text;
}

void write_stamp(char stamp[STAMP_SIZE], const struct stat *status)
{
    const uint64_t words[] = {status->st_dev, status->st_ino, status->st_size,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        stamp = write_hex(stamp, words[i]);
}

/* FNV-1a. */
uint64_t hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;

    while (size--)
        hash = (hash ^ (uint8_t)*bytes++) * 0x100000001b3;
    return hash;
}

struct key question_key(const char *question, size_t size)
{
    uint64_t hash = hash_bytes(question, size);
    struct key key = {0};

    for (size_t i = 0; i < sizeof hash; i++)
        key.bytes[i] = hash >> 8 * (sizeof hash - 1 - i);
    return key;
}

static uintptr_t read_hex(char **text)
{
    uintptr_t word = 0;

    for (char digit; (digit = *(*text)++) >= '0';)
        word = word << 4 | (digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return word;
}

static char *after_fields(const char *text, unsigned count)
{
    while (count && *text)
        count -= *text++ == ' ';
    return (char *)text;
}

const char *mapping_path(const char *mapping)
{
    return after_fields(mapping, 2);
}

/* "START-END MODE OFFSET DEVICE INODE   PATH", where the padding depends on the address. */
static void visit_line(char *line, mapping_visitor *visit, void *context)
{
    uintptr_t start = read_hex(&line), end = read_hex(&line);
    char *mapping = after_fields(line, 2), *padding = after_fields(mapping, 2), *path = padding;

    while (*path == ' ')
        path++;
    while ((*padding++ = *path++))
        continue;
    visit(start, end, mapping, context);
}

bool visit_mappings(mapping_visitor *visit, void *context)
{
    static char lines[64 << 10]; /* given this much room, the kernel sends only whole lines */
    long file = SYSTEM(open, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC), size;

    while ((size = SYSTEM(read, file, lines, sizeof lines)) > 0 && lines[size - 1] == '\n') {
        for (char *line = lines, *end; line < lines + size; line = end + 1) {
            *(end = strchr(line, '\n')) = '\0';
            visit_line(line, visit, context);
        }
    }
    SYSTEM(close, file);
    return size == 0;
}

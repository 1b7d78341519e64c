#include "emit/assembly-text.h"

#include "emit/marker.h"

#include <string.h>

#define DEBUG_SECTION "\t.section\t.debug_"

struct line {
    const char *start;
    size_t length; /* with its newline */
};

void print_without_markers(const struct input *assembly, FILE *output)
{
    static const char start[] = "\n" MARKER_LINE_START;
    const char *rest = (const char *)assembly->bytes, *end = rest + assembly->size;
    const char *marker;

    while (rest < end && (marker = memmem(rest, end - rest, start, sizeof start - 1))) {
        const char *line_end = memchr(marker + 1, '\n', end - marker - 1);

        fwrite_unlocked(rest, 1, marker - rest, output);
        rest = line_end ? line_end : end;
    }
    fwrite_unlocked(rest, 1, end - rest, output);
}

void print_with_places(const struct input *assembly, const size_t *offsets, size_t count,
                       FILE *output)
{
    size_t printed = 0;

    for (size_t place = 0; place < count; place++) {
        if (offsets[place] <= printed || offsets[place] > assembly->size)
            continue;
        fwrite_unlocked(assembly->bytes + printed, 1, offsets[place] - printed, output);
        fprintf(output, PLACE_PREFIX "%zu:\n", place);
        printed = offsets[place];
    }
    fwrite_unlocked(assembly->bytes + printed, 1, assembly->size - printed, output);
}

bool has_debug_information(const struct input *assembly)
{
    return memmem(assembly->bytes, assembly->size, DEBUG_SECTION, strlen(DEBUG_SECTION)) != NULL;
}

static bool starts_with(struct line line, const char *prefix)
{
    size_t matched = 0;

    while (matched < line.length && prefix[matched] && line.start[matched] == prefix[matched])
        matched++;
    return !prefix[matched];
}

static bool starts_with_any(struct line line, const char *const *prefixes)
{
    while (*prefixes && !starts_with(line, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

void print_without_debug_information(const struct input *assembly, FILE *output)
{
    /* Source lines, and the labels of variables' and blocks' extents. */
    static const char *const in_code[] = {"\t.loc ", ".LVL", ".LBB", ".LBE", ".LBI", NULL};
    static const char *const data[] = {"\t.byte\t",  "\t.uleb128 ", "\t.long\t",   "\t.quad\t",
                                       "\t.value\t", ".L",          "\t.string\t", "\t.sleb128 ",
                                       "\t.ascii\t", "\t.ascii ",   NULL};
    const char *rest = (const char *)assembly->bytes, *end = rest + assembly->size;
    bool in_users_text = false, in_debug_data = false;

    while (rest < end) {
        const char *newline = memchr(rest, '\n', end - rest);
        struct line line = {rest, (newline ? newline + 1 : end) - rest};

        rest += line.length;
        if (!in_users_text && starts_with_any(line, in_debug_data ? data : in_code))
            continue;
        in_users_text = in_users_text ? !starts_with(line, "#NO_APP") : starts_with(line, "#APP");
        in_debug_data = !in_users_text && starts_with(line, DEBUG_SECTION);
        fwrite_unlocked(line.start, 1, line.length, output);
    }
}

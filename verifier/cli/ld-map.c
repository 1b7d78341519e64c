#include "verifier/cli/ld-map.h"

#include "verifier/base/iberty.h"
#include "verifier/object/unwind.h"

#include <string.h>

/* The map names a section by its name and its file's, and neither need be unique. */
struct candidate {
    char *label; /* both, with a newline between */
    struct manifest_input *input;
    uint32_t index; /* of the section, or of a common symbol */
    bool placed;
};

struct map_reader {
    const struct linked_file *library;
    struct manifest *manifest;
    ARRAY(struct candidate) candidates; /* by label, and then in the linker's order */
    const char *section;                /* the last that was named */
};

#define COMMON_MARK "COMMON "

static int candidate_order(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    int order = strcmp(left->label, right->label);

    if (order || left->input != right->input)
        return order ? order : left->input > right->input ? 1 : -1;
    return (left->index > right->index) - (left->index < right->index);
}

/* ld writes these anew, so they are nowhere as they stand. */
static bool is_rewritten(const struct section *section)
{
    return section_holds_frames(section) || strcmp(section->name, ".note.gnu.property") == 0 ||
           strcmp(section->name, ".sframe") == 0;
}

static void list_candidates(struct map_reader *reader, struct manifest_input *input,
                            const char *file, htab_t kept_groups)
{
    FOR_EACH (section, input->object.sections)
        if (section->loaded && !is_rewritten(section) &&
            !(section->group && htab_find(kept_groups, section->group)))
            *ARRAY_PUSH(reader->candidates) =
                (struct candidate){concat(section->name, "\n", file, NULL), input,
                                   section - input->object.sections.items, false};
    FOR_EACH (section, input->object.sections)
        if (section->group)
            *htab_find_slot(kept_groups, section->group, INSERT) = (void *)section->group;
    FOR_EACH (symbol, input->object.symbols)
        if (symbol->section == SECTION_COMMON)
            *ARRAY_PUSH(reader->candidates) =
                (struct candidate){concat(COMMON_MARK, symbol->name, NULL), input,
                                   symbol - input->object.symbols.items, false};
}

static struct span find_candidates(const struct map_reader *reader, const char *label)
{
    struct span found = {0};

    for (uint32_t high = reader->candidates.count; found.first < high;) {
        uint32_t middle = found.first + (high - found.first) / 2;
        if (strcmp(reader->candidates.items[middle].label, label) < 0)
            found.first = middle + 1;
        else
            high = middle;
    }
    while (found.first + found.count < reader->candidates.count &&
           strcmp(reader->candidates.items[found.first + found.count].label, label) == 0)
        found.count++;
    return found;
}

/* Relaxation changes up to this many bytes before a field, and a few more after it. */
static bool resembles(const struct section *section, const uint8_t *linked)
{
    enum {
        BEFORE = 4,
        AFTER = 8
    };
    uint64_t at = 0;

    FOR_EACH (relocation, section->relocations) {
        if (relocation->offset > at + BEFORE &&
            memcmp(section->bytes + at, linked + at, relocation->offset - BEFORE - at) != 0)
            return false;
        at = relocation->offset + relocation->size + (section->code ? AFTER : 0);
    }
    return at >= section->size || memcmp(section->bytes + at, linked + at, section->size - at) == 0;
}

/* The map gives a pooled section that has lost all its contents the size that it had. */
static bool fits(const struct map_reader *reader, const struct section *section, bool has_rivals,
                 struct stretch *stretch)
{
    uint64_t left = linked_bytes_left(reader->library, stretch->address);

    if (section_is_pooled(section)) {
        stretch->size = stretch->size < left ? stretch->size : left;
        return true;
    }
    if (section->size != (stretch->size < UINT32_MAX ? stretch->size : UINT32_MAX))
        return false;
    if (!section->bytes || !section->size)
        return true;
    return section->size <= left &&
           (!has_rivals ||
            resembles(section, linked_bytes(reader->library, stretch->address, section->size)));
}

static void place_section(struct map_reader *reader, const char *file, struct stretch stretch)
{
    char *label = concat(reader->section, "\n", file, NULL);
    struct span found = find_candidates(reader, label);

    free(label);
    for (uint32_t i = 0; i < found.count; i++) {
        struct candidate *candidate = &reader->candidates.items[found.first + i];
        const struct section *section = &candidate->input->object.sections.items[candidate->index];

        if (candidate->placed || !fits(reader, section, found.count > 1, &stretch))
            continue;
        candidate->placed = true;
        *ARRAY_PUSH(candidate->input->sections) = (struct placement){candidate->index, stretch};
        return;
    }
}

/* The first of the largest is the definition. */
static void place_common(struct map_reader *reader, const char *name, uint64_t address)
{
    char *label = concat(COMMON_MARK, name, NULL);
    struct span found = find_candidates(reader, label);
    const struct candidate *chosen = NULL;
    uint64_t largest = 0;

    free(label);
    for (uint32_t i = 0; i < found.count; i++) {
        const struct candidate *candidate = &reader->candidates.items[found.first + i];
        uint64_t size = candidate->input->object.symbols.items[candidate->index].size;

        if (!chosen || size > largest) {
            chosen = candidate;
            largest = size;
        }
    }
    if (chosen)
        *ARRAY_PUSH(chosen->input->commons) = (struct placement){chosen->index, {address, largest}};
}

static bool take_number(char **rest, uint64_t *number)
{
    char *start = *rest + strspn(*rest, " ");

    if (strncmp(start, "0x", 2) != 0)
        return false;
    *number = strtoull(start, rest, 16);
    return true;
}

/* " NAME ADDRESS SIZE FILE", where a long name has a line to itself; or "ADDRESS SYMBOL". */
static void read_line(struct map_reader *reader, char *line)
{
    struct stretch stretch;

    if (line[0] != ' ') {
        reader->section = NULL;
        return;
    }
    if (line[1] != ' ') {
        char *numbers = strstr(line, " 0x");

        reader->section = ++line;
        if (!numbers)
            return;
        for (char *end = numbers; end > line && *end == ' '; end--)
            *end = '\0';
        line = numbers + 1;
    }
    if (!reader->section || !take_number(&line, &stretch.address) ||
        stretch.address >= LINKED_ADDRESS_LIMIT)
        return;
    if (take_number(&line, &stretch.size)) {
        if (*line && stretch.size < LINKED_ADDRESS_LIMIT)
            place_section(reader, line + 1, stretch);
        return;
    }
    line += strspn(line, " ");
    if (strcmp(line, "_GLOBAL_OFFSET_TABLE_") == 0)
        reader->manifest->got = stretch.address;
    else if (strcmp(reader->section, "COMMON") == 0 || strcmp(reader->section, "LARGE_COMMON") == 0)
        place_common(reader, line, stretch.address);
}

void place_by_map(char *map, const char *const *files, const struct linked_file *library,
                  struct manifest *manifest)
{
    struct map_reader reader = {.library = library, .manifest = manifest};
    htab_t kept_groups = htab_create(0, htab_hash_string, htab_eq_string, NULL);

    for (uint32_t i = 0; i < manifest->inputs.count; i++)
        list_candidates(&reader, &manifest->inputs.items[i], files[i], kept_groups);
    htab_delete(kept_groups);
    ARRAY_SORT(reader.candidates, candidate_order);

    /* The discarded sections come before this, under headings that ld translates. */
    for (char *rest = strstr(map, "\nLOAD "), *line; (line = strsep(&rest, "\n"));)
        read_line(&reader, line);

    FOR_EACH (input, manifest->inputs) {
        ARRAY_SORT(input->sections, placement_order);
        ARRAY_SORT(input->commons, placement_order);
    }
    FOR_EACH (candidate, reader.candidates)
        free(candidate->label);
    ARRAY_FREE(reader.candidates);
}

#include "verifier/cli/gate/ld-place.h"

#include "verifier/base/iberty.h"
#include "verifier/object/unwind.h"

#include <libiberty/demangle.h>
#include <string.h>

/* The map names a section by its name and its file's, and neither need be unique. */
struct candidate {
    char *label; /* both, with a newline between */
    struct manifest_input *input;
    uint32_t index; /* of the section, or of a common symbol */
    bool placed;
};

struct placer {
    const struct linked_file *file;
    ARRAY(struct candidate) candidates; /* by label, and then in the linker's order */
    const struct link_map *map;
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

static void list_candidates(struct placer *placer, struct manifest_input *input, const char *file,
                            htab_t kept_groups)
{
    FOR_EACH (section, input->object.sections)
        if (section->loaded && !is_rewritten(section) &&
            !(section->group && htab_find(kept_groups, section->group)))
            *ARRAY_PUSH(placer->candidates) =
                (struct candidate){concat(section->name, "\n", file, NULL), input,
                                   section - input->object.sections.items, false};
    FOR_EACH (section, input->object.sections)
        if (section->group)
            *htab_find_slot(kept_groups, section->group, INSERT) = (void *)section->group;
    FOR_EACH (symbol, input->object.symbols)
        if (symbol->section == SECTION_COMMON)
            *ARRAY_PUSH(placer->candidates) =
                (struct candidate){concat(COMMON_MARK, symbol->name, NULL), input,
                                   symbol - input->object.symbols.items, false};
}

static struct span find_candidates(const struct placer *placer, const char *label)
{
    struct span found = {0};

    for (uint32_t high = placer->candidates.count; found.first < high;) {
        uint32_t middle = found.first + (high - found.first) / 2;
        if (strcmp(placer->candidates.items[middle].label, label) < 0)
            found.first = middle + 1;
        else
            high = middle;
    }
    while (found.first + found.count < placer->candidates.count &&
           strcmp(placer->candidates.items[found.first + found.count].label, label) == 0)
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

static uint32_t shared_symbols(const struct link_map *map, const struct map_row *row,
                               const struct object *object, uint32_t index)
{
    uint32_t count = 0;

    FOR_EACH (symbol, object->symbols)
        for (uint32_t i = 0; symbol->section == index && i < row->symbol_count; i++) {
            const struct map_symbol *listed = &map->symbols.items[row->first_symbol + i];

            if (listed->address - row->stretch.address == symbol->value) {
                char *spelled = cplus_demangle(symbol->name, DMGL_PARAMS | DMGL_ANSI);

                count += strcmp(listed->name, symbol->name) == 0 ||
                         (spelled && strcmp(listed->name, spelled) == 0);
                free(spelled);
            }
        }
    return count;
}

static bool can_lie_at(const struct linked_file *file, const struct section *section,
                       struct stretch stretch)
{
    return section_is_pooled(section) ||
           (section->size == (stretch.size < UINT32_MAX ? stretch.size : UINT32_MAX) &&
            (!file || !section->bytes ||
             section->size <= linked_bytes_left(file, stretch.address)));
}

uint32_t row_likeness(const struct link_map *map, const struct map_row *row,
                      const struct linked_file *file, const struct object *object, uint32_t index)
{
    const struct section *section = &object->sections.items[index];

    if (!can_lie_at(file, section, row->stretch) ||
        (file && section->bytes && section->size && !section_is_pooled(section) &&
         !resembles(section, linked_bytes(file, row->stretch.address, section->size))))
        return 0;
    return 1 + shared_symbols(map, row, object, index);
}

/* Sections of one file that share a name come in the file's order. */
static struct candidate *choose(const struct placer *placer, const struct map_row *row,
                                struct span found)
{
    struct candidate *chosen = NULL;
    uint32_t best = 0;

    for (uint32_t i = 0; i < found.count; i++) {
        struct candidate *candidate = &placer->candidates.items[found.first + i];
        const struct object *object = &candidate->input->object;

        if (candidate->placed)
            continue;
        uint32_t likeness =
            found.count > 1
                ? row_likeness(placer->map, row, placer->file, object, candidate->index)
                : can_lie_at(placer->file, &object->sections.items[candidate->index], row->stretch);
        if (likeness > best) {
            best = likeness;
            chosen = candidate;
        }
        if (best > row->symbol_count)
            break;
    }
    return chosen;
}

/* The map gives a pooled section that has lost all its contents the size that it had. */
static void place_section(struct placer *placer, const struct map_row *row)
{
    char *label = concat(row->section, "\n", row->file, NULL);
    struct candidate *chosen = choose(placer, row, find_candidates(placer, label));
    struct stretch stretch = row->stretch;
    uint64_t left = linked_bytes_left(placer->file, stretch.address);

    free(label);
    if (!chosen)
        return;
    if (section_is_pooled(&chosen->input->object.sections.items[chosen->index]) &&
        stretch.size > left)
        stretch.size = left;
    chosen->placed = true;
    *ARRAY_PUSH(chosen->input->sections) = (struct placement){chosen->index, stretch};
}

/* The first of the largest is the definition. */
static void place_common(struct placer *placer, const char *name, uint64_t address)
{
    char *label = concat(COMMON_MARK, name, NULL);
    struct span found = find_candidates(placer, label);
    const struct candidate *chosen = NULL;
    uint64_t largest = 0;

    free(label);
    for (uint32_t i = 0; i < found.count; i++) {
        const struct candidate *candidate = &placer->candidates.items[found.first + i];
        uint64_t size = candidate->input->object.symbols.items[candidate->index].size;

        if (!chosen || size > largest) {
            chosen = candidate;
            largest = size;
        }
    }
    if (chosen)
        *ARRAY_PUSH(chosen->input->commons) = (struct placement){chosen->index, {address, largest}};
}

void place_by_map(const struct link_map *map, const char *const *files, struct contents *contents)
{
    struct manifest *manifest = &contents->manifest;
    struct placer placer = {.file = &contents->file, .map = map};
    htab_t kept_groups = htab_create(0, htab_hash_string, htab_eq_string, NULL);

    for (uint32_t i = 0; i < manifest->inputs.count; i++)
        list_candidates(&placer, &manifest->inputs.items[i], files[i], kept_groups);
    htab_delete(kept_groups);
    ARRAY_SORT(placer.candidates, candidate_order);

    manifest->got = map->got;
    FOR_EACH (row, map->rows) {
        place_section(&placer, row);
        for (uint32_t i = 0; row_holds_commons(row) && i < row->symbol_count; i++)
            place_common(&placer, map->symbols.items[row->first_symbol + i].name,
                         map->symbols.items[row->first_symbol + i].address);
    }
    FOR_EACH (input, manifest->inputs) {
        ARRAY_SORT(input->sections, placement_order);
        ARRAY_SORT(input->commons, placement_order);
    }
    FOR_EACH (candidate, placer.candidates)
        free(candidate->label);
    ARRAY_FREE(placer.candidates);
}

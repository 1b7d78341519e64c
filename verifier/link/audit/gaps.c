/* Every executable byte that no input's section explains is padding or an entry of the PLT. Where
   the first segment is executable it holds the constants too, as may the one in which a program
   starts, and those are accounted for. */
#include "verifier/link/audit/audit.h"

#include <string.h>

enum {
    OPCODE_NOP = 0x90,
    OPCODE_JUMP = 0xe9,
    OPERAND_SIZE_PREFIX = 0x66,
    NOP_PREFIX_LIMIT = 5,
    JUMPED_GAP = 16
};

static const struct pattern fillers[] = {PATTERN("\x00"),
                                         PATTERN("\xcc"),
                                         PATTERN("\x90"),
                                         PATTERN("\x66\x90"),
                                         PATTERN("\x0f\x1f\x00"),
                                         PATTERN("\x0f\x1f\x40\x00"),
                                         PATTERN("\x0f\x1f\x44\x00\x00"),
                                         PATTERN("\x66\x0f\x1f\x44\x00\x00"),
                                         PATTERN("\x0f\x1f\x80\x00\x00\x00\x00"),
                                         PATTERN("\x0f\x1f\x84\x00\x00\x00\x00\x00"),
                                         PATTERN("\x66\x0f\x1f\x84\x00\x00\x00\x00\x00")};

/* gold lengthens the longest no-op with prefixes, and jumps over a gap that is longer still. */
static uint64_t filler_size(const uint8_t *bytes, uint64_t size)
{
    static const struct pattern longest = PATTERN("\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00");
    uint64_t prefixes = 0;

    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        if (pattern_matches(fillers[i], bytes, size))
            return fillers[i].size;
    if (size > FIELD_SIZE && bytes[0] == OPCODE_JUMP) {
        uint64_t end = 1 + FIELD_SIZE;

        while (end < size && bytes[end] == OPCODE_NOP)
            end++;
        return end >= JUMPED_GAP && signed_field(bytes + 1, FIELD_SIZE) == end - 1 - FIELD_SIZE
                   ? end
                   : 0;
    }
    while (prefixes < NOP_PREFIX_LIMIT && prefixes + 1 < size &&
           bytes[prefixes] == OPERAND_SIZE_PREFIX && bytes[prefixes + 1] == OPERAND_SIZE_PREFIX)
        prefixes++;
    return pattern_matches(longest, bytes + prefixes, size - prefixes) ? prefixes + longest.size
                                                                       : 0;
}

/* One string or constant of a pooled section. */
struct entry {
    const uint8_t *bytes;
    uint64_t size;
};

struct pool {
    ARRAY(struct entry) entries; /* in order */
    ARRAY(struct section) kinds; /* one section for each way of cutting bytes into entries */
};

static int entry_order(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;

    if (left->size != right->size)
        return left->size > right->size ? 1 : -1;
    return memcmp(left->bytes, right->bytes, left->size);
}

static void add_to_pool(struct audit *audit, struct pool *pool, const struct section *section)
{
    if (!audit_spend(audit, (uint64_t)section->size + pool->kinds.count))
        return;
    for (uint64_t at = 0, size; at < section->size; at += size) {
        size = rest_of_entry(section, at);
        *ARRAY_PUSH(pool->entries) = (struct entry){section->bytes + at, size};
    }
    FOR_EACH (kind, pool->kinds)
        if (kind->entry_size == section->entry_size && kind->strings == section->strings)
            return;
    *ARRAY_PUSH(pool->kinds) = *section;
}

static void fill_pool(struct audit *audit, struct pool *pool)
{
    for (uint32_t i = 0; i < audit->contents->units.count; i++)
        FOR_EACH (section, contents_unit(audit->program, audit->contents, i)->object.sections)
            if (section_is_pooled(section))
                add_to_pool(audit, pool, section);
    ARRAY_SORT(pool->entries, entry_order);
}

/* The size of the entry of this kind that the bytes start with, or 0. */
static uint64_t entry_size(struct audit *audit, const struct pool *pool, struct section kind,
                           const uint8_t *bytes, uint64_t size)
{
    kind.bytes = bytes;
    kind.size = size < UINT32_MAX ? size : UINT32_MAX;

    struct entry entry = {bytes, rest_of_entry(&kind, 0)};
    return audit_spend(audit, entry.size) && ARRAY_SEARCH(pool->entries, &entry, entry_order)
               ? entry.size
               : 0;
}

/* A constant may start like padding, so every way of cutting the gap up is followed. */
static void check_gap(struct audit *audit, const struct pool *pool, uint64_t from, uint64_t to)
{
    const uint8_t *bytes = from < to ? linked_bytes(audit->file, from, to - from) : NULL;
    uint64_t size = to - from, last = 0;

    if (!bytes)
        return;

    bool *is_cut = xcalloc(size + 1, sizeof *is_cut);
    is_cut[0] = true;
    for (uint64_t at = 0; at < size && audit->budget; at++) {
        if (!is_cut[at])
            continue;
        uint64_t filler = filler_size(bytes + at, size - at);
        uint64_t plt = filler ? 0 : plt_entry_size(audit, from + at);

        last = at;
        is_cut[at + filler] = true;
        is_cut[at + (plt <= size - at ? plt : 0)] = true;
        FOR_EACH (kind, pool->kinds)
            is_cut[at + entry_size(audit, pool, *kind, bytes + at, size - at)] = true;
    }
    if (!is_cut[size] && audit->budget)
        VIOLATION(audit, CODE, "the executable bytes at %#" PRIx64 " come from no input",
                  from + last);
    free(is_cut);
}

static bool is_padding(const uint8_t *bytes, uint64_t from, uint64_t to)
{
    for (uint64_t at = from, size; at < to; at += size)
        if (!(size = filler_size(bytes + at, to - at)))
            return false;
    return true;
}

/* The loader maps whole pages. What a neighbour in the file keeps in them is its own, and so is
   whatever follows the last segment; between segments there is only padding. */
static void check_page_ends(struct audit *audit, const struct segment *segment)
{
    const uint8_t *bytes = audit->file->input.bytes;
    uint64_t start = segment->offset, end = start + segment->file_size;
    uint64_t before = start - start % LINKED_PAGE_SIZE, after = end + -end % LINKED_PAGE_SIZE;
    bool is_last = true;

    before = segment == audit->file->segments.items ? start : before;
    FOR_EACH (other, audit->file->segments) {
        uint64_t other_end = other->offset + other->file_size;

        if (other_end <= start && other_end > before)
            before = other_end;
        if (other->file_size && other->offset >= end) {
            after = other->offset < after ? other->offset : after;
            is_last = false;
        }
    }
    if (!is_padding(bytes, before, start) || (!is_last && !is_padding(bytes, end, after)))
        VIOLATION(audit, CODE, "the pages of the code at %#" PRIx64 " hold other bytes too",
                  segment->memory.address);
}

/* With ld's own script no later segment has any, and the pool need not be filled. */
static bool has_constants(const struct audit *audit, const struct segment *segment)
{
    for (uint32_t i = 0; i < audit->contents->units.count; i++) {
        const struct unit *unit = contents_unit(audit->program, audit->contents, i);

        FOR_EACH (placement, audit_input(audit, unit)->sections)
            if (placement->index < unit->object.sections.count && placement->stretch.size &&
                !unit->object.sections.items[placement->index].code &&
                stretch_holds(segment->memory, placement->stretch.address, 1))
                return true;
    }
    FOR_EACH (constant, audit->constants)
        if (stretch_holds(segment->memory, constant->address, 1))
            return true;
    return false;
}

void audit_gaps(struct audit *audit, const struct segment *segment)
{
    ARRAY(struct stretch) known = {0};
    struct pool pool = {0};
    uint64_t at = segment->memory.address, end = stretch_end(segment->memory);

    FOR_EACH (claim, audit->claims)
        *ARRAY_PUSH(known) = claim->stretch;
    if (segment == audit->file->segments.items || audit->file->bare ||
        (stretch_holds(segment->memory, audit->file->entry, 1) && has_constants(audit, segment))) {
        FOR_EACH (table, audit->file->tables)
            *ARRAY_PUSH(known) = *table;
        FOR_EACH (constant, audit->constants)
            *ARRAY_PUSH(known) = *constant;
        ARRAY_SORT(known, stretch_order);
        fill_pool(audit, &pool);
    }
    if (!audit->file->unpaged)
        check_page_ends(audit, segment);
    FOR_EACH (stretch, known) {
        if (stretch->address >= end || stretch_end(*stretch) <= at || !stretch->size)
            continue;
        check_gap(audit, &pool, at, stretch->address);
        at = stretch_end(*stretch);
    }
    check_gap(audit, &pool, at, end);
    ARRAY_FREE(known);
    ARRAY_FREE(pool.entries);
    ARRAY_FREE(pool.kinds);
}

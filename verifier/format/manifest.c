/* Reads a manifest. Every item takes some bytes, and sections take no more from the library than
   it has, so memory is in proportion to the two. */
#include "verifier/base/iberty.h"
#include "verifier/format/certificate.h"
#include "verifier/format/manifest-layout.h"
#include "verifier/object/cursor.h"

#include <string.h>
#include <zstd.h>

enum {
    FREE_BYTES = 16 << 20, /* it may expand by this much, and then by the factor */
    EXPANSION_FACTOR = 64,
    ALIGNMENT_BITS = 32
};

struct manifest_reader {
    struct cursor bytes;
    const struct linked_file *library;
    struct manifest *manifest;
    uint64_t library_budget;
    const char *stale_input, *stale_section;
};

int placement_order(const void *a, const void *b)
{
    const struct placement *left = a, *right = b;

    return (left->index > right->index) - (left->index < right->index);
}

uint64_t placement_address(const placement_list *list, uint32_t index)
{
    const struct placement key = {.index = index};
    const struct placement *found = ARRAY_SEARCH(*list, &key, placement_order);

    return found ? found->stretch.address : UNPLACED;
}

uint64_t object_identity(const struct object *object)
{
    uint64_t digest = 0;

    FOR_EACH (section, object->sections) {
        digest = digest_extend(digest, section->name, strlen(section->name));
        if (section->bytes)
            digest = digest_extend(digest, section->bytes, section->size);
    }
    return digest;
}

uint8_t *section_recover(const struct linked_file *library, const struct section *section,
                         uint64_t address)
{
    uint8_t *bytes =
        xmemdup(linked_bytes(library, address, section->size), section->size, section->size + 1);

    FOR_EACH (relocation, section->relocations)
        memset(bytes + relocation->offset, 0, relocation->size);
    return bytes;
}

/* Relocated fields are left to the audit, which can say what is wrong with them. */
uint64_t placement_digest(const struct linked_file *library, const struct section *section,
                          struct stretch stretch)
{
    const uint8_t *linked = linked_bytes(library, stretch.address, stretch.size);

    if (!section->relocations.count)
        return digest_extend(0, linked, stretch.size);
    uint8_t *bytes = section_recover(library, section, stretch.address);
    uint64_t digest = digest_extend(0, bytes, section->size);
    free(bytes);
    return digest;
}

static uint64_t read_below(struct manifest_reader *reader, uint64_t limit)
{
    uint64_t number = cursor_uleb(&reader->bytes);

    return number < limit ? number : cursor_fail(&reader->bytes);
}

static uint64_t read_count(struct manifest_reader *reader)
{
    return read_below(reader, cursor_left(&reader->bytes));
}

static bool has_more(const struct manifest_reader *reader, uint64_t *count)
{
    return (*count)-- && !reader->bytes.failed;
}

static void expect(struct manifest_reader *reader, bool holds)
{
    if (!holds)
        cursor_fail(&reader->bytes);
}

static const char *read_text(struct manifest_reader *reader)
{
    const char *text = (const char *)reader->bytes.next;

    cursor_take(&reader->bytes, strnlen(text, cursor_left(&reader->bytes)) + 1);
    return reader->bytes.failed ? "" : text;
}

static const char *read_optional_text(struct manifest_reader *reader)
{
    return read_below(reader, 2) ? read_text(reader) : NULL;
}

static void read_placements(struct manifest_reader *reader, placement_list *list)
{
    uint64_t next = 0;

    for (uint64_t count = read_count(reader); has_more(reader, &count);) {
        struct placement placement = {.index = next + read_below(reader, NO_INDEX - next)};

        placement.stretch.address = read_below(reader, LINKED_ADDRESS_LIMIT);
        placement.stretch.size =
            read_below(reader, LINKED_ADDRESS_LIMIT - placement.stretch.address);
        next = (uint64_t)placement.index + 1;
        *ARRAY_PUSH(*list) = placement;
    }
}

static void read_symbols(struct manifest_reader *reader, struct object *object, uint64_t sections)
{
    *ARRAY_PUSH(object->symbols) = (struct symbol){.name = "", .section = SECTION_ABSOLUTE};
    for (uint64_t count = read_count(reader); has_more(reader, &count);) {
        struct symbol symbol = {.name = read_text(reader)};
        unsigned kind = read_below(reader, 2 << (SYMBOL_TYPE_BITS + SYMBOL_BINDING_BITS));

        symbol.type = kind & ((1 << SYMBOL_TYPE_BITS) - 1);
        symbol.binding = kind >> SYMBOL_TYPE_BITS & ((1 << SYMBOL_BINDING_BITS) - 1);
        symbol.hidden = kind >> (SYMBOL_TYPE_BITS + SYMBOL_BINDING_BITS);
        symbol.section = read_below(reader, sections + SPECIAL_SECTIONS) - SPECIAL_SECTIONS;
        symbol.value = cursor_uleb(&reader->bytes);
        symbol.size = cursor_uleb(&reader->bytes);
        expect(reader, symbol.type <= SYMBOL_SECTION && symbol.binding <= BINDING_WEAK &&
                           (symbol.binding != BINDING_LOCAL || symbol_in_section(&symbol) ||
                            symbol.section == SECTION_ABSOLUTE));
        *ARRAY_PUSH(object->symbols) = symbol;
    }
}

static void read_relocations(struct manifest_reader *reader, const struct object *object,
                             struct section *section)
{
    uint64_t end = 0;
    struct error ignored;

    for (uint64_t count = read_count(reader); has_more(reader, &count);) {
        uint64_t offset = end + read_below(reader, UINT32_MAX);
        uint32_t type = read_below(reader, UINT32_MAX), symbol = read_below(reader, UINT32_MAX);

        if (section_add_relocation(section, offset, type, symbol, cursor_sleb(&reader->bytes),
                                   object->symbols.count - 1, &ignored))
            end = offset + section->relocations.items[section->relocations.count - 1].size;
        else
            cursor_fail(&reader->bytes);
    }
}

/* False if the library does not hold the bytes that the manifest was made for. */
static bool read_digest(struct manifest_reader *reader, const struct section *section,
                        struct stretch stretch)
{
    uint64_t digest = cursor_fixed(&reader->bytes, sizeof digest);
    uint64_t cost = section->bytes && stretch.size == section->size ? 0 : stretch.size;

    expect(reader, cost <= reader->library_budget &&
                       (stretch.size == section->size || section_is_pooled(section)));
    if (reader->bytes.failed)
        return false;
    reader->library_budget -= cost;
    if (linked_bytes(reader->library, stretch.address, stretch.size) &&
        digest == placement_digest(reader->library, section, stretch))
        return true;
    reader->stale_input = reader->manifest->inputs.items[reader->manifest->inputs.count - 1].path;
    reader->stale_section = section->name;
    return cursor_fail(&reader->bytes);
}

static void recover_bytes(struct manifest_reader *reader, struct section *section, uint64_t address)
{
    uint8_t *bytes = section_recover(reader->library, section, address);
    uint64_t next = 0;

    section->bytes = *ARRAY_PUSH(reader->manifest->blocks) = bytes;
    for (uint64_t count = read_count(reader); has_more(reader, &count); next++) {
        next += read_below(reader, section->size - next);
        bytes[next] = cursor_byte(&reader->bytes);
    }
}

static void read_contents(struct manifest_reader *reader, const struct object *object,
                          struct section *section, const struct placement *placement)
{
    enum section_source source = read_below(reader, SOURCE_COUNT);

    if (source == SOURCE_NONE) {
        expect(reader, !section->size || !(section->code || section->called_by_loader));
        return;
    }
    expect(reader, section->size <= SECTION_SIZE_LIMIT);
    read_relocations(reader, object, section);
    if (source == SOURCE_STORED)
        section->bytes = cursor_take(&reader->bytes, section->size).next;
    if (placement && placement->stretch.size && read_digest(reader, section, placement->stretch) &&
        source == SOURCE_LIBRARY)
        recover_bytes(reader, section, placement->stretch.address);
    expect(reader, section->bytes);
}

static void read_section(struct manifest_reader *reader, struct manifest_input *input)
{
    const struct placement key = {.index = input->object.sections.count};
    struct section *section = ARRAY_PUSH(input->object.sections);

    *section = (struct section){.name = read_text(reader)};
    section->group = read_optional_text(reader);
    uint64_t traits = cursor_uleb(&reader->bytes);
#define X(trait)                 \
    section->trait = traits & 1; \
    traits >>= 1;
    SECTION_TRAITS(X)
#undef X
    section->size = read_below(reader, UINT64_C(1) << 32);
    section->alignment = 1U << read_below(reader, ALIGNMENT_BITS);
    section->entry_size = read_below(reader, UINT32_MAX);
    expect(reader, !traits && (section->loaded || !(section->code || section->called_by_loader)));
    read_contents(reader, &input->object, section,
                  ARRAY_SEARCH(input->sections, &key, placement_order));
}

static void read_input(struct manifest_reader *reader)
{
    struct manifest_input *input = ARRAY_PUSH(reader->manifest->inputs);

    *input = (struct manifest_input){.path = read_text(reader)};
    input->member = read_optional_text(reader);
    input->from_toolchain = read_below(reader, 2);
    read_placements(reader, &input->sections);
    read_placements(reader, &input->commons);
    if (input->from_toolchain) {
        input->identity = cursor_fixed(&reader->bytes, sizeof input->identity);
        return;
    }

    uint64_t count = read_below(reader, SECTION_COUNT_LIMIT + 1);
    read_symbols(reader, &input->object, count);
    while (has_more(reader, &count))
        read_section(reader, input);
}

static void read_body(struct manifest_reader *reader, unsigned version)
{
    struct manifest *manifest = reader->manifest;

    manifest->got = read_below(reader, LINKED_ADDRESS_LIMIT);
    manifest->init = read_text(reader);
    manifest->fini = read_text(reader);
    manifest->entry = version >= 2 ? read_text(reader) : "";
    for (uint64_t count = read_count(reader); has_more(reader, &count);)
        *ARRAY_PUSH(manifest->wrapped) = read_text(reader);
    for (uint64_t count = read_below(reader, MANIFEST_ASSIGNMENT_LIMIT + 1);
         has_more(reader, &count);) {
        struct symbol_assignment assignment = {.name = read_text(reader)};

        assignment.target = read_optional_text(reader);
        expect(reader, strlen(assignment.name) <= MANIFEST_ASSIGNED_NAME_LIMIT &&
                           (!assignment.target ||
                            strlen(assignment.target) <= MANIFEST_ASSIGNED_NAME_LIMIT));
        *ARRAY_PUSH(manifest->assignments) = assignment;
    }
    for (uint64_t count = read_below(reader, MANIFEST_INPUT_LIMIT + 1); has_more(reader, &count);)
        read_input(reader);
    expect(reader, cursor_left(&reader->bytes) == 0);
}

static bool decompress(struct manifest_reader *reader, struct cursor packed, struct error *error)
{
    size_t packed_size = cursor_left(&packed);
    unsigned long long size = ZSTD_getFrameContentSize(packed.next, packed_size);

    if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
        return fail(error, "it is not a zstd frame of stated size");
    if (size > SECTION_SIZE_LIMIT || size > FREE_BYTES + EXPANSION_FACTOR * packed_size)
        return fail(error, "it expands past the limit");

    uint8_t *plain = *ARRAY_PUSH(reader->manifest->blocks) = xmalloc(size);
    reader->bytes = cursor_over(plain, size);
    return ZSTD_decompress(plain, size, packed.next, packed_size) == size ||
           fail(error, "it does not decompress");
}

static enum manifest_status read_all(struct manifest_reader *reader, struct cursor packed,
                                     struct error *error)
{
    unsigned version = cursor_byte(&packed);

    if (version == 0 || version > MANIFEST_VERSION) {
        fail(error, "it has version %u, and this certify reads 1 to %d", version, MANIFEST_VERSION);
        return version > MANIFEST_VERSION ? MANIFEST_TOO_NEW : MANIFEST_MALFORMED;
    }
    if (!decompress(reader, packed, error))
        return MANIFEST_MALFORMED;
    read_body(reader, version);
    if (reader->stale_section) {
        fail(error, "section '%.200s' of %.200s differs", reader->stale_section,
             reader->stale_input);
        return MANIFEST_STALE;
    }
    if (!reader->bytes.failed)
        return MANIFEST_READ;
    fail(error, "it is cut short, or has a value that is out of range");
    return MANIFEST_MALFORMED;
}

enum manifest_status manifest_read(const uint8_t *bytes, size_t size,
                                   const struct linked_file *library, struct manifest *manifest,
                                   struct error *error)
{
    struct manifest_reader reader = {
        .library = library, .manifest = manifest, .library_budget = library->input.size};

    *manifest = (struct manifest){0};
    enum manifest_status status = read_all(&reader, cursor_over(bytes, size), error);
    if (status != MANIFEST_READ)
        manifest_free(manifest);
    return status;
}

void manifest_free(struct manifest *manifest)
{
    FOR_EACH (input, manifest->inputs) {
        object_free(&input->object);
        ARRAY_FREE(input->sections);
        ARRAY_FREE(input->commons);
    }
    FOR_EACH (block, manifest->blocks)
        free(*block);
    ARRAY_FREE(manifest->inputs);
    ARRAY_FREE(manifest->wrapped);
    ARRAY_FREE(manifest->assignments);
    ARRAY_FREE(manifest->blocks);
}

/* Writes a manifest. Nothing rests on this file being right: the reader's result is audited. */
#include "verifier/base/iberty.h"
#include "verifier/format/manifest-layout.h"

#include <string.h>
#include <zstd.h>

enum {
    STRIDE = 64,
    COMPRESSION_LEVEL = 1 /* the default saves a tenth of the size, and takes twice as long */
};

struct manifest_writer {
    ARRAY(uint8_t) bytes;
    const struct linked_file *library;
    uint64_t taken; /* folded sections could take more from the library than the reader allows */
};

static void write_bytes(struct manifest_writer *writer, const void *bytes, size_t size)
{
    ARRAY_RESERVE(writer->bytes, writer->bytes.count + size + 1);
    memcpy(writer->bytes.items + writer->bytes.count, bytes, size);
    writer->bytes.count += size;
}

static void write_number(struct manifest_writer *writer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *ARRAY_PUSH(writer->bytes) = number | 0x80;
    *ARRAY_PUSH(writer->bytes) = number;
}

static void write_signed(struct manifest_writer *writer, int64_t number)
{
    for (; number < -0x40 || number >= 0x40; number >>= 7)
        *ARRAY_PUSH(writer->bytes) = number | 0x80;
    *ARRAY_PUSH(writer->bytes) = number & 0x7f;
}

static void write_text(struct manifest_writer *writer, const char *text)
{
    write_bytes(writer, text, strlen(text) + 1);
}

static void write_optional_text(struct manifest_writer *writer, const char *text)
{
    write_number(writer, text != NULL);
    if (text)
        write_text(writer, text);
}

static void write_placements(struct manifest_writer *writer, const placement_list *list)
{
    uint32_t next = 0;

    write_number(writer, list->count);
    FOR_EACH (placement, *list) {
        write_number(writer, placement->index - next);
        write_number(writer, placement->stretch.address);
        write_number(writer, placement->stretch.size);
        next = placement->index + 1;
    }
}

static void write_symbols(struct manifest_writer *writer, const struct object *object)
{
    write_number(writer, object->symbols.count - 1);
    for (uint32_t i = 1; i < object->symbols.count; i++) {
        const struct symbol *symbol = &object->symbols.items[i];

        write_text(writer, symbol->name);
        write_number(writer, (symbol->hidden << SYMBOL_BINDING_BITS | symbol->binding)
                                     << SYMBOL_TYPE_BITS |
                                 symbol->type);
        write_number(writer, (uint32_t)(symbol->section + SPECIAL_SECTIONS));
        write_number(writer, symbol->value);
        write_number(writer, symbol->size);
    }
}

static void write_relocations(struct manifest_writer *writer, const struct section *section)
{
    uint32_t end = 0;

    write_number(writer, section->relocations.count);
    FOR_EACH (relocation, section->relocations) {
        write_number(writer, relocation->offset - end);
        write_number(writer, relocation->type);
        write_number(writer, relocation->symbol);
        write_signed(writer, relocation->addend);
        end = relocation->offset + relocation->size;
    }
}

/* Moves `at` on to the next byte that differs, if there is one. */
static bool next_difference(const uint8_t *bytes, const struct section *section, uint32_t *at)
{
    while (section->size - *at >= STRIDE && memcmp(bytes + *at, section->bytes + *at, STRIDE) == 0)
        *at += STRIDE;
    while (*at < section->size && bytes[*at] == section->bytes[*at])
        ++*at;
    return *at < section->size;
}

static void write_patches(struct manifest_writer *writer, const struct section *section,
                          uint64_t address)
{
    uint8_t *recovered = section_recover(writer->library, section, address);
    uint32_t count = 0;

    for (uint32_t at = 0; next_difference(recovered, section, &at); at++)
        count++;
    write_number(writer, count);
    for (uint32_t at = 0, next = 0; count && next_difference(recovered, section, &at);
         next = ++at) {
        write_number(writer, at - next);
        write_bytes(writer, &section->bytes[at], 1);
    }
    free(recovered);
}

static void write_contents(struct manifest_writer *writer, const struct section *section,
                           const struct placement *placement)
{
    /* The placements may not have been audited yet. */
    bool linked =
        placement && placement->stretch.size &&
        linked_bytes(writer->library, placement->stretch.address, placement->stretch.size) &&
        (section_is_pooled(section) ||
         linked_bytes(writer->library, placement->stretch.address, section->size));
    bool stored = !linked || section_is_pooled(section) ||
                  section->size > writer->library->input.size - writer->taken;

    writer->taken += stored ? 0 : section->size;
    write_number(writer, stored ? SOURCE_STORED : SOURCE_LIBRARY);
    write_relocations(writer, section);
    if (stored)
        write_bytes(writer, section->bytes, section->size);
    if (linked) {
        uint64_t digest = placement_digest(writer->library, section, placement->stretch);
        write_bytes(writer, &digest, sizeof digest);
    }
    if (!stored)
        write_patches(writer, section, placement->stretch.address);
}

static void write_section(struct manifest_writer *writer, const struct manifest_input *input,
                          uint32_t index)
{
    const struct section *section = &input->object.sections.items[index];
    const struct placement key = {.index = index};
    uint64_t traits = 0, bit = 0;

    write_text(writer, section->name);
    write_optional_text(writer, section->group);
#define X(trait) traits |= (uint64_t)section->trait << bit++;
    SECTION_TRAITS(X)
#undef X
    write_number(writer, traits);
    write_number(writer, section->loaded || section->bytes ? section->size : 0);
    write_number(writer, __builtin_ctz(section->alignment));
    write_number(writer, section->entry_size);
    if (section->bytes && (section->loaded || !input->trusted))
        write_contents(writer, section, ARRAY_SEARCH(input->sections, &key, placement_order));
    else
        write_number(writer, SOURCE_NONE);
}

static void write_input(struct manifest_writer *writer, const struct manifest_input *input)
{
    write_text(writer, input->path);
    write_optional_text(writer, input->member);
    write_number(writer, input->from_toolchain);
    write_placements(writer, &input->sections);
    write_placements(writer, &input->commons);
    if (input->from_toolchain) {
        write_bytes(writer, &input->identity, sizeof input->identity);
        return;
    }
    write_number(writer, input->object.sections.count);
    write_symbols(writer, &input->object);
    for (uint32_t i = 0; i < input->object.sections.count; i++)
        write_section(writer, input, i);
}

uint8_t *manifest_write(const struct manifest *manifest, const struct linked_file *library,
                        size_t *size)
{
    struct manifest_writer writer = {.library = library};

    write_number(&writer, manifest->got);
    write_text(&writer, manifest->init);
    write_text(&writer, manifest->fini);
    write_text(&writer, manifest->entry);
    write_number(&writer, manifest->wrapped.count);
    FOR_EACH (name, manifest->wrapped)
        write_text(&writer, *name);
    write_number(&writer, manifest->assignments.count);
    FOR_EACH (assignment, manifest->assignments) {
        write_text(&writer, assignment->name);
        write_optional_text(&writer, assignment->target);
    }
    write_number(&writer, manifest->inputs.count);
    FOR_EACH (input, manifest->inputs)
        write_input(&writer, input);

    size_t bound = ZSTD_compressBound(writer.bytes.count);
    uint8_t *packed = xmalloc(1 + bound);
    packed[0] = MANIFEST_VERSION;
    *size =
        ZSTD_compress(packed + 1, bound, writer.bytes.items, writer.bytes.count, COMPRESSION_LEVEL);
    if (ZSTD_isError(*size))
        xmalloc_failed(bound);
    ++*size;
    ARRAY_FREE(writer.bytes);
    return packed;
}

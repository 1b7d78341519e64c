/* The encoded pointers of the unwind tables. In a relocatable file each is a relocation. */
#include "verifier/object/frames.h"

enum {
    FORMAT_ULEB = 1,
    FORMAT_SLEB = 9,
    FORMAT_SIGNED = 8
};

/* 0 for the formats that have no fixed size. */
static unsigned format_size(unsigned encoding)
{
    static const uint8_t sizes[POINTER_FORMAT_MASK + 1] = {8, 0, 2, 4, 8, 0, 0, 0, 0, 0, 2, 4, 8};

    return sizes[encoding & POINTER_FORMAT_MASK];
}

uint64_t unwind_read_encoded(struct cursor *bytes, unsigned encoding)
{
    unsigned size = format_size(encoding);
    uint64_t sign;

    if ((encoding & POINTER_FORMAT_MASK) == FORMAT_ULEB)
        return cursor_uleb(bytes);
    if ((encoding & POINTER_FORMAT_MASK) == FORMAT_SLEB)
        return (uint64_t)cursor_sleb(bytes);
    if (size == 0)
        return cursor_fail(bytes);
    sign = encoding & FORMAT_SIGNED ? (uint64_t)1 << (8 * size - 1) : 0;
    return (cursor_fixed(bytes, size) ^ sign) - sign;
}

const struct relocation *unwind_read_pointer(struct table_reader *reader, unsigned encoding)
{
    const struct relocation *relocation = section_relocation_at(
        reader->section, (uint32_t)(reader->bytes.next - reader->section->bytes));
    unsigned base = encoding & ~POINTER_FORMAT_MASK;
    uint64_t stored = unwind_read_encoded(&reader->bytes, encoding);

    if (!relocation || relocation->kind == RELOCATION_MARKER) {
        if (stored != 0)
            cursor_fail(&reader->bytes);
        return NULL;
    }
    if (relocation->size != format_size(encoding) ||
        !((base == POINTER_NATIVE && relocation->kind == RELOCATION_ABSOLUTE) ||
          (base == POINTER_PC_RELATIVE && relocation->kind == RELOCATION_RELATIVE)))
        cursor_fail(&reader->bytes);
    reader->relocations_used++;
    return reader->bytes.failed ? NULL : relocation;
}

uint32_t relocations_between(const struct section *section, const uint8_t *start,
                             const uint8_t *end)
{
    const struct relocation *items = section->relocations.items;
    uint32_t from = (uint32_t)(start - section->bytes), to = (uint32_t)(end - section->bytes);
    uint32_t next = section_relocations_from(section, from);
    uint32_t count = next > 0 && items[next - 1].offset + items[next - 1].size > from;

    for (; next < section->relocations.count && items[next].offset < to; next++)
        count += items[next].size > 0;
    return count;
}

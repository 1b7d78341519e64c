/* The three tables of dynamic relocations, as one sorted list. */
#include "verifier/base/registers.h"
#include "verifier/object/cursor.h"
#include "verifier/object/dynamic.h"

#include <inttypes.h>
#include <string.h>

enum {
    WORDS_PER_BITMAP = 63
};

static int relocation_order(const void *a, const void *b)
{
    const struct dynamic_relocation *left = a, *right = b;

    return (left->address > right->address) - (left->address < right->address);
}

const struct dynamic_relocation *linked_relocation_at(const struct linked_file *file,
                                                      uint64_t address)
{
    struct dynamic_relocation key = {.address = address};

    return ARRAY_SEARCH(file->relocations, &key, relocation_order);
}

uint64_t linked_relocation_size(const struct linked_file *file,
                                const struct dynamic_relocation *relocation)
{
    return relocation->type == R_X86_64_COPY ? file->symbols.items[relocation->symbol].size
                                             : ABI_WORD;
}

/* Each but a copy changes a word of the file, which bounds their number. */
static bool add(struct dynamic_reader *reader, struct dynamic_relocation relocation)
{
    struct linked_file *file = reader->file;

    if ((relocation.type != R_X86_64_COPY && !linked_bytes(file, relocation.address, ABI_WORD)) ||
        file->relocations.count >= file->input.size / ABI_WORD)
        return fail(reader->error, "the relocation at %#" PRIx64 " is outside its contents",
                    relocation.address);
    *ARRAY_PUSH(file->relocations) = relocation;
    return true;
}

/* A table that is absent is empty. */
static bool open_table(struct dynamic_reader *reader, enum dynamic_tag start, enum dynamic_tag size,
                       size_t entry_size, struct cursor *table)
{
    *table = (struct cursor){0};
    if (reader->present[start] != reader->present[size] || reader->values[size] % entry_size)
        return fail(reader->error, "a table of its relocations has a wrong size");
    if (!reader->values[size])
        return true;
    const uint8_t *bytes =
        dynamic_table(reader, reader->values[start], reader->values[size], "relocations");
    if (bytes)
        *table = cursor_over(bytes, reader->values[size]);
    return bytes;
}

/* The loader takes the first `relative` entries for R_X86_64_RELATIVE, without looking. */
static bool read_entries(struct dynamic_reader *reader, struct cursor table, uint64_t relative,
                         bool lazy)
{
    for (uint32_t index = 0; cursor_left(&table); index++) {
        Elf64_Rela entry;

        memcpy(&entry, cursor_take(&table, sizeof entry).next, sizeof entry);
        uint32_t type = ELF64_R_TYPE(entry.r_info);
        if (lazy)
            *ARRAY_PUSH(reader->file->lazy_slots) = entry.r_offset;
        if (index < relative && type != R_X86_64_RELATIVE)
            return fail(reader->error, "it miscounts its relative relocations");
        if (type != R_X86_64_NONE &&
            !add(reader,
                 (struct dynamic_relocation){entry.r_offset, entry.r_addend, type,
                                             ELF64_R_SYM(entry.r_info), lazy ? index : NO_INDEX}))
            return false;
    }
    return true;
}

static bool add_packed(struct dynamic_reader *reader, uint64_t address)
{
    struct dynamic_relocation relocation = {address, 0, R_X86_64_RELATIVE, 0, NO_INDEX};
    const uint8_t *word = linked_bytes(reader->file, address, ABI_WORD);

    if (word)
        memcpy(&relocation.addend, word, ABI_WORD);
    return add(reader, relocation);
}

/* An even entry is an address, and an odd one is a bitmap of the words that follow. */
static bool read_packed(struct dynamic_reader *reader, struct cursor table)
{
    for (uint64_t next = LINKED_ADDRESS_LIMIT; cursor_left(&table);) {
        uint64_t entry = cursor_fixed(&table, ABI_WORD);
        bool is_bitmap = entry & 1;

        if (!is_bitmap && !add_packed(reader, entry))
            return false;
        for (uint64_t bit = 0; is_bitmap && bit < WORDS_PER_BITMAP; bit++)
            if (entry >> (bit + 1) & 1 && !add_packed(reader, next + bit * ABI_WORD))
                return false;
        next = is_bitmap ? next + (uint64_t)WORDS_PER_BITMAP * ABI_WORD : entry + ABI_WORD;
    }
    return true;
}

bool dynamic_read_relocations(struct dynamic_reader *reader)
{
    struct linked_file *file = reader->file;
    const uint64_t *values = reader->values;
    struct cursor plain, lazy, packed;

    if (!open_table(reader, TAG_RELA, TAG_RELASZ, sizeof(Elf64_Rela), &plain) ||
        !open_table(reader, TAG_JMPREL, TAG_PLTRELSZ, sizeof(Elf64_Rela), &lazy) ||
        !open_table(reader, TAG_RELR, TAG_RELRSZ, ABI_WORD, &packed))
        return false;
    if ((values[TAG_RELASZ] && values[TAG_RELAENT] != sizeof(Elf64_Rela)) ||
        (values[TAG_PLTRELSZ] && values[TAG_PLTREL] != DT_RELA) ||
        (values[TAG_RELRSZ] && values[TAG_RELRENT] != ABI_WORD) ||
        (values[TAG_RELASZ] && !values[TAG_RELA]) ||
        values[TAG_RELACOUNT] > values[TAG_RELASZ] / sizeof(Elf64_Rela))
        return fail(reader->error, "its dynamic table misdescribes its relocations");
    if (!read_entries(reader, plain, values[TAG_RELACOUNT], false) ||
        !read_entries(reader, lazy, 0, true) || !read_packed(reader, packed))
        return false;

    ARRAY_SORT(file->relocations, relocation_order);
    return true;
}

bool dynamic_check_relocations(struct dynamic_reader *reader)
{
    const struct linked_file *file = reader->file;
    uint64_t taken = 0;

    FOR_EACH (relocation, file->relocations) {
        uint64_t size = linked_relocation_size(file, relocation);

        if (relocation->address < taken || !linked_segment(file, relocation->address, size))
            return fail(reader->error, "the relocation at %#" PRIx64 " overlaps another, or an end",
                        relocation->address);
        taken = relocation->address + (size ? size : 1);
    }
    return true;
}

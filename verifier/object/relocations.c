/* Relocations, copied straight from the tables that libbfd has found: its own form of them would
   be built only to be thrown away, and costs more than the rest of loading. */
#include "verifier/object/storage.h"

#include <string.h>

/* Deprecated forms of PC32 and PLT32, which <elf.h> no longer names. */
enum {
    TYPE_PC32_BND = 39,
    TYPE_PLT32_BND = 40
};

#define FORM(kind, size)              \
    {                                 \
        true, RELOCATION_##kind, size \
    }

/* The types that only the dynamic loader should meet are left out. */
static const struct form {
    bool known;
    uint8_t kind, size;
} forms[] = {
    [R_X86_64_NONE] = FORM(MARKER, 0),
    [R_X86_64_TLSDESC_CALL] = FORM(MARKER, 0),

    [R_X86_64_64] = FORM(ABSOLUTE, 8),
    [R_X86_64_32] = FORM(ABSOLUTE, 4),
    [R_X86_64_32S] = FORM(ABSOLUTE, 4),
    [R_X86_64_16] = FORM(ABSOLUTE, 2),
    [R_X86_64_8] = FORM(ABSOLUTE, 1),

    [R_X86_64_PC64] = FORM(RELATIVE, 8),
    [R_X86_64_PC32] = FORM(RELATIVE, 4),
    [R_X86_64_PLT32] = FORM(RELATIVE, 4),
    [TYPE_PC32_BND] = FORM(RELATIVE, 4),
    [TYPE_PLT32_BND] = FORM(RELATIVE, 4),
    [R_X86_64_PC16] = FORM(RELATIVE, 2),
    [R_X86_64_PC8] = FORM(RELATIVE, 1),

    [R_X86_64_GOTPCREL64] = FORM(GOT_SLOT, 8),
    [R_X86_64_GOTPCREL] = FORM(GOT_SLOT, 4),
    [R_X86_64_GOTPCRELX] = FORM(GOT_SLOT, 4),
    [R_X86_64_REX_GOTPCRELX] = FORM(GOT_SLOT, 4),

    [R_X86_64_GOT32] = FORM(OPAQUE, 4),
    [R_X86_64_GOT64] = FORM(OPAQUE, 8),
    [R_X86_64_GOTOFF64] = FORM(OPAQUE, 8),
    [R_X86_64_GOTPC32] = FORM(OPAQUE, 4),
    [R_X86_64_GOTPC64] = FORM(OPAQUE, 8),
    [R_X86_64_GOTPLT64] = FORM(OPAQUE, 8),
    [R_X86_64_PLTOFF64] = FORM(OPAQUE, 8),
    [R_X86_64_SIZE32] = FORM(OPAQUE, 4),
    [R_X86_64_SIZE64] = FORM(OPAQUE, 8),
    [R_X86_64_TLSGD] = FORM(OPAQUE, 4),
    [R_X86_64_TLSLD] = FORM(OPAQUE, 4),
    [R_X86_64_DTPOFF32] = FORM(OPAQUE, 4),
    [R_X86_64_DTPOFF64] = FORM(OPAQUE, 8),
    [R_X86_64_GOTTPOFF] = FORM(OPAQUE, 4),
    [R_X86_64_TPOFF32] = FORM(OPAQUE, 4),
    [R_X86_64_TPOFF64] = FORM(OPAQUE, 8),
    [R_X86_64_GOTPC32_TLSDESC] = FORM(OPAQUE, 4),
};

static uint64_t sort_key(const struct relocation *relocation)
{
    return (uint64_t)relocation->offset << 32 | relocation->size << 16 | relocation->type;
}

static int relocation_order(const void *a, const void *b)
{
    return (sort_key(a) > sort_key(b)) - (sort_key(a) < sort_key(b));
}

/* The assembler lists relaxed branches after everything else, so a table is usually a long sorted
   run and a short tail. Only the tail is sorted, and then merged in from the back. */
static void sort_relocations(struct relocation *items, size_t count)
{
    size_t head = 1, tail_count;
    struct relocation *tail;

    while (head < count && sort_key(&items[head - 1]) <= sort_key(&items[head]))
        head++;
    if (head >= count)
        return;
    tail_count = count - head;
    tail = xmemdup(items + head, tail_count * sizeof *tail, tail_count * sizeof *tail);
    qsort(tail, tail_count, sizeof *tail, relocation_order);
    while (tail_count > 0) {
        bool from_head = head > 0 && sort_key(&items[head - 1]) > sort_key(&tail[tail_count - 1]);

        items[--count] = from_head ? items[--head] : tail[--tail_count];
    }
    free(tail);
}

bool section_add_relocation(struct section *section, uint64_t offset, uint32_t type,
                            uint32_t symbol, int64_t addend, uint32_t last_symbol,
                            struct error *error)
{
    struct form form = type < COUNT_OF(forms) ? forms[type] : (struct form){0};

    if (!form.known)
        return fail(error, "a relocation has the unknown type %u", type);
    if (offset > section->size || form.size > section->size - offset)
        return fail(error, "a relocation at %#lx lies outside it", offset);
    if (symbol > last_symbol)
        return fail(error, "the relocation at %#lx names no symbol", offset);
    *ARRAY_PUSH(section->relocations) = (struct relocation){.addend = addend,
                                                            .offset = (uint32_t)offset,
                                                            .symbol = symbol,
                                                            .type = (uint16_t)type,
                                                            .kind = form.kind,
                                                            .size = form.size};
    return true;
}

bool relocations_read(const struct object_storage *storage, const Elf64_Shdr *table,
                      struct section *section, struct error *error)
{
    const uint8_t *entries = storage->input.bytes + table->sh_offset;
    size_t count = table->sh_size / sizeof(Elf64_Rela);
    uint32_t end = 0;

    if (table->sh_type != SHT_RELA)
        return fail(error, "its relocations have no addends, which x86-64 requires");
    if (table->sh_size > SECTION_SIZE_LIMIT)
        return fail(error, "its relocations are past the limit of %u bytes", SECTION_SIZE_LIMIT);
    if (section->relocations.count)
        return fail(error, "it has two tables of relocations");
    ARRAY_RESERVE(section->relocations, count);
    for (size_t i = 0; i < count; i++) {
        Elf64_Rela entry;

        memcpy(&entry, entries + i * sizeof entry, sizeof entry);
        if (!section_add_relocation(section, entry.r_offset, ELF64_R_TYPE(entry.r_info),
                                    ELF64_R_SYM(entry.r_info), entry.r_addend,
                                    storage->symbol_count, error))
            return false;
    }
    sort_relocations(section->relocations.items, count);
    FOR_EACH (relocation, section->relocations) {
        if (relocation->offset < end)
            return fail(error, "relocations overlap at %#x", relocation->offset);
        end = relocation->offset + relocation->size;
    }
    return true;
}

uint32_t section_relocations_from(const struct section *section, uint32_t offset)
{
    const struct relocation *all = section->relocations.items;
    uint32_t first = 0, count = section->relocations.count;

    /* With no branch to mispredict. */
    for (; count > 1; count -= count / 2)
        first += all[first + count / 2].offset < offset ? count / 2 : 0;
    return first + (count && all[first].offset < offset);
}

const struct relocation *section_relocation_at(const struct section *section, uint32_t offset)
{
    uint32_t after = section_relocations_from(section, offset + 1);

    if (after == 0 || section->relocations.items[after - 1].offset != offset)
        return NULL;
    return &section->relocations.items[after - 1];
}

struct position symbol_position(const struct object *object, uint32_t symbol, int64_t offset)
{
    const struct symbol *named = &object->symbols.items[symbol];
    uint64_t place = named->value + (uint64_t)offset;

    if (!symbol_in_section(named) || place > object->sections.items[named->section].size)
        return (struct position){NO_INDEX, 0};
    return (struct position){named->section, (uint32_t)place};
}

bool relocation_target(const struct object *object, const struct relocation *relocation,
                       struct position *target)
{
    struct position position = symbol_position(object, relocation->symbol, relocation->addend);

    if (position.section == NO_INDEX)
        return false;
    *target = position;
    return true;
}

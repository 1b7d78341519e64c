#include "verifier/object/bytecode.h"

#include "verifier/base/iberty.h"
#include "verifier/object/headers.h"

#include <string.h>

#define PREFIX ".gnu.lto_"

/* What follows the name and the group in an entry of the bytecode's table of symbols. */
enum {
    SYMBOL_TAIL = 14,
    KIND_WEAK_DEFINITION = 1 /* its first byte; a strong one is 0 */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void read_symbols(struct bytecode *bytecode, const char *table, size_t size)
{
    for (size_t at = 0; at < size;) {
        const char *name = table + at;

        for (int text = 0; text < 2 && at < size; text++)
            at += strnlen(table + at, size - at) + 1;
        if (at < size && (uint8_t)table[at] <= KIND_WEAK_DEFINITION)
            *ARRAY_PUSH(bytecode->names) = xstrdup(name);
        at += SYMBOL_TAIL;
    }
}

/* A body's section is called NAME.NUMBER.UNIT, and GCC's own start with a dot. */
static void read_section(struct bytecode *bytecode, const char *name, const char *bytes,
                         size_t size)
{
    if (starts_with(name, ".opts")) {
        for (size_t at = 0; at < size; at += strnlen(bytes + at, size - at) + 1)
            *ARRAY_PUSH(bytecode->options) = xstrndup(bytes + at, size - at);
    } else if (starts_with(name, ".symtab")) {
        read_symbols(bytecode, bytes, size);
    } else if (name[0] != '.') {
        *ARRAY_PUSH(bytecode->names) = xstrndup(name, strcspn(name, "."));
    }
}

static bool read_sections(const struct input *input, const struct headers *headers,
                          struct bytecode *bytecode, struct error *error)
{
    const Elf64_Shdr *all = headers->sections.items;
    const char *file = (const char *)input->bytes;
    uint32_t count = headers->sections.count, index = headers->file.e_shstrndx;

    if (index == SHN_XINDEX && count)
        index = all[0].sh_link;
    if (index == 0 || index >= count || all[index].sh_type != SHT_STRTAB || !all[index].sh_size ||
        file[all[index].sh_offset + all[index].sh_size - 1])
        return fail(error, "damaged ELF file: its sections have no names");
    for (const Elf64_Shdr *section = all + 1; section < all + count; section++) {
        if (section->sh_name >= all[index].sh_size)
            return fail(error, "damaged ELF file: a section has no name");

        const char *name = file + all[index].sh_offset + section->sh_name;
        bytecode->offloads |= starts_with(name, ".gnu.offload_lto_");
        if (!starts_with(name, PREFIX))
            continue;
        if (section->sh_type != SHT_PROGBITS)
            return fail(error, "damaged ELF file: a section of bytecode has no contents");
        read_section(bytecode, name + strlen(PREFIX), file + section->sh_offset, section->sh_size);
    }
    return true;
}

bool input_read_bytecode(const struct input *input, struct bytecode *bytecode, struct error *error)
{
    struct headers headers;

    *bytecode = (struct bytecode){0};
    bool read =
        headers_read(input, &headers, error) && read_sections(input, &headers, bytecode, error);
    ARRAY_FREE(headers.sections);
    return read;
}

void bytecode_free(struct bytecode *bytecode)
{
    FOR_EACH (name, bytecode->names)
        free(*name);
    FOR_EACH (options, bytecode->options)
        free(*options);
    ARRAY_FREE(bytecode->names);
    ARRAY_FREE(bytecode->options);
}

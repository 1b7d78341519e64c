/* Lists what a linked file exports and calls, and the libraries that it needs. */
#include "verifier/object/storage.h"

#include <string.h>

static bool read_exports(struct library *library, struct error *error)
{
    ARRAY_RESERVE(library->symbols, library->storage->symbol_count);
    for (uint32_t i = 0; i < library->storage->symbol_count; i++) {
        struct symbol symbol;

        if (!storage_symbol(library->storage, i, &symbol, error))
            return false;
        if (symbol.section == SECTION_UNDEFINED || symbol.binding == BINDING_LOCAL || symbol.hidden)
            continue;
        symbol.section = SECTION_ABSOLUTE;
        *ARRAY_PUSH(library->symbols) = symbol;
    }
    return true;
}

static const char *string_at(const struct object_storage *storage, uint32_t table, uint64_t offset)
{
    const Elf64_Shdr *header;
    const char *strings;

    if (table >= storage->headers.sections.count)
        return NULL;
    header = &storage->headers.sections.items[table];
    if (header->sh_type != SHT_STRTAB || offset >= header->sh_size)
        return NULL;
    strings = (const char *)storage->input.bytes + header->sh_offset;
    return strings[header->sh_size - 1] == '\0' ? strings + offset : NULL;
}

static bool read_library_names(struct library *library, struct error *error)
{
    const struct object_storage *storage = library->storage;
    uint32_t index = headers_find(&storage->headers, SHT_DYNAMIC);
    const Elf64_Shdr *table = &storage->headers.sections.items[index];

    for (size_t i = 0; index && i < table->sh_size / sizeof(Elf64_Dyn); i++) {
        Elf64_Dyn entry;
        const char *name;

        memcpy(&entry, storage->input.bytes + table->sh_offset + i * sizeof entry, sizeof entry);
        if (entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag != DT_SONAME && entry.d_tag != DT_NEEDED)
            continue;
        name = string_at(storage, table->sh_link, entry.d_un.d_val);
        if (!name)
            return fail(error, "damaged ELF file: the name of a library is unreadable");
        *(entry.d_tag == DT_SONAME ? &library->soname : ARRAY_PUSH(library->needed)) = name;
    }
    return true;
}

static void read_calls_in(struct library *library, const Elf64_Shdr *table)
{
    const struct object_storage *storage = library->storage;

    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela entry;

        memcpy(&entry, storage->input.bytes + table->sh_offset + i * sizeof entry, sizeof entry);
        uint32_t index = ELF64_R_SYM(entry.r_info);
        if (index == 0 || index > storage->symbol_count)
            continue;
        const asymbol *symbol = storage->symbols[index - 1];
        if (ELF64_R_TYPE(entry.r_info) == R_X86_64_JUMP_SLOT ||
            symbol->flags & (BSF_FUNCTION | BSF_GNU_INDIRECT_FUNCTION))
            *ARRAY_PUSH(library->called) = symbol->name;
    }
}

static void read_calls(struct library *library)
{
    const struct headers *headers = &library->storage->headers;
    uint32_t symbols = headers_find(headers, SHT_DYNSYM);

    FOR_EACH (header, headers->sections)
        if (header->sh_type == SHT_RELA && header->sh_link == symbols)
            read_calls_in(library, header);
}

bool input_read_library(const struct input *input, struct library *library, struct error *error)
{
    *library = (struct library){0};
    if (input->kind != INPUT_SHARED_LIBRARY && input->kind != INPUT_EXECUTABLE)
        return fail(error, "not a shared library");
    library->storage = storage_open(input, 0, error);
    if (library->storage && read_exports(library, error) && read_library_names(library, error)) {
        read_calls(library);
        return true;
    }
    library_free(library);
    return false;
}

void library_free(struct library *library)
{
    ARRAY_FREE(library->symbols);
    ARRAY_FREE(library->needed);
    ARRAY_FREE(library->called);
    storage_free(library->storage);
    *library = (struct library){0};
}

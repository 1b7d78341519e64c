/* What only a linked file's section headers tell. To add a section, libbfd would lay the whole file
   out again. */
#include "verifier/object/dynamic.h"
#include "verifier/object/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static Elf64_Shdr *name_table(const struct headers *headers)
{
    uint32_t index = headers->file.e_shstrndx;

    if (index == SHN_XINDEX)
        index = headers->sections.items[0].sh_link;
    return index < headers->sections.count &&
                   headers->sections.items[index].sh_type == SHT_STRTAB &&
                   headers->sections.items[index].sh_size
               ? &headers->sections.items[index]
               : NULL;
}

static bool find_header(const struct input *input, const char *name, Elf64_Shdr *found)
{
    struct headers headers;
    struct error ignored;
    const Elf64_Shdr *names = headers_read(input, &headers, &ignored) ? name_table(&headers) : NULL;
    size_t length = strlen(name) + 1;
    bool has_one = false;

    FOR_EACH (section, headers.sections) {
        if (names && section->sh_name + length <= names->sh_size &&
            memcmp(input->bytes + names->sh_offset + section->sh_name, name, length) == 0) {
            *found = *section;
            has_one = true;
        }
    }
    ARRAY_FREE(headers.sections);
    return has_one;
}

const uint8_t *linked_find_section(const struct input *input, const char *name, size_t *size)
{
    Elf64_Shdr section;

    if (!find_header(input, name, &section) || !section.sh_size || section.sh_type == SHT_NULL ||
        section.sh_type == SHT_NOBITS)
        return NULL;
    *size = section.sh_size;
    return input->bytes + section.sh_offset;
}

bool linked_section_address(const struct input *input, const char *name, uint64_t *address)
{
    Elf64_Shdr section = {0};
    bool found = find_header(input, name, &section);

    *address = section.sh_addr;
    return found;
}

void read_static_tables(struct linked_file *file)
{
    struct headers headers;
    struct error ignored;

    headers_read(&file->input, &headers, &ignored);
    FOR_EACH (section, headers.sections) {
        struct stretch stretch = {section->sh_addr, section->sh_size};

        if (!(section->sh_flags & SHF_ALLOC) || !stretch_is_sound(stretch))
            continue;
        if (section->sh_type == SHT_PREINIT_ARRAY)
            file->arrays[ARRAY_PREINIT] = stretch;
        else if (section->sh_type == SHT_INIT_ARRAY)
            file->arrays[ARRAY_INIT] = stretch;
        else if (section->sh_type == SHT_FINI_ARRAY)
            file->arrays[ARRAY_FINI] = stretch;
        else if (section->sh_type == SHT_RELA && stretch.size)
            file->static_relocations = stretch;
    }
    ARRAY_FREE(headers.sections);
}

static bool put(int descriptor, uint64_t *offset, const void *bytes, size_t size)
{
    for (const uint8_t *next = bytes, *end = next + size; next < end;) {
        ssize_t written = pwrite(descriptor, next, end - next, (off_t)*offset);

        if (written <= 0)
            return false;
        next += written;
        *offset += written;
    }
    return true;
}

/* The section, the longer table of names and the headers go where the headers were, if that is
   the end of the file. */
static bool append(int descriptor, const struct input *input, struct headers *headers,
                   const char *name, const void *bytes, size_t size)
{
    Elf64_Ehdr *file = &headers->file;
    uint64_t table_size = headers->sections.count * sizeof(Elf64_Shdr), start = 0;
    uint64_t at = file->e_shoff + table_size == input->size ? file->e_shoff : input->size;
    Elf64_Shdr old_names = *name_table(headers);

    name_table(headers)->sh_offset = at + size;
    name_table(headers)->sh_size += strlen(name) + 1;
    *ARRAY_PUSH(headers->sections) = (Elf64_Shdr){.sh_name = old_names.sh_size,
                                                  .sh_type = SHT_PROGBITS,
                                                  .sh_offset = at,
                                                  .sh_size = size,
                                                  .sh_addralign = 1};
    file->e_shnum = headers->sections.count < SHN_LORESERVE ? headers->sections.count : 0;
    headers->sections.items[0].sh_size = file->e_shnum ? 0 : headers->sections.count;
    if (!put(descriptor, &at, bytes, size) ||
        !put(descriptor, &at, input->bytes + old_names.sh_offset, old_names.sh_size) ||
        !put(descriptor, &at, name, strlen(name) + 1))
        return false;
    file->e_shoff = at = BFD_ALIGN(at, sizeof(uint64_t));
    return put(descriptor, &at, headers->sections.items, table_size + sizeof(Elf64_Shdr)) &&
           put(descriptor, &start, file, sizeof *file);
}

bool linked_add_section(const char *path, const char *name, const void *bytes, size_t size,
                        struct error *error)
{
    struct headers headers = {0};
    struct input input;
    bool added = input_open(path, &input, error) && headers_read(&input, &headers, error) &&
                 (name_table(&headers) || fail(error, "its sections have no names"));

    if (added) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);

        added = descriptor >= 0 && append(descriptor, &input, &headers, name, bytes, size);
        if ((descriptor >= 0 && close(descriptor) != 0) || !added)
            added = fail(error, "%s", strerror(errno));
    }
    ARRAY_FREE(headers.sections);
    input_close(&input);
    return added;
}

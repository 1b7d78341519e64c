/* Turns libbfd's view of a relocatable file into plain arrays. Section bytes are not copied. */
#include "verifier/object/storage.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

/* Puts the section's name before the cause. The name is the producer's, so it is made harmless. */
static bool blame(const struct section *section, struct error *error)
{
    struct error cause = *error;

    fail(error, "section '%.200s': %s", section->name, cause.text);
    for (char *next = error->text; *next; next++)
        if (iscntrl((unsigned char)*next))
            *next = '?';
    return false;
}

static struct section *section_for(const struct object *object, uint32_t elf_index)
{
    const asection *source = bfd_section_from_elf_index(object->storage->file, elf_index);

    return source ? &object->sections.items[source->index] : NULL;
}

static bool attach_bytes(const struct input *input, const Elf64_Shdr *header,
                         struct section *section, struct error *error)
{
    if (header->sh_type == SHT_NOBITS) {
        if (header->sh_size && (section->code || section->called_by_loader))
            return fail(error, "it would be run, but has no bytes in the file (NOBITS)");
        return true;
    }
    if (header->sh_flags & SHF_COMPRESSED)
        return fail(error, "it is compressed, which only debugging sections may be");
    if (header->sh_size > SECTION_SIZE_LIMIT)
        return fail(error, "it is past the limit of %u bytes", SECTION_SIZE_LIMIT);
    section->bytes = input->bytes + (header->sh_size ? header->sh_offset : 0);
    return true;
}

static bool read_section(struct object *object, const Elf64_Shdr *header, struct section *section,
                         struct error *error)
{
    uint64_t alignment = header->sh_addralign & -header->sh_addralign;

    section->size = header->sh_size > UINT32_MAX ? UINT32_MAX : (uint32_t)header->sh_size;
    section->alignment = alignment > 1U << 31 ? 1U << 31 : alignment ? (uint32_t)alignment : 1;
    /* A group's name is arbitrary, and the final link drops it. */
    if (header->sh_type == SHT_GROUP)
        return true;
    place_section(section, header->sh_flags);
    if (section->merged && header->sh_entsize <= SECTION_SIZE_LIMIT)
        section->entry_size = (uint32_t)header->sh_entsize;
    object->lto_bytecode |= startswith(section->name, ".gnu.lto_");
    object->executable_stack |=
        header->sh_flags & SHF_EXECINSTR && strcmp(section->name, ".note.GNU-stack") == 0;
    if (!section->loaded && !section_is_certificate(section->name))
        return true;
    return attach_bytes(&object->storage->input, header, section, error) || blame(section, error);
}

/* libbfd names a section's group, but does not say whether the linker keeps only one copy. */
static bool read_group(struct object *object, const Elf64_Shdr *header, struct error *error)
{
    bfd *file = object->storage->file;
    const uint8_t *words = object->storage->input.bytes + header->sh_offset;

    if (header->sh_size < sizeof(Elf64_Word) || !(bfd_getl32(words) & GRP_COMDAT))
        return true;
    for (size_t i = 1; i < header->sh_size / sizeof(Elf64_Word); i++) {
        const asection *member =
            bfd_section_from_elf_index(file, bfd_getl32(words + i * sizeof(Elf64_Word)));
        struct section *section = member ? &object->sections.items[member->index] : NULL;

        if (!section)
            continue;
        if (section->group)
            return fail(error, "damaged ELF file: a section is in two groups");
        section->group = bfd_group_name(file, member);
    }
    return true;
}

static bool read_relocations(struct object *object, uint32_t elf_index, struct error *error)
{
    const Elf64_Shdr *table = &object->storage->headers.sections.items[elf_index];
    struct section *section = section_for(object, table->sh_info);

    /* libbfd presents a table that it cannot attach as a section in its own right. */
    if (!section || section_for(object, elf_index))
        return fail(error, "damaged ELF file: a table of relocations belongs to no section");
    if (table->sh_size == 0 || (!section->loaded && !section->bytes))
        return true;
    if (!section->bytes)
        fail(error, "it has relocations, but no bytes in the file");
    else if (relocations_read(object->storage, table, section, error))
        return true;
    return blame(section, error);
}

static bool read_sections(struct object *object, struct error *error)
{
    const struct headers *headers = &object->storage->headers;

    for (asection *source = object->storage->file->sections; source; source = source->next) {
        bool linkonce = source->flags & SEC_LINK_ONCE && !(source->flags & SEC_GROUP);

        *ARRAY_PUSH(object->sections) = (struct section){
            .name = source->name, .group = linkonce ? source->name : NULL, .linkonce = linkonce};
    }
    for (uint32_t i = 1; i < headers->sections.count; i++) {
        struct section *section = section_for(object, i);

        if (section && !read_section(object, &headers->sections.items[i], section, error))
            return false;
    }
    for (uint32_t i = 1; i < headers->sections.count; i++) {
        const Elf64_Shdr *header = &headers->sections.items[i];
        bool relocations = header->sh_type == SHT_RELA || header->sh_type == SHT_REL;

        if (header->sh_type == SHT_GROUP && !read_group(object, header, error))
            return false;
        if (relocations && !read_relocations(object, i, error))
            return false;
    }
    return true;
}

static bool read_symbols(struct object *object, struct error *error)
{
    ARRAY_RESERVE(object->symbols, object->storage->symbol_count + 1);
    *ARRAY_PUSH(object->symbols) = (struct symbol){.name = "", .section = SECTION_ABSOLUTE};
    for (uint32_t i = 0; i < object->storage->symbol_count; i++)
        if (!storage_symbol(object->storage, i, ARRAY_PUSH(object->symbols), error))
            return false;
    return true;
}

static bool has_machine_code(const struct object_storage *storage, struct error *error)
{
    if (storage->file->lto_slim_object)
        return fail(error,
                    NO_MACHINE_CODE ": link it through gcc with ld.bfd, gold or mold and without "
                                    "-fno-lto, or compile it with -ffat-lto-objects");
    return true;
}

/* With no room, it only adds up the sizes. */
static void copy_name(const char **name, char *room, size_t *used, size_t limit)
{
    size_t size = *name && *used <= limit ? strlen(*name) + 1 : 0;

    if (room && size)
        *name = memcpy(room + *used, *name, size);
    *used += size;
}

static size_t copy_names(struct object *object, char *room, size_t limit)
{
    size_t used = 0;

    FOR_EACH (section, object->sections) {
        copy_name(&section->name, room, &used, limit);
        copy_name(&section->group, room, &used, limit);
    }
    FOR_EACH (symbol, object->symbols)
        copy_name(&symbol->name, room, &used, limit);
    return used;
}

/* libbfd holds several times a small file's size, of which only the names are still needed. Those
   may share their bytes, so that copies would take more. */
static void leave_libbfd(struct object *object)
{
    struct object_storage *storage = object->storage;
    size_t size = copy_names(object, NULL, storage->input.size);

    if (size > storage->input.size)
        return;
    storage->names = xmalloc(size);
    copy_names(object, storage->names, size);
    storage_close_file(storage);
}

bool input_read_object(const struct input *input, struct object *object, struct error *error)
{
    static pthread_mutex_t libbfd_lock = PTHREAD_MUTEX_INITIALIZER;

    *object = (struct object){0};
    if (input->kind == INPUT_ARCHIVE)
        return fail(error, "an archive, not an object file");
    if (input->kind == INPUT_SHARED_LIBRARY && !input->foreign)
        return fail(error, "a shared library, not an object file");
    if (input->kind == INPUT_EXECUTABLE && !input->foreign)
        return fail(error, "a linked program, not an object file");
    pthread_mutex_lock(&libbfd_lock);
    object->storage = storage_open(input, 0, error);
    bool read = object->storage && has_machine_code(object->storage, error) &&
                read_symbols(object, error) && read_sections(object, error);
    if (read)
        leave_libbfd(object);
    else
        object_free(object);
    pthread_mutex_unlock(&libbfd_lock);
    return read;
}

void object_restore(struct object *object, const struct input *input)
{
    *object = (struct object){.storage = xcalloc(1, sizeof *object->storage)};
    object->storage->input = input_share(input);
    object->storage->is_restored = true;
}

bool object_load(const char *path, struct object *object, struct error *error)
{
    struct input input;
    bool loaded;

    *object = (struct object){0};
    loaded = input_open(path, &input, error) && input_read_object(&input, object, error);
    input_close(&input);
    return loaded;
}

void object_free(struct object *object)
{
    if (!object->storage || !object->storage->is_restored) {
        FOR_EACH (section, object->sections)
            ARRAY_FREE(section->relocations);
        ARRAY_FREE(object->sections);
        ARRAY_FREE(object->symbols);
    }
    storage_free(object->storage);
    *object = (struct object){0};
}

bool section_is_certificate(const char *name)
{
    return strcmp(name, CERTIFICATE_SECTION) == 0 || strcmp(name, NAMES_SECTION) == 0 ||
           strcmp(name, TYPES_SECTION) == 0;
}

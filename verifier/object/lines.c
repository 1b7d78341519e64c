#include "verifier/object/lines.h"

#include "verifier/object/storage.h"

#include <string.h>

/* libbfd caches and changes things as it reads DWARF, so it is given its own view of the file. */
struct line_reader {
    struct object_storage *storage; /* NULL if there is nothing to read */
    asection **sections;
    ARRAY(char *) files;
    char *directory; /* where the compiler ran, if that is known */
};

/* libbfd joins each file's name to the compiler's directory, and has no way to ask for that. From
   DWARF 5 on it is the first string that the line table refers to. */
static char *compiler_directory(struct object_storage *storage)
{
    asection *table = bfd_get_section_by_name(storage->file, ".debug_line");
    long size = bfd_get_reloc_upper_bound(storage->file, table);
    arelent **relocations = xmalloc(size > 0 ? size : 1);
    char *directory = NULL;

    if (size > 0 &&
        bfd_canonicalize_reloc(storage->file, table, relocations, storage->symbols) > 0) {
        asymbol *symbol = *relocations[0]->sym_ptr_ptr;
        bfd_vma offset = symbol->value + relocations[0]->addend;
        bfd_byte *strings = NULL;

        if (strcmp(symbol->section->name, ".debug_line_str") == 0 &&
            offset < symbol->section->size &&
            bfd_malloc_and_get_section(storage->file, symbol->section, &strings))
            directory = xstrndup((char *)strings + offset, symbol->section->size - offset);
        free(strings);
    }
    free(relocations);
    return directory;
}

static struct line_reader *open_reader(const struct object *object)
{
    struct line_reader *reader = xcalloc(1, sizeof *reader);
    bfd *file = object->storage->file;
    struct error ignored;

    /* Without these libbfd would search the disk for a separate file that the object names. */
    if (!bfd_get_section_by_name(file, ".debug_info") ||
        !bfd_get_section_by_name(file, ".debug_line"))
        return reader;
    reader->storage = storage_open(&object->storage->input, BFD_DECOMPRESS, &ignored);
    if (!reader->storage)
        return reader;
    file = reader->storage->file;
    reader->sections = xcalloc(file->section_count, sizeof(asection *));
    for (asection *section = file->sections; section; section = section->next)
        reader->sections[section->index] = section;
    reader->directory = compiler_directory(reader->storage);
    return reader;
}

static const char *without_directory(const char *path, const char *directory)
{
    size_t length = directory ? strlen(directory) : 0;

    if (length && strncmp(path, directory, length) == 0 && path[length] == '/')
        return path + length + 1;
    return path;
}

/* A copy that lasts, shared by consecutive lookups in one file. */
static const char *keep(struct line_reader *reader, const char *name)
{
    if (!reader->files.count || strcmp(reader->files.items[reader->files.count - 1], name) != 0)
        *ARRAY_PUSH(reader->files) = xstrdup(name);
    return reader->files.items[reader->files.count - 1];
}

bool object_source_line(const struct object *object, struct position at, struct source_line *found)
{
    struct line_reader *reader;
    const char *path = NULL, *function = NULL;
    unsigned line = 0;

    if (!object->storage)
        return false;
    if (!object->storage->lines)
        object->storage->lines = open_reader(object);
    reader = object->storage->lines;
    if (!reader->storage || at.section >= reader->storage->file->section_count ||
        !bfd_find_nearest_line(reader->storage->file, reader->sections[at.section],
                               reader->storage->symbols, at.offset, &path, &function, &line) ||
        !path || line == 0)
        return false;
    *found = (struct source_line){keep(reader, without_directory(path, reader->directory)), line};
    return true;
}

void line_reader_free(struct line_reader *reader)
{
    if (!reader)
        return;
    FOR_EACH (name, reader->files)
        free(*name);
    ARRAY_FREE(reader->files);
    free(reader->directory);
    free(reader->sections);
    storage_free(reader->storage);
    free(reader);
}

#include "verifier/object/lines.h"

#include "verifier/object/cursor.h"
#include "verifier/object/storage.h"

#include <string.h>

/* libbfd caches and changes things as it reads DWARF, so it is given its own view of the file. */
struct line_reader {
    struct object_storage *storage; /* NULL if there is nothing to read */
    asection **sections;
    ARRAY(char *) files;
    struct cursor strings; /* .debug_line_str, if the table uses it */
    const char *directory; /* where the compiler ran, if that is known */
};

/* libbfd joins each file's name to the compiler's directory, and has no way to ask for that. From
   DWARF 5 on it is the first string that the line table refers to. */
static void find_directory(struct line_reader *reader)
{
    bfd *file = reader->storage->file;
    asection *table = bfd_get_section_by_name(file, ".debug_line");
    long size = table ? bfd_get_reloc_upper_bound(file, table) : 0;
    arelent **relocations = size > 0 ? bfd_alloc(file, size) : NULL;
    const asymbol *symbol;
    bfd_byte *strings;
    bfd_vma offset;

    if (!relocations ||
        bfd_canonicalize_reloc(file, table, relocations, reader->storage->symbols) <= 0)
        return;
    symbol = *relocations[0]->sym_ptr_ptr;
    offset = symbol->value + relocations[0]->addend;
    if (strcmp(symbol->section->name, ".debug_line_str") != 0 || offset >= symbol->section->size ||
        symbol->section->size > SECTION_SIZE_LIMIT)
        return;
    /* With a NUL on either side, every string has one on either side. */
    strings = bfd_zalloc(file, symbol->section->size + 2);
    if (!strings ||
        !bfd_get_full_section_contents(file, symbol->section, &(bfd_byte *){strings + 1}))
        return;
    reader->strings = cursor_over(strings, symbol->section->size + 2);
    reader->directory = (const char *)strings + 1 + offset;
}

/* Otherwise libbfd would open some other file, of the object's choosing. */
static bool has_own_lines(bfd *file)
{
    return bfd_get_section_by_name(file, ".debug_info") &&
           bfd_get_section_by_name(file, ".debug_line") &&
           !bfd_get_section_by_name(file, ".gnu_debugaltlink");
}

static struct line_reader *open_reader(const struct object *object)
{
    struct line_reader *reader = xcalloc(1, sizeof *reader);
    struct error ignored;

    reader->storage = storage_open(&object->storage->input, BFD_DECOMPRESS, &ignored);
    if (!reader->storage)
        return reader;

    bfd *file = reader->storage->file;
    if (!has_own_lines(file)) {
        storage_free(reader->storage);
        reader->storage = NULL;
        return reader;
    }
    reader->sections = xcalloc(file->section_count, sizeof(asection *));
    for (asection *section = file->sections; section; section = section->next)
        reader->sections[section->index] = section;
    find_directory(reader);
    return reader;
}

static bool is_listed(const struct line_reader *reader, const char *path)
{
    char *delimited = xasprintf("%c%s", 0, path);
    bool listed =
        memmem(reader->strings.next, cursor_left(&reader->strings), delimited, strlen(path) + 2);

    free(delimited);
    return listed;
}

/* Takes off what libbfd put on, which is twice over if the directory is a relative one. */
static const char *as_given(const struct line_reader *reader, const char *path)
{
    size_t length = reader->directory ? strlen(reader->directory) : 0;

    for (int times = 0; times < 2 && length > 0; times++)
        if (strncmp(path, reader->directory, length) == 0 && path[length] == '/' &&
            !is_listed(reader, path))
            path += length + 1;
    return path;
}

/* Until a table chooses a file, libbfd takes the first for DWARF's default, the second. They differ
   where lto1 has put a placeholder first, and the assembler lists the second after it. */
static const char *real_source(const struct line_reader *reader, const char *path)
{
    static const char placeholder[] = "\0<artificial>";
    const uint8_t *next = reader->strings.next;

    if (!next || strcmp(lbasename(path), placeholder + 1) != 0)
        return path;
    for (const uint8_t *found;
         (found = memmem(next, reader->strings.end - next, placeholder, sizeof placeholder));) {
        next = found + sizeof placeholder - 1;
        if (next + 1 < reader->strings.end && next[1])
            path = (const char *)next + 1;
    }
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
    *found = (struct source_line){keep(reader, as_given(reader, real_source(reader, path))), line};
    return true;
}

void line_reader_free(struct line_reader *reader)
{
    if (!reader)
        return;
    FOR_EACH (name, reader->files)
        free(*name);
    ARRAY_FREE(reader->files);
    free(reader->sections);
    storage_free(reader->storage);
    free(reader);
}

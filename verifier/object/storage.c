/* The way in to libbfd: it reads from memory, as one target only, and prints nothing. */
#include "verifier/object/storage.h"

#include <string.h>
#include <sys/stat.h>

static char complaint[160];

/* The arguments need libbfd's own printf, so a question mark stands for each. */
static void note_complaint(const char *format, va_list arguments)
{
    size_t length = 0;

    (void)arguments;
    if (complaint[0])
        return;
    if (startswith(format, "%pB: "))
        format += strlen("%pB: ");
    while (*format && *format != '\n' && length < sizeof complaint - 1) {
        if (*format != '%') {
            complaint[length++] = *format++;
            continue;
        }
        complaint[length++] = '?';
        format += strspn(format, "%#.*0123456789lp");
        format += *format != '\0';
    }
    complaint[length] = '\0';
}

const char *libbfd_problem(void)
{
    return complaint[0] ? complaint : bfd_errmsg(bfd_get_error());
}

static void *open_memory(bfd *file, void *input)
{
    (void)file;
    return input;
}

static file_ptr read_memory(bfd *file, void *stream, void *into, file_ptr size, file_ptr offset)
{
    const struct input *input = stream;

    (void)file;
    if (offset < 0 || size < 0 || (size_t)offset >= input->size)
        return 0;
    if ((size_t)size > input->size - offset)
        size = (file_ptr)input->size - offset;
    memcpy(into, input->bytes + offset, size);
    return size;
}

static int stat_memory(bfd *file, void *stream, struct stat *status)
{
    const struct input *input = stream;

    (void)file;
    *status = (struct stat){.st_size = (off_t)input->size, .st_mode = S_IFREG};
    return 0;
}

bfd *libbfd_open(const struct input *input, bfd_format format, flagword flags)
{
    bfd *file;

    bfd_init();
    bfd_set_error_handler(note_complaint);
    complaint[0] = '\0';
    file = bfd_openr_iovec(input_path(input), BFD_TARGET_NAME, open_memory, (void *)input,
                           read_memory, NULL, stat_memory);
    if (!file)
        return NULL;
    /* bfd_check_format would go on to offer a bad file to every other parser, and to plugins. */
    file->flags |= flags;
    file->format = format;
    if (BFD_SEND_FMT(file, _bfd_check_format, (file)))
        return file;
    file->format = bfd_unknown;
    bfd_close(file);
    return NULL;
}

/* What libbfd leaves out of a symbol is read from the table itself, so both must mean the same. */
static bool find_symbol_table(struct object_storage *storage, uint32_t type, struct error *error)
{
    FOR_EACH (section, storage->headers.sections) {
        if (section->sh_type != type)
            continue;
        if (storage->symbol_table)
            return fail(error, "damaged ELF file: it has two symbol tables");
        if (section->sh_size > SECTION_SIZE_LIMIT)
            return fail(error, "the symbol table is past the limit of %u bytes",
                        SECTION_SIZE_LIMIT);
        storage->symbol_table = section;
    }
    return true;
}

static bool read_symbols(struct object_storage *storage, bool dynamic, struct error *error)
{
    size_t entries = storage->symbol_table ? storage->symbol_table->sh_size / sizeof(Elf64_Sym) : 0;
    long count;

    storage->symbols = xcalloc(entries + 1, sizeof(asymbol *));
    if (entries == 0)
        return true;
    count = dynamic ? bfd_canonicalize_dynamic_symtab(storage->file, storage->symbols)
                    : bfd_canonicalize_symtab(storage->file, storage->symbols);
    if (count != (long)entries - 1)
        return fail(error, "damaged ELF file: its symbol table is unreadable");
    storage->symbol_count = (uint32_t)count;
    return true;
}

static bool open_storage(struct object_storage *storage, flagword flags, struct error *error)
{
    bool linked = storage->input.kind != INPUT_OBJECT;

    if (!headers_read(&storage->input, &storage->headers, error) ||
        !find_symbol_table(storage, linked ? SHT_DYNSYM : SHT_SYMTAB, error))
        return false;
    if (!linked && storage->headers.file.e_type != ET_REL)
        return fail(error, "an ELF file, but not a relocatable object");
    storage->file = libbfd_open(&storage->input, bfd_object, flags);
    if (storage->file && !read_symbols(storage, linked, error))
        return false;
    if (!storage->file || complaint[0])
        return fail(error, "damaged ELF file: %s", libbfd_problem());
    return true;
}

struct object_storage *storage_open(const struct input *input, flagword flags, struct error *error)
{
    struct object_storage *storage = xcalloc(1, sizeof *storage);

    storage->input = input_share(input);
    if (open_storage(storage, flags, error))
        return storage;
    storage_free(storage);
    return NULL;
}

void storage_close_file(struct object_storage *storage)
{
    if (storage->file)
        bfd_close(storage->file);
    free(storage->symbols);
    ARRAY_FREE(storage->headers.sections);
    storage->file = NULL;
    storage->symbols = NULL;
    storage->symbol_table = NULL;
}

void storage_free(struct object_storage *storage)
{
    if (!storage)
        return;
    line_reader_free(storage->lines);
    storage_close_file(storage);
    free(storage->names);
    input_close(&storage->input);
    free(storage);
}

static uint32_t symbol_section(const asection *section)
{
    if (bfd_is_und_section(section))
        return SECTION_UNDEFINED;
    if (bfd_is_com_section(section))
        return SECTION_COMMON;
    return bfd_is_abs_section(section) ? SECTION_ABSOLUTE : section->index;
}

static enum symbol_type symbol_type(flagword flags)
{
    if (flags & BSF_GNU_INDIRECT_FUNCTION)
        return SYMBOL_IFUNC;
    if (flags & BSF_FUNCTION)
        return SYMBOL_FUNCTION;
    if (flags & (BSF_OBJECT | BSF_THREAD_LOCAL))
        return SYMBOL_DATA;
    return flags & BSF_SECTION_SYM ? SYMBOL_SECTION : SYMBOL_UNTYPED;
}

static enum symbol_binding symbol_binding(flagword flags)
{
    if (flags & (BSF_WEAK | BSF_GNU_UNIQUE))
        return BINDING_WEAK;
    return flags & BSF_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

bool storage_symbol(const struct object_storage *storage, uint32_t index, struct symbol *symbol,
                    struct error *error)
{
    const Elf64_Shdr *table = storage->symbol_table;
    const asymbol *source = storage->symbols[index];
    Elf64_Sym entry;
    unsigned binding, visibility;

    memcpy(&entry, storage->input.bytes + table->sh_offset + (index + 1) * sizeof entry,
           sizeof entry);
    binding = ELF64_ST_BIND(entry.st_info);
    visibility = ELF64_ST_VISIBILITY(entry.st_other);
    *symbol = (struct symbol){.name = source->name,
                              .value = entry.st_value,
                              .size = entry.st_size,
                              .section = symbol_section(source->section),
                              .type = symbol_type(source->flags),
                              .binding = symbol_binding(source->flags),
                              .hidden = visibility == STV_HIDDEN || visibility == STV_INTERNAL};

    /* The linker would take these for something other than what they say. */
    if (source->flags & (BSF_RELC | BSF_SRELC) || (binding > STB_WEAK && binding != STB_GNU_UNIQUE))
        return fail(error, "symbol %u has an unknown type or binding", index + 1);
    if ((binding == STB_LOCAL) != (index + 1 < table->sh_info))
        return fail(error, "damaged ELF file: symbol %u is out of place for its binding",
                    index + 1);
    if (binding == STB_LOCAL && symbol->section == SECTION_UNDEFINED)
        return fail(error, "damaged ELF file: local symbol %u is undefined", index + 1);
    return true;
}

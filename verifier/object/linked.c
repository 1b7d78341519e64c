/* Program headers and the dynamic table. Whatever two loaders could read differently is refused. */
#include "verifier/object/dynamic.h"
#include "verifier/object/storage.h"

#include <inttypes.h>
#include <string.h>

enum {
    HEADER_COUNT_LIMIT = 256,
    NEEDED_COUNT_LIMIT = 4096,
    NAME_BYTES_PER_FILE_BYTE = 8,
    TYPE_GNU_SFRAME = 0x6474e554 /* which <elf.h> does not name */
};

const struct segment *linked_segment(const struct linked_file *file, uint64_t address,
                                     uint64_t size)
{
    FOR_EACH (segment, file->segments)
        if (stretch_holds(segment->memory, address, size))
            return segment;
    return NULL;
}

const uint8_t *linked_bytes(const struct linked_file *file, uint64_t address, uint64_t size)
{
    const struct segment *segment = linked_segment(file, address, size);

    if (!segment || address - segment->memory.address + size > segment->file_size)
        return NULL;
    return file->input.bytes + segment->offset + (address - segment->memory.address);
}

const uint8_t *linked_constant(const struct linked_file *file, uint64_t address, uint64_t size)
{
    const struct segment *segment = linked_segment(file, address, size);

    return segment && !segment->writable ? linked_bytes(file, address, size) : NULL;
}

uint64_t linked_bytes_left(const struct linked_file *file, uint64_t address)
{
    const struct segment *segment = linked_segment(file, address, 1);
    uint64_t end = segment ? segment->memory.address + segment->file_size : 0;

    return address < end ? end - address : 0;
}

bool linked_word_is(const struct linked_file *file, uint64_t address, uint64_t value)
{
    const uint8_t *bytes = linked_bytes(file, address, sizeof value);

    return bytes && memcmp(bytes, &value, sizeof value) == 0;
}

const uint8_t *dynamic_table(struct dynamic_reader *reader, uint64_t address, uint64_t size,
                             const char *what)
{
    const uint8_t *bytes = linked_constant(reader->file, address, size);

    if (bytes)
        *ARRAY_PUSH(reader->file->tables) = (struct stretch){address, size};
    else
        fail(reader->error, "its %s are not in read-only memory", what);
    return bytes;
}

const char *dynamic_string(struct dynamic_reader *reader, uint64_t offset)
{
    uint64_t size = reader->values[TAG_STRSZ];
    size_t length = offset < size ? strnlen(reader->strings + offset, size - offset) : 0;

    if (offset >= size || length == size - offset || length > reader->name_budget) {
        fail(reader->error, "a name lies outside its dynamic strings, or the names are too long");
        return NULL;
    }
    reader->name_budget -= length;
    return reader->strings + offset;
}

static bool add_segment(struct linked_file *file, const Elf64_Phdr *header, struct error *error)
{
    struct segment segment = {{header->p_vaddr, header->p_memsz},
                              header->p_offset,
                              header->p_filesz,
                              header->p_flags & PF_W,
                              header->p_flags & PF_X};
    uint64_t taken = 0;

    if (file->segments.count)
        taken = BFD_ALIGN(stretch_end(file->segments.items[file->segments.count - 1].memory),
                          LINKED_PAGE_SIZE);
    if (!stretch_holds((struct stretch){0, file->input.size}, segment.offset, segment.file_size) ||
        !stretch_holds((struct stretch){0, LINKED_ADDRESS_LIMIT}, header->p_vaddr,
                       header->p_memsz) ||
        (header->p_vaddr - segment.offset) % LINKED_PAGE_SIZE || !(header->p_flags & PF_R) ||
        (segment.writable ? header->p_filesz > header->p_memsz
                          : header->p_filesz != header->p_memsz))
        return fail(error, "the segment at %#" PRIx64 " is malformed", header->p_vaddr);
    if (header->p_vaddr < taken)
        return fail(error, "the segment at %#" PRIx64 " shares a page with another",
                    header->p_vaddr);
    *ARRAY_PUSH(file->segments) = segment;
    return true;
}

static bool set_once(struct stretch *stretch, const Elf64_Phdr *header, struct error *error)
{
    if (stretch->address || stretch->size)
        return fail(error, "it has two program headers of type %#x", header->p_type);
    *stretch = (struct stretch){header->p_vaddr, header->p_memsz};
    return (header->p_vaddr && header->p_vaddr < LINKED_ADDRESS_LIMIT &&
            header->p_memsz < LINKED_ADDRESS_LIMIT) ||
           fail(error, "its program header of type %#x is malformed", header->p_type);
}

static bool take_header(struct linked_file *file, const Elf64_Phdr *header, uint64_t own_address,
                        struct error *error)
{
    switch (header->p_type) {
    case PT_NULL:
    case PT_LOAD:
        return true;
    case PT_DYNAMIC:
        return set_once(&file->dynamic, header, error);
    case PT_GNU_RELRO:
        return set_once(&file->relro, header, error);
    case PT_GNU_EH_FRAME:
        return set_once(&file->frame_index, header, error);
    case PT_TLS:
        file->tls_file_size = header->p_filesz;
        return set_once(&file->tls, header, error) &&
               (header->p_filesz <= header->p_memsz || fail(error, "its TLS header is malformed"));
    case PT_GNU_STACK:
        file->executable_stack = header->p_flags & PF_X;
        return true;
    case PT_PHDR:
        return header->p_vaddr == own_address || fail(error, "it has other program headers too");
    case PT_INTERP:
    case PT_NOTE:
    case PT_GNU_PROPERTY:
    case TYPE_GNU_SFRAME:
        if (linked_bytes(file, header->p_vaddr, header->p_memsz))
            *ARRAY_PUSH(file->tables) = (struct stretch){header->p_vaddr, header->p_memsz};
        return true;
    default:
        file->unknown = true;
        return fail(error, "a program header has the unknown type %#x", header->p_type);
    }
}

/* The unwinder reads the headers again from memory, so they must be there and stay the same. */
static bool read_headers(struct dynamic_reader *reader)
{
    struct linked_file *file = reader->file;
    Elf64_Phdr headers[HEADER_COUNT_LIMIT];
    Elf64_Ehdr top;

    memcpy(&top, file->input.bytes, sizeof top);
    uint64_t size = top.e_phnum * sizeof *headers;
    if (top.e_phentsize != sizeof *headers || top.e_phnum > HEADER_COUNT_LIMIT ||
        !stretch_holds((struct stretch){0, file->input.size}, top.e_phoff, size))
        return fail(reader->error, "its program headers are malformed");
    memcpy(headers, file->input.bytes + top.e_phoff, size);
    for (unsigned i = 0; i < top.e_phnum; i++)
        if (headers[i].p_type == PT_LOAD && !add_segment(file, &headers[i], reader->error))
            return false;

    const struct segment *first = file->segments.items;
    if (!first || first->offset != 0 || top.e_phoff + size > first->file_size)
        return fail(reader->error, "its program headers are not loaded");
    uint64_t own_address = first->memory.address + top.e_phoff;
    file->executable_stack = true;
    for (unsigned i = 0; i < top.e_phnum; i++)
        if (!take_header(file, &headers[i], own_address, reader->error))
            return false;
    return dynamic_table(reader, first->memory.address, sizeof top, "headers") &&
           dynamic_table(reader, own_address, size, "headers");
}

static bool take_entry(struct dynamic_reader *reader, const Elf64_Dyn *entry)
{
#define X(name) DT_##name,
    static const Elf64_Sxword tags[TAG_COUNT] = {DYNAMIC_TAGS(X)};
#undef X

    for (unsigned tag = 0; tag < TAG_COUNT; tag++) {
        if (tags[tag] != entry->d_tag)
            continue;
        if (reader->present[tag])
            return fail(reader->error, "its dynamic table repeats the tag %#" PRIx64, entry->d_tag);
        reader->present[tag] = true;
        reader->values[tag] = entry->d_un.d_val;
        return true;
    }
    reader->file->unknown = true;
    return fail(reader->error, "its dynamic table has the unknown tag %#" PRIx64, entry->d_tag);
}

static bool read_names(struct dynamic_reader *reader, const uint8_t *entries)
{
    struct linked_file *file = reader->file;

    reader->strings = (const char *)dynamic_table(reader, reader->values[TAG_STRTAB],
                                                  reader->values[TAG_STRSZ], "dynamic strings");
    for (Elf64_Dyn entry; reader->strings; entries += sizeof entry) {
        memcpy(&entry, entries, sizeof entry);
        if (entry.d_tag == DT_NULL)
            return true;
        if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME)
            continue;
        const char *name = dynamic_string(reader, entry.d_un.d_val);
        if (!name)
            return false;
        if (file->needed.count == NEEDED_COUNT_LIMIT)
            return fail(reader->error, "it needs more than %d libraries", NEEDED_COUNT_LIMIT);
        *(entry.d_tag == DT_SONAME ? &file->soname : ARRAY_PUSH(file->needed)) = name;
    }
    return false;
}

static bool read_dynamic_table(struct dynamic_reader *reader)
{
    struct stretch table = reader->file->dynamic;
    const uint8_t *entries = linked_bytes(reader->file, table.address, table.size);
    Elf64_Dyn entry;

    for (uint64_t at = 0; entries && at + sizeof entry <= table.size; at += sizeof entry) {
        memcpy(&entry, entries + at, sizeof entry);
        if (entry.d_tag == DT_NULL)
            return read_names(reader, entries);
        if (entry.d_tag != DT_NEEDED && !take_entry(reader, &entry))
            return false;
    }
    return fail(reader->error, "its dynamic table is missing, or has no end");
}

/* So that 0 can stand for none. */
static bool take_address(struct dynamic_reader *reader, enum dynamic_tag tag, uint64_t *address)
{
    *address = reader->values[tag];
    return !reader->present[tag] || (*address && *address < LINKED_ADDRESS_LIMIT) ||
           fail(reader->error, "its dynamic table has an address that is out of range");
}

static bool take_settings(struct dynamic_reader *reader)
{
    struct linked_file *file = reader->file;
    const uint64_t *values = reader->values;

    file->symbolic = reader->present[TAG_SYMBOLIC] || values[TAG_FLAGS] & DF_SYMBOLIC;
    file->text_relocations = reader->present[TAG_TEXTREL] || values[TAG_FLAGS] & DF_TEXTREL;
    file->init_array.size = values[TAG_INIT_ARRAYSZ];
    file->fini_array.size = values[TAG_FINI_ARRAYSZ];
    return take_address(reader, TAG_INIT, &file->init) &&
           take_address(reader, TAG_FINI, &file->fini) &&
           take_address(reader, TAG_INIT_ARRAY, &file->init_array.address) &&
           take_address(reader, TAG_FINI_ARRAY, &file->fini_array.address) &&
           take_address(reader, TAG_PLTGOT, &file->plt_got) &&
           take_address(reader, TAG_TLSDESC_PLT, &file->tls_plt) &&
           take_address(reader, TAG_TLSDESC_GOT, &file->tls_got);
}

bool linked_read(const struct input *input, struct linked_file *file, struct error *error)
{
    struct dynamic_reader reader = {
        .file = file, .name_budget = input->size * NAME_BYTES_PER_FILE_BYTE, .error = error};

    *file = (struct linked_file){.input = input_share(input)};
    input_snapshot(&file->input);
    if (file->input.kind != INPUT_SHARED_LIBRARY || file->input.foreign)
        return fail(error, "it is not a shared library for x86-64");
    return read_headers(&reader) && read_dynamic_table(&reader) && take_settings(&reader) &&
           dynamic_read_relocations(&reader) && dynamic_read_symbols(&reader);
}

void linked_free(struct linked_file *file)
{
    ARRAY_FREE(file->segments);
    ARRAY_FREE(file->tables);
    ARRAY_FREE(file->needed);
    ARRAY_FREE(file->symbols);
    ARRAY_FREE(file->relocations);
    ARRAY_FREE(file->lazy_slots);
    input_close(&file->input);
}

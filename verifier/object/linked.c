/* The dynamic table. Whatever two loaders could read differently is refused. */
#include "verifier/object/dynamic.h"
#include "verifier/object/storage.h"

#include <inttypes.h>
#include <string.h>

enum {
    NEEDED_COUNT_LIMIT = 4096,
    NAME_BYTES_PER_FILE_BYTE = 8
};

int stretch_order(const void *a, const void *b)
{
    const struct stretch *left = a, *right = b;

    if (left->address != right->address)
        return left->address > right->address ? 1 : -1;
    return (left->size > right->size) - (left->size < right->size);
}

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
    file->old_run_path = reader->present[TAG_RPATH] && !reader->present[TAG_RUNPATH];
    for (Elf64_Dyn entry; reader->strings; entries += sizeof entry) {
        memcpy(&entry, entries, sizeof entry);
        if (entry.d_tag == DT_NULL)
            return true;
        if (entry.d_tag == (file->old_run_path ? DT_RPATH : DT_RUNPATH) &&
            !(file->run_path = dynamic_string(reader, entry.d_un.d_val)))
            return false;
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

static bool take_array(struct dynamic_reader *reader, enum called_array which,
                       enum dynamic_tag start, enum dynamic_tag size)
{
    struct stretch *array = &reader->file->arrays[which];

    array->size = reader->values[size];
    return take_address(reader, start, &array->address) &&
           (stretch_is_sound(*array) || fail(reader->error, "its constructors are out of range"));
}

static bool take_settings(struct dynamic_reader *reader)
{
    struct linked_file *file = reader->file;
    const uint64_t *values = reader->values;

    file->symbolic =
        file->is_program || reader->present[TAG_SYMBOLIC] || values[TAG_FLAGS] & DF_SYMBOLIC;
    file->binds_now = values[TAG_FLAGS] & DF_BIND_NOW;
    file->text_relocations = reader->present[TAG_TEXTREL] || values[TAG_FLAGS] & DF_TEXTREL;
    return take_address(reader, TAG_INIT, &file->init) &&
           take_address(reader, TAG_FINI, &file->fini) &&
           take_array(reader, ARRAY_PREINIT, TAG_PREINIT_ARRAY, TAG_PREINIT_ARRAYSZ) &&
           take_array(reader, ARRAY_INIT, TAG_INIT_ARRAY, TAG_INIT_ARRAYSZ) &&
           take_array(reader, ARRAY_FINI, TAG_FINI_ARRAY, TAG_FINI_ARRAYSZ) &&
           take_address(reader, TAG_PLTGOT, &file->plt_got) &&
           take_address(reader, TAG_TLSDESC_PLT, &file->tls_plt) &&
           take_address(reader, TAG_TLSDESC_GOT, &file->tls_got);
}

/* The C library's start-up code applies the relocations, which must all be IRELATIVE. */
static bool read_static_program(struct dynamic_reader *reader)
{
    struct linked_file *file = reader->file;

    read_static_tables(file);
    *ARRAY_PUSH(file->symbols) = (struct dynamic_symbol){.name = ""};
    reader->present[TAG_RELA] = reader->present[TAG_RELASZ] = true;
    reader->values[TAG_RELA] = file->static_relocations.address;
    reader->values[TAG_RELASZ] = file->static_relocations.size;
    reader->values[TAG_RELAENT] = sizeof(Elf64_Rela);
    if (!dynamic_read_relocations(reader))
        return false;
    FOR_EACH (relocation, file->relocations)
        if (relocation->type != R_X86_64_IRELATIVE || relocation->symbol)
            return fail(reader->error, "it has a relocation that only a dynamic loader applies");
    return dynamic_check_relocations(reader);
}

bool linked_read(const struct input *input, struct linked_file *file, struct error *error)
{
    struct dynamic_reader reader = {
        .file = file, .name_budget = input->size * NAME_BYTES_PER_FILE_BYTE, .error = error};

    *file = (struct linked_file){.input = input_share(input)};
    input_snapshot(&file->input);
    file->is_program = file->input.kind == INPUT_EXECUTABLE;
    if ((!file->is_program && file->input.kind != INPUT_SHARED_LIBRARY) || file->input.foreign)
        return fail(error, "it is not a program or a shared library for x86-64");
    if (!read_program_headers(&reader))
        return false;
    if (file->fixed && !file->dynamic.address && !file->interpreter)
        return read_static_program(&reader);
    return read_dynamic_table(&reader) && take_settings(&reader) &&
           dynamic_read_relocations(&reader) && dynamic_read_symbols(&reader) &&
           dynamic_check_relocations(&reader);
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

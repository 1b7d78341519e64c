/* Indexes the entries of .eh_frame. Their programs are not run until a row is asked for. */
#include "verifier/object/frames.h"

#include "verifier/base/iberty.h"

#include <string.h>

struct frame_reader {
    struct table_reader entry;
    struct unwind_table *table;
    struct position position; /* of the entry */
    uint64_t handlers_budget;
    struct error *error;
};

static bool malformed(const struct frame_reader *reader, const char *problem)
{
    return fail(reader->error, "the .eh_frame entry at %#x %s", reader->position.offset, problem);
}

bool is_gcc_personality_name(const char *name)
{
    return strcmp(name, "__gcc_personality_v0") == 0 || strcmp(name, "__gxx_personality_v0") == 0;
}

static bool is_gcc_personality(const struct object *object, const struct relocation *pointer)
{
    const char *name = pointer ? object->symbols.items[pointer->symbol].name : "";

    if (strncmp(name, "DW.ref.", strlen("DW.ref.")) == 0)
        name += strlen("DW.ref.");
    return is_gcc_personality_name(name);
}

/* Narrows the entry's cursor to its augmentation data, and returns what follows that. */
static struct cursor enter_augmentation(struct table_reader *entry)
{
    struct cursor rest = entry->bytes;

    entry->bytes = cursor_take(&rest, cursor_uleb(&rest));
    return rest;
}

static void leave_augmentation(struct table_reader *entry, struct cursor rest)
{
    if (!entry->bytes.failed)
        entry->bytes = rest;
}

static void read_augmentation(struct table_reader *entry, const char *letters,
                              struct common_entry *common)
{
    struct cursor rest = enter_augmentation(entry);

    for (; *letters && !common->opaque && !entry->bytes.failed; letters++) {
        if (*letters == 'R') {
            common->code_encoding = cursor_byte(&entry->bytes);
        } else if (*letters == 'L') {
            common->handlers_encoding = cursor_byte(&entry->bytes);
        } else if (*letters == 'P') {
            unsigned encoding = cursor_byte(&entry->bytes) & ~POINTER_INDIRECT;

            common->gcc_personality =
                is_gcc_personality(entry->object, unwind_read_pointer(entry, encoding));
        } else {
            common->opaque = *letters != 'S';
        }
    }
    leave_augmentation(entry, rest);
}

/* A relocation in the header that was not read as a pointer would change what was read. One in the
   program, as for DW_CFA_set_loc, only means that the program cannot be followed. */
static bool end_header(struct frame_reader *reader, struct cursor *program)
{
    const struct section *section = reader->entry.section;
    const uint8_t *start = section->bytes + reader->position.offset;

    *program = reader->entry.bytes;
    if (program->failed)
        return malformed(reader, "is cut short, or has a pointer in an unsupported encoding");
    if (relocations_between(section, start, program->end) == reader->entry.relocations_used)
        return true;
    if (relocations_between(section, start, program->next) != reader->entry.relocations_used)
        return malformed(reader, "has a relocation that is not for a pointer");
    cursor_fail(program);
    return true;
}

static bool read_common_entry(struct frame_reader *reader)
{
    struct cursor *bytes = &reader->entry.bytes, program;
    struct common_entry common = {.position = reader->position,
                                  .handlers_encoding = POINTER_OMITTED};
    unsigned version = cursor_byte(bytes);
    const char *letters = (const char *)bytes->next;
    uint64_t return_column;

    cursor_take(bytes, strnlen(letters, cursor_left(bytes)) + 1);
    if (bytes->failed || (version != 1 && version != 3 && version != 4) ||
        (letters[0] && letters[0] != 'z'))
        return malformed(reader, "has an unsupported version or augmentation");
    if (version == 4 && cursor_fixed(bytes, 2) != ABI_WORD)
        return malformed(reader, "has an unsupported size of address");
    common.code_factor = cursor_uleb(bytes);
    common.data_factor = cursor_sleb(bytes);
    return_column = version == 1 ? cursor_byte(bytes) : cursor_uleb(bytes);
    common.augmented = letters[0] == 'z';
    if (common.augmented)
        read_augmentation(&reader->entry, letters + 1, &common);
    if (!end_header(reader, &program))
        return false;
    common.opaque |= return_column != RETURN_ADDRESS_COLUMN;
    unwind_set_initial_row(reader->table->frames, &common, program);
    *ARRAY_PUSH(reader->table->frames->commons) = common;
    return true;
}

static const struct relocation *read_handlers_pointer(struct table_reader *entry,
                                                      const struct common_entry *common)
{
    const struct relocation *pointer = NULL;
    struct cursor rest;

    if (!common->augmented)
        return NULL;
    rest = enter_augmentation(entry);
    if (common->handlers_encoding != POINTER_OMITTED)
        pointer = unwind_read_pointer(entry, common->handlers_encoding);
    leave_augmentation(entry, rest);
    return pointer;
}

/* Other languages mostly borrow GCC's format, so their tables are tried, but prove nothing. */
static bool read_handlers(struct frame_reader *reader, const struct frame_entry *entry,
                          const struct relocation *pointer)
{
    const struct object *object = reader->entry.object;
    bool known = reader->table->frames->commons.items[entry->common].gcc_personality;
    struct position handlers;
    bool read =
        relocation_target(object, pointer, &handlers) &&
        unwind_read_landings(object, entry, handlers, &reader->handlers_budget, reader->table);

    if (known && !read)
        return malformed(reader, "has a malformed exception table");
    if (!known || !object->sections.items[handlers.section].readonly)
        reader->table->unknown_handlers = true;
    return true;
}

static bool read_frame_entry(struct frame_reader *reader, uint32_t common_offset)
{
    const struct object *object = reader->entry.object;
    struct unwind_frames *frames = reader->table->frames;
    struct position wanted = {reader->position.section, common_offset};
    const struct common_entry *common =
        last_starting_by(frames->commons.items, frames->commons.count, sizeof *common, wanted);
    const struct relocation *code, *handlers;
    struct frame_entry entry = {0};
    uint64_t length;

    if (!common || !position_equal(common->position, wanted))
        return malformed(reader, "names no common entry");
    entry.common = (uint32_t)(common - frames->commons.items);
    code = unwind_read_pointer(&reader->entry, common->code_encoding);
    length = unwind_read_encoded(&reader->entry.bytes, common->code_encoding);
    handlers = read_handlers_pointer(&reader->entry, common);
    if (!end_header(reader, &entry.program))
        return false;
    /* `ld -r` clears the pointer to code that it has discarded. */
    if (!code || length == 0)
        return true;
    if (!relocation_target(object, code, &entry.start) ||
        length > object->sections.items[entry.start.section].size - entry.start.offset)
        return malformed(reader, "describes code that is not in this object");
    entry.length = (uint32_t)length;
    *ARRAY_PUSH(frames->entries) = entry;
    return !handlers || read_handlers(reader, &entry, handlers);
}

static bool read_section(struct frame_reader *reader, const struct object *object, uint32_t index)
{
    const struct section *section = &object->sections.items[index];
    struct cursor rest = cursor_over(section->bytes, section->size);

    while (cursor_left(&rest)) {
        uint32_t offset = (uint32_t)(rest.next - section->bytes), distance;
        struct cursor bytes = cursor_take(&rest, cursor_fixed(&rest, sizeof(uint32_t)));

        reader->position = (struct position){index, offset};
        if (rest.failed)
            return malformed(reader, "runs past the end of the section");
        if (cursor_left(&bytes) == 0) {
            if (relocations_between(section, section->bytes + offset, rest.next))
                return malformed(reader, "has a relocation that is not for a pointer");
            continue;
        }
        distance = cursor_fixed(&bytes, sizeof distance);
        reader->entry = (struct table_reader){object, section, bytes, 0};
        if (!(distance ? read_frame_entry(reader, offset + sizeof(uint32_t) - distance)
                       : read_common_entry(reader)))
            return false;
    }
    return true;
}

/* Assemblers list entries in order unless code is spread over sections. */
static void sort_by_start(void *items, size_t count, size_t size)
{
    const char *item = items;

    for (size_t i = 1; i < count; i++, item += size) {
        if (position_order(item, item + size) > 0) {
            qsort(items, count, size, position_order);
            return;
        }
    }
}

static bool put_in_order(struct unwind_table *table, struct error *error)
{
    struct frame_entry *entries = table->frames->entries.items;
    struct landing_range *landings = table->landings.items;

    sort_by_start(entries, table->frames->entries.count, sizeof *entries);
    sort_by_start(landings, table->landings.count, sizeof *landings);
    for (uint32_t i = 1; i < table->frames->entries.count; i++)
        if (range_covers(entries[i - 1].start, entries[i - 1].length, entries[i].start))
            return fail(error, "two .eh_frame entries cover the code at %#x",
                        entries[i].start.offset);
    for (uint32_t i = 1; i < table->landings.count; i++)
        if (range_covers(landings[i - 1].start, landings[i - 1].length, landings[i].start))
            return fail(error, "two exception handlers cover the code at %#x",
                        landings[i].start.offset);
    return true;
}

bool section_holds_frames(const struct section *section)
{
    size_t stem = strlen(".eh_frame");

    return section->bytes && strncmp(section->name, ".eh_frame", stem) == 0 &&
           (section->name[stem] == '\0' || section->name[stem] == '.');
}

bool unwind_read(const struct object *object, struct unwind_table *table, struct error *error)
{
    struct frame_reader reader = {.table = table, .error = error};
    bool read = true;

    *table = (struct unwind_table){.frames = xcalloc(1, sizeof *table->frames)};
    FOR_EACH (section, object->sections)
        reader.handlers_budget += section->bytes ? section->size : 0;
    for (uint32_t i = 0; read && i < object->sections.count; i++)
        if (section_holds_frames(&object->sections.items[i]))
            read = read_section(&reader, object, i);
    if (read && put_in_order(table, error))
        return true;
    unwind_free(table);
    return false;
}

void unwind_free(struct unwind_table *table)
{
    struct unwind_frames *frames = table->frames;

    ARRAY_FREE(table->landings);
    table->frames = NULL;
    if (!frames)
        return;
    FOR_EACH (entry, frames->entries) {
        if (entry->rows)
            ARRAY_FREE(entry->rows->timed);
        free(entry->rows);
    }
    ARRAY_FREE(frames->entries);
    ARRAY_FREE(frames->commons);
    ARRAY_FREE(frames->remembered);
    ARRAY_FREE(frames->current_rows.timed);
    free(frames);
}

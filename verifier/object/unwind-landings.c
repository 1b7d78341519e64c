/* The call-site table of an LSDA, as GCC's personality routines for C and C++ read it. */
#include "verifier/object/frames.h"

/* Returns the call sites' bytes, and what their pads are measured from. */
static struct cursor read_header(struct table_reader *reader, struct position *pad_base,
                                 unsigned *site_encoding)
{
    const uint8_t *start = reader->bytes.next;
    unsigned base_encoding = cursor_byte(&reader->bytes);
    struct cursor sites;

    if (base_encoding != POINTER_OMITTED) {
        const struct relocation *base = unwind_read_pointer(reader, base_encoding);

        if (!base || !relocation_target(reader->object, base, pad_base))
            cursor_fail(&reader->bytes);
    }
    if (cursor_byte(&reader->bytes) != POINTER_OMITTED)
        cursor_uleb(&reader->bytes); /* where the types are */
    *site_encoding = cursor_byte(&reader->bytes);
    sites = cursor_take(&reader->bytes, cursor_uleb(&reader->bytes));
    if (*site_encoding & ~POINTER_FORMAT_MASK ||
        relocations_between(reader->section, start, sites.end) != reader->relocations_used)
        cursor_fail(&sites);
    return sites;
}

static void read_site(const struct object *object, const struct frame_entry *entry,
                      struct position pad_base, struct cursor *sites, unsigned encoding,
                      struct unwind_table *table)
{
    const struct section *pad_section = &object->sections.items[pad_base.section];
    uint64_t start = unwind_read_encoded(sites, encoding);
    uint64_t length = unwind_read_encoded(sites, encoding);
    uint64_t pad = unwind_read_encoded(sites, encoding);

    cursor_uleb(sites); /* the action */
    if (pad == 0 || length == 0)
        return;
    if (start > entry->length || length > entry->length - start || !pad_section->code ||
        pad > pad_section->size - pad_base.offset)
        cursor_fail(sites);
    *ARRAY_PUSH(table->landings) =
        (struct landing_range){.start = {entry->start.section, entry->start.offset + start},
                               .length = (uint32_t)length,
                               .pad = {pad_base.section, pad_base.offset + pad}};
}

bool unwind_read_landings(const struct object *object, const struct frame_entry *entry,
                          struct position handlers, uint64_t *budget, struct unwind_table *table)
{
    const struct section *section = &object->sections.items[handlers.section];
    struct table_reader reader = {.object = object, .section = section};
    struct position pad_base = entry->start;
    uint32_t before = table->landings.count;
    struct cursor sites;
    unsigned encoding;
    size_t size;

    if (!section->bytes || *budget == 0)
        return false;
    reader.bytes = cursor_over(section->bytes + handlers.offset, section->size - handlers.offset);
    sites = read_header(&reader, &pad_base, &encoding);
    size = (size_t)(reader.bytes.next - (section->bytes + handlers.offset));
    if (!reader.bytes.failed)
        *budget -= size < *budget ? size : *budget;
    while (cursor_left(&sites))
        read_site(object, entry, pad_base, &sites, encoding, table);
    if (sites.failed)
        table->landings.count = before;
    return !sites.failed;
}

const struct landing_range *unwind_landing_at(const struct unwind_table *table, struct position at)
{
    const struct landing_range *range =
        last_starting_by(table->landings.items, table->landings.count, sizeof *range, at);

    return range && range_covers(range->start, range->length, at) ? range : NULL;
}

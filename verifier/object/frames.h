/* Between the readers of .eh_frame's entries (unwind.c), of their programs (unwind-rows.c) and of
   the exception tables that they point to (unwind-landings.c). */
#ifndef CERTIFY_OBJECT_FRAMES_H
#define CERTIFY_OBJECT_FRAMES_H

#include "verifier/object/cursor.h"
#include "verifier/object/unwind.h"

/* DW_EH_PE_*: how a pointer is stored. */
enum {
    POINTER_NATIVE = 0x00,
    POINTER_FORMAT_MASK = 0x0f,
    POINTER_PC_RELATIVE = 0x10,
    POINTER_INDIRECT = 0x80,
    POINTER_OMITTED = 0xff
};

enum {
    RETURN_ADDRESS_COLUMN = 16
};

/* A CIE. */
struct common_entry {
    struct position position;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t code_encoding, handlers_encoding;
    bool augmented;
    bool gcc_personality;
    bool opaque; /* its rules are not followed */
    struct unwind_row initial;
};

struct timed_row {
    uint32_t offset; /* from the start of the entry's code */
    struct unwind_row row;
};

struct rows {
    ARRAY(struct timed_row) timed; /* the first is at 0 */
};

/* An FDE. */
struct frame_entry {
    struct position start;
    uint32_t length;
    uint32_t common;
    struct cursor program; /* failed if it cannot be followed */
    struct rows *rows;     /* kept once made, if the program is long */
};

struct unwind_frames {
    ARRAY(struct common_entry) commons; /* by position */
    ARRAY(struct frame_entry) entries;  /* sorted and disjoint */
    ARRAY(struct unwind_row) remembered;
    const struct frame_entry *current;
    struct rows current_rows; /* unless `current` keeps its own */
};

/* Bytes of a section, with a count of the relocations in them that have been understood. */
struct table_reader {
    const struct object *object;
    const struct section *section;
    struct cursor bytes;
    uint32_t relocations_used;
};

/* A number in the format of this encoding. */
uint64_t unwind_read_encoded(struct cursor *bytes, unsigned encoding);

/* The relocation that gives a pointer, or NULL if the pointer is null. Any other fails the reader.
 */
const struct relocation *unwind_read_pointer(struct table_reader *reader, unsigned encoding);

/* How many relocations change the bytes in [start, end). */
uint32_t relocations_between(const struct section *section, const uint8_t *start,
                             const uint8_t *end);

/* Runs a CIE's own program. */
void unwind_set_initial_row(struct unwind_frames *frames, struct common_entry *common,
                            struct cursor program);

/* Appends the landing pads that the table at `handlers` gives `entry`, or none if it is malformed.
   The table's size is taken from `budget`, since many entries could name one huge table. */
bool unwind_read_landings(const struct object *object, const struct frame_entry *entry,
                          struct position handlers, uint64_t *budget, struct unwind_table *table);

static inline bool range_covers(struct position start, uint32_t length, struct position at)
{
    return at.section == start.section && at.offset >= start.offset &&
           at.offset - start.offset < length;
}

#endif

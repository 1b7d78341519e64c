/* What .eh_frame and the exception tables tell the unwinder about each instruction. */
#ifndef CERTIFY_OBJECT_UNWIND_H
#define CERTIFY_OBJECT_UNWIND_H

#include "verifier/base/registers.h"
#include "verifier/object/object.h"

enum unwind_rule_kind {
    UNWIND_SAME,        /* the register still holds the caller's value */
    UNWIND_AT_CFA,      /* it is saved at CFA + offset */
    UNWIND_AT_REGISTER, /* it is saved at `base` + offset */
    UNWIND_REGISTER,    /* it is `base` + offset */
    UNWIND_UNDEFINED,
    UNWIND_OTHER /* an expression that is not followed */
};

struct unwind_rule {
    int32_t offset;
    uint8_t kind; /* enum unwind_rule_kind */
    uint8_t base; /* enum reg */
};

struct unwind_row {
    struct unwind_rule cfa; /* UNWIND_REGISTER, UNWIND_AT_REGISTER or UNWIND_OTHER */
    struct unwind_rule return_address;
    struct unwind_rule saved[GPR_COUNT];
    uint32_t argument_bytes; /* DW_CFA_GNU_args_size: popped before a landing pad is entered */
};

/* An exception in [start, start + length) resumes at `pad`. */
struct landing_range {
    struct position start;
    uint32_t length;
    struct position pad;
};

struct unwind_table {
    ARRAY(struct landing_range) landings; /* sorted and disjoint */
    /* Some handlers may be missing from `landings`: a personality routine is not GCC's own for C
       or C++, or its table is writable. */
    bool unknown_handlers;
    struct unwind_frames *frames;
};

/* Whether the linker makes it a part of .eh_frame. */
bool section_holds_frames(const struct section *section);

/* Whether it is the personality routine of C or of C++. */
bool is_gcc_personality_name(const char *name);

/* Fails if the tables are malformed, or use an encoding that is not supported. */
bool unwind_read(const struct object *object, struct unwind_table *table, struct error *error);
void unwind_free(struct unwind_table *table);

/* The row in force at `at`, or NULL if no entry covers it. It lasts until the next lookup. */
const struct unwind_row *unwind_row_at(struct unwind_table *table, struct position at);

/* Whether the entry for the code at `at` can be cut off at `end`, in its section's bytes, without
   splitting an instruction that the rows depend on. */
bool unwind_may_end_at(struct unwind_table *table, struct position at, const uint8_t *end);

/* The range that covers `at`, or NULL. */
const struct landing_range *unwind_landing_at(const struct unwind_table *table, struct position at);

#endif

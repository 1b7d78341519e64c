/* The claims of all the records in an object's .certify sections. None of them is believed.
   The reader guarantees only their form: indices and spans are in range, positions lie in code
   sections (or at their end), and what is described as sorted is strictly so. */
#ifndef CERTIFY_FORMAT_CERTIFICATE_H
#define CERTIFY_FORMAT_CERTIFICATE_H

#include "verifier/format/signature.h"
#include "verifier/format/types.h"

enum {
    CERTIFICATE_VERSION = 1
};

enum origin {
    ORIGIN_COMPILED,  /* by the plugin */
    ORIGIN_ASSEMBLED, /* by the assembler hook */
    ORIGIN_INFERRED   /* by `certify annotate` */
};

/* The code that one record covers: a whole section, or a part of one after `ld -r`. */
struct record {
    struct position start;
    uint32_t length;
    uint64_t digest;
    uint8_t origin; /* enum origin */
};

/* What an offset in the frame is measured from. */
enum frame_area {
    AREA_ENTRY,    /* rsp on entry, which points at the return address */
    AREA_REALIGNED /* rsp just after it was rounded down */
};

/* Frame bytes whose address the function may hand out. All others are private. */
struct frame_object {
    int32_t offset;
    uint32_t size; /* 0 exposes the address but no bytes; offset + size fits in 31 bits */
    uint8_t area;  /* enum frame_area */
};

enum place_kind {
    PLACE_REGISTER,
    PLACE_SLOT
};

enum place_type {
    TYPE_ANY,
    TYPE_INTEGER,  /* in [low, high], a multiple of 1 << alignment */
    TYPE_POINTER,  /* its base on entering the loop plus [low, high], moving by such multiples */
    TYPE_LOW_BYTES /* as TYPE_INTEGER, but only of its low `width` bytes */
};

/* What a register or a private slot holds on every turn of a loop that changes it. */
struct typed_place {
    int64_t low, high; /* low <= high; INT64_MIN and INT64_MAX are common, and mean no bound */
    int32_t offset;    /* a slot's offset, or an enum reg below GPR_COUNT */
    uint8_t kind;      /* enum place_kind */
    uint8_t area;      /* a slot's enum frame_area */
    uint8_t type;      /* enum place_type */
    uint8_t alignment; /* below 16 */
    uint8_t width;     /* 1, 2 or 4 for TYPE_LOW_BYTES; otherwise 0 */
    bool undefined;    /* it may hold something that was never written */
};

enum label_flag {
    LABEL_DIRECTION_UNKNOWN = 1 << 0,
    LABEL_X87_UNKNOWN = 1 << 1,
    LABEL_X87_VARIES = 1 << 2, /* so it must be emptied before a call or a return */
    LABEL_ALL_FLAGS = (1 << 3) - 1
};

/* A loop head's type, as its difference from the state in which the loop is first entered:
   whatever it does not mention keeps its value. */
struct label_type {
    struct position head;
    uint16_t changed;   /* registers that may hold anything */
    uint16_t undefined; /* registers that may hold something that was never written */
    uint8_t flags;      /* enum label_flag */
    struct span places; /* in `places` */
};

struct function_claim {
    struct position entry;
    uint32_t signature;
    bool from_c;         /* a compiler wrote it */
    bool inlined;        /* the compiler also copied its body into some caller in the unit */
    bool coarse;         /* it can be checked without following ranges of numbers */
    struct span objects; /* in `objects`: sorted by area and offset, and disjoint */
    struct span labels;  /* in `labels`: sorted; their heads may lie in other sections */
};

enum site_kind {
    SITE_CALL,          /* a call or tail call is made with `signature` */
    SITE_TABLE_JUMP,    /* an indirect jump reads a table of `number` entries, for `targets` */
    SITE_COMPUTED_JUMP, /* any other indirect jump within the function, to `targets` */
    SITE_NONLOCAL_JUMP, /* an indirect jump resumes another frame */
    SITE_RECEIVERS,     /* a call may resume at `targets`, with `number` bytes popped */
    SITE_DEAD_END,      /* control never passes on to the next instruction */
    SITE_DEAD_BRANCH,   /* a branch is never taken; for a table, to entries not in `targets` */
    SITE_KIND_COUNT
};

/* A claim about one instruction. It is known by its end, since one of GCC's instructions can be
   several of the processor's, with the transfer of control last. */
struct site_claim {
    struct position end;
    uint8_t kind;        /* enum site_kind */
    uint32_t signature;  /* SITE_CALL only */
    uint32_t number;     /* SITE_TABLE_JUMP and SITE_RECEIVERS only */
    struct span targets; /* in `targets`, sorted; sites may share a span */
};

/* Within one record, calls to a symbol that have no SITE_CALL are made with `signature`.
   The symbol is the one that the relocation at `relocation` names. */
struct import_claim {
    struct position relocation;
    uint32_t signature;
};

/* An inline asm statement's declared contract, in the registers that were chosen for it. */
struct asm_claim {
    struct position start;
    uint32_t length; /* not 0 */
    regset inputs, outputs, clobbers;
    bool clobbers_memory;
    struct span labels; /* of `asm goto`: in `targets`, sorted */
};

struct certificate {
    ARRAY(struct record) records; /* sorted and disjoint; every claim lies within one */
    ARRAY(struct signature) signatures;
    ARRAY(struct function_claim) functions; /* sorted */
    ARRAY(struct site_claim) sites;         /* sorted by end, then by kind */
    ARRAY(struct import_claim) imports;     /* sorted */
    ARRAY(struct asm_claim) statements;     /* sorted and disjoint */
    ARRAY(struct frame_object) objects;
    ARRAY(struct label_type) labels;
    ARRAY(struct typed_place) places;
    ARRAY(struct position) targets;
    /* Empty unless certificate_add_types has read them. It has no blocks. */
    struct type_table types;
};

enum certificate_status {
    CERTIFICATE_READ,
    CERTIFICATE_ABSENT,
    CERTIFICATE_MALFORMED,
    CERTIFICATE_TOO_NEW
};

enum certificate_status certificate_read(const struct object *object,
                                         struct certificate *certificate, struct error *error);

/* Reads the C types ahead of the link, which is left to report any fault in them. */
void certificate_add_types(const struct object *object, struct certificate *certificate);
void certificate_free(struct certificate *certificate);

/* Hashes more bytes into a digest, which starts as 0. */
uint64_t digest_extend(uint64_t digest, const void *bytes, size_t size);

/* The digest that a record of these bytes must carry. */
uint64_t code_digest(const struct object *object, struct position start, uint32_t length);

#endif

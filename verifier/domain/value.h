/* An abstract value is a short linear form over atoms. An atom stands for one 64-bit number that
   the checker does not know, such as the caller's rbx, a section's address or what a load gave. */
#ifndef CERTIFY_DOMAIN_VALUE_H
#define CERTIFY_DOMAIN_VALUE_H

#include "verifier/base/registers.h"
#include "verifier/domain/range.h"

/* From ATOM_HIDDEN on they are addresses, and the later kind is preferred as a form's base. */
enum atom_kind {
    ATOM_NUMBER,             /* `owner` is its trail */
    ATOM_TABLE_ENTRY,        /* a number loaded by the table read `owner` */
    ATOM_SIGNED_TABLE_ENTRY, /* the same, sign-extended */
    ATOM_HIDDEN,             /* any number, but perhaps the private address `owner` + `witness` */
    ATOM_GOT_SLOT,           /* of the symbol `owner` */
    ATOM_SYMBOL,             /* the address of the global symbol `owner` */
    ATOM_SECTION,            /* the address of the section `owner` */
    ATOM_STACK               /* the stack atom `owner`, plus a distance in `range` */
};

enum atom_flag {
    ATOM_HAS_WITNESS = 1 << 0,
    ATOM_ALIGNED_BY_CALLER = 1 << 1, /* its alignment holds only if the caller's stack had it */
    ATOM_REALIGNED = 1 << 2,         /* the base of AREA_REALIGNED */
    ATOM_DYNAMIC = 1 << 3,           /* what lies just above it is an allocation of unknown size */
    ATOM_TRAILS_SUM = 1 << 4         /* its trail is that of its sum with the atom `witness` */
};

struct atom {
    struct range range;
    int32_t witness; /* a value that it has on some path, such as a loop's first turn */
    uint32_t owner;
    uint8_t kind;       /* enum atom_kind */
    uint8_t alignment;  /* it is a multiple of 1 << alignment */
    uint8_t flags;      /* enum atom_flag */
    uint16_t zero_bits; /* further low bits that are known to be clear */
    uint8_t depth;      /* of a stack atom: how many lie above it */
};

/* Atoms that every function starts with. The one in rsp's place is the caller's rsp before the
   call, which DWARF names the CFA. */
enum {
    NO_ATOM,
    ATOM_ENTRY_REGISTER0,
    ATOM_CFA = ATOM_ENTRY_REGISTER0 + GPR_RSP,
    ATOM_RETURN_ADDRESS = ATOM_ENTRY_REGISTER0 + GPR_COUNT,
    FIXED_ATOM_COUNT,
    ATOM_LIMIT = 1 << 22,
    MAX_ALIGNMENT = 15
};

/* What the bytes above a value's width hold. */
enum upper {
    UPPER_UNKNOWN,
    UPPER_ZERO,
    UPPER_SIGN
};

enum taint {
    TAINT_UNDEFINED = 1, /* on some path it comes from something that was never written */
    TAINT_GARBAGE = 2    /* on every path it comes from a register that held nothing */
};

/* The low `width` bytes equal those of base + scale * index + offset. A value of width 0 is
   unknown, and its offset is its trail. Two values that are alike are equal numbers only in the
   bytes that they describe. */
struct value {
    int64_t offset;
    union {
        struct {
            uint32_t base : 24;
            uint32_t width : 4; /* 0, 1, 2, 4 or 8 */
            uint32_t upper : 2; /* enum upper; UPPER_UNKNOWN at widths 0 and 8 */
            uint32_t taint : 2; /* enum taint */
            uint32_t index : 24;
            int32_t scale : 8;
        };
        uint64_t bits;
    };
};

static inline struct value value_unknown(unsigned taint)
{
    return (struct value){.taint = taint};
}

static inline struct value value_at(uint32_t atom, int64_t offset)
{
    return (struct value){.offset = offset, .base = atom, .width = 8};
}

static inline struct value value_constant(int64_t number)
{
    return value_at(NO_ATOM, number);
}

static inline struct value value_plus(struct value value, int64_t number)
{
    value.offset = wrapping_add(value.offset, number);
    return value;
}

static inline struct value value_tainted(struct value value, unsigned taint)
{
    value.taint |= taint;
    return value;
}

static inline bool value_has_atoms(struct value value)
{
    return value.base || value.index;
}

static inline bool value_is_constant(struct value value)
{
    return value.width == 8 && !value_has_atoms(value);
}

/* Alike in all but taint. */
static inline bool value_alike(struct value a, struct value b)
{
    uint64_t taint_bits = value_unknown(TAINT_UNDEFINED | TAINT_GARBAGE).bits;

    return a.offset == b.offset && !((a.bits ^ b.bits) & ~taint_bits);
}

/* Whether the low `bytes` of both are known to be equal. */
static inline bool value_equal(struct value a, struct value b, unsigned bytes)
{
    return a.width >= bytes && b.width >= bytes && a.base == b.base && a.index == b.index &&
           a.scale == b.scale && !(((uint64_t)a.offset ^ (uint64_t)b.offset) & width_mask(bytes));
}

/* What the register held on entry to the function. */
static inline struct value value_of_entry_register(enum reg reg)
{
    return value_at(ATOM_ENTRY_REGISTER0 + reg, reg == GPR_RSP ? -ABI_WORD : 0);
}

/* Whether it is the return address, or the caller's value of one of `registers`. */
static inline bool value_is_saved(struct value value, regset registers)
{
    return value.base < FIXED_ATOM_COUNT && value_alike(value, value_at(value.base, 0)) &&
           regset_has(registers << ATOM_ENTRY_REGISTER0 | REGSET(ATOM_RETURN_ADDRESS), value.base);
}

#endif

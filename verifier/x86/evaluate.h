/* The values and flags that the integer micro-operations yield. */
#ifndef CERTIFY_X86_EVALUATE_H
#define CERTIFY_X86_EVALUATE_H

#include "verifier/x86/semantics.h"

struct evaluation {
    /* Given. The operands are already cut to the micro-operation's size. */
    uint64_t a, b, c;
    uint64_t rflags;
    bool carry; /* the flag that an addition, subtraction or rotation takes in */

    uint64_t value; /* may have bits beyond the size */
    uint16_t flags; /* all six, though a form may write fewer */
    uint16_t undefined_flags;
    bool keeps_flags; /* a shift by zero */
    bool value_is_undefined;
    bool faults;
};

/* For the micro-operations that depend on nothing but their operands and the flags. */
void evaluate_uop(const struct uop *uop, struct evaluation *e);

bool flags_satisfy(uint64_t rflags, enum condition condition);

static inline uint64_t low_bytes(uint64_t value, unsigned size)
{
    return size < 8 ? value & ((UINT64_C(1) << size * 8) - 1) : value;
}

#endif

/* Integer operations on values, in the current state. Operands are as value_widen leaves them,
   and results describe at least the operation's low bytes, or as many as their operands did. */
#ifndef CERTIFY_DOMAIN_ARITHMETIC_H
#define CERTIFY_DOMAIN_ARITHMETIC_H

#include "verifier/domain/machine.h"

/* The same number with a form for all 8 bytes, through a new atom if need be. */
struct value value_widen(struct machine *m, struct value value);

/* The low `bytes` of the value, with `upper` above them. */
struct value value_extend(struct machine *m, struct value value, unsigned bytes, enum upper upper);

struct value value_combine_forms(struct machine *m, struct value a, struct value b, int64_t factor);

/* a + factor * b */
static inline struct value value_combine(struct machine *m, struct value a, struct value b,
                                         int64_t factor)
{
    if (!value_is_constant(b) || a.upper != UPPER_UNKNOWN)
        return value_combine_forms(m, a, b, factor);
    return value_tainted(value_plus(a, (int64_t)((uint64_t)b.offset * (uint64_t)factor)), b.taint);
}

/* Any of the binary micro-operations before UOP_SELECT. */
struct value value_operate(struct machine *m, enum uop_kind kind, struct value a, struct value b,
                           unsigned bytes);

/* Of a quotient or a remainder, if the dividend's high half is 0 and its low half is `a`. */
struct range division_range(const struct machine *m, enum uop_kind kind, struct value a,
                            struct value b, unsigned bytes);

#endif

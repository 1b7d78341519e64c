/* What numbers a value may be on one path, and what a branch adds to that. */
#ifndef CERTIFY_DOMAIN_BOUNDS_H
#define CERTIFY_DOMAIN_BOUNDS_H

#include "verifier/domain/machine.h"

/* An address may be any number. */
struct range atom_range(const struct machine *m, const struct state *s, uint32_t atom);

/* Of the low `bytes`, which must not exceed the value's width. */
struct arc value_arc(const struct machine *m, const struct state *s, struct value value,
                     unsigned bytes);

/* Of all 64 bits. */
struct range value_range(const struct machine *m, const struct state *s, struct value value);

/* Of what is added to an address's base. */
static inline struct range displacement_range(const struct machine *m, const struct state *s,
                                              struct value address)
{
    if (!address.index)
        return range_of(address.offset);
    return range_add(range_scale(atom_range(m, s, address.index), address.scale),
                     range_of(address.offset));
}

/* How many low bits are known to be zero, at most MAX_ALIGNMENT. */
unsigned value_alignment(const struct machine *m, struct value value);

/* The same, without counting on the caller to have aligned the stack. */
static inline unsigned value_own_alignment(const struct machine *m, struct value value)
{
    unsigned flags = atom_of(m, value.base)->flags | atom_of(m, value.index)->flags;

    return flags & ATOM_ALIGNED_BY_CALLER ? 0 : value_alignment(m, value);
}

/* Which of the low 16 bits are known to be clear. */
uint16_t value_zero_bits(const struct machine *m, struct value value);

static inline unsigned number_alignment(int64_t number)
{
    return __builtin_ctzll((uint64_t)number | 1U << MAX_ALIGNMENT);
}

static inline unsigned least_alignment(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* Adds to the current state's bounds that the flags meet `condition`. */
void assume_condition(struct machine *m, enum condition condition);

void bounds_add(struct bounds *bounds, struct bound added);

/* Keeps what holds in both. */
void bounds_merge(struct bounds *into, const struct bounds *from);

#endif

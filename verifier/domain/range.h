/* Sets of integers: intervals of signed 64-bit numbers, and arcs of a circle of 2^n numbers. */
#ifndef CERTIFY_DOMAIN_RANGE_H
#define CERTIFY_DOMAIN_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct range {
    int64_t low, high;
};

/* The span + 1 numbers from `start` onwards, wrapping round. */
struct arc {
    uint64_t start, span;
};

#define RANGE_ALL ((struct range){INT64_MIN, INT64_MAX})

static inline uint64_t width_mask(unsigned bytes)
{
    return bytes >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * bytes) - 1;
}

static inline int64_t sign_extend(uint64_t number, unsigned bytes)
{
    unsigned spare = (64 - 8 * bytes) % 64;

    return (int64_t)(number << spare) >> spare;
}

static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_subtract(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline struct range range_of(int64_t number)
{
    return (struct range){number, number};
}

/* All numbers of fewer than 8 bytes. */
static inline struct range range_of_width(unsigned bytes, bool is_signed)
{
    int64_t most = (int64_t)(width_mask(bytes) >> is_signed);

    return (struct range){is_signed ? -most - 1 : 0, most};
}

static inline bool range_is_all(struct range range)
{
    return range.low == INT64_MIN && range.high == INT64_MAX;
}

static inline bool range_is_exact(struct range range)
{
    return range.low == range.high;
}

static inline bool range_within(struct range inner, struct range outer)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

static inline struct range range_hull(struct range a, struct range b)
{
    return (struct range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/* The machine wraps round, so a sum or a product that overflows may be anything. */
static inline struct range range_add(struct range a, struct range b)
{
    struct range sum;

    if (__builtin_add_overflow(a.low, b.low, &sum.low) ||
        __builtin_add_overflow(a.high, b.high, &sum.high))
        return RANGE_ALL;
    return sum;
}

static inline struct range range_scale(struct range range, int64_t factor)
{
    int64_t first, last;

    if (__builtin_mul_overflow(range.low, factor, &first) ||
        __builtin_mul_overflow(range.high, factor, &last))
        return RANGE_ALL;
    return factor < 0 ? (struct range){last, first} : (struct range){first, last};
}

static inline uint64_t range_span(struct range range)
{
    return (uint64_t)range.high - (uint64_t)range.low;
}

/* The low `bytes` of each number in the range. */
static inline struct arc arc_of_range(struct range range, unsigned bytes)
{
    uint64_t mask = width_mask(bytes), span = range_span(range);

    return (struct arc){(uint64_t)range.low & mask, span < mask ? span : mask};
}

/* The least range that holds the arc's numbers once they are extended to 64 bits. */
static inline struct range range_of_arc(struct arc arc, unsigned bytes, bool is_signed)
{
    struct range all = bytes >= 8 ? RANGE_ALL : range_of_width(bytes, is_signed);
    uint64_t from_low = (arc.start - (uint64_t)all.low) & width_mask(bytes);

    if (arc.span > width_mask(bytes) - from_low)
        return all;
    return (struct range){wrapping_add(all.low, (int64_t)from_low),
                          wrapping_add(all.low, (int64_t)(from_low + arc.span))};
}

/* A part of `a` that holds all that it shares with `b`. Where they share nothing the path cannot
   be taken, and any answer is true. */
static inline struct arc arc_trim(struct arc a, struct arc b, unsigned bytes)
{
    uint64_t mask = width_mask(bytes);
    uint64_t first = (b.start - a.start) & mask, last = (first + b.span) & mask;

    if (first > a.span)
        return (struct arc){a.start, last < a.span ? last : a.span};
    if (last < first)
        return a;
    return (struct arc){b.start & mask, (last < a.span ? last : a.span) - first};
}

static inline struct arc arc_meet(struct arc a, struct arc b, unsigned bytes)
{
    struct arc trimmed = arc_trim(a, b, bytes);

    return trimmed.span <= b.span ? trimmed : b;
}

/* The arc that starts where `a` does and reaches the end of `b`. */
static inline struct arc arc_extend(struct arc a, struct arc b, unsigned bytes)
{
    uint64_t mask = width_mask(bytes), first = (b.start - a.start) & mask;
    uint64_t last = b.span > mask - first ? mask : first + b.span;

    return (struct arc){a.start, last > a.span ? last : a.span};
}

static inline struct arc arc_hull(struct arc a, struct arc b, unsigned bytes)
{
    struct arc from_a = arc_extend(a, b, bytes), from_b = arc_extend(b, a, bytes);

    return from_a.span <= from_b.span ? from_a : from_b;
}

#endif

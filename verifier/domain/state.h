/* What is known at one point of a function. */
#ifndef CERTIFY_DOMAIN_STATE_H
#define CERTIFY_DOMAIN_STATE_H

#include "verifier/domain/value.h"

#include <stddef.h>
#include <string.h>

/* Past these limits the state forgets, which is always sound. */
enum {
    BOUND_LIMIT = 6,
    SLOT_LIMIT = 192,
    SLOT_MAX_SIZE = 255
};

/* On this path the low `width` bytes of an atom lie on an arc. */
struct bound {
    struct arc arc;
    uint32_t atom;
    uint32_t width;
};

struct bounds {
    uint32_t count;
    struct bound items[BOUND_LIMIT];
};

/* The status flags, as the comparison that would have set them. */
struct comparison {
    struct value left, right;
    uint8_t width;      /* 0 if they are unknown */
    bool equality_only; /* only ZF and SF are the comparison's */
    uint8_t taint;
};

struct known_load {
    struct value address, value;
    uint8_t size; /* 0 if there is none */
};

/* Private frame bytes that were written, and what the low bytes of `value` say of them. */
struct slot {
    struct value value;
    int32_t offset;
    uint32_t area : 24; /* a stack atom: rsp's own, or one above it */
    uint32_t size : 8;
};

enum direction {
    DIRECTION_UP,
    DIRECTION_DOWN,
    DIRECTION_UNKNOWN
};

/* In place of the x87 stack's depth. */
enum {
    X87_DEPTH_UNKNOWN = -1,
    X87_DEPTH_VARIES = -2 /* it differs between paths, has run over, or MMX has taken it */
};

struct state {
    struct value reg[GPR_COUNT];
    struct comparison flags;
    struct known_load compared; /* GCC compares a switch's operand in memory, then loads it */
    struct bounds bounds;
    uint32_t inequality; /* the latest that holds: in the machine's, plus 1; or 0 */
    uint8_t direction;   /* enum direction */
    int8_t x87_depth;
    uint16_t slot_count;
    struct slot slots[SLOT_LIMIT]; /* by slot_key, and disjoint */
};

/* Slots are ordered by area, then from high addresses to low, so that a push appends. */
static inline int64_t slot_key(uint32_t area, int64_t offset)
{
    return ((int64_t)area << 33) - offset;
}

/* With no branches, which would be mispredicted. */
static inline regset registers_differing(const struct state *a, const struct state *b)
{
    regset differing = 0;

#pragma GCC unroll 16
    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        differing |= (regset) !!((a->reg[reg].bits ^ b->reg[reg].bits) |
                                 (uint64_t)(a->reg[reg].offset ^ b->reg[reg].offset))
                     << reg;
    return differing;
}

static inline void state_copy(struct state *to, const struct state *from)
{
    memcpy(to, from, offsetof(struct state, slots) + from->slot_count * sizeof(struct slot));
}

#endif

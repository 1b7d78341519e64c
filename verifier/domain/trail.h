/* Where a value came from, when its form no longer says: a parameter, a constant, an address, a
   load from a table, or one of several of these. An unknown value keeps its trail in `offset`, and
   a number's atom in `owner`. No rule depends on a trail, so label types need not mention them: a
   loop head gives each a join, to which the back edges add. */
#ifndef CERTIFY_DOMAIN_TRAIL_H
#define CERTIFY_DOMAIN_TRAIL_H

#include "verifier/domain/machine.h"

/* A trail is an index in the machine's `trails`, above these flags. Each entry register has the
   index of its atom. */
enum {
    NO_TRAIL = 0,
    TRAIL_NARROW = 1 << 0,  /* it is about the low four bytes only */
    TRAIL_NUMERIC = 1 << 1, /* it may lead to numbers alone; no other is worth narrowing */
    TRAIL_LITERAL = 1 << 2, /* in place of the index is the number itself */
    TRAIL_SHIFT = 3
};

enum {
    TRAIL_VALUE_LIMIT = 16
};

static inline uint32_t trail_narrowed(uint32_t trail, unsigned bytes)
{
    if (bytes >= 8)
        return trail;
    return bytes >= 4 && trail & TRAIL_NUMERIC ? trail | TRAIL_NARROW : NO_TRAIL;
}

static inline uint32_t trail_of_entry_register(enum reg reg)
{
    return regset_has(ABI_INTEGER_ARGUMENTS, reg) ? (ATOM_ENTRY_REGISTER0 + reg) << TRAIL_SHIFT
                                                  : NO_TRAIL;
}

static inline struct value value_on_trail(uint32_t trail, unsigned taint)
{
    return (struct value){.offset = trail, .taint = taint};
}

void trails_init(struct machine *m);

uint32_t trail_of_form(struct machine *m, struct value value);

static inline uint32_t trail_of(struct machine *m, struct value value)
{
    return value.width ? trail_of_form(m, value) : (uint32_t)value.offset;
}

/* What a coarse machine keeps of a value. */
static inline struct value value_coarsened(struct machine *m, struct value value)
{
    const struct atom *base = atom_of(m, value.base);
    bool is_number =
        value.base >= FIXED_ATOM_COUNT ? base->kind < ATOM_HIDDEN : !value.base && value.index;

    if (!is_number)
        return value;
    return value_on_trail(base->kind || base->owner ? trail_of_form(m, value) : NO_TRAIL,
                          value.taint);
}

/* An address that lies in a section or a symbol, without its index. */
struct known_value known_at(const struct machine *m, enum known_kind kind, struct value address);

/* Of the word at an address that lies in a section or a symbol, in the current state. */
uint32_t trail_of_load(struct machine *m, struct value address);

uint32_t trail_join_fully(struct machine *m, struct value a, struct value b);

static inline bool value_may_have_trail(struct value value)
{
    return value.width || value.offset;
}

/* Of a value that is one or the other. */
static inline uint32_t trail_join(struct machine *m, struct value a, struct value b)
{
    return value_may_have_trail(a) && value_may_have_trail(b) ? trail_join_fully(m, a, b)
                                                              : NO_TRAIL;
}

/* For a place at a loop head: a trail that is `entering`, or anything that is added to it. */
uint32_t trail_open(struct machine *m, uint32_t entering);
void trail_add(struct machine *m, uint32_t open, struct value found);

/* Nothing more will be added to these nodes, which trail_open made. */
void trails_close(struct machine *m, struct span nodes);

/* Lists all that it may lead to, once every loop is closed. Returns their count, or 0 if one is
   unknown or they are too many. */
unsigned trail_follow(const struct machine *m, uint32_t trail,
                      struct known_value values[TRAIL_VALUE_LIMIT]);

#endif

/* The abstract machine: one function's atoms and frame, and the state that is being stepped.
   It computes effects only. Whether they are allowed is for its observer to say. */
#ifndef CERTIFY_DOMAIN_MACHINE_H
#define CERTIFY_DOMAIN_MACHINE_H

#include "verifier/domain/known.h"
#include "verifier/domain/state.h"
#include "verifier/format/certificate.h"
#include "verifier/x86/semantics.h"

struct access;
struct machine;
struct stack_place;

struct observer {
    void (*access)(struct machine *, const struct access *);
    /* In short, an access through an address of which nothing is known. */
    void (*unknown_access)(struct machine *, bool writes);
    /* A frame address that lies in no frame object has gone where the machine cannot follow. */
    void (*private_escape)(struct machine *, const struct stack_place *);
    /* Likewise an address in one of the object's code sections. */
    void (*code_escape)(struct machine *, struct position);
    /* rsp may have left the stack: it is unknown, or has moved by what may be negative or huge. */
    void (*stack_may_stray)(struct machine *);
    /* rsp is so high that a signal would overwrite the caller's frame. */
    void (*stack_too_high)(struct machine *);
    /* The stack is in use down to this offset from a stack atom, or to who knows where if that is
       NO_ATOM. What lies above `deepest` is not told. */
    void (*stack_used)(struct machine *, uint32_t atom, int64_t offset);
};

/* A load from a section, at `start` plus a multiple of `stride` that lies in `offsets`. */
struct table_read {
    uint32_t section;
    uint32_t size;
    int64_t start;
    struct range offsets;
    uint64_t stride;
    uint32_t trail; /* of what it gives */
};

enum trail_kind {
    TRAIL_END,  /* `first` is in the machine's `trail_ends` */
    TRAIL_JOIN, /* either branch */
    TRAIL_SAME  /* the first branch */
};

struct trail_node {
    enum trail_kind kind;
    uint32_t first, second;
};

/* A branch has shown that these stack addresses differ, and rsp was the first. */
struct inequality {
    struct value rsp, limit;
    int64_t margin; /* so rsp's atom is at least this far above the low end of its range */
};

struct machine {
    const struct object *object;
    const struct observer *observer;
    ARRAY(struct atom) atoms;
    ARRAY(struct table_read) table_reads;
    ARRAY(struct trail_node) trails;
    ARRAY(struct known_value) trail_ends;
    ARRAY(struct inequality) inequalities;
    uint32_t *address_atoms; /* hints, by section, symbol and GOT slot, that keep those unique */

    const struct frame_object *objects;
    uint32_t object_count;
    uint32_t argument_bytes;
    /* A store onto a saved register is reported and then taken not to happen. */
    bool guards_saves;
    /* Constants, addresses and what must be restored are followed, and other numbers are not. */
    bool is_coarse;
    /* Ranges are kept through conditional moves, joins of 32-bit slots and loop heads, which label
       types need not have allowed for. */
    bool follows_clamps;

    bool relies_on_alignment; /* of the stack that the function was given */
    int64_t deepest;          /* the lowest offset from the CFA that the observer has been told */

    struct state *state;
    struct value temporary[TEMPORARY_COUNT];
    struct known_load last_load; /* of the current instruction */
};

void machine_init(struct machine *m, const struct object *object, const struct observer *observer);
void machine_free(struct machine *m);

/* Forgets all atoms, and makes `state` the current one: that on entry to the function. */
void machine_enter(struct machine *m, const struct certificate *certificate,
                   const struct function_claim *function, struct state *state);

/* Whoever steps the machine must give up once this holds, well before atoms outgrow a value. */
static inline bool machine_is_exhausted(const struct machine *m)
{
    return m->atoms.count > ATOM_LIMIT;
}

static inline uint32_t atom_create(struct machine *m, struct atom atom)
{
    *ARRAY_PUSH(m->atoms) = atom;
    return m->atoms.count - 1;
}

/* Good until the next atom is created. */
static inline const struct atom *atom_of(const struct machine *m, uint32_t atom)
{
    return &m->atoms.items[atom];
}

static inline struct value value_fresh(struct machine *m, struct range range, unsigned alignment)
{
    if (range_is_exact(range))
        return value_constant(range.low);
    return value_at(atom_create(m, (struct atom){.range = range, .alignment = alignment}), 0);
}

/* The kind of address that it is, or ATOM_NUMBER. */
static inline enum atom_kind value_region(const struct machine *m, struct value value)
{
    enum atom_kind kind = atom_of(m, value.base)->kind;

    if (kind < ATOM_HIDDEN || value.width != 8 || atom_of(m, value.index)->kind >= kind)
        return ATOM_NUMBER;
    return kind;
}

/* Whether the linker may bind the symbol to something other than its own definition's bytes. */
static inline bool symbol_is_linked(const struct symbol *symbol)
{
    return symbol->binding != BINDING_LOCAL || symbol->type == SYMBOL_IFUNC ||
           !symbol_in_section(symbol);
}

/* The same address from its section, if its base is a symbol that this object defines for good. */
struct value value_in_section(struct machine *m, struct value value);

struct value value_of_position(struct machine *m, struct position position);
struct value value_of_symbol(struct machine *m, uint32_t symbol);
struct value value_of_got_slot(struct machine *m, uint32_t symbol);

#endif

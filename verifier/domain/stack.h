/* The geometry of the stack. Stack atoms form a tree under the CFA: rounding an address down, or
   lowering rsp by an unknown amount, makes a child whose distance from its owner has a range.
   rsp's own atom and those above it are the frame's areas, from which slots are measured. */
#ifndef CERTIFY_DOMAIN_STACK_H
#define CERTIFY_DOMAIN_STACK_H

#include "verifier/domain/machine.h"

struct stack_place {
    uint32_t area;
    struct range offset;
    bool has_witness;
    int64_t witness; /* an offset that it has on some path */
};

/* rsp's atom, or NO_ATOM if rsp is not known to point into the stack. */
static inline uint32_t stack_area(const struct machine *m, const struct state *s)
{
    struct value rsp = s->reg[GPR_RSP];

    return rsp.width == 8 && !rsp.index && atom_of(m, rsp.base)->kind == ATOM_STACK ? rsp.base
                                                                                    : NO_ATOM;
}

/* The nearest atom that both are, or lie under. */
uint32_t stack_common_atom(const struct machine *m, uint32_t a, uint32_t b);

/* The atom itself, or the nearest above it that is not dynamic. */
static inline uint32_t stack_fixed_area(const struct machine *m, uint32_t atom)
{
    while (atom_of(m, atom)->flags & ATOM_DYNAMIC)
        atom = atom_of(m, atom)->owner;
    return atom;
}

/* Offsets from `atom`, measured from `ancestor` instead. */
struct range stack_lift(const struct machine *m, uint32_t atom, struct range offsets,
                        uint32_t ancestor);

/* Where a stack address or a hidden one points, in the innermost area that it is known in. */
struct stack_place stack_locate(const struct machine *m, const struct state *s,
                                struct value address);

/* Whether any of `first` may be the same byte as any of `second`, each from its own atom. */
bool stack_may_overlap(const struct machine *m, uint32_t first_atom, struct range first,
                       uint32_t second_atom, struct range second);

/* Whether the byte at `offset` may lie below rsp + `margin`. */
bool stack_may_be_below(const struct machine *m, const struct state *s, uint32_t area,
                        int64_t offset, int64_t margin);

struct value stack_round_down(struct machine *m, struct value address, unsigned alignment);

/* A new area that lies at `offsets` from `owner`, given as an address with this alignment. */
struct value stack_create_area(struct machine *m, uint32_t owner, struct range offsets,
                               struct value like, unsigned alignment);

static inline void stack_use(struct machine *m, uint32_t atom, int64_t offset)
{
    if (atom == ATOM_CFA) {
        if (offset >= m->deepest)
            return;
        m->deepest = offset;
    }
    m->observer->stack_used(m, atom, offset);
}

/* An open store may reach any byte of an area's frame objects, in the red zone too. */
void stack_use_objects(struct machine *m, uint32_t area);

/* Gives the current state a new rsp, and forgets the slots that this leaves unprotected. */
void stack_set_pointer(struct machine *m, struct value rsp);

/* After a branch on equal flags: a loop that probes the stack ends when rsp reaches a copy. */
void stack_assume_equal(struct machine *m);

/* The area that a certificate means, in an atom's terms; false for one that it cannot name. */
bool stack_name_area(const struct machine *m, uint32_t atom, enum frame_area *area, int64_t *bias);

#endif

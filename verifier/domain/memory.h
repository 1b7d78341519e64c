/* Loads and stores: where each goes, and what it does to the current state. */
#ifndef CERTIFY_DOMAIN_MEMORY_H
#define CERTIFY_DOMAIN_MEMORY_H

#include "verifier/domain/stack.h"

enum frame_fit {
    FIT_INSIDE,
    FIT_UNSURE,
    FIT_BELOW_RED_ZONE,
    FIT_ABOVE_ARGUMENTS,
    FIT_ON_SAVE,       /* the store would overwrite a saved register or the return address */
    FIT_REACHES_SAVE,  /* it has a short reach, and a save lies within that */
    FIT_MAY_BE_ON_SAVE /* it would on some path, if that path can be taken */
};

struct access {
    struct value address;
    struct range reach; /* the bytes that it may touch, from the address */
    bool is_certain;    /* it touches all of them */
    bool writes;
    bool needs_alignment;
    struct value stored;

    /* The machine fills in the rest before the observer sees it. */
    enum atom_kind region;
    struct stack_place place; /* of the address, in the stack and hidden regions */
    enum frame_fit fit;       /* likewise */
};

/* The number, zero-extended, for a size up to 8. */
struct value memory_load(struct machine *m, struct value address, unsigned size);

/* Any other read: the bytes go where the machine does not follow them. */
void memory_read(struct machine *m, struct access *access);

void memory_write(struct machine *m, struct access *access);

#endif

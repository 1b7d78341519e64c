/* Loops that probe the stack, as -fstack-clash-protection makes them: rsp goes down by a fixed
   step until it equals a limit. A label type lets rsp go any distance down. This finds the floor
   that the limit gives it. */
#ifndef CERTIFY_DOMAIN_PROBE_H
#define CERTIFY_DOMAIN_PROBE_H

#include "verifier/domain/machine.h"

/* How a loop was entered. */
struct probe {
    struct value rsp;
    uint32_t inequality;
};

/* After a branch on flags that are not equal. */
void probe_assume_unequal(struct machine *m);

/* At a loop's only back edge. `head` is rsp in the head's state, whose atoms start at
   `first_atom`. Narrows the range of its atom, if the loop is a probe. */
void probe_find_floor(struct machine *m, const struct probe *entry, struct value head,
                      uint32_t first_atom);

#endif

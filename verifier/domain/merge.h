/* Where paths meet: a value, or a state, that describes either of two. */
#ifndef CERTIFY_DOMAIN_MERGE_H
#define CERTIFY_DOMAIN_MERGE_H

#include "verifier/domain/machine.h"

/* Each value is as its own state knows it. */
struct value value_merge(struct machine *m, const struct state *first, struct value a,
                         const struct state *second, struct value b);

int8_t merge_x87_depths(int8_t a, int8_t b);

void state_merge(struct machine *m, struct state *into, const struct state *from);

/* `a` if the flags meet the condition, else `b`; each is bounded by that. Right in its low `size`
   bytes. */
struct value value_select(struct machine *m, enum condition condition, struct value a,
                          struct value b, unsigned size);

#endif

/* What a function's parameter may hold: whatever its callers pass, if they are all known. */
#ifndef CERTIFY_LINK_FACTS_PARAMETERS_H
#define CERTIFY_LINK_FACTS_PARAMETERS_H

#include "verifier/link/facts/facts.h"

/* A value, and the function that makes it. */
struct passed_value {
    const struct known_value *value;
    const struct unit *unit;
    uint32_t function;
};

/* It starts zeroed but for `facts`. If that is NULL, no parameter is followed. */
struct origins {
    struct facts *facts;
    ARRAY(struct passed_value) found;

    uint32_t *latest, *earlier; /* lists of the edges into each node; each entry is 1 too high */
    regset *followed;           /* by node, in this search */
    uint64_t budget;            /* of calls to go through; past it, every parameter is unknown */
};

/* Sets `found` to the `values` of a checked function, with each parameter replaced by all that it
   may hold. False if there are none, or if one is not known. */
bool find_origins(struct origins *origins, const struct unit *unit, uint32_t function,
                  struct span values);

void origins_free(struct origins *origins);

#endif

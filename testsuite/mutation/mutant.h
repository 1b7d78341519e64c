/* Blind changes to an object's code and certificate. */
#ifndef CERTIFY_MUTATION_MUTANT_H
#define CERTIFY_MUTATION_MUTANT_H

#include "testsuite/mutation/image.h"

/* An instruction that the unchanged workload runs. */
struct site {
    const struct placement *placement;
    uint32_t offset;
    uint8_t length;
};

struct sites {
    struct site *items;
    uint32_t count, capacity;
};

struct mutant {
    const struct site *site; /* the original of `unit` is this site's */
    bool changes_code, changes_certificate;
    struct unit unit; /* with fresh digests, as a forger would make them */
};

/* The same seed gives the same mutant, which always differs from its original. */
void mutant_make(struct mutant *mutant, const struct sites *sites, uint64_t seed);

/* The site's bytes in a unit, before relocation. */
const uint8_t *site_bytes(const struct site *site, const struct unit *unit);

#endif

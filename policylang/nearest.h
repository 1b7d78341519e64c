/* Finds the known name that a misspelt one was most likely meant to be. */
#ifndef CERTIFY_POLICYLANG_NEAREST_H
#define CERTIFY_POLICYLANG_NEAREST_H

#include <stddef.h>

enum {
    NEAREST_MAX_LENGTH = 80
};

/* Starts zeroed, but for `wanted`. */
struct nearest {
    const char *wanted;
    size_t distance;
    char hint[NEAREST_MAX_LENGTH + sizeof "; did you mean ''?"]; /* ends a message; may be empty */
};

/* The candidate is the first `length` bytes of `name`. */
void nearest_offer_prefix(struct nearest *nearest, const char *name, size_t length);
void nearest_offer(struct nearest *nearest, const char *name);

#endif

/* Why an input could not be used. Libraries fill one in; only front ends print it. */
#ifndef CERTIFY_BASE_ERROR_H
#define CERTIFY_BASE_ERROR_H

#include <stdbool.h>

struct error {
    char text[512];
};

/* Always false, so that a caller can write `return fail(error, ...)`. */
__attribute__((format(printf, 2, 3))) bool fail(struct error *error, const char *format, ...);

#endif

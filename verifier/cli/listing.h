/* The two views of `certify dump`. Names from the object are printed as they are. */
#ifndef CERTIFY_CLI_LISTING_H
#define CERTIFY_CLI_LISTING_H

#include "verifier/check/interface.h"
#include "verifier/format/names.h"
#include "verifier/x86/decode.h"

#include <stdio.h>

struct listing {
    const struct object *object;
    const struct certificate *certificate;
    const struct interface *interface;
    const struct type_names *names;
    struct decoder *decoder;
    const char *only_function; /* or NULL */
    FILE *output;
};

/* Disassembly, with the type of each label. */
bool list_code(const struct listing *listing, struct error *error);

/* Commitments and obligations. */
void list_interface(const struct listing *listing);

#endif

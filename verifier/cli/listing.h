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
    const char **declarations; /* by symbol: how C spells it, or NULL */
};

/* Disassembly, with the type of each label. */
bool list_code(const struct listing *listing, struct error *error);

/* Commitments and obligations. */
void list_interface(const struct listing *listing);

/* What the listing's two files share. */
const char *listed_name(const struct listing *listing, uint32_t function);
void list_calls(const struct listing *listing, const struct checked_function *function);
void list_system_call(const struct listing *listing, const struct system_call *call);

#endif

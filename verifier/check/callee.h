/* Whom an instruction calls, as far as its own bytes and the claims tell. */
#ifndef CERTIFY_CHECK_CALLEE_H
#define CERTIFY_CHECK_CALLEE_H

#include "verifier/check/code.h"

/* At most one of `symbol` and `position` is set; neither is if the target is computed. */
struct callee {
    uint32_t symbol;
    struct position position;
    uint32_t function; /* the certificate's function that is known to be there, or NO_INDEX */
};

#define COMPUTED_CALLEE ((struct callee){NO_INDEX, {NO_INDEX, 0}, NO_INDEX})

/* Where a direct call or branch goes; false if that is neither code nor a symbol's start. */
bool direct_target(const struct code *code, const struct placed_instruction *at,
                   struct callee *callee);

/* With -fno-plt, a call through the GOT stands for a direct one. Any other is left as it is. */
void aim_through_got(const struct code *code, const struct placed_instruction *at,
                     struct callee *callee);

/* The site's own claim, or else its import's, or else the definition's, or else the psABI's. */
const struct signature *signature_of_call(const struct code *code, struct position site,
                                          const struct claims *claims, const struct callee *callee);

#endif

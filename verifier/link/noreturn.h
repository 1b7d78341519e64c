/* A function's own unit may not know that what it calls never returns. */
#ifndef CERTIFY_LINK_NORETURN_H
#define CERTIFY_LINK_NORETURN_H

#include "verifier/link/symbols.h"

/* Whether the function cannot return without first calling, perhaps through a few others like it,
   something that is known never to return. */
bool never_returns(const struct symbol_table *symbols, struct unit *unit, uint32_t function);

#endif

/* Abstract values and states, as text for people. */
#ifndef CERTIFY_CLI_SPELL_H
#define CERTIFY_CLI_SPELL_H

#include "verifier/domain/machine.h"

#include <stdio.h>

/* Prints what the machine's current state knows: "rbx: caller's rbx, rsp: frame-8, ...".
   Registers and slots of which it knows nothing are left out. */
void spell_state(const struct machine *m, FILE *output);

#endif

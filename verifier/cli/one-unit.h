/* Judges a unit while it is being compiled, skipping all that depends on other units. */
#ifndef CERTIFY_CLI_ONE_UNIT_H
#define CERTIFY_CLI_ONE_UNIT_H

#include "verifier/link/verdict.h"

/* It only borrows what it is given. `object "GLOB"` is matched against `name`. */
struct unit borrowed_unit(const char *name, const struct object *object,
                          const struct certificate *certificate, const struct interface *interface);

/* The verdict points into the unit. */
void judge_one_unit(const struct policy *policy, struct unit *unit, struct verdict *verdict);

#endif

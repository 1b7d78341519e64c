/* Judges a unit while it is being compiled, skipping all that depends on other units. */
#ifndef CERTIFY_CLI_ONE_UNIT_H
#define CERTIFY_CLI_ONE_UNIT_H

#include "verifier/check/interface.h"
#include "verifier/cli/front.h"

/* Prints the findings on stderr. If `enforce` is false they are all warnings, and the status is
   STATUS_ACCEPTED. `name` is the output's: `object "GLOB"` is matched against it. Source lines
   come from the object's DWARF, so the file that it was loaded from must still exist. */
enum exit_status judge_one_unit(const struct policy *policy, bool enforce, const char *name,
                                const struct object *object, const struct certificate *certificate,
                                const struct interface *interface);

/* Whether judge_one_unit would print anything. */
bool one_unit_has_findings(const struct policy *policy, const char *name,
                           const struct object *object, const struct certificate *certificate,
                           const struct interface *interface);

#endif

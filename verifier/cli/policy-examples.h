/* Runs one `example` of a policy: builds its inputs, and judges them as `certify check` would. */
#ifndef CERTIFY_CLI_POLICY_EXAMPLES_H
#define CERTIFY_CLI_POLICY_EXAMPLES_H

#include "policylang/policy.h"

/* If it fails, the reasons are printed. */
bool example_passes(const struct example *example, const char *policy_path);

#endif

/* certify-emit's end of the channel to the plugin. */
#ifndef CERTIFY_EMIT_MESSAGES_H
#define CERTIFY_EMIT_MESSAGES_H

#include "verifier/link/verdict.h"

#include <stdio.h>

void send_policy_files(FILE *channel, const struct policy *policy);

/* What the passes need of a policy that has no mistakes. */
void send_compiled_policy(FILE *channel, const struct policy *policy);

/* `placed` is the judged unit again, with a label at each place. It may be empty. */
void send_findings(FILE *channel, const struct verdict *verdict, const struct object *placed);

#endif

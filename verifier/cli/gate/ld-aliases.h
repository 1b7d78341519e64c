/* mold aborts if it is to write a map and --defsym assigns a symbol. */
#ifndef CERTIFY_CLI_GATE_LD_ALIASES_H
#define CERTIFY_CLI_GATE_LD_ALIASES_H

#include "verifier/cli/gate/ld-command.h"
#include "verifier/cli/gate/stage.h"

/* As stage_link, but that in such a case the map comes from a second link. */
bool link_despite_aliases(const struct ld_command *command, struct stage *stage,
                          const struct link_request *request, struct error *error);

#endif

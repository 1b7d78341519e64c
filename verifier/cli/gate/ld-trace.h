/* Makes units of the files and members that a linker's --trace names. */
#ifndef CERTIFY_CLI_GATE_LD_TRACE_H
#define CERTIFY_CLI_GATE_LD_TRACE_H

#include "verifier/cli/gate/ld-command.h"
#include "verifier/cli/gate/stage.h"

/* Also passes on whatever else the linker printed, and the user asked for. */
bool load_traced_inputs(struct program *program, const struct ld_command *command,
                        const struct stage *stage, struct error *error);

#endif

/* Makes a program of what ld says that it read. */
#ifndef CERTIFY_CLI_GATE_LD_INPUTS_H
#define CERTIFY_CLI_GATE_LD_INPUTS_H

#include "verifier/cli/gate/ld-command.h"
#include "verifier/cli/gate/stage.h"

bool load_linked_inputs(struct program *program, const struct ld_command *command,
                        const struct stage *stage, struct error *error);

/* After a failed link: false if one of the objects that the line names is itself the cause. */
bool named_objects_load(struct program *program, const struct ld_command *command,
                        struct error *error);

/* False if a file is no longer what ld loaded, so that the verdict is about something else. */
bool inputs_unchanged(const struct program *program, const struct ld_command *command,
                      const struct stage *stage, struct error *error);

#endif

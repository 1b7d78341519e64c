/* The gate's side of link-time optimization. The linker gets the configured GCC's own plugin, which
   runs lto-shim.c; what that compiled takes the place of the bytecode in the program. */
#ifndef CERTIFY_CLI_GATE_LD_LTO_H
#define CERTIFY_CLI_GATE_LD_LTO_H

#include "verifier/cli/front.h"
#include "verifier/cli/gate/ld-command.h"
#include "verifier/cli/gate/stage.h"

/* If gcc offered its plugin and the linker can run it, sets `command->lto`, and adds to the
   command's arguments. The others take NULL for none. */
bool lto_open(struct ld_command *command, char **argv, struct error *error);
void lto_close(struct lto *lto);

/* After each run of the linker. */
bool lto_read(const struct ld_command *command, struct stage *stage, struct error *error);

/* Whether a link that failed had got to bytecode, and the status that the gate should then have. */
bool lto_was_tried(const struct lto *lto, enum exit_status *status);

/* The linker loads these after the other objects. */
bool lto_add_units(struct lto *lto, struct program *program, struct error *error);

/* A second run of the linker compiles to other files. */
void lto_follow_relink(const struct lto *lto, struct program *program);

/* Whether the optimizer made this file, or compiled what is at this offset in it. */
bool lto_made(const struct lto *lto, const char *path);
bool lto_compiled(const struct lto *lto, const char *path, uint64_t offset);

/* Without the linker plugin collect2 would link a fat object twice, and the second time compile it.
 */
bool lto_is_not_deferred(const struct ld_command *command, const struct program *program,
                         struct error *error);

#endif

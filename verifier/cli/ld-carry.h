/* Gives a shared library that the gate has accepted its manifest. */
#ifndef CERTIFY_CLI_LD_CARRY_H
#define CERTIFY_CLI_LD_CARRY_H

#include "verifier/cli/stage.h"
#include "verifier/link/program.h"

/* Also audits the result, as its users will, and prints what that finds. Yields an exit status. */
int carry_into_library(const struct program *program, struct stage *stage);

#endif

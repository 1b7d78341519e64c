/* The real assembler: the one that gcc would run if the hook were not in its way. */
#ifndef CERTIFY_EMIT_ASSEMBLER_H
#define CERTIFY_EMIT_ASSEMBLER_H

#include "verifier/base/error.h"

/* These set `arguments[0]`. The first returns only if it fails. */
bool assembler_exec(char **arguments, struct error *error);
/* `status` is as a shell would give it. */
bool assembler_run(char **arguments, int *status, struct error *error);

/* Assembles the compiler's output in silence, with the options that gcc will give the assembler,
   but keeping local labels. False on any failure, which the assembler will meet again. */
bool assembler_rehearse(const char *source, const char *output);

/* The same, for an object that can stand for the real one: a warning is a failure too. `option` is
   one more that gcc will give, or is empty. */
bool assembler_perform(const char *source, const char *output, const char *option);

#endif

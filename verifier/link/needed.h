/* Finds the libraries that a program needs as the loader would, with nothing run. */
#ifndef CERTIFY_LINK_NEEDED_H
#define CERTIFY_LINK_NEEDED_H

#include "verifier/link/program.h"

/* Adds those that are neither among the units nor the toolchain's, and theirs in turn. One that
   is not found is left for the judge to report. `last_folders` is NULL, or has colons between more
   folders to try; then libraries that no program needs are followed too. */
bool program_add_needed(struct program *program, const char *last_folders, struct error *error);

#endif

/* Checks the objects that a link names while the linker is still at work. The linker alone decides
   what is in the program: a unit that was foreseen is used only for the same name and bytes. */
#ifndef CERTIFY_LINK_FORESIGHT_H
#define CERTIFY_LINK_FORESIGHT_H

#include "verifier/link/program.h"

/* On this thread alone. What is not an object, or cannot be read, is passed over. */
void foresee_objects(struct program *program, const name_list *paths);

/* Adds the unit that program_add and program_load would make of the source, if it was foreseen. */
bool take_foreseen(struct program *program, const struct source *source);

void foresight_free(struct foresight *foresight);

#endif

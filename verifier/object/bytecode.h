/* What an object's LTO sections show without being compiled. */
#ifndef CERTIFY_OBJECT_BYTECODE_H
#define CERTIFY_OBJECT_BYTECODE_H

#include "verifier/object/input.h"

struct bytecode {
    ARRAY(char *) names;   /* of the functions and variables that it defines; one may recur */
    ARRAY(char *) options; /* that the compiler recorded, quoted as for a shell */
    bool offloads;         /* some of it is for another processor's compiler */
};

bool input_read_bytecode(const struct input *input, struct bytecode *bytecode, struct error *error);
void bytecode_free(struct bytecode *bytecode);

#endif

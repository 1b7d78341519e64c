/* Reads a linker script as far as the gate needs. What a script does to the output is for the audit
   to judge, so a script that is misread can only be refused wrongly. */
#ifndef CERTIFY_LINK_SCRIPT_H
#define CERTIFY_LINK_SCRIPT_H

#include "verifier/base/array.h"

#include <stdbool.h>
#include <stddef.h>

struct script_assignment {
    char *name;
    char *operand;    /* the one name in the expression, if the rest is arithmetic; or NULL */
    bool is_alias;    /* the operand is all that there is */
    bool is_fallback; /* as with PROVIDE, an object's definition goes first */
};

typedef ARRAY(struct script_assignment) script_assignment_list;

/* As libc.so does. False too for whatever it does not understand. */
bool script_only_names_inputs(const char *text, size_t size);

/* Adds them in the script's order. */
void script_read_assignments(const char *text, size_t size, script_assignment_list *assignments);
void script_assignments_free(script_assignment_list *assignments);

#endif

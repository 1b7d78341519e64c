/* Tells a linker script that only names inputs, as libc.so does, from one that could do more. */
#ifndef CERTIFY_LINK_SCRIPT_H
#define CERTIFY_LINK_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>

/* False too for whatever it does not understand. */
bool script_only_names_inputs(const char *text, size_t size);

#endif

/* Filters over the assembly that GCC printed. */
#ifndef CERTIFY_EMIT_ASSEMBLY_TEXT_H
#define CERTIFY_EMIT_ASSEMBLY_TEXT_H

#include "verifier/object/input.h"

#include <stdio.h>

void print_without_markers(const struct input *assembly, FILE *output);

bool has_debug_information(const struct input *assembly);

/* The result makes the same code, in less than half the time. */
void print_without_debug_information(const struct input *assembly, FILE *output);

#endif

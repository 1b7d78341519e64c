/* Filters over the assembly that GCC printed. */
#ifndef CERTIFY_EMIT_ASSEMBLY_TEXT_H
#define CERTIFY_EMIT_ASSEMBLY_TEXT_H

#include "verifier/object/input.h"

#include <stdio.h>

void print_without_markers(const struct input *assembly, FILE *output);

/* Puts a label at each of the places' offsets in the text, but for those that are 0. */
void print_with_places(const struct input *assembly, const size_t *offsets, size_t count,
                       FILE *output);

bool has_debug_information(const struct input *assembly);

/* The result makes the same code, in less than half the time. */
void print_without_debug_information(const struct input *assembly, FILE *output);

#endif

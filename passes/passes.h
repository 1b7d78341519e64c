/* The passes, which write down what only the compiler knows. docs/compiler.md lists the facts. */
#ifndef CERTIFY_PASSES_PASSES_H
#define CERTIFY_PASSES_PASSES_H

#include <stdio.h>

/* The passes do nothing until they are given somewhere to write. */
void passes_register(const char *plugin_name);
void passes_start_unit(FILE *facts);
void passes_finish_unit(void);

#endif

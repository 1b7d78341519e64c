/* Calls of denied functions that the compiler inlines or expands, and so hides from the gate. */
#ifndef CERTIFY_PASSES_DENIED_CALLS_H
#define CERTIFY_PASSES_DENIED_CALLS_H

#include "passes/gcc.h"

/* Before any builtin is folded. */
void denied_calls_remember(tree function);

/* Once the current function is optimized, so that calls in dead code have gone. */
void denied_calls_describe(void);

#endif

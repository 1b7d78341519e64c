/* The signatures of the unit's own functions. What one must preserve depends on the calls that are
   compiled after it, so they are written last. */
#ifndef CERTIFY_PASSES_DEFINITIONS_H
#define CERTIFY_PASSES_DEFINITIONS_H

#include "passes/facts.h"

/* After expansion, when the parameters' places are as the ABI gave them. */
void definition_start(void);

/* Writes the current function's own fact. False if GCC did not lay out its frame. */
bool definition_describe(void);

/* Writes a call that the current function makes, and notes what that asks of both sides. */
void definition_add_call(rtx_insn *call, unsigned marker, signature *signature);

void definitions_finish(void);

/* The current function's name in the assembly, as the last field of a fact. */
void fact_function_symbol(void);

#endif

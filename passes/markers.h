/* Numbered labels at the edges of instructions. Only valid just before GCC prints the function. */
#ifndef CERTIFY_PASSES_MARKERS_H
#define CERTIFY_PASSES_MARKERS_H

#include "passes/gcc.h"

void markers_start_unit(void);
void markers_start_function(void);

unsigned mark_end(rtx_insn *insn);
unsigned mark_asm_start(rtx_insn *statement);

/* The text of an asm statement, or NULL for any other instruction. */
const char **asm_template(const rtx_insn *insn);

/* Whether the text of any asm statement in the unit has been given one. */
bool markers_are_in_asm(void);

#endif

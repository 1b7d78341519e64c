/* The facts about single instructions. Each of these walks the function just before it is printed.
 */
#ifndef CERTIFY_PASSES_SITES_H
#define CERTIFY_PASSES_SITES_H

#include "passes/gcc.h"

/* Labels that lead to no instruction, as __builtin_unreachable leaves them. */
typedef hash_set<const rtx_insn *> label_set;

/* Fills `dead_labels` for the others. */
void describe_dead_ends(label_set *dead_labels);

/* Runs earlier, just after expansion. */
void remember_result_uses(void);

void describe_calls(void);
void describe_receivers(label_set *dead_labels);
void describe_jumps(label_set *dead_labels);
void describe_asm_statements(label_set *dead_labels);

/* False for the call that stands for vzeroupper. */
bool is_real_call(const rtx_insn *insn);

/* Adds `label` unless it was deleted or is dead; false if it is dead. */
bool add_live_label(vec<rtx_insn *> *labels, rtx label, label_set *dead_labels);

#endif

/* What the unit's code makes of each structure and union, as its source has it. */
#ifndef CERTIFY_PASSES_LAYOUTS_USES_H
#define CERTIFY_PASSES_LAYOUTS_USES_H

#include "passes/gcc.h"

/* Before the current function is optimised. */
void layout_uses_collect(void);

/* One that the unit defines. */
void layout_uses_add_variable(tree variable);

bool layout_is_used(tree type);
bool layout_member_is_used(tree field);

/* Whether the unit allocates, copies or indexes objects of the type. */
bool layout_size_is_used(tree type);

#endif

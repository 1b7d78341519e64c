/* What the unit's code makes of each structure and union, as its source has it. */
#ifndef CERTIFY_PASSES_LAYOUTS_USES_H
#define CERTIFY_PASSES_LAYOUTS_USES_H

#include "passes/gcc.h"

/* Before the current function is optimised. */
void layout_uses_collect(void);

/* There is an object of the type, so the unit relies on its size and on its members'. */
void layout_uses_add_object(tree type);

bool layout_is_used(tree type);

/* Whether the unit allocates, copies or indexes objects of the type. */
bool layout_size_is_used(tree type);

#endif

/* Frame objects: the stack slots that the function may index, or whose address it may hand out. */
#ifndef CERTIFY_PASSES_FRAME_H
#define CERTIFY_PASSES_FRAME_H

#include "passes/gcc.h"

/* For GCC's garbage collector. */
extern const ggc_root_tab frame_roots[];

/* Before expansion, which forgets the list of variables. */
void frame_remember_variables(void);
/* After expansion, when there is no spill slot yet. */
void frame_find_objects(void);
/* Once the frame is laid out. */
void frame_write_objects(void);

#endif

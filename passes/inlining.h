/* Which functions also run as copies inside others, where no call shows it. */
#ifndef CERTIFY_PASSES_INLINING_H
#define CERTIFY_PASSES_INLINING_H

#include "passes/gcc.h"

/* Before anything is inlined. */
void inlining_list_definitions(void);

/* The current function is compiled, so its source has a body. */
void inlining_note_body(void);

/* At the end of the unit, names the definitions that have none. */
void inlining_describe_bodiless(void);

/* Once the inliner has decided, and before its decisions are carried out. */
void inlining_remember(void);

/* Whether the function, or a clone of the same source, was inlined anywhere in the unit. */
bool was_inlined(tree function);

/* The nearest block, from `block` outwards, that is the body of an inlined function; or NULL. */
tree inlined_body(tree block);

/* Keeps those blocks from now on, even if no debug information needs them. */
void inlining_keep_bodies(void);

#endif

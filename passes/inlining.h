/* Which functions also run as copies inside others, where no call shows it. */
#ifndef CERTIFY_PASSES_INLINING_H
#define CERTIFY_PASSES_INLINING_H

#include "passes/gcc.h"

/* Once the inliner has decided, and before its decisions are carried out. */
void inlining_remember(void);

/* Whether the function, or a clone of the same source, was inlined anywhere in the unit. */
bool was_inlined(tree function);

/* The nearest block, from `block` outwards, that is the body of an inlined function; or NULL. */
tree inlined_body(tree block);

/* Keeps those blocks from now on, even if no debug information needs them. */
void inlining_keep_bodies(void);

#endif

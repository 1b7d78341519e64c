/* The unit's block of .certify.types, and the labels that go with it in .certify.names. */
#ifndef CERTIFY_PASSES_LAYOUTS_H
#define CERTIFY_PASSES_LAYOUTS_H

/* Once the unit's symbols are settled, and while its functions still have their parameters. */
void layouts_describe(void);

#endif

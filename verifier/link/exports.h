/* What `toolchain exports` says of the toolchain's names that have no contract. */
#ifndef CERTIFY_LINK_EXPORTS_H
#define CERTIFY_LINK_EXPORTS_H

#include "verifier/link/symbols.h"

/* NULL unless the definition is that of a `toolchain described` library, or, where nothing defines
   the name, would be. */
const struct export_family *export_family_of(const struct program *program, struct binding binding);

#endif

/* Tells the toolchain's own files from their namesakes. The compiler is asked only when needed. */
#ifndef CERTIFY_LINK_TOOLCHAIN_H
#define CERTIFY_LINK_TOOLCHAIN_H

#include "policylang/nearest.h"
#include "policylang/policy.h"

#include <sys/stat.h>

struct toolchain *toolchain_create(const struct policy *policy);
void toolchain_free(struct toolchain *toolchain);

/* Whether the file has a standard name, and is the one that the compiler finds by that name. */
bool toolchain_owns(struct toolchain *toolchain, const char *path);
/* The same for a file that is open already, and was found at `path`. */
bool toolchain_owns_file(struct toolchain *toolchain, const char *path, const struct stat *status);

/* Where the compiler finds its own file of this standard name, or NULL. The caller frees it. */
char *toolchain_path(struct toolchain *toolchain, const char *name);

/* Whether a DT_NEEDED entry with this name means one of the toolchain's libraries. */
bool toolchain_provides(struct toolchain *toolchain, const char *needed);

/* Whether one of the toolchain's shared libraries defines `name`, be it in the program or not. */
bool toolchain_defines(struct toolchain *toolchain, const char *name);
/* The soname of one that does, or NULL. */
const char *toolchain_definer(struct toolchain *toolchain, const char *name);
/* Whether one of them has both names at one address. */
bool toolchain_aliases(struct toolchain *toolchain, const char *name, const char *other);
void toolchain_offer_names(struct toolchain *toolchain, struct nearest *nearest);

#endif

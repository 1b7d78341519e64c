/* Code that link-time optimization merged from several objects. It belongs to none of them, so its
   units have an empty path, which only "*" matches. Each of those objects remains as a husk: a unit
   with no sections, whose local symbols are the names that it defined. Manifests carry both. */
#ifndef CERTIFY_LINK_MERGED_H
#define CERTIFY_LINK_MERGED_H

#include "verifier/link/judge.h"
#include "verifier/object/bytecode.h"

#define MERGED_NAME "<lto>"

/* `archive` is NULL unless the source is a member. The husk borrows the bytecode's names. */
void program_add_husk(struct program *program, const struct source *archive,
                      const struct source *source, const struct bytecode *bytecode);

static inline bool unit_is_merged(const struct unit *unit)
{
    return unit->path[0] == '\0';
}

/* Whether a husk has this name. */
bool was_merged(const struct program *program, const char *function);

/* Whether some statement needs this object's code to stay apart from the others'. */
bool policy_needs_apart(const struct policy *policy, const struct unit *husk);

/* Reports each restriction that is about an object or a function that was merged. */
void check_husks(struct judge *judge);

/* A verdict on a fat object is about its machine code alone. */
void warn_of_bytecode(struct judge *judge);

#endif

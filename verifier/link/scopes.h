/* Finds the code that a scope names. */
#ifndef CERTIFY_LINK_SCOPES_H
#define CERTIFY_LINK_SCOPES_H

#include "verifier/link/program.h"

/* A symbol in the code of a checked unit. */
struct named_code {
    struct unit *unit;
    const struct symbol *symbol;
    uint32_t function; /* the one that starts there, or NO_INDEX */
};

/* The last part of a name that a unit answers to. */
struct named_unit {
    char *name;
    struct unit *unit;
};

/* Each list is built when it is first searched. */
struct function_index {
    ARRAY(struct named_code) entries;
    ARRAY(struct named_unit) units;
    bool built;
};

void function_index_free(struct function_index *index);

/* The symbols called `name`, with GCC's clones and parts of it, such as "name.part.0". */
struct span functions_named(struct function_index *index, struct program *program,
                            const char *name);

struct selected {
    struct unit *unit;
    uint32_t function; /* NO_INDEX for the whole unit */
};

struct selection {
    ARRAY(struct selected) items;
};

/* An object's scope selects foreign units too; a function's selects only checked code. */
void select_scope(struct function_index *index, struct program *program, const struct scope *scope,
                  struct selection *selection);

bool selection_covers(const struct selection *selection, const struct unit *unit,
                      uint32_t function);

/* Whether the unit meets the scope's `of`, or `object`, if it has one. */
static inline bool scope_admits(const struct scope *scope, const struct unit *unit)
{
    return !scope->object.text || unit_matches(unit, scope->object.text);
}

#endif

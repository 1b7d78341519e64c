/* Structural hashes of C's function types: equal, in any unit, for types that are compatible. */
#ifndef CERTIFY_PASSES_TYPES_H
#define CERTIFY_PASSES_TYPES_H

#include "passes/gcc.h"

/* A hash serves only to spell a side of a mismatch. .certify.types spells a global function that
   has a prototype, and a local one can meet a stranger's call only through its address. `callee`
   may be NULL, or no function. */
static inline bool needs_type_hash(tree callee)
{
    if (!callee || TREE_CODE(callee) != FUNCTION_DECL)
        return true;
    if (TREE_PUBLIC(callee))
        return !prototype_p(TREE_TYPE(callee));

    const cgraph_node *function = cgraph_node::get(callee);

    return function && function->address_taken;
}

/* Never 0. The first use of a hash writes the fact that spells it. */
uint64_t function_type_hash(tree type);

/* A definition in the old style has the type of the prototype that would fit it. */
uint64_t definition_type_hash(tree function);

/* Those of a function's type; or, given a definition in the old style, as they are passed. */
void list_parameters(tree function, vec<tree> *parameters);

/* In C. `name` may be empty. The text lasts until the next call. */
const char *spell_declaration(tree type, const char *name);

#endif

/* Structural hashes of C's function types: equal, in any unit, for types that are compatible. */
#ifndef CERTIFY_PASSES_TYPES_H
#define CERTIFY_PASSES_TYPES_H

#include "passes/gcc.h"

/* A global function with a prototype needs no hash, since .certify.types has its declaration. */
static inline bool is_spelled_by_declaration(tree callee)
{
    return callee && TREE_CODE(callee) == FUNCTION_DECL && TREE_PUBLIC(callee) &&
           prototype_p(TREE_TYPE(callee));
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

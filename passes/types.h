/* Structural hashes of C's function types: equal, in any unit, for types that are compatible. */
#ifndef CERTIFY_PASSES_TYPES_H
#define CERTIFY_PASSES_TYPES_H

#include "passes/gcc.h"

/* Never 0. The first use of a hash writes the fact that spells it. */
uint64_t function_type_hash(tree type);

/* A definition in the old style has the type of the prototype that would fit it. */
uint64_t definition_type_hash(tree function);

#endif

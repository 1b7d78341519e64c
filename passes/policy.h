/* The compiled policy, from which the GIMPLE passes are set up. It is empty if there is none. A
   pass says what the source shows, and leaves it to the judge whether the policy objects. */
#ifndef CERTIFY_PASSES_POLICY_H
#define CERTIFY_PASSES_POLICY_H

#include "passes/gcc.h"

struct denial {
    const char *name;
    vec<const char *> excused; /* functions that an exception or a waiver lets call it */
};

struct compiled_policy {
    hash_map<nofree_string_hash, denial> denials; /* by name */
};

extern compiled_policy site_policy;

#endif

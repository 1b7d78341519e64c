/* Calls of denied functions that the source makes and the object does not show. Whether the policy
   objects to one is for the judge to say, as it does of any other call. */
#ifndef CERTIFY_EMIT_SOURCE_CALLS_H
#define CERTIFY_EMIT_SOURCE_CALLS_H

#include "verifier/link/verdict.h"

struct source_call {
    struct position caller; /* its entry */
    const char *callee;
    uint32_t place;
    bool inlined; /* or else it is a builtin */
};

typedef ARRAY(struct source_call) source_call_list;

/* Amends the unit's verdict. */
void judge_source_calls(const struct policy *policy, const struct unit *unit,
                        const source_call_list *calls, struct verdict *verdict);

/* Such a call is in no section, and its offset tells its place. NO_INDEX for a whole unit. */
static inline uint32_t source_call_place(struct position at)
{
    return at.offset - 1;
}

#endif

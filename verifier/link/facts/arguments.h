/* Evaluates a contract's conditions on what the checker knows of one call's arguments. */
#ifndef CERTIFY_LINK_FACTS_ARGUMENTS_H
#define CERTIFY_LINK_FACTS_ARGUMENTS_H

#include "verifier/link/facts/parameters.h"

/* The calls of the function that was last asked about, by position. It starts zeroed, but for
   what `origins` needs. */
struct call_index {
    const struct unit *unit;
    uint32_t function;
    ARRAY(struct call_site) calls;
    struct origins origins;
};

struct callee_contracts {
    const char *name;
    const struct contract *family; /* if not NULL, it stands in for the name's contracts */
};

/* What the mention of `symbol` at `location` uses, by the contracts of `callee`. Unless it is a
   call, through the GOT or not, the address may be called with any arguments. */
capability_set call_uses(struct call_index *index, const struct policy *policy,
                         const struct unit *unit, struct location location, uint32_t symbol,
                         struct callee_contracts callee);

typedef ARRAY(const char *) text_list;

/* Adds the constant strings that an argument of the call at `location` is known to be, if any.
   False if it may be something else, or if there is no call. */
bool call_strings(struct call_index *index, const struct unit *unit, struct location location,
                  enum reg argument, text_list *strings);

void call_index_free(struct call_index *index);

#endif

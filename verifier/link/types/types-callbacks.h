/* What becomes of a pointer that is passed as an argument or stored in a variable: the calls that
   are made through it, there or wherever it is handed on to. */
#ifndef CERTIFY_LINK_TYPES_TYPES_CALLBACKS_H
#define CERTIFY_LINK_TYPES_TYPES_CALLBACKS_H

#include "verifier/link/judge.h"

enum {
    CALLBACK_SIGNATURE_LIMIT = 6,
    VARIABLE_WORD = REG_COUNT
};

struct callback_call {
    const struct signature *signature;
    struct site site;             /* the call itself, or the one that hands the pointer on */
    const struct callback *next;  /* what it is handed to, or NULL */
    const char *library_function; /* that makes the call, by its contract; or NULL */
};

/* One parameter of one function, or one word of a variable. */
struct callback {
    struct unit *unit;      /* NULL if the function is known only by its contract */
    uint32_t function, reg; /* of a variable: its section, and VARIABLE_WORD */
    uint32_t offset;        /* of a variable */
    const char *name;       /* of such a function */
    struct callback_call calls[CALLBACK_SIGNATURE_LIMIT]; /* one for each signature */
    uint32_t call_count;
    bool escapes; /* it also goes where it cannot be followed */
    bool is_queued;
    struct signature declared; /* by the contract */
    ARRAY(struct handover) givers;
};

struct callbacks {
    struct judge *judge;
    htab_t table;
    ARRAY(struct callback *) unexplored, changed;
};

void callbacks_open(struct callbacks *callbacks, struct judge *judge);

/* The word that a store writes, or NULL if no call is seen to go through it. */
const struct callback *callback_stored(struct callbacks *callbacks, const struct unit *unit,
                                       const struct pointer_store *store);

/* The parameter that a direct call's `reg` becomes, or NULL. It lasts as long as `callbacks`. */
const struct callback *callback_of(struct callbacks *callbacks, struct unit *unit,
                                   const struct call_site *call, enum reg reg);
void callbacks_free(struct callbacks *callbacks);

/* The call that `call` is handed on to in the end. */
const struct callback_call *callback_last_call(const struct callback_call *call);

static inline const struct signature *call_site_signature(const struct unit *unit,
                                                          const struct call_site *call)
{
    return call->signature == NO_INDEX ? &signature_unknown
                                       : &unit->certificate.signatures.items[call->signature];
}

/* types-contracts.c */

/* How a function with no certificate calls what it is given in `reg`. False if nothing says. */
bool contract_callback(const struct policy *policy, const char *name, enum reg reg,
                       struct signature *signature);

#endif

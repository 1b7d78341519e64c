/* What happens to an address that the machine stops following. Forgetting must not hide a fault:
   a private frame address that gets out takes the privacy of the word that it points at. */
#ifndef CERTIFY_DOMAIN_ESCAPE_H
#define CERTIFY_DOMAIN_ESCAPE_H

#include "verifier/domain/machine.h"

/* The value has been handed to other code, or stored where nothing is remembered. */
void value_escape(struct machine *m, struct value value);
void escape_registers(struct machine *m, regset registers);

/* An unknown value that may be `value`, as `s` knows it. A private frame address is not an escape
   yet, since the register is often dead; it stays hidden in the result. */
struct value value_hide(struct machine *m, const struct state *s, struct value value);

/* Of two results of value_hide, the one nearer the return address. */
struct value value_worse_hidden(const struct machine *m, struct value a, struct value b);

/* An unknown value made from two of the current state's. */
static inline struct value value_hide_either(struct machine *m, struct value a, struct value b)
{
    if (value_region(m, a) == ATOM_NUMBER && value_region(m, b) == ATOM_NUMBER)
        return value_unknown(0);
    a = value_hide(m, m->state, a);
    return value_worse_hidden(m, a, value_hide(m, m->state, b));
}

#endif

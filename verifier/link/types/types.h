/* Type-safe linking: what the machine signatures of direct calls do not show. */
#ifndef CERTIFY_LINK_TYPES_TYPES_H
#define CERTIFY_LINK_TYPES_TYPES_H

#include "verifier/link/judge.h"

/* All of the following. They need the whole link, so a compilation skips them. */
void check_link_types(struct judge *judge);

/* Notes that `who` has the signature, and how `unit` spells it: by its declaration of `symbol`, or
   else by the signature's own type. `unit` may be NULL, and `symbol` NO_INDEX. */
void note_signature(struct finding *finding, const char *who, const char *role,
                    const struct unit *unit, uint32_t symbol, const struct signature *signature);

/* types-indirect.c */
void check_indirect_calls(struct judge *judge);

/* types-contracts.c: reports constants that are given to a function whose contract writes them. */
void check_written_arguments(struct judge *judge, struct unit *unit);

#endif

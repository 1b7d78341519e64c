/* Runs std/link.policy. Its rules can tell obligations apart only by their traits, so each set of
   traits is judged once, however many calls have it. */
#ifndef CERTIFY_LINK_RULES_RULES_LINK_H
#define CERTIFY_LINK_RULES_RULES_LINK_H

#include "verifier/link/facts/facts.h"

enum trait {
#define TRAIT(id, name, columns) TRAIT_##id,
#define OUTCOME(id, name)
#include "policylang/obligations.def"
};

enum outcome {
#define TRAIT(id, name, columns)
#define OUTCOME(id, name) OUTCOME_##id,
#include "policylang/obligations.def"
    OUTCOME_COUNT
};

/* A bit for each. */
typedef uint32_t trait_set, outcome_set;

/* rules-link.c */
outcome_set judge_traits(struct judge *judge, trait_set traits);
bool never_returns(struct judge *judge, const struct unit *unit, uint32_t function);
void link_rules_free(struct link_rules *rules);

/* facts-obligations.c */
trait_set call_traits(struct judge *judge, const struct call_obligation *call,
                      struct binding callee);
trait_set access_traits(const struct access_obligation *access, struct binding target);
void list_unavoidable_calls(struct judge *judge, struct relation *calls, struct relation *promises);

/* NULL if no unit defines it in a section. */
const struct section *binding_section(struct binding binding);
/* Whether the symbol may be a function that was not checked, and answers for that elsewhere. */
bool is_unchecked_function(struct binding binding);

#endif

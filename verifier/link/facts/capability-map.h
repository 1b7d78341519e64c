/* What each function and object can reach, for commands that describe a program rather than judge
   it. It agrees with `permit only`, and so counts the paths that only may exist. */
#ifndef CERTIFY_LINK_FACTS_CAPABILITY_MAP_H
#define CERTIFY_LINK_FACTS_CAPABILITY_MAP_H

#include "verifier/link/facts/search.h"

struct capability_map {
    struct search search;
    const struct goal *uses[CAPABILITY_COUNT];
    const struct goal *imports, *data_in_code;
};

/* In time linear in the program. */
void capability_map_open(struct capability_map *map, struct facts *facts);
void capability_map_close(struct capability_map *map);

/* What its checked objects and its entry points reach. `unseen` is set as by reaches_unseen_code.
 */
capability_set program_capabilities(struct capability_map *map, bool *unseen);

/* Each `term` below is code, or a checked object. */

capability_set capabilities_reached(struct capability_map *map, certify_term term);
/* Whether it leads to a missing import or to data in code, so that no `permit only` is proved. */
bool reaches_unseen_code(struct capability_map *map, certify_term term);
/* Notes a short way to a use of the capability, and why that is one. Yields the site of the use,
   or NOWHERE if there is none. */
struct site note_way_to_capability(struct capability_map *map, certify_term term,
                                   enum capability capability, struct finding *finding);

#endif

/* What the verifier says of a mutant. */
#ifndef CERTIFY_MUTATION_JUDGE_H
#define CERTIFY_MUTATION_JUDGE_H

#include "testsuite/mutation/monitor.h"

enum verdict {
    VERDICT_ACCEPTED,
    VERDICT_REFUSED,
    VERDICT_CRASHED /* or it refused, and gave no reason */
};

enum {
    FAMILY_SIZE = 32
};

/* Runs the `certify check` on PATH over the image's files, with `substitute` in place of the file
   of `replaced` (if any). A refusal gives the family of its first finding. */
enum verdict judge_files(const struct image *image, const struct unit *replaced,
                         const char *substitute, char family[FAMILY_SIZE]);

/* Whether the property broke through a site that the checker reports as open: a store that hit a
   saved slot or read-only memory, an indirect branch that went astray, or a dead end passed. */
bool broke_through_open_site(const struct image *image, const struct run *run);

#endif

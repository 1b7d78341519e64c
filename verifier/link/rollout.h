/* What `warn`, `until` and `for` add to a verdict, or take from it. */
#ifndef CERTIFY_LINK_ROLLOUT_H
#define CERTIFY_LINK_ROLLOUT_H

#include "verifier/link/verdict.h"

/* The findings from `first` on are the statement's. In a `warn` block they become warnings, but for
   the policy's own mistakes. */
void soften_findings(struct verdict *verdict, const struct statement *statement, uint32_t first);

/* These add warnings: of the relaxations that have expired, and of `for` blocks that did not apply.
 */
void report_lapses(const struct policy *policy, struct verdict *verdict);
void report_skipped_blocks(const struct policy *policy, struct verdict *verdict);

#endif

/* How a seal names the policy that it was made under. */
#ifndef CERTIFY_SEAL_POLICY_DIGEST_H
#define CERTIFY_SEAL_POLICY_DIGEST_H

#include "policylang/policy.h"
#include "verifier/base/error.h"
#include "verifier/seal/seal.h"

/* Of its texts, its modules and the keys that it accepts. No path and no kind of line end alters
   it. It fails if one of those files cannot be read. */
bool policy_digest(const struct policy *policy, uint8_t digest[SEAL_DIGEST_SIZE],
                   struct error *error);

/* The globs of a `for` block, as a seal has them. The caller frees it. */
char *block_label(const struct policy_block *block);

/* Whether the `for` blocks that apply to the policy's output are those that the seal lists. */
bool seal_has_blocks(const struct seal *seal, const struct policy *policy);

#endif

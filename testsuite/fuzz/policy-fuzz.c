/* Any bytes, read as a policy, give statements or mistakes whose places lie in their file. */
#include "policylang/policy.h"

#include <string.h>

static void require_inside(struct policy_place place)
{
    if (place.file && (place.offset > place.file->size || place.line == 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct policy policy = {.purpose = size % 3, .output = "bin/server"};

    /* An absolute include would read this machine's files; a relative one finds no folder. */
    if (memmem(bytes, size, "\"/", 2))
        return -1;
    bool sound = policy_read_text(&policy, "/dev/null/fuzz.policy", (const char *)bytes, size);

    FOR_EACH (mistake, policy.mistakes)
        require_inside(mistake->place);
    FOR_EACH (statement, policy.statements) {
        require_inside(statement->place);
        if (sound && statement_relaxes(statement) && !statement->because.text)
            abort();
    }
    FOR_EACH (contract, policy.contracts) {
        static const struct known_argument known[] = {{true, UINT64_MAX, NULL}, {false, 0, "r"}};
        if (sound && contract < policy.contracts.items + 8)
            contract_uses(&policy, contract->name.text, (struct known_arguments){known, 2});
    }
    policy_free(&policy);
    return 0;
}

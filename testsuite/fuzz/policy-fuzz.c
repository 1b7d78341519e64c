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
    struct policy policy = {0};

    /* An absolute include would read this machine's files; a relative one finds no folder. */
    if (memmem(bytes, size, "\"/", 2))
        return -1;
    bool sound = policy_read_text(&policy, "/dev/null/fuzz.policy", (const char *)bytes, size);

    FOR_EACH (mistake, policy.mistakes)
        require_inside(mistake->place);
    FOR_EACH (statement, policy.statements) {
        require_inside(statement->place);
        if (sound && !statement_restricts(statement) && !statement->because.text)
            abort();
    }
    policy_free(&policy);
    return 0;
}

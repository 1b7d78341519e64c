#include "verifier/base/findings.h"

const struct finding_description finding_descriptions[FINDING_KIND_COUNT] = {
#define FINDING(id, name, message, cause, cure) {name, message, cause, cure},
#include "verifier/base/findings.def"
#undef FINDING
};

const struct open_description open_descriptions[OPEN_CLASS_COUNT] = {
#define OPEN_CLASS(id, name, assumption) {name, assumption},
#include "verifier/base/open-classes.def"
#undef OPEN_CLASS
};

enum finding_kind open_finding(enum open_class kind)
{
    static const enum finding_kind findings[OPEN_CLASS_COUNT] = {
        [OPEN_STORE] = FINDING_OPEN_ACCESS,
        [OPEN_LOAD] = FINDING_OPEN_ACCESS,
        [OPEN_DYNAMIC_STACK] = FINDING_OPEN_STACK,
        [OPEN_UNINITIALIZED] = FINDING_OPEN_VALUE,
        [OPEN_X87] = FINDING_OPEN_ABI,
        [OPEN_ASM_CONTRACT] = FINDING_OPEN_ASM,
        [OPEN_IMPORT] = FINDING_OPEN_IMPORT};

    /* The other classes are about where control goes. */
    return findings[kind] ? findings[kind] : FINDING_OPEN_CONTROL;
}

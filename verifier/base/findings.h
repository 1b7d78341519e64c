/* What certify can find, and what it can leave open. Reports and the manual come from these. */
#ifndef CERTIFY_BASE_FINDINGS_H
#define CERTIFY_BASE_FINDINGS_H

enum finding_kind {
#define FINDING(id, name, message, cause, cure) FINDING_##id,
#include "verifier/base/findings.def"
#undef FINDING
    FINDING_KIND_COUNT
};

struct finding_description {
    const char *name; /* "family" or "family.detail" */
    const char *message;
    const char *cause;
    const char *cure;
};

enum severity {
    SEVERITY_WARNING,
    SEVERITY_UNPROVED,
    SEVERITY_VIOLATED
};

enum open_class {
#define OPEN_CLASS(id, name, assumption) OPEN_##id,
#include "verifier/base/open-classes.def"
#undef OPEN_CLASS
    OPEN_CLASS_COUNT
};

struct open_description {
    const char *name; /* as `deny open` spells it */
    const char *assumption;
};

extern const struct finding_description finding_descriptions[FINDING_KIND_COUNT];
extern const struct open_description open_descriptions[OPEN_CLASS_COUNT];

/* `deny open` reports a site in the family of the property that it leaves unproved. */
enum finding_kind open_finding(enum open_class kind);

#endif

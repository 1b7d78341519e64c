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

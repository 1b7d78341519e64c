/* The kinds of thing that code may do to the world outside it. */
#ifndef CERTIFY_POLICYLANG_CAPABILITIES_H
#define CERTIFY_POLICYLANG_CAPABILITIES_H

#include <stdint.h>

enum capability {
#define CAPABILITY(id, name, meaning) CAPABILITY_##id,
#include "policylang/capabilities.def"
#undef CAPABILITY
    CAPABILITY_COUNT
};

/* A bit for each capability. What is unknown has them all. */
typedef uint32_t capability_set;
#define ALL_CAPABILITIES ((1U << CAPABILITY_COUNT) - 1)

struct capability_description {
    const char *name;
    const char *meaning;
};

extern const struct capability_description capability_descriptions[CAPABILITY_COUNT];

/* CAPABILITY_COUNT if there is none of that name. */
enum capability capability_named(const char *name);

#endif

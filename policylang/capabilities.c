#include "policylang/capabilities.h"

#include <string.h>

const struct capability_description capability_descriptions[CAPABILITY_COUNT] = {
#define CAPABILITY(id, name, meaning) {name, meaning},
#include "policylang/capabilities.def"
#undef CAPABILITY
};

enum capability capability_named(const char *name)
{
    enum capability capability = 0;

    while (capability < CAPABILITY_COUNT &&
           strcmp(capability_descriptions[capability].name, name) != 0)
        capability++;
    return capability;
}

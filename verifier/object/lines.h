/* Source lines from an object's DWARF, which is not read until the first one is asked for. */
#ifndef CERTIFY_OBJECT_LINES_H
#define CERTIFY_OBJECT_LINES_H

#include "verifier/object/object.h"

struct source_line {
    const char *file; /* as the compiler was given it; untrusted text; lasts as the object does */
    unsigned line;
};

/* False if the object does not say. */
bool object_source_line(const struct object *object, struct position at, struct source_line *found);

#endif

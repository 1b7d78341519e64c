/* .certify.names: how C spells the types that signatures know by hash. Nothing is accepted because
   of it. */
#ifndef CERTIFY_FORMAT_NAMES_H
#define CERTIFY_FORMAT_NAMES_H

#include "verifier/object/object.h"

enum {
    NAMES_SIZE_LIMIT = 16 << 20 /* bytes in one object, once decompressed */
};

struct type_name {
    uint64_t type;
    const char *spelling;
};

struct type_names {
    ARRAY(struct type_name) entries; /* by type */
    char *text;                      /* owns the spellings */
};

/* An object without the section has no names. On failure `names` is empty, and still usable. */
bool names_read(const struct object *object, struct type_names *names, struct error *error);
void names_free(struct type_names *names);

/* The producer's own text, or NULL. */
const char *names_find(const struct type_names *names, uint64_t type);

/* By type, for qsort. */
int type_name_order(const void *a, const void *b);

#endif

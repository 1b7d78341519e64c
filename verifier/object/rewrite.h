/* Copies an object file, giving it new certificate sections. */
#ifndef CERTIFY_OBJECT_REWRITE_H
#define CERTIFY_OBJECT_REWRITE_H

#include "verifier/object/object.h"

enum {
    ANCHOR_SIZE = 4
};

/* A field of zeros that an R_X86_64_PC32 relocation ties to `target`. */
struct anchor {
    uint32_t offset;
    struct position target;
};

/* A section that is never loaded, and that the final link drops. If it has anchors, it is kept or
   discarded with the section that the first one names, and joins that section's group. */
struct added_section {
    const char *name;
    ARRAY(uint8_t) bytes;         /* not empty */
    ARRAY(struct anchor) anchors; /* by offset */
};

struct additions {
    ARRAY(struct added_section) sections;
    bool drop_labels; /* those that only `as -L` keeps */
};

void additions_free(struct additions *additions);

/* Writes the file that `object` was read from to `path`, with `additions` in place of any
   certificate sections that it had. `path` is replaced at once or not at all, and may be the
   object's own. */
bool object_rewrite(const struct object *object, const struct additions *additions,
                    const char *path, struct error *error);

#endif

/* Where something stands in a policy's files, and how it is spelt there. */
#ifndef CERTIFY_POLICYLANG_WORD_H
#define CERTIFY_POLICYLANG_WORD_H

#include "verifier/base/array.h"

#include <stdbool.h>
#include <sys/types.h>

/* One reading of a file. A file that is included in two blocks has two. */
struct policy_file {
    const char *path;
    const char *text; /* with no byte order mark, and a zero byte after it */
    uint32_t size;
    dev_t device;
    ino_t inode;
    const struct policy_block *block; /* the innermost one around its `include`, or NULL */
    bool standard;                    /* shipped with certify */
    bool being_read;
    bool redundant; /* another reading says all that this one does */
};

struct policy_place {
    const struct policy_file *file; /* NULL if the mistake is that the policy cannot be read */
    uint32_t line;
    uint32_t offset;
};

/* A name or a string, as the policy spells it. `text` is NULL for one that was left out. */
struct word {
    const char *text;
    struct policy_place place;
};

typedef ARRAY(struct word) word_list;

#endif

/* The last steps of a rewrite: what libbfd has no public way to write, and saving the result. */
#ifndef CERTIFY_OBJECT_FINISH_H
#define CERTIFY_OBJECT_FINISH_H

#include "verifier/base/array.h"
#include "verifier/base/error.h"

/* Both are indices in the ELF file. */
struct tie {
    uint32_t section, to;
};

struct amendments {
    ARRAY(struct tie) signatures; /* a group, and the symbol that names it */
    ARRAY(struct tie) links;      /* a section, and the one whose fate and group it shares */
};

/* Saves the ELF file that is open as `draft`, amended, to `path`. */
bool finish_copy(int draft, const struct amendments *amendments, const char *path,
                 struct error *error);

#endif

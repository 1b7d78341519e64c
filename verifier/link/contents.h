/* A linked file that carries a manifest. Its inputs are rebuilt as units of the program, and the
   audit shows that what the loader maps is those units and nothing else. */
#ifndef CERTIFY_LINK_CONTENTS_H
#define CERTIFY_LINK_CONTENTS_H

#include "verifier/link/program.h"

struct image_finding {
    enum finding_kind kind;
    enum severity severity;
    char *message;
    uint32_t repeats;
};

/* A global name of the library's units, and the dynamic symbol that stands for it. */
struct dynamic_name {
    char *key;
    const struct dynamic_symbol *symbol;
};

struct contents {
    char *path;
    struct linked_file file;
    struct manifest manifest; /* its objects have moved to the units */
    struct span units;        /* in the program's, one for each of the manifest's inputs */
    ARRAY(struct image_finding) findings;
    ARRAY(struct dynamic_name) exports;
    /* What the loader binds, perhaps to the library's own export. The linker bound the rest. */
    ARRAY(struct dynamic_name) imports;
    struct symbol_table *symbols; /* lasts only while the program is being judged */
};

/* Gives the program's last unit its contents, if the library has a manifest. If the units can be
   rebuilt they follow it, and it becomes STANDING_CHECKED. */
void contents_load(struct program *program, const struct input *library);
/* Reads only the image. On failure the contents have a finding. */
bool contents_read_image(struct contents *contents, const struct input *file);
void contents_clear(struct contents *contents);
void contents_free(struct contents *contents);

/* Keeps the first message of each kind and severity. Always false. */
__attribute__((format(printf, 4, 5))) bool contents_report(struct contents *contents,
                                                           enum finding_kind kind,
                                                           enum severity severity,
                                                           const char *format, ...);

/* audit/audit.c */
void audit_image(struct program *program, struct contents *contents);

/* audit/program.c: the program's interpreter, unless it is the psABI's; or NULL. */
const char *foreign_interpreter(const struct linked_file *file);

static inline struct unit *contents_unit(const struct program *program,
                                         const struct contents *contents, uint32_t index)
{
    return &program->units.items[contents->units.first + index];
}

#endif

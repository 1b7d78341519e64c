/* The objects whose bytecode a link compiles. GCC's linker plugin calls each PATH or PATH@OFFSET,
   and a policy knows it by its archive and its name there. */
#ifndef CERTIFY_CLI_GATE_LTO_SOURCES_H
#define CERTIFY_CLI_GATE_LTO_SOURCES_H

#include "verifier/link/merged.h"

struct lto_source {
    char *label;
    struct source *archive; /* or NULL */
    struct source source;
    struct bytecode bytecode;
};

struct lto_sources {
    ARRAY(struct lto_source) list;
    ARRAY(struct lto_archive *) archives;
    htab_t thin_members;
};

/* The linker knows a thin archive's members by their own paths, so the archives must come first.
   Any other path is ignored. */
void lto_sources_offer_archive(struct lto_sources *sources, const char *path);

/* Also refuses bytecode whose options would have the link run, read or write something else. */
bool lto_sources_add(struct lto_sources *sources, const char *label, struct error *error);

/* Adds what was compiled from this source alone, under its name; or, for NULL, from several. */
bool program_add_compiled(struct program *program, struct lto_source *from, const char *path,
                          const struct input *code, struct error *error);

void lto_sources_free(struct lto_sources *sources);

#endif

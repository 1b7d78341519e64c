/* The file in which GCC's linker plugin tells the optimizer what became of each symbol. The
   optimizer takes the bytecode that it is given for all there is, so to compile some objects apart
   it must be told that the others are machine code. */
#ifndef CERTIFY_CLI_GATE_LTO_RESOLUTION_H
#define CERTIFY_CLI_GATE_LTO_RESOLUTION_H

#include "verifier/cli/gate/lto-sources.h"

#include <stdio.h>

struct resolution {
    char *text;
    ARRAY(struct resolved_symbol) symbols;
    struct span *of_source;
    htab_t definitions;
};

/* The file lists the same sources, in the same order. */
bool resolution_read(struct resolution *resolution, const char *path,
                     const struct lto_sources *sources, struct error *error);

/* GCC inlines a weak definition even if it is told that one in machine code has won. So an object
   whose definition lost to one that is apart goes apart too, and is then told nothing. */
void resolution_part_losers(const struct resolution *resolution, bool *apart);
bool resolution_has_loser(const struct resolution *resolution, uint32_t source);

/* Prints the file for one source alone, or else, given NO_INDEX, for all that are not `apart`. */
void resolution_print(const struct resolution *resolution, const struct lto_sources *sources,
                      const bool *apart, uint32_t alone, FILE *stream);

void resolution_free(struct resolution *resolution);

#endif

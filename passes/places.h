/* Numbers for places in the source, by which certify-emit says where a finding is. Unlike markers
   they add nothing to the assembly: a place knows how much of it had been printed. */
#ifndef CERTIFY_PASSES_PLACES_H
#define CERTIFY_PASSES_PLACES_H

#include "passes/gcc.h"

struct place {
    location_t location; /* with its block, which says where it was inlined */
    tree function;
    size_t offset; /* of the end of its instruction in the assembly, or 0 */
};

/* From now on, each instruction that is printed becomes a place. */
void places_start(void);
void place_printed(const rtx_insn *insn, FILE *assembly);

/* For a place in the current function. */
unsigned place_add(location_t location);

/* NULL if there is no such number. */
const place *place_numbered(unsigned long number);

void places_write_offsets(FILE *file);

/* A callback for GCC's garbage collector. */
void places_keep_alive(void *, void *);

#endif

/* Finds where each input section went. Nothing rests on this being right: the audit decides. */
#ifndef CERTIFY_CLI_GATE_LD_PLACE_H
#define CERTIFY_CLI_GATE_LD_PLACE_H

#include "verifier/cli/gate/ld-map.h"
#include "verifier/link/contents.h"

/* How well a section of the object agrees with a row that has its name: 0 if it cannot be the one,
   and more for each symbol that they share. `file` is NULL for a partial link. */
uint32_t row_likeness(const struct link_map *map, const struct map_row *row,
                      const struct linked_file *file, const struct object *object, uint32_t index);

/* Fills in the placements of the manifest's inputs, and its `got`. `files` has the name by which
   the map knows each input. */
void place_by_map(const struct link_map *map, const char *const *files, struct contents *contents);

/* ld-references.c: adds what a map may leave out: the GOT, common symbols and, if the linker
   `folds` identical sections, those that it folded. */
void place_by_references(struct program *parts, struct contents *contents, bool folds);

#endif

/* Reads from ld's map where each input section went. These are only hints for the audit. */
#ifndef CERTIFY_CLI_LD_MAP_H
#define CERTIFY_CLI_LD_MAP_H

#include "verifier/format/manifest.h"

/* Fills in the placements of the manifest's inputs, and its `got`. `files` has the name by which
   the map knows each input. The map is cut up. */
void place_by_map(char *map, const char *const *files, const struct linked_file *library,
                  struct manifest *manifest);

#endif

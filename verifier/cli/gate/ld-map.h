/* A linker's map: where it says that each input section went. These are only hints. */
#ifndef CERTIFY_CLI_GATE_LD_MAP_H
#define CERTIFY_CLI_GATE_LD_MAP_H

#include "verifier/cli/gate/linker.h"
#include "verifier/format/manifest.h"

#include <string.h>

struct map_symbol {
    const char *name;
    uint64_t address;
};

/* Neither name need be unique. */
struct map_row {
    const char *file, *section;
    struct stretch stretch;
    uint32_t first_symbol, symbol_count;
};

struct link_map {
    ARRAY(struct map_row) rows;
    ARRAY(struct map_symbol) symbols;
    uint64_t got; /* or 0 */
    char *text;   /* owns the names */
};

void link_map_read(struct link_map *map, const struct linker *linker, const char *text);
void link_map_free(struct link_map *map);

/* Cuts "FILE:(SECTION)" after the file, and yields the section; or NULL. */
char *split_section_label(char *label);

static inline bool row_holds_commons(const struct map_row *row)
{
    return strcmp(row->section, "COMMON") == 0 || strcmp(row->section, "LARGE_COMMON") == 0 ||
           strcmp(row->section, ".common") == 0;
}

#endif

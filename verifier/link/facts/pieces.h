/* Cuts a unit's data into the objects that an address can lead into. Bytes in a code section that
   were not checked as code are pieces too. */
#ifndef CERTIFY_LINK_FACTS_PIECES_H
#define CERTIFY_LINK_FACTS_PIECES_H

#include "verifier/link/program.h"

/* It reaches as far as the next one, or the end of its section. */
struct piece {
    struct position start;
    const struct symbol *symbol; /* NULL if it has no name */
    uint32_t size;               /* the symbol's, or 0 if nothing says */
};

typedef ARRAY(struct piece) piece_list;

static inline bool holds_addresses(const struct section *section)
{
    return section->loaded && !section->code && section->relocations.count;
}

/* Sorted. A data section that holds no addresses has pieces only for its variables. */
void cut_pieces(const struct unit *unit, piece_list *pieces);

/* The last piece that starts at or before `at` in its section, or NO_INDEX. */
uint32_t piece_at(const piece_list *pieces, struct position at);

/* Where a symbol plus an offset points, kept within its section; nowhere if it is in none. */
struct position position_of(const struct object *object, const struct symbol *symbol,
                            int64_t offset);

#endif

/* How a running process binds a name. The files that are loaded at the start are searched in order.
   For the rest it depends on the modes given to dlopen, which the loader does not tell and which
   can change later: so each definition of the name is a rival, and all must do. */
#ifndef CERTIFY_LINK_RIVALS_H
#define CERTIFY_LINK_RIVALS_H

#include "verifier/link/facts/reach.h"
#include "verifier/object/linked.h"

struct rival {
    struct binding definition;
    const struct unit *file;
    const struct dynamic_symbol *symbol; /* NULL if the file is foreign */
    struct rival *next;
};

/* Notes that a file exports the name. Files come in the order of loading. */
void rivals_offer(struct symbol_table *table, struct global *name, struct rival rival);

/* `use` is the file's own global for the import, and `name` the program's. If the binding is in
   doubt this gives `use` its rivals, and puts the one that the program has chosen in `bound`. */
void rivals_choose(struct symbol_table *table, struct program *program, const struct unit *file,
                   struct global *use, const struct global *name,
                   const struct dynamic_symbol *import, struct binding *bound);

/* What leads to one rival leads to them all. */
void reach_add_rival_edges(struct reach *reach);

#endif

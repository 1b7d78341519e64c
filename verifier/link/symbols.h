/* Binds each use of a name to the definition that ld would choose. */
#ifndef CERTIFY_LINK_SYMBOLS_H
#define CERTIFY_LINK_SYMBOLS_H

#include "verifier/link/program.h"

struct binding {
    const char *name;            /* after --wrap, and with no version */
    struct unit *unit;           /* NULL if nothing defines it, or if the linker does */
    const struct symbol *symbol; /* NULL if nothing defines it */
    uint32_t likely_function;    /* a guess, which saves binding_function a search if it is right */
};

/* The symbol of a mark or a number that a script or --defsym gives. */
extern const struct symbol assigned_symbol;

struct global {
    const char *key;         /* the name, with its version unless that is the default one */
    bool imported;           /* checked code uses it, and nothing defines it */
    bool exported;           /* by the linked file that it belongs to */
    bool run_by_loader;      /* as a library's DT_INIT or DT_FINI */
    bool called_by_foreign;  /* and judged for that */
    struct binding shared;   /* its first definition in a shared library */
    bool shared_has_version; /* so it does not stand in for other versions */
    struct rival *rivals;    /* see verifier/link/rivals.h */

    hashval_t hash; /* of the key */

    /* What the audit of a library has seen of its uses. */
    bool bound_inside;
    uint32_t dynamic_symbol; /* or 0 */

    /* Every use reads these, so they come last, beside the key. */
    struct binding definition;
    uint64_t function_type; /* the definition's number among the program's types, or 0 */
    struct global *wrapper; /* what an undefined symbol of this name stands for instead */
    uint8_t known_to;       /* a bit for the standing of each unit that uses or defines it */
};

/* The names of one link. A checked library has a table of its own. */
struct symbol_table {
    const struct program *program;
    const struct contents *library; /* or NULL */
    htab_t globals;
    struct objalloc *storage;
};

/* Also fills in each unit's `globals` and `discarded`. */
void symbols_resolve(struct symbol_table *table, struct program *program);

/* Likewise for a library's units alone, as its own link left them. */
void symbols_resolve_library(struct symbol_table *table, struct program *program,
                             const struct contents *library);
void symbols_free(struct symbol_table *table);

/* Zeroed memory that lasts as long as the table. */
void *symbols_allocate(struct symbol_table *table, size_t size);

/* NULL if no unit mentions the name. */
struct global *symbols_find(const struct symbol_table *table, const char *name);

/* What the unit's symbol number `index` means in the linked program. */
struct binding symbols_bind(const struct symbol_table *table, struct unit *unit, uint32_t index);

/* Speeds up binding the unit's symbols, whose definitions lie all over a large program's memory. */
void symbols_prefetch(const struct unit *unit);

/* The checked function that starts where the symbol points, or NO_INDEX. */
uint32_t binding_function(struct binding binding);

static inline bool binding_is_foreign(struct binding binding)
{
    return binding.unit && binding.unit->standing != STANDING_CHECKED;
}

/* Foreign code uses the name, or has a definition of it that this one may replace. */
static inline bool global_known_to_foreign(const struct global *global)
{
    return global->known_to & ~(1U << STANDING_CHECKED);
}

#endif

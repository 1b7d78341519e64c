/* .certify.types: the C types of the global names that an object defines and uses, as a graph with
   no names in it. It is the producer's word. The reader guarantees only that indices are in range
   and that sizes and offsets are below their limit: a type may contain itself. */
#ifndef CERTIFY_FORMAT_TYPES_H
#define CERTIFY_FORMAT_TYPES_H

#include "verifier/format/types-layout.h"
#include "verifier/object/object.h"

enum {
    TYPES_SIZE_LIMIT = 16 << 20 /* bytes in one object */
};

enum type_sort {
    SORT_VOID,
    SORT_INTEGER, /* enumerations too */
    SORT_FLOAT,
    SORT_X87,
    SORT_POINTER,
    SORT_ARRAY, /* vectors and complex numbers too */
    SORT_FUNCTION,
    SORT_OPAQUE, /* a structure or a union of whose members the unit makes nothing */
    SORT_STRUCT,
    SORT_UNION
};

struct type_node {
    uint64_t size;       /* in bytes; 0 if it is unknown */
    uint32_t target;     /* what a pointer points to, an array holds or a function returns */
    struct span members; /* or parameters */
    uint32_t label;      /* of a structure or a union; its members' follow */
    uint16_t name_set, name_order; /* hashes of the members' names, in any order and in theirs */
    uint8_t kind;                  /* enum type_sort */
    uint8_t tag;                   /* a hash; 0 if it has none */
    bool is_signed, is_variadic, is_unprototyped;
    bool relies_on_size; /* the unit allocates, copies or indexes such objects */
};

struct type_member {
    uint64_t offset, width; /* in bits */
    uint32_t type;
};

struct declaration {
    uint32_t symbol; /* a global of the object's */
    uint32_t type;
    uint32_t label;
    uint8_t flags; /* enum declaration_flag */
};

/* What one compilation wrote. */
struct type_block {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t end_label; /* just past its last */
};

struct type_table {
    ARRAY(struct type_node) types;
    ARRAY(struct type_member) members;
    /* By symbol. After `ld -r` a symbol may have several; the strongest definition is first. */
    ARRAY(struct declaration) declarations;
    ARRAY(struct type_block) blocks;
};

/* An object without the section has no declarations. On failure the table is empty. */
bool types_read(const struct object *object, struct type_table *table, struct error *error);
void types_free(struct type_table *table);

/* Where the symbol's declaration is if each global has one; or NULL. */
static inline const struct declaration *types_likely(const struct type_table *table,
                                                     uint32_t symbol)
{
    uint32_t index = table->declarations.count ? symbol - table->declarations.items->symbol : 0;

    return index < table->declarations.count ? &table->declarations.items[index] : NULL;
}

/* The symbol's first declaration, or NULL. */
const struct declaration *types_find(const struct type_table *table, uint32_t symbol);

#endif

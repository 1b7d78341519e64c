/* What the writer and the reader of .certify.types agree on. docs/format.md explains it. */
#ifndef CERTIFY_FORMAT_TYPES_LAYOUT_H
#define CERTIFY_FORMAT_TYPES_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

#define TYPE_SIZE_LIMIT (UINT64_C(1) << 48)

enum {
    TYPES_VERSION = 1,
    FORM_BITS = 3,
    DECLARATION_FLAG_BITS = 4,
    MEMBER_IS_PLACED = 0, /* in place of a member's type, which cannot be void */
    LABEL_SEPARATOR = '\t',
    LABEL_FIELD_SEPARATOR = ';',
    LABEL_OWN_NAME = '@' /* in a spelling, for the name of the member or the symbol */
};

/* The nodes that every block starts with. */
enum scalar {
    SCALAR_VOID,
    SCALAR_SIGNED,                       /* of 1, 2, 4, 8 and 16 bytes */
    SCALAR_UNSIGNED = SCALAR_SIGNED + 5, /* likewise */
    SCALAR_FLOAT = SCALAR_UNSIGNED + 5,  /* of 2, 4, 8 and 16 bytes */
    SCALAR_X87 = SCALAR_FLOAT + 4,
    SCALAR_COUNT
};

enum node_form {
    FORM_POINTER,
    FORM_ARRAY,
    FORM_FUNCTION,
    FORM_VARIADIC,
    FORM_UNPROTOTYPED,
    FORM_OPAQUE,
    FORM_STRUCT,
    FORM_UNION
};

enum declaration_flag {
    DECLARATION_DEFINES = 1 << 0,
    DECLARATION_YIELDS = 1 << 1, /* of a definition: it is weak or common */
    DECLARATION_WRITES = 1 << 1, /* of any other: the unit assigns to it */
    DECLARATION_THREAD_LOCAL = 1 << 2,
    DECLARATION_NEXT_NODE = 1 << 3 /* its type is left out */
};

/* FNV-1a, with its high half folded into the low. */
static inline uint64_t types_hash(const void *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

/* The type that DECLARATION_NEXT_NODE stands for once a declaration has had `type`: the node after
   the highest so far. */
static inline uint64_t next_node_after(uint64_t next, uint64_t type)
{
    return type < next ? next : (type | 1) + 1;
}

/* Where a member lies unless it says otherwise, in bits. `grain` is its size in bytes, or that of
   its elements, and `end` is where the one before it ends. */
static inline uint64_t usual_member_offset(uint64_t end, uint64_t grain)
{
    uint64_t alignment = 8 * ((grain | 8) & -(grain | 8));

    return (end + alignment - 1) & -alignment;
}

#endif

/* A byte of an object file. */
#ifndef CERTIFY_BASE_POSITION_H
#define CERTIFY_BASE_POSITION_H

#include <stdbool.h>
#include <stdint.h>

struct position {
    uint32_t section; /* index in the object's sections; NO_INDEX is nowhere */
    uint32_t offset;
};

static inline bool position_equal(struct position a, struct position b)
{
    return a.section == b.section && a.offset == b.offset;
}

static inline int position_compare(struct position a, struct position b)
{
    uint64_t left = (uint64_t)a.section << 32 | a.offset;
    uint64_t right = (uint64_t)b.section << 32 | b.offset;

    return (left > right) - (left < right);
}

/* For qsort and bsearch, over any struct whose first member is a position. */
static inline int position_order(const void *a, const void *b)
{
    return position_compare(*(const struct position *)a, *(const struct position *)b);
}

#endif

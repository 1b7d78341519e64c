/* A byte of an object file. */
#ifndef CERTIFY_BASE_POSITION_H
#define CERTIFY_BASE_POSITION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct position {
    uint32_t section; /* index in the object's sections; NO_INDEX is nowhere */
    uint32_t offset;
};

static inline bool position_equal(struct position a, struct position b)
{
    return a.section == b.section && a.offset == b.offset;
}

static inline uint64_t position_rank(struct position position)
{
    return (uint64_t)position.section << 32 | position.offset;
}

static inline int position_compare(struct position a, struct position b)
{
    uint64_t left = position_rank(a), right = position_rank(b);

    return (left > right) - (left < right);
}

/* For qsort and bsearch, over any struct whose first member is a position. */
static inline int position_order(const void *a, const void *b)
{
    return position_compare(*(const struct position *)a, *(const struct position *)b);
}

/* The last of such structs, which are sorted, that is not after `at`; or NULL. The search has no
   branch to mispredict. */
static inline const void *last_starting_by(const void *items, size_t count, size_t size,
                                           struct position at)
{
    const char *last = items;

    if (!count || position_order(last, &at) > 0)
        return NULL;
    for (; count > 1; count -= count / 2) {
        const char *middle = last + count / 2 * size;

        last = position_rank(*(const struct position *)middle) <= position_rank(at) ? middle : last;
    }
    return last;
}

#define LAST_STARTING_BY(array, at) \
    last_starting_by((array).items, (array).count, sizeof *(array).items, at)

#endif

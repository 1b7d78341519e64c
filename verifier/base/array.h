/* Growable arrays. A zeroed array is empty; pushing may move the items. */
#ifndef CERTIFY_BASE_ARRAY_H
#define CERTIFY_BASE_ARRAY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY(type)        \
    struct {               \
        type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

/* An index that names nothing. */
#define NO_INDEX UINT32_MAX

void *array_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size);

#define ARRAY_RESERVE(array, needed)                                                   \
    (!(array).items || (needed) > (array).capacity                                     \
         ? (void)((array).items = array_grow((array).items, &(array).capacity, needed, \
                                             sizeof(__typeof__(*(array).items))))      \
         : (void)0)

/* Yields a pointer to a new last item, which the caller fills: *ARRAY_PUSH(list) = item. */
#define ARRAY_PUSH(array) \
    (ARRAY_RESERVE(array, (size_t)(array).count + 1), &(array).items[(array).count++])

#define ARRAY_SORT(array, compare)                                                          \
    ((array).count > 1                                                                      \
         ? qsort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare) \
         : (void)0)

/* The item of a sorted array that compares equal to `key`, or NULL. */
#define ARRAY_SEARCH(array, key, compare)                                                          \
    ((array).count                                                                                 \
         ? bsearch(key, (array).items, (array).count, sizeof(__typeof__(*(array).items)), compare) \
         : NULL)

/* Asks for the first page of the items, ahead of a walk that starts too cold for the processor to
   guess. */
#define ARRAY_PREFETCH(array)                                                              \
    for (size_t at = 0; at < (array).count * sizeof *(array).items && at < 4096; at += 64) \
    __builtin_prefetch((const char *)(array).items + at, 0, 2)

#define ARRAY_FREE(array) \
    (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator. */
#define FOR_EACH(item, array)                              \
    for (__typeof__(&*(array).items) item = (array).items; \
         item && item < (array).items + (array).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A run of items in an array that several owners share. */
struct span {
    uint32_t first, count;
};

#endif

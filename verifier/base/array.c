#include "verifier/base/array.h"

#include "verifier/base/iberty.h"

void *array_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = needed < 8 ? 8 : needed + needed / 2;

    if (grown > UINT32_MAX)
        xmalloc_failed(SIZE_MAX);
    *capacity = (uint32_t)grown;
    return xrealloc(items, grown * item_size);
}

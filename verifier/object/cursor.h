/* Reads little-endian and LEB128 numbers from untrusted bytes. After a failure every read yields
   0, so a caller need only look at `failed` before it relies on what it has read. */
#ifndef CERTIFY_OBJECT_CURSOR_H
#define CERTIFY_OBJECT_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *next, *end;
    bool failed;
};

static inline struct cursor cursor_over(const uint8_t *bytes, size_t size)
{
    return (struct cursor){bytes, size ? bytes + size : bytes, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static inline uint64_t cursor_fail(struct cursor *cursor)
{
    cursor->next = cursor->end;
    cursor->failed = true;
    return 0;
}

/* Passes over `size` bytes, and returns a cursor on them alone. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->next;

    if (size > cursor_left(cursor))
        cursor_fail(cursor);
    else
        cursor->next += size;
    return (struct cursor){start, cursor->failed ? start : cursor->next, cursor->failed};
}

/* `size` is at most 8. */
static inline uint64_t cursor_fixed(struct cursor *cursor, unsigned size)
{
    uint64_t value = 0;

    if (size > cursor_left(cursor))
        return cursor_fail(cursor);
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)*cursor->next++ << 8 * i;
    return value;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return (uint8_t)cursor_fixed(cursor, 1);
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    uint64_t value = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = cursor_byte(cursor);

        if (shift == 63 && byte > 1)
            return cursor_fail(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return cursor->failed ? 0 : value;
    }
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    uint64_t value = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = cursor_byte(cursor);

        if (shift == 63 && byte != 0 && byte != 0x7f)
            return (int64_t)cursor_fail(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte >= 0x80)
            continue;
        if (shift < 63 && byte & 0x40)
            value |= UINT64_MAX << (shift + 7);
        return cursor->failed ? 0 : (int64_t)value;
    }
}

#endif

#include "verifier/format/names.h"

#include "verifier/base/iberty.h"
#include "verifier/object/cursor.h"

#include <string.h>
#include <zstd.h>

/* Appends what the section's frames hold. Each frame states its size, so nothing is guessed. */
static bool decompress(const struct section *section, char **text, size_t *size,
                       struct error *error)
{
    size_t total = 0, written;

    for (struct cursor rest = cursor_over(section->bytes, section->size); cursor_left(&rest);) {
        size_t packed = ZSTD_findFrameCompressedSize(rest.next, cursor_left(&rest));
        unsigned long long plain = ZSTD_getFrameContentSize(rest.next, cursor_left(&rest));

        if (ZSTD_isError(packed) || plain == ZSTD_CONTENTSIZE_ERROR ||
            plain == ZSTD_CONTENTSIZE_UNKNOWN)
            return fail(error, NAMES_SECTION " is not a series of zstd frames of stated size");
        if (plain > NAMES_SIZE_LIMIT - *size - total)
            return fail(error, NAMES_SECTION " is past the limit of %d bytes", NAMES_SIZE_LIMIT);
        total += plain;
        cursor_take(&rest, packed);
    }
    *text = xrealloc(*text, *size + total);
    written = ZSTD_decompress(*text + *size, total, section->bytes, section->size);
    if (written != total)
        return fail(error, NAMES_SECTION " does not decompress");
    *size += total;
    return true;
}

static bool index_entries(struct type_names *names, size_t size, struct error *error)
{
    struct cursor rest = cursor_over((const uint8_t *)names->text, size);

    while (cursor_left(&rest)) {
        struct type_name name = {.type = cursor_fixed(&rest, sizeof name.type)};

        name.spelling = (const char *)rest.next;
        cursor_take(&rest, strnlen(name.spelling, cursor_left(&rest)) + 1);
        *ARRAY_PUSH(names->entries) = name;
    }
    if (rest.failed)
        return fail(error, NAMES_SECTION " ends in the middle of a name");
    ARRAY_SORT(names->entries, type_name_order);
    return true;
}

bool names_read(const struct object *object, struct type_names *names, struct error *error)
{
    size_t size = 0;
    bool read = true;

    *names = (struct type_names){0};
    FOR_EACH (section, object->sections)
        if (read && section->bytes && strcmp(section->name, NAMES_SECTION) == 0)
            read = decompress(section, &names->text, &size, error);
    if (read && (size == 0 || index_entries(names, size, error)))
        return true;
    names_free(names);
    return false;
}

void names_free(struct type_names *names)
{
    ARRAY_FREE(names->entries);
    free(names->text);
    names->text = NULL;
}

int type_name_order(const void *a, const void *b)
{
    const struct type_name *left = a, *right = b;

    return (left->type > right->type) - (left->type < right->type);
}

const char *names_find(const struct type_names *names, uint64_t type)
{
    const struct type_name key = {.type = type}, *found = NULL;

    if (names->entries.count)
        found =
            bsearch(&key, names->entries.items, names->entries.count, sizeof key, type_name_order);
    return found ? found->spelling : NULL;
}

/* The input is tried as a .certify.names section, and as what one holds. */
#include "testsuite/fuzz/relocated.h"
#include "verifier/format/names.h"

#include <string.h>
#include <zstd.h>

static void read_section(const uint8_t *bytes, size_t size)
{
    struct object object = relocated_object(NAMES_SECTION, bytes, size);
    struct type_names names;
    struct error error;

    names_read(&object, &names, &error);
    FOR_EACH (entry, names.entries)
        if (!names_find(&names, entry->type) || strlen(entry->spelling) >= NAMES_SIZE_LIMIT)
            abort();
    names_free(&names);
    object_free(&object);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    uint8_t *packed = malloc(room);

    read_section(bytes, size);
    read_section(packed, ZSTD_compress(packed, room, bytes, size, 1));
    free(packed);
    return 0;
}

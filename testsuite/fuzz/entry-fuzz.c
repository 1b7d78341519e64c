/* The input is tried as an entry of the cache, and as the file that the entry is about. What
   decodes must encode, which follows every pointer in it. */
#include "verifier/base/iberty.h"
#include "verifier/cache/encoding.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = xmemdup(bytes, size, size);
    struct cursor entry = cursor_over(copy, size);
    struct certificate certificate;
    struct interface interface;
    struct object object;
    struct input file;
    byte_list encoded = {0};

    if (decode_interface(&entry, &certificate, &interface) &&
        (!encode_interface(&certificate, &interface, &encoded) ||
         encoded.count != size - cursor_left(&entry)))
        abort();
    input_open_memory("fuzzed.o", bytes, size, &file);
    if (entry.failed)
        entry = cursor_over(memcpy(copy, bytes, size), size);
    if (decode_object(&entry, &file, &object) && !encode_object(&object, NULL, &encoded))
        abort();
    object_free(&object);
    free(copy);
    input_close(&file);
    ARRAY_FREE(encoded);
    return 0;
}

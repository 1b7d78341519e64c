/* The input is tried as an entry of the cache, and as the file that the entry is about. What
   decodes must encode, which follows every pointer in it. */
#include "verifier/cache/encoding.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor entry = cursor_over(bytes, size);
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
        entry = cursor_over(bytes, size);
    if (decode_object(&entry, &file, &object) && !encode_object(&object, NULL, &encoded))
        abort();
    object_free(&object);
    interface_free(&interface);
    certificate_free(&certificate);
    input_close(&file);
    ARRAY_FREE(encoded);
    return 0;
}

/* The arrays of an object, a certificate and an interface, as bytes that only the same build can
   read. Equal arrays give equal bytes, which hold no address, path or policy.

   Decoding is safe on any bytes, and leaves every pointer valid. It does not check the indices and
   extents in the arrays, or that they are true: the bytes must be authenticated first. */
#ifndef CERTIFY_CACHE_ENCODING_H
#define CERTIFY_CACHE_ENCODING_H

#include "verifier/check/interface.h"
#include "verifier/object/cursor.h"
#include "verifier/object/input.h"

enum {
    ENCODING_SIZE_LIMIT = 1 << 30,
    ENCODING_ALIGNMENT = 8
};

typedef ARRAY(uint8_t) byte_list;

/* These append, and fail past the limit. Sections refer to their bytes in `file`, which the object
   was read from; if that is NULL the bytes are included, and the result is only for hashing. */
bool encode_object(const struct object *object, const struct input *file, byte_list *encoded);
bool encode_interface(const struct certificate *certificate, const struct interface *interface,
                      byte_list *encoded);

/* These work in place: they write to the bytes, which must start at an aligned address, and the
   arrays of the results lie there. So of the results only the object is to be freed, and none may
   grow. On failure they are left empty. */
bool decode_object(struct cursor *encoded, const struct input *file, struct object *object);
bool decode_interface(struct cursor *encoded, struct certificate *certificate,
                      struct interface *interface);

#endif

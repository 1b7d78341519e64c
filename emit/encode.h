/* The writer of certificates. docs/format.md specifies the bytes. */
#ifndef CERTIFY_EMIT_ENCODE_H
#define CERTIFY_EMIT_ENCODE_H

#include "verifier/format/certificate.h"
#include "verifier/format/names.h"
#include "verifier/object/rewrite.h"

#include <stdio.h>

/* Makes a .certify section of each record, and .certify.names if there are names, which may come
   in any order and recur. `certificate` must have the form that the reader guarantees; the digests
   are computed here, from `object`. Pass the result to object_rewrite or additions_print, and then
   to additions_free. */
bool encode_certificate(const struct object *object, const struct certificate *certificate,
                        const struct type_name *names, size_t name_count,
                        struct additions *additions, struct error *error);

/* Prints assembly to append to the text that `as -L` made `object` from. Fails, printing nothing,
   if assembly cannot refer to some section: one that has no symbol and shares its name. */
bool additions_print(const struct object *object, const struct additions *additions, FILE *output,
                     struct error *error);

#endif

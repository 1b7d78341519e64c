/* Names what checking yields by all that it depends on: the content, and the verifier's build. */
#ifndef CERTIFY_CACHE_KEY_H
#define CERTIFY_CACHE_KEY_H

#include "verifier/cache/store.h"

enum key_subject {
    KEY_OF_FILE,  /* the bytes of an object file */
    KEY_OF_OBJECT /* the encoding of an object that has no file */
};

/* Large content is hashed on up to `jobs` threads. */
struct key key_of(enum key_subject subject, const uint8_t *content, size_t size, unsigned jobs);

#endif

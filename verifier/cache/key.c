#include "verifier/cache/key.h"

#include <Zydis/Zydis.h>
#include <sodium.h>
#include <string.h>

/* The Makefile takes it of the verifier's objects and of libbfd, so all the commands share it. */
extern const char build_digest[];

/* BLAKE2b. The decoder is a shared library, and so may change without a new build. */
struct key key_of(enum key_subject subject, const uint8_t *content, size_t size)
{
    const uint64_t heading[] = {subject, ZydisGetVersion()};
    crypto_generichash_state state;
    struct key key;

    crypto_generichash_init(&state, NULL, 0, sizeof key.bytes);
    crypto_generichash_update(&state, (const uint8_t *)build_digest, strlen(build_digest));
    crypto_generichash_update(&state, (const uint8_t *)heading, sizeof heading);
    crypto_generichash_update(&state, content, size);
    crypto_generichash_final(&state, key.bytes, sizeof key.bytes);
    return key;
}

#include "verifier/cache/key.h"

#include "verifier/base/iberty.h"
#include "verifier/base/parallel.h"

#include <Zydis/Zydis.h>
#include <sodium.h>
#include <string.h>

/* The Makefile takes it of the verifier's objects and of libbfd, so all the commands share it. */
extern const char build_digest[];

enum {
    CHUNK_SIZE = 128 << 10
};

struct chunks {
    struct tasks tasks;
    const uint8_t *content;
    size_t size;
    struct key *hashes;
};

static void *hash_chunks(void *argument)
{
    struct chunks *chunks = argument;

    for (uint32_t i; tasks_take(&chunks->tasks, &i);) {
        size_t start = (size_t)i * CHUNK_SIZE, left = chunks->size - start;

        crypto_generichash(chunks->hashes[i].bytes, sizeof(struct key), chunks->content + start,
                           left < CHUNK_SIZE ? left : CHUNK_SIZE, NULL, 0);
    }
    return NULL;
}

/* BLAKE2b over a heading and the hashes of the chunks. The decoder is in the heading since it is a
   shared library, which may change without a new build.
   sodium_init would only choose the AVX2 code, which on some processors has half the speed. */
struct key key_of(enum key_subject subject, const uint8_t *content, size_t size, unsigned jobs)
{
    const uint64_t heading[] = {subject, size, ZydisGetVersion()};
    uint32_t count = (size + CHUNK_SIZE - 1) / CHUNK_SIZE;
    struct chunks chunks = {{.count = count}, content, size, XNEWVEC(struct key, count)};
    crypto_generichash_state state;
    struct key key;

    run_workers(&chunks.tasks, jobs, hash_chunks, &chunks);
    crypto_generichash_init(&state, NULL, 0, sizeof key.bytes);
    crypto_generichash_update(&state, (const uint8_t *)build_digest, strlen(build_digest));
    crypto_generichash_update(&state, (const uint8_t *)heading, sizeof heading);
    crypto_generichash_update(&state, (const uint8_t *)chunks.hashes, count * sizeof key);
    crypto_generichash_final(&state, key.bytes, sizeof key.bytes);
    free(chunks.hashes);
    return key;
}

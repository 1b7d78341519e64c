/* Binds a record to its code. This catches stale certificates, not forged ones. */
#include "verifier/format/certificate.h"

#include <sodium.h>
#include <string.h>

enum {
    RELOCATIONS_PER_BLOCK = 256
};

/* SipHash-2-4, keyed with the digest so far and eight zero bytes. */
uint64_t digest_extend(uint64_t digest, const void *bytes, size_t size)
{
    unsigned char key[crypto_shorthash_KEYBYTES] = {0}, hash[crypto_shorthash_BYTES];

    memcpy(key, &digest, sizeof digest);
    crypto_shorthash(hash, bytes, size, key);
    memcpy(&digest, hash, sizeof digest);
    return digest;
}

/* Symbols and addends are left out, since `as -L`, `ld -r` and `strip` change them. */
uint64_t code_digest(const struct object *object, struct position start, uint32_t length)
{
    const struct section *section = &object->sections.items[start.section];
    uint32_t next = section_relocations_from(section, start.offset);
    uint32_t end = section_relocations_from(section, start.offset + length);
    uint64_t digest =
        digest_extend(0, length ? section->bytes + start.offset : (const void *)"", length);

    while (next < end) {
        uint32_t block[RELOCATIONS_PER_BLOCK][2];
        size_t count = 0;

        for (; next < end && count < RELOCATIONS_PER_BLOCK; next++, count++) {
            block[count][0] = section->relocations.items[next].offset - start.offset;
            block[count][1] = section->relocations.items[next].type;
        }
        digest = digest_extend(digest, block, count * sizeof block[0]);
    }
    return digest;
}

/* Key files. The errors name the file. */
#ifndef CERTIFY_SEAL_KEYS_H
#define CERTIFY_SEAL_KEYS_H

#include "verifier/base/array.h"
#include "verifier/base/error.h"
#include "verifier/seal/seal.h"

struct secret_key {
    uint8_t bytes[2 * SEAL_KEY_SIZE];
    struct public_key public;
};

typedef ARRAY(struct public_key) key_list;

/* Writes both files, or neither. It replaces no file. */
bool keys_generate(const char *secret_path, const char *public_path, struct error *error);

/* Refuses a file that other users can read or write. */
bool secret_key_read(const char *path, struct secret_key *key, struct error *error);
bool public_key_read(const char *path, struct public_key *key, struct error *error);

/* `given`, or else $CERTIFY_KEY, or else NULL. */
const char *chosen_secret_key(const char *given);

bool trusted_keys_add(key_list *keys, const char *path, struct error *error);
/* If the list is empty, adds the files in $CERTIFY_TRUSTED_KEYS. Fails if it stays empty. */
bool trusted_keys_complete(key_list *keys, struct error *error);

/* A key or a digest. */
struct hex {
    char text[2 * SEAL_DIGEST_SIZE + 1];
};

struct hex hex_of(const uint8_t bytes[SEAL_DIGEST_SIZE]);

#endif

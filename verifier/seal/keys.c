#include "verifier/seal/keys.h"

#include "verifier/base/iberty.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEY_FILE_LIMIT = 1024
};

struct hex hex_of(const uint8_t bytes[SEAL_DIGEST_SIZE])
{
    struct hex hex;

    sodium_bin2hex(hex.text, sizeof hex.text, bytes, SEAL_DIGEST_SIZE);
    return hex;
}

static bool write_key(const char *path, mode_t mode, const char *label, const uint8_t *key,
                      struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

    if (descriptor < 0)
        return errno == EEXIST ? fail(error, "%s already exists, and a key is never replaced", path)
                               : fail(error, "cannot write %s: %s", path, strerror(errno));

    bool written = dprintf(descriptor, "%s %s\n", label, hex_of(key).text) > 0;
    if (close(descriptor) == 0 && written)
        return true;
    fail(error, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return false;
}

bool keys_generate(const char *secret_path, const char *public_path, struct error *error)
{
    uint8_t seed[SEAL_KEY_SIZE];
    struct secret_key key;

    randombytes_buf(seed, sizeof seed);
    crypto_sign_seed_keypair(key.public.bytes, key.bytes, seed);
    if (!write_key(secret_path, 0600, SECRET_KEY_LABEL, seed, error))
        return false;
    if (write_key(public_path, 0644, PUBLIC_KEY_LABEL, key.public.bytes, error))
        return true;
    unlink(secret_path);
    return false;
}

/* It may be a pipe, so that a secret need not lie on a disk. */
static bool read_key(const char *path, bool secret, uint8_t *key, struct error *error)
{
    FILE *stream = fopen(path, "re");
    uint8_t bytes[KEY_FILE_LIMIT];
    struct cursor text = cursor_over(bytes, stream ? fread(bytes, 1, sizeof bytes, stream) : 0);
    struct stat status;
    bool read = stream && !ferror(stream) && fstat(fileno(stream), &status) == 0;
    int reason = errno;

    if (stream)
        fclose(stream);
    if (!read)
        return fail(error, "cannot read the key %s: %s", path, strerror(reason));
    if (seal_parse_key(text, secret ? PUBLIC_KEY_LABEL : SECRET_KEY_LABEL, key))
        return fail(error,
                    secret ? "%s is a public key; sealing needs the secret one, NAME.key"
                           : "%s is a secret key; verifying needs the public one, NAME.pub",
                    path);
    if (!seal_parse_key(text, secret ? SECRET_KEY_LABEL : PUBLIC_KEY_LABEL, key))
        return fail(error, "%s is not a key that `certify keygen` made", path);
    if (secret && status.st_mode & (S_IRWXG | S_IRWXO))
        return fail(error, "other users have access to the secret key %s; run `chmod 600` on it",
                    path);
    return true;
}

bool secret_key_read(const char *path, struct secret_key *key, struct error *error)
{
    uint8_t seed[SEAL_KEY_SIZE];

    return read_key(path, true, seed, error) &&
           crypto_sign_seed_keypair(key->public.bytes, key->bytes, seed) == 0;
}

bool public_key_read(const char *path, struct public_key *key, struct error *error)
{
    return read_key(path, false, key->bytes, error);
}

const char *chosen_secret_key(const char *given)
{
    const char *inherited = getenv("CERTIFY_KEY");

    return given ? given : inherited && inherited[0] ? inherited : NULL;
}

bool trusted_keys_add(key_list *keys, const char *path, struct error *error)
{
    struct public_key key;

    if (!public_key_read(path, &key, error))
        return false;
    *ARRAY_PUSH(*keys) = key;
    return true;
}

bool trusted_keys_complete(key_list *keys, struct error *error)
{
    const char *inherited = keys->count ? NULL : getenv("CERTIFY_TRUSTED_KEYS");
    char *list = xstrdup(inherited ? inherited : ""), *rest = list;
    bool added = true;

    for (const char *path; added && (path = strsep(&rest, ":"));)
        added = !path[0] || trusted_keys_add(keys, path, error);
    free(list);
    return added && (keys->count || fail(error, "no key is trusted; name a public key with --key, "
                                                "or in $CERTIFY_TRUSTED_KEYS"));
}

#include "verifier/seal/interfaces.h"

#include "verifier/cache/key.h"

#include <sodium.h>
#include <string.h>

#define INTERFACES_MAGIC "CERTFACE"

/* Ed25519 would hash the whole file with the slower SHA-512. The magic keeps this message from ever
   passing for a seal. */
struct message {
    char magic[sizeof INTERFACES_MAGIC - 1];
    uint8_t digest[SEAL_DIGEST_SIZE];
};

static struct message message_of(const uint8_t *bytes, size_t size)
{
    struct message message = {.magic = INTERFACES_MAGIC};

    crypto_generichash(message.digest, sizeof message.digest, bytes, size, NULL, 0);
    return message;
}

/* Only one build can read the encoding, and another might have found more. */
static struct key verifier_identity(void)
{
    return key_of(KEY_OF_FILE, NULL, 0, 1);
}

void interfaces_begin(byte_list *file, const struct secret_key *key)
{
    struct key verifier = verifier_identity();

    append_heading(file, INTERFACES_MAGIC, key);
    append_bytes(file, verifier.bytes, sizeof verifier.bytes);
}

bool interfaces_add(byte_list *file, const uint8_t sha256[SEAL_DIGEST_SIZE],
                    const struct certificate *certificate, const struct interface *interface)
{
    byte_list encoded = {0};
    bool fits =
        file->count < ENCODING_SIZE_LIMIT && encode_interface(certificate, interface, &encoded);

    if (fits) {
        append_bytes(file, sha256, SEAL_DIGEST_SIZE);
        append_fixed(file, encoded.count, 4);
        append_bytes(file, encoded.items, encoded.count);
    }
    ARRAY_FREE(encoded);
    return fits;
}

void interfaces_sign(byte_list *file, const struct secret_key *key)
{
    struct message message = message_of(file->items, file->count);
    uint8_t signature[SEAL_SIGNATURE_SIZE];

    crypto_sign_detached(signature, NULL, (const uint8_t *)&message, sizeof message, key->bytes);
    append_bytes(file, signature, sizeof signature);
}

static int compare_digests(const void *a, const void *b)
{
    return memcmp(a, b, SEAL_DIGEST_SIZE);
}

static bool read_entries(struct signed_interfaces *interfaces, struct cursor body)
{
    while (cursor_left(&body)) {
        const uint8_t *sha256 = cursor_take(&body, SEAL_DIGEST_SIZE).next;
        struct signed_interface entry = {.encoded = cursor_take(&body, cursor_fixed(&body, 4))};

        if (body.failed)
            return false;
        memcpy(entry.sha256, sha256, SEAL_DIGEST_SIZE);
        *ARRAY_PUSH(interfaces->entries) = entry;
    }
    ARRAY_SORT(interfaces->entries, compare_digests);
    return true;
}

bool interfaces_open(struct signed_interfaces *interfaces, const char *path, struct error *error)
{
    struct input *file = &interfaces->file;

    *interfaces = (struct signed_interfaces){0};
    if (!input_open(path, file, error))
        return false;
    input_snapshot(file);

    size_t size = file->size < SEAL_SIGNATURE_SIZE ? 0 : file->size - SEAL_SIGNATURE_SIZE;
    struct cursor body = cursor_over(file->bytes, size);
    const uint8_t *magic = cursor_take(&body, strlen(INTERFACES_MAGIC)).next;
    uint32_t version = cursor_fixed(&body, 4);
    const uint8_t *signer = cursor_take(&body, SEAL_KEY_SIZE).next;
    const uint8_t *verifier = cursor_take(&body, sizeof(struct key)).next;
    if (body.failed || memcmp(magic, INTERFACES_MAGIC, strlen(INTERFACES_MAGIC)) != 0)
        return fail(error, "it does not hold signed interfaces");
    if (version != SEAL_VERSION ||
        memcmp(verifier, verifier_identity().bytes, sizeof(struct key)) != 0)
        return fail(error, "another version or build of certify wrote it");

    struct message message = message_of(file->bytes, size);
    memcpy(interfaces->signer.bytes, signer, SEAL_KEY_SIZE);
    if (crypto_sign_verify_detached(file->bytes + size, (const uint8_t *)&message, sizeof message,
                                    signer) != 0)
        return fail(error, "it does not match its signature");
    return read_entries(interfaces, body) || fail(error, "it is malformed");
}

void interfaces_close(struct signed_interfaces *interfaces)
{
    input_close(&interfaces->file);
    ARRAY_FREE(interfaces->entries);
}

const struct signed_interface *interfaces_find(const struct signed_interfaces *interfaces,
                                               const uint8_t sha256[SEAL_DIGEST_SIZE])
{
    return ARRAY_SEARCH(interfaces->entries, sha256, compare_digests);
}

/* Signed interfaces: what the checker found in some objects, for a machine that only links. They
   lie in a file beside the object or the archive. docs/seals.md has the bytes. */
#ifndef CERTIFY_SEAL_INTERFACES_H
#define CERTIFY_SEAL_INTERFACES_H

#include "verifier/seal/writer.h"

#define INTERFACES_SUFFIX ".interface"

void interfaces_begin(byte_list *file, const struct secret_key *key);
/* False if they would be too large. */
bool interfaces_add(byte_list *file, const uint8_t sha256[SEAL_DIGEST_SIZE],
                    const struct certificate *certificate, const struct interface *interface);
void interfaces_sign(byte_list *file, const struct secret_key *key);

struct signed_interface {
    uint8_t sha256[SEAL_DIGEST_SIZE]; /* of the object */
    struct cursor encoded;            /* decode_interface needs a copy */
};

struct signed_interfaces {
    struct input file;
    struct public_key signer;
    ARRAY(struct signed_interface) entries;
};

/* Succeeds only if this very build of the verifier wrote the file, and its signer is who it says.
   Whether that key is trusted is the caller's question. They are to be closed in any case. */
bool interfaces_open(struct signed_interfaces *interfaces, const char *path, struct error *error);
void interfaces_close(struct signed_interfaces *interfaces);

/* Or NULL. */
const struct signed_interface *interfaces_find(const struct signed_interfaces *interfaces,
                                               const uint8_t sha256[SEAL_DIGEST_SIZE]);

#endif

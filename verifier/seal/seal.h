/* A seal: what a verifier concluded about a linked file, under its Ed25519 signature. docs/seals.md
   has the bytes. seal.c and image.c allocate nothing and need only libsodium, so that they can run
   inside the dynamic loader. */
#ifndef CERTIFY_SEAL_SEAL_H
#define CERTIFY_SEAL_SEAL_H

#include "verifier/base/findings.h"
#include "verifier/object/cursor.h"

#define SEAL_SECTION ".certify.seal"
#define SEAL_MAGIC "CERTSEAL"

enum {
    SEAL_VERSION = 1,
    SEAL_KEY_SIZE = 32,
    SEAL_DIGEST_SIZE = 32,
    SEAL_SIGNATURE_SIZE = 64
};

/* A reader skips an unknown record if its tag has this bit, and otherwise refuses the seal. */
#define SEAL_OPTIONAL 0x8000

/* Among the capabilities: it reaches code that the verifier did not see, which may do anything. */
#define SEAL_UNKNOWN_CAPABILITY "unknown"

enum seal_tag {
    /* Bytes, once each. */
    SEAL_IMAGE = 1,
    SEAL_MANIFEST,
    SEAL_POLICY,
    /* A string, at most once each. */
    SEAL_LEVEL,
    SEAL_VERIFIER,
    SEAL_UNTIL,
    SEAL_SONAME,
    /* A string each, in any number. */
    SEAL_NEEDED,
    SEAL_CAPABILITY,
    SEAL_BLOCK,
    /* Three strings each, in any number. */
    SEAL_TRUSTED,
    SEAL_WAIVED,
    SEAL_WARNED,
    SEAL_TAG_END
};

struct public_key {
    uint8_t bytes[SEAL_KEY_SIZE];
};

/* It points into the bytes that it was read from. */
struct seal {
    struct cursor whole, records;
    const struct public_key *signer;
    const uint8_t *image, *policy; /* digests */
    const uint8_t *manifest;       /* likewise, or NULL if the file has none */
    struct cursor unplaced;        /* see seal_digest_image */
    const char *level, *verifier;
    const char *until;  /* its last day, as "2027-12-31"; or NULL */
    const char *soname; /* or NULL */
};

/* A record of strings. Only what was trusted, waived or warned has the last two. */
struct seal_entry {
    const char *text;
    const char *sha256; /* in hex, or "" */
    const char *reason;
};

enum seal_status {
    SEAL_VALID,
    SEAL_MISSING,
    SEAL_MALFORMED,
    SEAL_TOO_NEW,
    SEAL_OTHER_KEY,
    SEAL_FORGED, /* the signature is not that of the seal's own bytes */
    SEAL_CHANGED_IMAGE,
    SEAL_CHANGED_MANIFEST,
    SEAL_OTHER_POLICY,
    SEAL_EXPIRED
};

/* A clause about a file: "it has no seal". */
const char *seal_status_text(enum seal_status status);
enum finding_kind seal_finding(enum seal_status status);

/* Parses a seal, and believes nothing yet. */
enum seal_status seal_read(struct cursor bytes, struct seal *seal);

enum seal_status seal_check_signature(const struct seal *seal, const struct public_key *keys,
                                      size_t key_count);

/* Finds and reads a whole file's seal, and checks its signature and the loaded bytes. The rest is
   the caller's: `policy`, seal_has_expired, and seal_check_manifest before the manifest is used. */
enum seal_status seal_verify(struct cursor file, const struct public_key *keys, size_t key_count,
                             struct seal *seal);

/* False if the file has none. */
bool seal_digest_manifest(struct cursor file, uint8_t digest[SEAL_DIGEST_SIZE]);
enum seal_status seal_check_manifest(const struct seal *seal, struct cursor file);

/* `today` is in the form of `until`. */
bool seal_has_expired(const struct seal *seal, const char *today);

/* All of the above, which leaves only the policy. */
enum seal_status seal_verify_today(struct cursor file, const struct public_key *keys,
                                   size_t key_count, struct seal *seal);

/* Moves `records`, a copy of a seal's, past the next one with this tag. False at the end. */
bool seal_next(struct cursor *records, enum seal_tag tag, struct seal_entry *entry);

/* Parses the text of a key file: a label, and 64 hex digits. */
#define PUBLIC_KEY_LABEL "certify-public-key"
#define SECRET_KEY_LABEL "certify-secret-key"
bool seal_parse_key(struct cursor text, const char *label, uint8_t key[SEAL_KEY_SIZE]);

/* image.c */

/* The last unloaded section with this name. The cursor has failed if there is none. */
struct cursor seal_find_section(struct cursor file, const char *name);
/* The offset of its header, or 0. */
uint64_t seal_find_header(struct cursor file, const char *name);

enum {
    SEAL_SEGMENT_LIMIT = 256
};

/* lld and mold give some program headers a file offset that means nothing, and strip rewrites it.
   This lists their indices, and returns how many there are. */
size_t seal_list_unplaced(struct cursor file, uint8_t indices[SEAL_SEGMENT_LIMIT]);

/* Of what the loader maps. False if the file is not a whole x86-64 program or shared library. */
bool seal_digest_image(struct cursor file, struct cursor unplaced,
                       uint8_t digest[SEAL_DIGEST_SIZE]);

/* Where the last segment ends in the file, or 0. */
uint64_t seal_loaded_end(struct cursor file);

/* Whether an executable page runs on past the last segment, into bytes that strip rewrites. */
bool seal_has_loose_page(struct cursor file);

#endif

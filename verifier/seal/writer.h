/* Makes a seal, and puts it in its file. Equal inputs give equal bytes. */
#ifndef CERTIFY_SEAL_WRITER_H
#define CERTIFY_SEAL_WRITER_H

#include "verifier/cache/encoding.h"
#include "verifier/seal/keys.h"

void append_bytes(byte_list *list, const void *bytes, size_t size);
void append_fixed(byte_list *list, uint32_t number, unsigned size);

/* What seals and signed interfaces start with. */
void append_heading(byte_list *list, const char *magic, const struct secret_key *key);

void seal_put(byte_list *seal, unsigned tag, const void *bytes, size_t size);
void seal_put_string(byte_list *seal, enum seal_tag tag, const char *text);
void seal_put_entry(byte_list *seal, enum seal_tag tag, struct seal_entry entry);

/* False if the file is not one that can be sealed. */
bool seal_put_image(byte_list *seal, struct cursor file);
/* Adds nothing if the file has none. */
void seal_put_manifest(byte_list *seal, struct cursor file);

void seal_sign(byte_list *seal, const struct secret_key *key);

/* Replaces any seal that the file has. No one else may be using the file. */
bool seal_attach(const char *path, const byte_list *seal, struct error *error);

#endif

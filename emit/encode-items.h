/* The encodings that need no context: numbers, prototypes and typed places. */
#ifndef CERTIFY_EMIT_ENCODE_ITEMS_H
#define CERTIFY_EMIT_ENCODE_ITEMS_H

#include "verifier/format/layout.h"

struct buffer {
    ARRAY(uint8_t) bytes;
};

void put_bytes(struct buffer *buffer, const void *bytes, size_t size);
void put_fixed(struct buffer *buffer, uint64_t value, unsigned size);
void put_number(struct buffer *buffer, uint64_t value);
void put_regset(struct buffer *buffer, regset set);

/* All of a signature but its flags and clobbers. */
void put_prototype(struct buffer *buffer, const struct signature *signature);

void put_objects(struct buffer *buffer, const struct frame_object *objects, uint32_t count);
void put_places(struct buffer *buffer, const struct typed_place *places, uint32_t count);

#endif

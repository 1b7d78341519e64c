/* Between the reader's two halves: certificate.c frames records, and claims.c reads their parts. */
#ifndef CERTIFY_FORMAT_RECORD_H
#define CERTIFY_FORMAT_RECORD_H

#include "verifier/format/layout.h"
#include "verifier/object/cursor.h"

struct record_reader {
    const struct object *object;
    struct certificate *certificate;
    struct cursor bytes;
    const char *problem; /* the first; NULL with `bytes.failed` means that the bytes ran out */
    bool too_new;

    /* Of the record being read. */
    struct record record;
    const struct position *anchors;
    uint32_t anchor_count;
    uint32_t first_signature;
    ARRAY(struct span) target_lists;
};

/* Unless `condition` holds, fails the reader, so that nothing more is read. Returns it. */
static inline bool reader_expect(struct record_reader *reader, bool condition, const char *problem)
{
    if (!condition && !reader->bytes.failed) {
        reader->problem = problem;
        cursor_fail(&reader->bytes);
    }
    return condition;
}

/* Appends the claims in the rest of `bytes` to the certificate. */
void record_read_parts(struct record_reader *reader);

#endif

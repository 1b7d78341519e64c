/* Objects and certificates made up in memory. */
#ifndef CERTIFY_TESTSUITE_FORMAT_SAMPLE_H
#define CERTIFY_TESTSUITE_FORMAT_SAMPLE_H

#include "emit/encode.h"

enum {
    SAMPLE_CODE_SECTIONS = 3,
    SAMPLE_CODE_SIZE = 70000
};

/* Code sections of zeros, each with a symbol of the same index. object_free frees it. */
struct object sample_object(void);

/* Appends a section to the object, as an assembler would. The bytes are not copied. */
struct section *sample_attach(struct object *object, const struct added_section *addition);

/* For a sample object, with up to `scale` items in each list. */
struct certificate sample_certificate(uint64_t seed, unsigned scale);

/* Compares what they claim, however their tables are arranged. */
bool same_claims(const struct certificate *a, const struct certificate *b);

#endif

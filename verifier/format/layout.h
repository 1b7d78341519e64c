/* The constants of the byte format, for its reader and its writer. docs/format.md explains them. */
#ifndef CERTIFY_FORMAT_LAYOUT_H
#define CERTIFY_FORMAT_LAYOUT_H

#include "verifier/format/certificate.h"

/* The widths of the small fields that share a number with a larger one. */
enum {
    ORIGIN_BITS = 2,
    PART_BITS = 3,
    SITE_KIND_BITS = 3,
    FUNCTION_BITS = 5,
    LABEL_BITS = 2
};

enum part {
    PART_SIGNATURES,
    PART_TARGET_LISTS,
    PART_FUNCTIONS,
    PART_SITES,
    PART_IMPORTS,
    PART_STATEMENTS,
    PART_EXTENSION = 7
};

enum {
    EXTENSION_REQUIRED = 1 /* in its number: a reader that does not know it must stop */
};

/* A signature's first byte, above its flags. */
enum {
    SIGNATURE_HAS_CLOBBERS = 1 << 6,
    SIGNATURE_BORROWS_PROTOTYPE = 1 << 7
};

/* A prototype's first byte. */
enum {
    SHAPE_ARGUMENTS_MASK = 7,
    SHAPE_RESULT_SHIFT = 3,
    SHAPE_RESULT_MASK = 7,
    SHAPE_HAS_TYPE = 1 << 6,
    SHAPE_HAS_MORE = 1 << 7
};

static const struct usual_result {
    uint8_t reg, size;
} usual_results[SHAPE_RESULT_MASK + 1] = {{GPR_RAX, 0},     {GPR_RAX, 1},     {GPR_RAX, 2},
                                          {GPR_RAX, 4},     {GPR_RAX, 8},     {REG_VECTOR0, 4},
                                          {REG_VECTOR0, 8}, {REG_VECTOR0, 16}};

enum {
    PASSING_IS_RESULT = 0x80 /* beside a register's number */
};

enum {
    FUNCTION_FROM_C = 1 << 0,
    FUNCTION_HAS_OBJECTS = 1 << 1,
    FUNCTION_HAS_LABELS = 1 << 2,
    FUNCTION_INLINED = 1 << 3,
    FUNCTION_COARSE = 1 << 4
};

enum {
    LABEL_HAS_UNDEFINED = 1 << 0,
    LABEL_HAS_FLAGS = 1 << 1
};

/* A place's first byte. */
enum {
    PLACE_FIELD_MASK = 3, /* of its type, which comes first, and of each bound's form */
    PLACE_LOW_SHIFT = 2,
    PLACE_HIGH_SHIFT = 4,
    PLACE_IS_UNDEFINED = 1 << 6,
    PLACE_HAS_ALIGNMENT = 1 << 7,
    PLACE_ALIGNMENT_LIMIT = 16,
    BOUND_EXPLICIT = 3 /* the forms below it index the usual bounds */
};

static const int64_t usual_lows[BOUND_EXPLICIT] = {INT64_MIN, 0, INT32_MIN};
static const int64_t usual_highs[BOUND_EXPLICIT] = {INT64_MAX, UINT32_MAX, INT32_MAX};

/* A place's location: the low bits say what the rest is. */
enum {
    LOCATION_BITS = 2,
    LOCATION_REGISTER = 0,
    LOCATION_FIRST_AREA = 1
};

static inline bool site_has_number(unsigned kind)
{
    return kind == SITE_TABLE_JUMP || kind == SITE_RECEIVERS;
}

static inline bool site_has_targets(unsigned kind)
{
    return site_has_number(kind) || kind == SITE_COMPUTED_JUMP || kind == SITE_DEAD_BRANCH;
}

#endif

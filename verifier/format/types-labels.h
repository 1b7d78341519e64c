/* What .certify.names says of the declarations, structures and members in .certify.types. It is
   the producer's own text, and no verdict depends on it. */
#ifndef CERTIFY_FORMAT_TYPES_LABELS_H
#define CERTIFY_FORMAT_TYPES_LABELS_H

#include "verifier/format/names.h"
#include "verifier/format/types.h"

/* A part that is unknown is "". */
struct type_label {
    const char *names;    /* a tag, a member's name, or a definition's parameters between spaces */
    const char *spelling; /* in C */
    const char *place;    /* FILE:LINE */
};

struct type_labels {
    struct type_names names;
    ARRAY(struct type_label) labels; /* as the table numbers them */
    ARRAY(char *) texts;             /* they own the labels */
};

/* Names that are absent or damaged leave every label empty. */
void labels_read(const struct object *object, const struct type_table *table,
                 struct type_labels *labels);
void labels_free(struct type_labels *labels);

#endif

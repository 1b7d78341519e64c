/* Turns the plugin's facts into a draft for infer_certificate. docs/compiler.md lists them. */
#ifndef CERTIFY_EMIT_FACTS_H
#define CERTIFY_EMIT_FACTS_H

#include "emit/source-calls.h"
#include "verifier/format/certificate.h"
#include "verifier/format/names.h"
#include "verifier/x86/decode.h"

struct draft {
    struct certificate certificate;
    ARRAY(struct type_name) names;
    ARRAY(uint8_t) types; /* the bytes of .certify.types */
    source_call_list source_calls;
};

/* `object` must have kept its local labels; a fact about a place that it lacks is dropped.
   `text` is cut into pieces, to which the names point. `draft` starts zeroed. */
bool facts_read(char *text, const struct object *object, struct decoder *decoder,
                struct draft *draft, struct error *error);
void draft_free(struct draft *draft);

#endif

/* From a verdict to a seal. A program whose `sealing` is set before it is loaded has its judges
   note there what they rely on. */
#ifndef CERTIFY_LINK_SEALING_H
#define CERTIFY_LINK_SEALING_H

#include "verifier/link/judge.h"
#include "verifier/seal/writer.h"

struct sealing {
    struct secret_key key;
    const char *level;
    byte_list records;
    const char *until;                       /* the earliest so far, or NULL */
    ARRAY(const struct statement *) waivers; /* those that the records list */
};

/* The policy's relaxations that the judge has used. */
void sealing_note_waivers(struct sealing *sealing, const struct judge *judge);

/* What the program reaches, and what was trusted, excepted or warned of. */
void sealing_note_program(struct sealing *sealing, struct judge *judge);

/* Seals the file at `path`, which no one else may be using. `audited` has its loaded bytes as they
   were judged, or is NULL if the image was not audited. */
bool sealing_finish(struct sealing *sealing, const struct policy *policy,
                    const struct input *audited, const char *path, struct error *error);

void sealing_free(struct sealing *sealing);

#endif

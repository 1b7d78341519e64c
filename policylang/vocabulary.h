/* What the subjects of `waive`, `deny instruction` and `deny open` stand for. */
#ifndef CERTIFY_POLICYLANG_VOCABULARY_H
#define CERTIFY_POLICYLANG_VOCABULARY_H

#include "policylang/nearest.h"
#include "verifier/base/findings.h"
#include "verifier/x86/decode.h"

/* Whether `name` is the finding's own name, or its family. */
bool finding_is_named(enum finding_kind kind, const char *name);
void offer_finding_names(struct nearest *nearest);

/* OPEN_CLASS_COUNT if there is none of that name. */
enum open_class open_class_named(const char *name);
void offer_open_class_names(struct nearest *nearest);

struct instruction_set {
    bool mnemonics[MNEMONIC_LIMIT];
    uint8_t classes; /* enum instruction_class */
};

/* Adds what an Intel or AT&T mnemonic, or `privileged`, stands for; false if it is none. */
bool instruction_set_add(struct instruction_set *set, const char *name);
void offer_instruction_names(struct nearest *nearest);

#endif

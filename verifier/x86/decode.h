/* Bytes to instructions. A decoder remembers the forms that it has met, and owns them. */
#ifndef CERTIFY_X86_DECODE_H
#define CERTIFY_X86_DECODE_H

#include "verifier/x86/semantics.h"

#include <stddef.h>

enum x86_mode {
    X86_MODE_64,
    X86_MODE_32
};

enum decode_status {
    DECODE_OK,
    DECODE_INVALID,     /* not an instruction */
    DECODE_TRUNCATED,   /* it runs past the available bytes */
    DECODE_UNSUPPORTED, /* the table gives it no meaning */
    DECODE_AMBIGUOUS    /* its prefixes are ignored, or processors disagree about them */
};

struct instruction {
    const struct form *form;
    int64_t displacement; /* as the processor uses it: extended, and scaled under EVEX */
    int64_t immediate;    /* extended as the processor extends it */
    uint8_t length;       /* the form's, but sooner to hand */
};

enum {
    MNEMONIC_LIMIT = 2048,
    INSTRUCTION_MAX_LENGTH = 15
};

struct decoder *decoder_create(enum x86_mode mode);
void decoder_free(struct decoder *decoder);

enum decode_status decode(struct decoder *decoder, const uint8_t *bytes, size_t available,
                          struct instruction *instruction);

/* AT&T text of the instruction at `address`; false if it does not decode. */
bool disassemble(struct decoder *decoder, const uint8_t *bytes, size_t available, uint64_t address,
                 char *text, size_t text_size);

/* Intel's name in lower case, or NULL for a number that is not a mnemonic's. */
const char *mnemonic_name(unsigned mnemonic);

#endif

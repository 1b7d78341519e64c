/* Instructions written out as bytes in hexadecimal, such as "48 89 c3". */
#ifndef CERTIFY_TESTSUITE_X86_SNIPPET_H
#define CERTIFY_TESTSUITE_X86_SNIPPET_H

#include "verifier/x86/decode.h"

#include <stdlib.h>

/* An instruction that leaves bytes over counts as invalid. */
static inline enum decode_status decode_snippet(struct decoder *decoder, const char *hex,
                                                struct instruction *instruction)
{
    uint8_t bytes[2 * INSTRUCTION_MAX_LENGTH];
    size_t length = 0;

    for (char *rest; *hex && length < sizeof bytes; hex = rest)
        bytes[length++] = strtoul(hex, &rest, 16);

    enum decode_status status = decode(decoder, bytes, length, instruction);

    return status == DECODE_OK && instruction->form->length != length ? DECODE_INVALID : status;
}

#endif

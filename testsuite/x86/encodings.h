/* Finds the instruction forms that the decoder accepts, by sweeping the opcode maps. */
#ifndef CERTIFY_TESTSUITE_X86_ENCODINGS_H
#define CERTIFY_TESTSUITE_X86_ENCODINGS_H

#include "verifier/base/array.h"
#include "verifier/x86/decode.h"

#include <Zydis/Zydis.h>

enum {
    ENCODING_SIZE = 40
};

/* The fields of an instruction, before they are packed into bytes. */
struct encoding {
    ZydisInstructionEncoding scheme;
    uint8_t extra_prefixes[2], prefixes[2]; /* 0 for none */
    uint8_t map, opcode, modrm;
    bool has_rex, wide;
    uint8_t extensions; /* B, X and R from bit 0, then EVEX's R' */
    /* For VEX, XOP and EVEX. */
    uint8_t implied_prefix, length, third_register, mask;
    bool zeroing, broadcast, short_vex;
    uint8_t tail[INSTRUCTION_MAX_LENGTH]; /* SIB, displacement and immediate */
};

/* One instruction, as bytes and as Zydis sees it. */
struct specimen {
    uint8_t bytes[ENCODING_SIZE];
    ZydisDecodedInstruction zydis;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

typedef ARRAY(struct encoding) encoding_list;

/* One for each opcode, operand size, kind of operands, repeat or lock, and use of a mask. */
encoding_list enumerate_encodings(struct decoder *decoder);

/* False if the encoding is no instruction. */
bool realize_encoding(const struct encoding *encoding, struct specimen *specimen);

/* An accepted instruction of the same form, with other registers, address and immediate. */
void vary_encoding(struct decoder *decoder, const struct encoding *encoding, uint64_t *seed,
                   struct specimen *specimen);

#endif

/* An object of two code sections and one section of fuzzed bytes, so that a reader is reached
   without a valid ELF file around its input. */
#ifndef CERTIFY_TESTSUITE_FUZZ_RELOCATED_H
#define CERTIFY_TESTSUITE_FUZZ_RELOCATED_H

#include "verifier/object/object.h"

enum {
    FIELD_SIZE = 4,
    FIELD_MARK = 0xfa,
    FUZZED_CODE_SIZE = 1000
};

/* A field that starts with FIELD_MARK is relocated: its next byte picks a symbol, and the other two
   are the addend. The symbols are the three sections, and a personality routine. */
static inline struct object relocated_object(const char *name, const uint8_t *bytes, size_t size)
{
    static const uint8_t code[FUZZED_CODE_SIZE];
    struct section fuzzed = {.name = name, .bytes = bytes, .size = size, .readonly = true};
    struct section text = {.name = ".text", .bytes = code, .size = sizeof code, .code = true};
    struct object object = {0};

    for (uint32_t i = 0; i < 3; i++)
        *ARRAY_PUSH(object.symbols) = (struct symbol){.name = "", .section = i};
    *ARRAY_PUSH(object.symbols) =
        (struct symbol){.name = "__gcc_personality_v0", .section = SECTION_UNDEFINED};
    for (uint32_t at = 0; at + FIELD_SIZE <= size; at += bytes[at] == FIELD_MARK ? FIELD_SIZE : 1)
        if (bytes[at] == FIELD_MARK)
            *ARRAY_PUSH(fuzzed.relocations) =
                (struct relocation){.addend = bytes[at + 2] | bytes[at + 3] << 8,
                                    .offset = at,
                                    .symbol = bytes[at + 1] % object.symbols.count,
                                    .kind = RELOCATION_RELATIVE,
                                    .size = FIELD_SIZE};
    *ARRAY_PUSH(object.sections) = text;
    *ARRAY_PUSH(object.sections) = text;
    *ARRAY_PUSH(object.sections) = fuzzed;
    return object;
}

#endif

/* What the decoder accepts and refuses, and that its cache changes nothing. */
#include "testsuite/lib/unit.h"
#include "testsuite/x86/snippet.h"
#include "verifier/base/array.h"
#include "verifier/base/iberty.h"

#include <string.h>

enum {
    RANDOM_SAMPLES = 100000,
    SAMPLES_PER_REFERENCE = 16
};

static const struct {
    const char *what, *hex;
    enum decode_status status;
} verdicts[] = {
    {"66 on a near jump", "66 e9 00 00 00 00", DECODE_AMBIGUOUS},
    {"66 on a short jump", "66 eb 00", DECODE_AMBIGUOUS},
    {"66 on a conditional jump", "66 0f 84 00 00 00 00", DECODE_AMBIGUOUS},
    {"66 on a call", "66 e8 00 00 00 00", DECODE_AMBIGUOUS},
    {"66 on a call, with a REX that lacks W", "66 40 e8 00 00 00 00", DECODE_AMBIGUOUS},
    {"66 on an indirect call", "66 ff d0", DECODE_AMBIGUOUS},
    {"66 on an indirect jump", "66 ff 20", DECODE_AMBIGUOUS},
    {"66 on a return", "66 c3", DECODE_AMBIGUOUS},
    {"66 on a loop", "66 e2 00", DECODE_AMBIGUOUS},
    {"66 on xbegin", "66 c7 f8 00 00", DECODE_AMBIGUOUS},
    {"66 beside a mandatory f2", "66 f2 0f 58 c1", DECODE_AMBIGUOUS},
    {"REX before another prefix", "48 66 89 c3", DECODE_AMBIGUOUS},
    {"two REX prefixes", "48 41 89 c3", DECODE_AMBIGUOUS},
    {"REX.B on pause", "f3 41 90", DECODE_AMBIGUOUS},
    {"67 with RIP addressing", "67 8b 05 00 00 00 00", DECODE_AMBIGUOUS},
    {"67 on a string instruction", "67 f3 aa", DECODE_AMBIGUOUS},
    {"fs and gs together", "64 65 8b 00", DECODE_AMBIGUOUS},
    {"fs followed by a null segment", "64 3e 8b 00", DECODE_AMBIGUOUS},
    {"fs on a string instruction", "64 a4", DECODE_AMBIGUOUS},
    {"gs on xlat", "65 d7", DECODE_AMBIGUOUS},
    {"fs on maskmovdqu", "64 66 0f f7 c1", DECODE_AMBIGUOUS},
    {"fs without a memory operand", "64 89 c3", DECODE_AMBIGUOUS},
    {"f2 and f3 together", "f2 f3 0f 58 c1", DECODE_AMBIGUOUS},
    {"rep on an addition", "f3 01 c3", DECODE_AMBIGUOUS},
    {"repne on a copy", "f2 a4", DECODE_AMBIGUOUS},
    {"a reserved nop", "0f 19 c0", DECODE_UNSUPPORTED},
    {"a 16-bit bswap", "66 0f c8", DECODE_UNSUPPORTED},
    {"enclu", "0f 01 d7", DECODE_UNSUPPORTED},
    {"an MPX instruction", "f3 0f 1a 00", DECODE_UNSUPPORTED},
    {"lock on a register", "f0 01 c3", DECODE_INVALID},
    {"an opcode that 64-bit mode lacks", "06", DECODE_INVALID},
    {"sixteen bytes", "66 66 66 66 66 66 66 2e 0f 1f 84 00 00 00 00 00", DECODE_INVALID},
    {"no bytes", "", DECODE_TRUNCATED},
    {"a whole call", "e8 00 00 00 00", DECODE_OK},
    {"the same call cut short", "e8 00 00 00", DECODE_TRUNCATED},
    {"the padded lea of a TLS sequence", "66 48 8d 3d 00 00 00 00", DECODE_OK},
    {"the padded call of a TLS sequence", "66 66 48 e8 00 00 00 00", DECODE_OK},
    {"the indirect call of a TLS sequence", "66 48 ff 15 00 00 00 00", DECODE_OK},
    {"a relaxed TLS sequence", "66 66 66 64 48 8b 04 25 00 00 00 00", DECODE_OK},
    {"a relaxed call", "67 e8 00 00 00 00", DECODE_OK},
    {"a long nop", "66 66 2e 0f 1f 84 00 00 00 00 00", DECODE_OK},
    {"the longest nop", "66 66 66 66 66 66 2e 0f 1f 84 00 00 00 00 00", DECODE_OK},
    {"cs as padding", "2e 2e 2e 48 89 c3", DECODE_OK},
    {"a branch hint", "3e 74 00", DECODE_OK},
    {"notrack", "3e ff e0", DECODE_OK},
    {"bnd jmp", "f2 ff 25 00 00 00 00", DECODE_OK},
    {"bnd ret", "f2 c3", DECODE_OK},
    {"rep ret", "f3 c3", DECODE_OK},
    {"endbr64", "f3 0f 1e fa", DECODE_OK},
    {"xacquire", "f2 f0 0f b1 0f", DECODE_OK},
    {"xrelease", "f3 c7 07 00 00 00 00", DECODE_OK},
    {"rdssp", "f3 48 0f 1e c8", DECODE_OK},
    {"incssp", "f3 48 0f ae e8", DECODE_OK},
    {"xbegin", "c7 f8 00 00 00 00", DECODE_OK},
    {"fwait", "9b", DECODE_OK},
    {"wbnoinvd", "f3 0f 09", DECODE_OK},
    {"a write to cr0", "0f 22 c0", DECODE_OK},
};

static const struct {
    const char *what, *hex;
    int64_t displacement, immediate;
} fields[] = {
    {"negative bytes", "48 83 40 f8 ff", -8, -1},
    {"the same form again", "48 83 40 7f 01", 127, 1},
    {"a 64-bit immediate", "48 b8 01 00 00 00 00 00 00 80", 0, INT64_MIN + 1},
    {"a 64-bit address", "a1 00 00 00 00 01 00 00 00", INT64_C(1) << 32, 0},
    {"an unsigned immediate", "c2 00 80", 0, 0x8000},
    {"a displacement scaled by EVEX", "62 f1 7c 48 10 40 ff", -64, 0},
};

static void test_tables(struct decoder *decoder)
{
    struct instruction instruction;

    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        unit_check(decode_snippet(decoder, verdicts[i].hex, &instruction) == verdicts[i].status,
                   "%s: %s", verdicts[i].status == DECODE_OK ? "accepts" : "refuses",
                   verdicts[i].what);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        unit_check(decode_snippet(decoder, fields[i].hex, &instruction) == DECODE_OK &&
                       instruction.displacement == fields[i].displacement &&
                       instruction.immediate == fields[i].immediate,
                   "fields: %s", fields[i].what);
}

static const struct form *form_of(struct decoder *decoder, const char *hex)
{
    struct instruction instruction;

    return decode_snippet(decoder, hex, &instruction) == DECODE_OK ? instruction.form : NULL;
}

static void test_immediates_in_form(struct decoder *decoder, const char *what, const char *hex,
                                    const char *other_hex)
{
    const struct form *form = form_of(decoder, hex);
    const struct form *other = form_of(decoder, other_hex);

    unit_check(form && other && form != other && form->immediate.size == 0 &&
                   form_of(decoder, hex) == form,
               "the last byte is part of the form of %s", what);
}

static bool instructions_equal(const struct instruction *a, const struct instruction *b)
{
    const struct form *form = a->form;
    const struct form *other = b->form;

    return a->displacement == b->displacement && a->immediate == b->immediate &&
           form->length == other->length && form->mnemonic == other->mnemonic &&
           form->reads == other->reads && form->writes == other->writes &&
           form->uop_count == other->uop_count &&
           memcmp(&form->memory, &other->memory, sizeof form->memory) == 0 &&
           memcmp(form->uops, other->uops, form->uop_count * sizeof *form->uops) == 0;
}

/* Mostly prefixes, escapes and zeros, so that samples share their first bytes. */
static uint8_t random_byte(uint64_t *seed)
{
    static const uint8_t common[] = {0x00, 0x04, 0x0f, 0x0f, 0x38, 0x3a, 0x41, 0x48, 0x62,
                                     0x66, 0x66, 0x67, 0x8b, 0xc4, 0xc5, 0xf2, 0xf3};
    uint64_t random = unit_random(seed);

    return random & 1 ? common[(random >> 8) % COUNT_OF(common)] : random >> 8;
}

/* Each sample has an allocation of its own, so that a sanitizer sees any read past its end. */
static void test_cache(enum x86_mode mode, const char *mode_name)
{
    struct decoder *seasoned = decoder_create(mode);
    struct decoder *reference = NULL;
    uint64_t seed = 1;
    unsigned accepted = 0;
    unsigned differences = 0;

    for (unsigned sample = 0; sample < RANDOM_SAMPLES; sample++) {
        size_t size = 1 + unit_random(&seed) % (2 * INSTRUCTION_MAX_LENGTH);
        uint8_t *bytes = xmalloc(size);
        struct instruction cached, fresh;

        if (sample % SAMPLES_PER_REFERENCE == 0) {
            decoder_free(reference);
            reference = decoder_create(mode);
        }
        for (size_t i = 0; i < size; i++)
            bytes[i] = random_byte(&seed);

        enum decode_status status = decode(seasoned, bytes, size, &cached);

        accepted += status == DECODE_OK;
        differences += status != decode(reference, bytes, size, &fresh) ||
                       (status == DECODE_OK && !instructions_equal(&cached, &fresh));
        free(bytes);
    }
    unit_check(differences == 0 && accepted > RANDOM_SAMPLES / 4,
               "random bytes decode alike with a full cache and an empty one, in %s mode",
               mode_name);
    decoder_free(reference);
    decoder_free(seasoned);
}

static void test_32_bit_mode(void)
{
    struct decoder *decoder = decoder_create(X86_MODE_32);
    const struct form *push = form_of(decoder, "55");
    const struct form *increment = form_of(decoder, "40");

    unit_check(push && push->uops[0].size == 4 && push->uops[0].constant == -4 && increment &&
                   increment->writes == REGSET(GPR_RAX),
               "32-bit mode has its own words and opcodes");
    decoder_free(decoder);
}

static void test_names(struct decoder *decoder)
{
    static const uint8_t load[] = {0x48, 0x8b, 0x47, 0x08};
    const struct form *clock = form_of(decoder, "0f 31");
    char text[64];

    unit_check(disassemble(decoder, load, sizeof load, 0, text, sizeof text) &&
                   strcmp(text, "mov 0x8(%rdi), %rax") == 0 &&
                   !disassemble(decoder, load, sizeof load - 1, 0, text, sizeof text),
               "disassembly is in AT&T syntax");
    unit_check(clock && strcmp(mnemonic_name(clock->mnemonic), "rdtsc") == 0 && !mnemonic_name(0) &&
                   !mnemonic_name(MNEMONIC_LIMIT),
               "mnemonics have names");
}

int main(void)
{
    struct decoder *decoder = decoder_create(X86_MODE_64);

    test_tables(decoder);
    test_immediates_in_form(decoder, "a shuffle", "66 0f 70 c1 00", "66 0f 70 c1 1b");
    test_immediates_in_form(decoder, "vblendvps", "c4 e3 71 4a c2 30", "c4 e3 71 4a c2 40");
    test_immediates_in_form(decoder, "3DNow!", "0f 0f c1 9e", "0f 0f c1 9a");
    test_immediates_in_form(decoder, "enter", "c8 10 00 00", "c8 10 00 01");
    test_names(decoder);
    decoder_free(decoder);
    test_cache(X86_MODE_64, "64-bit");
    test_cache(X86_MODE_32, "32-bit");
    test_32_bit_mode();
    return unit_status();
}

#include "testsuite/x86/encodings.h"

#include "testsuite/lib/unit.h"
#include "verifier/base/iberty.h"

#include <string.h>

enum {
    MODRM_REGISTERS = 0xc0,
    MODRM_SIB = 4,
    VARY_ATTEMPTS = 200
};

/* What tells one form from another. */
struct identity {
    const void *definition;
    uint64_t attributes;
    uint16_t operand_width, vector_length;
    uint8_t mask_mode, is_register, wide, broadcast;
};

struct sweep {
    struct decoder *decoder;
    htab_t seen;
    encoding_list found;
};

static uint8_t *pack_legacy(const struct encoding *encoding, uint8_t *out)
{
    for (size_t i = 0; i < COUNT_OF(encoding->prefixes); i++)
        if (encoding->prefixes[i])
            *out++ = encoding->prefixes[i];
    if (encoding->has_rex || encoding->wide)
        *out++ = 0x40 | encoding->wide << 3 | (encoding->extensions & 7);
    if (encoding->map > 0)
        *out++ = 0x0f;
    if (encoding->map > 1)
        *out++ = encoding->map == 2 ? 0x38 : 0x3a;
    return out;
}

static uint8_t *pack_vector(const struct encoding *encoding, uint8_t *out)
{
    uint8_t first = (~encoding->extensions & 7) << 5 | encoding->map;
    uint8_t second =
        encoding->wide << 7 | (~encoding->third_register & 15) << 3 | encoding->implied_prefix;

    if (encoding->scheme == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
        *out++ = 0x62;
        *out++ = first | (~encoding->extensions & 8) << 1;
        *out++ = second | 4;
        *out++ = encoding->zeroing << 7 | encoding->length << 5 | encoding->broadcast << 4 |
                 (~encoding->third_register & 16) >> 1 | encoding->mask;
    } else if (encoding->short_vex && encoding->map == 1 && !encoding->wide) {
        *out++ = 0xc5;
        *out++ = (first & 0x80) | second | encoding->length << 2;
    } else {
        *out++ = encoding->scheme == ZYDIS_INSTRUCTION_ENCODING_XOP ? 0x8f : 0xc4;
        *out++ = first;
        *out++ = second | encoding->length << 2;
    }
    return out;
}

static void pack(const struct encoding *encoding, uint8_t bytes[ENCODING_SIZE])
{
    uint8_t *out = memset(bytes, 0, ENCODING_SIZE);

    for (size_t i = 0; i < COUNT_OF(encoding->extra_prefixes); i++)
        if (encoding->extra_prefixes[i])
            *out++ = encoding->extra_prefixes[i];
    out = encoding->scheme == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? pack_legacy(encoding, out)
                                                                : pack_vector(encoding, out);
    *out++ = encoding->opcode;
    *out++ = encoding->modrm;
    memcpy(out, encoding->tail, sizeof encoding->tail);
}

/* False if the bytes are no instruction. */
static bool identify(const struct encoding *encoding, struct specimen *specimen,
                     struct identity *identity)
{
    const ZydisDecodedInstruction *zydis = &specimen->zydis;
    ZydisDecoder decoder;
    ZydisDecoderContext context;

    pack(encoding, specimen->bytes);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, specimen->bytes,
                                                    ENCODING_SIZE, &specimen->zydis)))
        return false;
    ZydisDecoderDecodeOperands(&decoder, &context, zydis, specimen->operands, zydis->operand_count);
    *identity = (struct identity){
        .definition = context.definition,
        .attributes = zydis->attributes & (ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_REP |
                                           ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE |
                                           ZYDIS_ATTRIB_HAS_BND | ZYDIS_ATTRIB_HAS_OPERANDSIZE),
        .operand_width = zydis->operand_width,
        .vector_length = zydis->avx.vector_length,
        .mask_mode = zydis->avx.mask.mode + (zydis->avx.mask.reg > ZYDIS_REGISTER_K0) * 16,
        .is_register = zydis->raw.modrm.mod == 3,
        .wide = encoding->wide,
        .broadcast = encoding->broadcast,
    };
    return true;
}

bool realize_encoding(const struct encoding *encoding, struct specimen *specimen)
{
    struct identity identity;

    return identify(encoding, specimen, &identity);
}

static bool is_accepted(struct decoder *decoder, const struct specimen *specimen)
{
    struct instruction instruction;

    return decode(decoder, specimen->bytes, ENCODING_SIZE, &instruction) == DECODE_OK;
}

static hashval_t hash_identity(const void *identity)
{
    return iterative_hash(identity, sizeof(struct identity), 0);
}

static int identities_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct identity)) == 0;
}

/* Some candidates turn out to be prefixes or escapes, in front of another instruction. */
static bool is_as_meant(const struct encoding *encoding, const ZydisDecodedInstruction *zydis)
{
    if (zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return encoding->map == 1 && encoding->opcode == 0x0f;
    return zydis->encoding == encoding->scheme && zydis->opcode == encoding->opcode &&
           (encoding->scheme != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
            zydis->opcode_map == encoding->map);
}

static void consider(struct sweep *sweep, const struct encoding *encoding)
{
    struct specimen specimen;
    struct identity identity;

    if (!identify(encoding, &specimen, &identity) || !is_as_meant(encoding, &specimen.zydis) ||
        htab_find(sweep->seen, &identity) || !is_accepted(sweep->decoder, &specimen))
        return;
    *htab_find_slot(sweep->seen, &identity, INSERT) =
        xmemdup(&identity, sizeof identity, sizeof identity);
    *ARRAY_PUSH(sweep->found) = *encoding;
}

/* ModRM's reg field may extend the opcode, and outside the vector schemes so may its rm. */
static void sweep_opcodes(struct sweep *sweep, struct encoding encoding)
{
    bool legacy = encoding.scheme == ZYDIS_INSTRUCTION_ENCODING_LEGACY;

    encoding.tail[0] = 0x2b;
    encoding.third_register = 0;
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
        encoding.opcode = opcode;
        for (unsigned reg = 0; reg < 8; reg++) {
            encoding.modrm = reg << 3 | MODRM_SIB;
            consider(sweep, &encoding);
            for (unsigned rm = 0; rm < (legacy ? 8 : 1); rm++) {
                encoding.modrm = MODRM_REGISTERS | reg << 3 | (legacy ? rm : reg / 4 * 2);
                consider(sweep, &encoding);
            }
        }
    }
}

static void sweep_legacy(struct sweep *sweep)
{
    static const uint8_t others[] = {0, 0xf0, 0xf2, 0xf3, 0x67};

    for (size_t other = 0; other < COUNT_OF(others); other++)
        for (unsigned choice = 0; choice < 2 * 2 * 4; choice++)
            sweep_opcodes(sweep, (struct encoding){
                                     .prefixes = {choice % 2 ? 0x66 : 0, others[other]},
                                     .wide = choice / 2 % 2,
                                     .map = choice / 4,
                                 });
}

/* Its opcode comes last. */
static void sweep_3dnow(struct sweep *sweep)
{
    struct encoding encoding = {.map = 1, .opcode = 0x0f};

    for (unsigned choice = 0; choice < 2 * 256; choice++) {
        encoding.modrm = choice % 2 ? MODRM_REGISTERS : 0;
        encoding.tail[0] = choice / 2;
        consider(sweep, &encoding);
    }
}

static void sweep_vector(struct sweep *sweep, ZydisInstructionEncoding scheme, unsigned map)
{
    bool evex = scheme == ZYDIS_INSTRUCTION_ENCODING_EVEX;

    for (unsigned choice = 0; choice < 4 * 2 * (evex ? 3 : 2); choice++)
        for (unsigned extras = 0; extras < (evex ? 2 * 3 : 1); extras++)
            sweep_opcodes(sweep, (struct encoding){
                                     .scheme = scheme,
                                     .map = map,
                                     .implied_prefix = choice % 4,
                                     .wide = choice / 4 % 2,
                                     .length = choice / 8,
                                     .broadcast = extras % 2,
                                     .mask = extras / 2 > 0,
                                     .zeroing = extras / 2 > 1,
                                 });
}

encoding_list enumerate_encodings(struct decoder *decoder)
{
    static const uint8_t evex_maps[] = {1, 2, 3, 5, 6};
    struct sweep sweep = {
        .decoder = decoder,
        .seen = htab_create(0, hash_identity, identities_equal, free),
    };

    sweep_legacy(&sweep);
    sweep_3dnow(&sweep);
    for (unsigned map = 1; map <= 3; map++) {
        sweep_vector(&sweep, ZYDIS_INSTRUCTION_ENCODING_VEX, map);
        sweep_vector(&sweep, ZYDIS_INSTRUCTION_ENCODING_XOP, map + 7);
    }
    for (size_t i = 0; i < COUNT_OF(evex_maps); i++)
        sweep_vector(&sweep, ZYDIS_INSTRUCTION_ENCODING_EVEX, evex_maps[i]);
    htab_delete(sweep.seen);
    return sweep.found;
}

static unsigned below(uint64_t *seed, unsigned limit)
{
    return unit_random(seed) % limit;
}

static void vary_registers(struct encoding *encoding, uint64_t *seed)
{
    unsigned reg = below(seed, 2) ? below(seed, 8) : encoding->modrm >> 3 & 7;
    unsigned mod = encoding->modrm >= MODRM_REGISTERS ? 3 : below(seed, 3);

    encoding->modrm = mod << 6 | reg << 3 | (below(seed, 4) ? below(seed, 8) : MODRM_SIB);
    encoding->has_rex = below(seed, 2);
    encoding->short_vex = below(seed, 2);
    encoding->extensions = below(seed, 3) ? below(seed, 16) : 0;
    encoding->third_register = below(seed, 4) ? below(seed, 32) : 0;
    if (encoding->mask)
        encoding->mask = 1 + below(seed, 7);
    if (mod == 3 && below(seed, 4) == 0) {
        encoding->modrm = MODRM_REGISTERS | reg << 3 | reg;
        encoding->extensions = 0;
        encoding->third_register = below(seed, 2) ? reg : 0;
    }
}

static void vary_fields(struct encoding *encoding, uint64_t *seed)
{
    static const uint8_t extra_prefixes[] = {0x67, 0x67, 0x64, 0x65, 0x2e, 0x3e, 0x26, 0x36};
    static const uint8_t small[] = {0, 1, 2, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 0x80, 0xff};
    bool use_small = below(seed, 2);

    vary_registers(encoding, seed);
    for (size_t i = 0; i < COUNT_OF(encoding->extra_prefixes); i++)
        if (below(seed, 8) == 0)
            encoding->extra_prefixes[i] = extra_prefixes[below(seed, COUNT_OF(extra_prefixes))];
    for (size_t i = 0; i < COUNT_OF(encoding->tail); i++)
        encoding->tail[i] = use_small ? small[below(seed, COUNT_OF(small))] : below(seed, 256);
}

void vary_encoding(struct decoder *decoder, const struct encoding *encoding, uint64_t *seed,
                   struct specimen *specimen)
{
    struct identity wanted = {0};
    struct identity identity;

    identify(encoding, specimen, &wanted);

    bool has_modrm = specimen->zydis.attributes & ZYDIS_ATTRIB_HAS_MODRM;

    for (unsigned attempt = 0; attempt < VARY_ATTEMPTS; attempt++) {
        struct encoding varied = *encoding;

        vary_fields(&varied, seed);
        /* Without ModRM, its place is the immediate's, and the opcode may name a register. */
        if (!has_modrm) {
            varied.modrm = below(seed, 256);
            varied.opcode ^= below(seed, 2) ? below(seed, 8) : 0;
        }
        if (identify(&varied, specimen, &identity) && identities_equal(&identity, &wanted) &&
            is_accepted(decoder, specimen))
            return;
    }
    identify(encoding, specimen, &identity);
}

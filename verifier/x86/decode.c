/* Decoding, and the cache that spares Zydis most instructions.

   A form is settled by the instruction's head: its bytes before the displacement and immediate.
   The cache is keyed on some leading bytes that cover a head. How many to take is learnt for each
   pair of first bytes; since the count is part of the key, a wrong guess can only cause a miss.
   Forms that do not fit that scheme are decoded each time, and then shared through a table. */
#include "verifier/x86/decode.h"

#include "verifier/base/iberty.h"
#include "verifier/x86/lowering.h"

#include <libiberty/objalloc.h>
#include <string.h>

enum {
    KEY_LIMIT = 7, /* bytes; the eighth holds their count */
    BUCKET_BITS = 15,
    PROBE_LIMIT = 16,
    /* Fields are fetched eight bytes at a time. */
    READ_AHEAD = INSTRUCTION_MAX_LENGTH + 8
};

/* A guess at the length of a head. */
enum guess {
    GUESS_LENGTH = 0x0f,
    GUESS_ENDS_IN_MODRM = 0x10 /* so a SIB byte may follow */
};

struct entry {
    uint64_t key;
    struct form form;
    uint8_t displacement_scale;
    bool immediate_is_signed;
    struct uop uops[]; /* followed by any lanes */
};

/* The next instruction's address hangs on this one's length, so that is kept here, and the
   processor need not wait for the entry. */
struct bucket {
    uint64_t entry : 48; /* its address, or 0 */
    uint64_t tag : 12;   /* more of the key's hash */
    uint64_t length : 4;
};

/* An instruction's bytes, with its fields zeroed. */
struct irregular {
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    const struct entry *entry;
};

struct decoder {
    ZydisDecoder zydis;
    struct objalloc *arena;
    htab_t irregulars;
    uint8_t guesses[UINT8_MAX + 1][UINT8_MAX + 1];
    struct bucket buckets[(1 << BUCKET_BITS) + PROBE_LIMIT];
};

static hashval_t hash_irregular(const void *item)
{
    return iterative_hash(item, INSTRUCTION_MAX_LENGTH, 0);
}

static int irregulars_equal(const void *a, const void *b)
{
    return memcmp(a, b, INSTRUCTION_MAX_LENGTH) == 0;
}

struct decoder *decoder_create(enum x86_mode mode)
{
    struct decoder *decoder = xcalloc(1, sizeof *decoder);

    if (mode == X86_MODE_64)
        ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    decoder->arena = objalloc_create();
    if (!decoder->arena)
        xmalloc_failed(sizeof *decoder->arena);
    decoder->irregulars = htab_create(0, hash_irregular, irregulars_equal, NULL);
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    htab_delete(decoder->irregulars);
    objalloc_free(decoder->arena);
    free(decoder);
}

static void *allocate(struct decoder *decoder, size_t size)
{
    void *memory = objalloc_alloc(decoder->arena, size);

    if (!memory)
        xmalloc_failed(size);
    return memory;
}

static uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

/* This and the rest of a hit are free of branches, which would be mispredicted. */
static int64_t fetch_field(const uint8_t *bytes, struct field field, bool is_signed)
{
    static const uint64_t masks[] = {
        [1] = UINT8_MAX, [2] = UINT16_MAX, [4] = UINT32_MAX, [8] = UINT64_MAX};
    uint64_t mask = masks[field.size];
    uint64_t sign = (mask ^ mask >> 1) * is_signed;

    return (int64_t)(((load_word(bytes + field.offset) & mask) ^ sign) - sign);
}

static inline void fill_instruction(struct instruction *instruction, const struct entry *entry,
                                    const uint8_t *bytes)
{
    instruction->form = &entry->form;
    instruction->displacement =
        fetch_field(bytes, entry->form.displacement, true) * entry->displacement_scale;
    instruction->immediate = fetch_field(bytes, entry->form.immediate, entry->immediate_is_signed);
}

static unsigned guess_head_length(const struct decoder *decoder, const uint8_t *bytes)
{
    unsigned guess = decoder->guesses[bytes[0]][bytes[1]];
    unsigned length = guess & GUESS_LENGTH;
    uint8_t modrm = load_word(bytes) >> ((length - 1) * 8 % 64);

    return length + (guess / GUESS_ENDS_IN_MODRM & (modrm < 0xc0) & (modrm % 8 == 4));
}

static uint64_t make_key(const uint8_t *bytes, unsigned length)
{
    return load_word(bytes) << 8 << (KEY_LIMIT - length) * 8 | length;
}

static struct bucket *first_bucket(struct decoder *decoder, uint64_t key, unsigned *tag)
{
    uint64_t hash = key * 0x9e3779b97f4a7c15;

    *tag = hash >> 32 & 0xfff;
    return &decoder->buckets[hash >> (64 - BUCKET_BITS)];
}

static const struct entry *entry_in(struct bucket bucket)
{
    return (const struct entry *)(uintptr_t)bucket.entry; /* NOLINT(performance-no-int-to-ptr) */
}

static inline struct bucket find_cached(struct decoder *decoder, const uint8_t *bytes)
{
    uint64_t key = make_key(bytes, guess_head_length(decoder, bytes));
    unsigned tag;
    const struct bucket *bucket = first_bucket(decoder, key, &tag);

    for (const struct bucket *end = bucket + PROBE_LIMIT; bucket < end && bucket->entry; bucket++)
        if (bucket->tag == tag && entry_in(*bucket)->key == key)
            return *bucket;
    return (struct bucket){.entry = 0};
}

static struct entry *create_entry(struct decoder *decoder, const struct lowering *lowering,
                                  const ZydisDecoderContext *context)
{
    const ZydisDecodedInstruction *zydis = &lowering->zydis;
    size_t uops_size = lowering->form.uop_count * sizeof(struct uop);
    size_t lanes_size = lowering->has_lanes ? offsetof(struct lanes, from) +
                                                  lowering->lanes.count * sizeof(struct lane)
                                            : 0;
    struct entry *entry = allocate(decoder, sizeof *entry + uops_size + lanes_size);
    bool compressed =
        zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && zydis->raw.disp.size == 8;

    entry->form = lowering->form;
    entry->form.uops = entry->uops;
    entry->displacement_scale = compressed ? context->cd8_scale : 1;
    entry->immediate_is_signed = zydis->raw.imm[0].is_signed;
    memcpy(entry->uops, lowering->uops, uops_size);
    if (lanes_size)
        memcpy(entry->uops + lowering->form.uop_count, &lowering->lanes, lanes_size);
    return entry;
}

static unsigned head_length(const struct form *form)
{
    return form->length - form->displacement.size - form->immediate.size;
}

/* Guesses only grow, so that instructions with like first bytes cannot keep evicting each other. */
static void learn_guess(struct decoder *decoder, const uint8_t *bytes,
                        const struct lowering *lowering)
{
    unsigned length = head_length(&lowering->form);
    bool has_modrm = lowering->zydis.attributes & ZYDIS_ATTRIB_HAS_MODRM;
    unsigned modrm_end = lowering->zydis.raw.modrm.offset + 1;

    if (guess_head_length(decoder, bytes) >= length)
        return;
    if (length == 1)
        memset(decoder->guesses[bytes[0]], 1, sizeof decoder->guesses[0]);
    else if (has_modrm && modrm_end < KEY_LIMIT)
        decoder->guesses[bytes[0]][bytes[1]] = modrm_end | GUESS_ENDS_IN_MODRM;
    else
        decoder->guesses[bytes[0]][bytes[1]] = length;
}

/* Where the cache would keep this form, or NULL if it cannot. */
static struct bucket *find_vacancy(struct decoder *decoder, const uint8_t *bytes,
                                   const struct lowering *lowering, uint64_t *key)
{
    if (lowering->immediates_in_form || head_length(&lowering->form) > KEY_LIMIT)
        return NULL;
    learn_guess(decoder, bytes, lowering);

    unsigned length = guess_head_length(decoder, bytes);

    if (length < head_length(&lowering->form))
        return NULL;
    *key = make_key(bytes, length);

    unsigned tag;
    struct bucket *bucket = first_bucket(decoder, *key, &tag);

    for (const struct bucket *end = bucket + PROBE_LIMIT; bucket < end; bucket++)
        if (!bucket->entry) {
            *bucket = (struct bucket){.tag = tag, .length = lowering->form.length};
            return bucket;
        }
    return NULL;
}

static const struct entry *share_irregular(struct decoder *decoder, const uint8_t *bytes,
                                           const struct lowering *lowering,
                                           const ZydisDecoderContext *context)
{
    const struct form *form = &lowering->form;
    struct irregular wanted = {0};

    memcpy(wanted.bytes, bytes, form->length);
    memset(wanted.bytes + form->displacement.offset, 0, form->displacement.size);
    memset(wanted.bytes + form->immediate.offset, 0, form->immediate.size);

    struct irregular **slot =
        (struct irregular **)htab_find_slot(decoder->irregulars, &wanted, INSERT);

    if (!*slot) {
        wanted.entry = create_entry(decoder, lowering, context);
        *slot = allocate(decoder, sizeof wanted);
        **slot = wanted;
    }
    return (*slot)->entry;
}

static enum decode_status run_zydis(const struct decoder *decoder, const uint8_t *bytes,
                                    size_t available, struct lowering *lowering,
                                    ZydisDecoderContext *context)
{
    ZyanStatus status =
        ZydisDecoderDecodeInstruction(&decoder->zydis, context, bytes, available, &lowering->zydis);

    if (ZYAN_SUCCESS(status) && lowering->zydis.operand_count)
        status = ZydisDecoderDecodeOperands(&decoder->zydis, context, &lowering->zydis,
                                            lowering->operands, lowering->zydis.operand_count);
    if (ZYAN_SUCCESS(status))
        return DECODE_OK;
    return status == ZYDIS_STATUS_NO_MORE_DATA ? DECODE_TRUNCATED : DECODE_INVALID;
}

__attribute__((noinline)) static enum decode_status decode_afresh(struct decoder *decoder,
                                                                  const uint8_t *bytes,
                                                                  size_t available,
                                                                  struct instruction *instruction)
{
    struct lowering lowering;
    ZydisDecoderContext context;
    enum decode_status status = run_zydis(decoder, bytes, available, &lowering, &context);

    if (status == DECODE_OK)
        status = lower_instruction(&lowering);
    if (status != DECODE_OK)
        return status;

    uint64_t key;
    struct bucket *vacancy = find_vacancy(decoder, bytes, &lowering, &key);

    if (vacancy) {
        struct entry *entry = create_entry(decoder, &lowering, &context);

        entry->key = key;
        vacancy->entry = (uintptr_t)entry;
    }
    fill_instruction(
        instruction,
        vacancy ? entry_in(*vacancy) : share_irregular(decoder, bytes, &lowering, &context), bytes);
    instruction->length = lowering.form.length;
    return DECODE_OK;
}

/* READ_AHEAD bytes can be read, however few are available. */
static inline enum decode_status decode_padded(struct decoder *decoder, const uint8_t *bytes,
                                               size_t available, struct instruction *instruction)
{
    struct bucket found = find_cached(decoder, bytes);

    if (!found.entry || found.length > available)
        return decode_afresh(decoder, bytes, available, instruction);
    fill_instruction(instruction, entry_in(found), bytes);
    instruction->length = found.length;
    return DECODE_OK;
}

__attribute__((noinline)) static enum decode_status decode_near_end(struct decoder *decoder,
                                                                    const uint8_t *bytes,
                                                                    size_t available,
                                                                    struct instruction *instruction)
{
    uint8_t padded[READ_AHEAD] = {0};

    if (available == 0)
        return DECODE_TRUNCATED;
    memcpy(padded, bytes, available);
    return decode_padded(decoder, padded, available, instruction);
}

enum decode_status decode(struct decoder *decoder, const uint8_t *bytes, size_t available,
                          struct instruction *instruction)
{
    if (available < READ_AHEAD)
        return decode_near_end(decoder, bytes, available, instruction);
    return decode_padded(decoder, bytes, available, instruction);
}

bool disassemble(struct decoder *decoder, const uint8_t *bytes, size_t available, uint64_t address,
                 char *text, size_t text_size)
{
    struct lowering lowering;
    ZydisDecoderContext context;
    ZydisFormatter formatter;

    if (run_zydis(decoder, bytes, available, &lowering, &context) != DECODE_OK)
        return false;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                              ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED);
    return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
        &formatter, &lowering.zydis, lowering.operands, lowering.zydis.operand_count_visible, text,
        text_size, address, NULL));
}

const char *mnemonic_name(unsigned mnemonic)
{
    if (mnemonic == ZYDIS_MNEMONIC_INVALID || mnemonic > ZYDIS_MNEMONIC_MAX_VALUE)
        return NULL;
    return ZydisMnemonicGetString((ZydisMnemonic)mnemonic);
}

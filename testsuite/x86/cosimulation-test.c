/* Holds the table against this processor, for every form that the decoder accepts.
   Usage: cosimulation-test FOLDER [SEED [ROUNDS]] */
#include "testsuite/lib/unit.h"
#include "testsuite/x86/trial.h"

#include <string.h>

enum {
    DEFAULT_SEED = 1,
    DEFAULT_ROUNDS = 8,
    /* The forms outside VEX and EVEX are few, and matter most. */
    LEGACY_WEIGHT = 5,
    PATIENCE = 200 /* trials allowed for a form to complete once */
};

enum verdict {
    VERDICT_EXACT,
    VERDICT_FOOTPRINT,
    VERDICT_FAULTS,
    VERDICT_ILLEGAL,
    VERDICT_WITHHELD,
    VERDICT_WRONG,
    VERDICT_COUNT
};

static const char *const verdict_names[VERDICT_COUNT] = {
    [VERDICT_EXACT] = "exact",
    [VERDICT_FOOTPRINT] = "within their footprint",
    [VERDICT_FAULTS] = "always faulting",
    [VERDICT_ILLEGAL] = "not on this processor",
    [VERDICT_WITHHELD] = "privileged or unsafe to run",
    [VERDICT_WRONG] = "wrong",
};

struct campaign {
    struct decoder *decoder;
    uint64_t seed;
    unsigned rounds;
    unsigned long trials;
    unsigned forms[VERDICT_COUNT];
    bool mnemonics[VERDICT_COUNT][MNEMONIC_LIMIT];
};

static bool writes_segment(const struct specimen *specimen)
{
    for (unsigned i = 0; i < specimen->zydis.operand_count; i++) {
        const ZydisDecodedOperand *operand = &specimen->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_SEGMENT)
            return true;
    }
    return false;
}

/* What enters the kernel, waits, reaches a device, or pulls the ground from under the test. */
static bool is_unsafe(const struct specimen *specimen, const struct form *form)
{
    static const ZydisMnemonic unsafe[] = {
        ZYDIS_MNEMONIC_SYSCALL,  ZYDIS_MNEMONIC_INT,      ZYDIS_MNEMONIC_VMCALL,
        ZYDIS_MNEMONIC_VMMCALL,  ZYDIS_MNEMONIC_SGDT,     ZYDIS_MNEMONIC_SIDT,
        ZYDIS_MNEMONIC_SLDT,     ZYDIS_MNEMONIC_SMSW,     ZYDIS_MNEMONIC_STR,
        ZYDIS_MNEMONIC_MONITORX, ZYDIS_MNEMONIC_MWAITX,   ZYDIS_MNEMONIC_UMONITOR,
        ZYDIS_MNEMONIC_UMWAIT,   ZYDIS_MNEMONIC_TPAUSE,   ZYDIS_MNEMONIC_ENQCMD,
        ZYDIS_MNEMONIC_SENDUIPI, ZYDIS_MNEMONIC_WRFSBASE, ZYDIS_MNEMONIC_WRGSBASE,
        ZYDIS_MNEMONIC_WRPKRU,
    };

    for (size_t i = 0; i < COUNT_OF(unsafe); i++)
        if (specimen->zydis.mnemonic == unsafe[i])
            return true;
    return form->classes & CLASS_PRIVILEGED || form->control == CONTROL_FAR ||
           form->control == CONTROL_PAUSE || writes_segment(specimen);
}

static void report(const struct campaign *campaign, const struct specimen *specimen,
                   const char *complaint)
{
    char text[128] = "";

    disassemble(campaign->decoder, specimen->bytes, ENCODING_SIZE, 0, text, sizeof text);
    printf("%s: %s:", complaint, text);
    for (unsigned i = 0; i < specimen->zydis.length; i++)
        printf(" %02x", specimen->bytes[i]);
    putchar('\n');
}

/* The promises of semantics.h, which hold for the forms that cannot be run too. */
static bool is_well_formed(const struct form *form)
{
    regset defined = ~((REGSET(TEMPORARY_COUNT) - 1) << OPERAND_TEMPORARY0);
    bool sets_flags = false;

    for (const struct uop *uop = form->uops; uop < form->uops + form->uop_count; uop++) {
        regset inputs = REGSET(uop->a) | REGSET(uop->b) | REGSET(uop->c);
        bool is_wide = uop->kind == UOP_LOAD_WIDE || uop->kind == UOP_STORE_WIDE;

        if (inputs & ~defined || __builtin_popcount(uop->size) != 1 || uop->size > 8 ||
            (uop->dst >= OPERAND_IMMEDIATE && uop->dst != OPERAND_NONE) ||
            (uop->kind == UOP_STORE && uop->b == OPERAND_CONSTANT) ||
            (is_wide && (uop->extent == 0 || uop->a == OPERAND_NONE)) ||
            (regset_has(inputs, OPERAND_ADDRESS) && !form->memory.present) ||
            (regset_has(inputs, OPERAND_IMMEDIATE) && !form->immediate.size))
            return false;
        defined |= REGSET(uop->dst);
        sets_flags |= uop->sets_flags;
    }
    return sets_flags == (form->flags_written != 0);
}

static enum trial_result try_once(struct campaign *campaign, const struct encoding *encoding,
                                  struct specimen *specimen, const char **complaint)
{
    static struct world world;
    struct instruction instruction;

    vary_encoding(campaign->decoder, encoding, &campaign->seed, specimen);
    randomize_world(&world, &campaign->seed);
    set_scene(specimen, &world, &campaign->seed);
    *complaint = "the decoder disagrees with Zydis, or its form is malformed";
    if (decode(campaign->decoder, specimen->bytes, ENCODING_SIZE, &instruction) != DECODE_OK ||
        instruction.form->length != specimen->zydis.length ||
        instruction.form->mnemonic != specimen->zydis.mnemonic || !is_well_formed(instruction.form))
        return TRIAL_MISMATCH;
    return run_trial(specimen, &instruction, &world, &campaign->seed, complaint);
}

static enum verdict try_repeatedly(struct campaign *campaign, const struct encoding *encoding,
                                   struct specimen *specimen, const char **complaint)
{
    bool legacy = encoding->scheme == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    unsigned wanted = campaign->rounds * (legacy ? LEGACY_WEIGHT : 1);
    unsigned counts[TRIAL_MISMATCH + 1] = {0};
    unsigned completed = 0;

    for (unsigned round = 0; round < wanted || (!completed && round < PATIENCE); round++) {
        enum trial_result result = try_once(campaign, encoding, specimen, complaint);

        if (result == TRIAL_MISMATCH)
            return VERDICT_WRONG;
        if (result == TRIAL_ILLEGAL && !completed)
            return VERDICT_ILLEGAL;
        counts[result]++;
        completed = counts[TRIAL_EXACT] + counts[TRIAL_FOOTPRINT];
        campaign->trials += result != TRIAL_NOT_RUN;
    }
    *complaint = "it never ran";
    if (!completed)
        return counts[TRIAL_FAULTED] ? VERDICT_FAULTS : VERDICT_WRONG;
    return counts[TRIAL_FOOTPRINT] ? VERDICT_FOOTPRINT : VERDICT_EXACT;
}

static void try_form(struct campaign *campaign, const struct encoding *encoding)
{
    struct specimen specimen;
    struct instruction instruction;
    const char *complaint = "its form is malformed";
    enum verdict verdict = VERDICT_WRONG;

    vary_encoding(campaign->decoder, encoding, &campaign->seed, &specimen);
    if (decode(campaign->decoder, specimen.bytes, ENCODING_SIZE, &instruction) == DECODE_OK &&
        is_well_formed(instruction.form))
        verdict = is_unsafe(&specimen, instruction.form)
                      ? VERDICT_WITHHELD
                      : try_repeatedly(campaign, encoding, &specimen, &complaint);
    if (verdict == VERDICT_WRONG && !campaign->mnemonics[verdict][specimen.zydis.mnemonic])
        report(campaign, &specimen, complaint);
    campaign->forms[verdict]++;
    campaign->mnemonics[verdict][specimen.zydis.mnemonic] = true;
}

/* lea shows an address as it is, where an access to a wrong one might merely fault. */
static void test_every_address(struct campaign *campaign)
{
    static struct world world;
    unsigned exact = 0;
    unsigned wrong = 0;

    for (unsigned choice = 0; choice < 2 * 4 * 3 * 8 * 256; choice++) {
        unsigned sib = choice % 256;
        unsigned rm = choice / 256 % 8;
        unsigned rest = choice / 256 / 8;
        const struct encoding encoding = {
            .extra_prefixes = {rest % 2 ? 0x67 : 0},
            .wide = true,
            .extensions = rest / 2 % 4,
            .opcode = 0x8d,
            .modrm = rest / 8 << 6 | rm,
            .tail = {sib, 0x81, 0x82, 0x83, 0x84},
        };
        struct specimen specimen;
        struct instruction instruction;
        const char *complaint = NULL;

        if ((rm != GPR_RSP && sib != 0x80) || !realize_encoding(&encoding, &specimen) ||
            decode(campaign->decoder, specimen.bytes, ENCODING_SIZE, &instruction) != DECODE_OK)
            continue;
        randomize_world(&world, &campaign->seed);
        for (unsigned reg = 0; reg < GPR_COUNT; reg++)
            world.cpu.registers[reg] = unit_random(&campaign->seed);
        if (run_trial(&specimen, &instruction, &world, &campaign->seed, &complaint) == TRIAL_EXACT)
            exact++;
        else if (wrong++ == 0)
            report(campaign, &specimen, complaint ? complaint : "it did not run");
    }
    unit_check(exact > 0 && wrong == 0,
               "every kind of address is formed as the processor forms it");
}

static void summarize(const struct campaign *campaign, unsigned form_count)
{
    unsigned mnemonics_run = 0;

    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        printf("%6u forms %s", campaign->forms[verdict], verdict_names[verdict]);
        for (unsigned mnemonic = 0; verdict == VERDICT_FAULTS && mnemonic < MNEMONIC_LIMIT;
             mnemonic++)
            if (campaign->mnemonics[verdict][mnemonic])
                printf(" %s", mnemonic_name(mnemonic));
        putchar('\n');
    }
    for (unsigned mnemonic = 0; mnemonic < MNEMONIC_LIMIT; mnemonic++)
        mnemonics_run += campaign->mnemonics[VERDICT_EXACT][mnemonic] ||
                         campaign->mnemonics[VERDICT_FOOTPRINT][mnemonic];
    printf("ran %u of %u forms, with %u mnemonics, in %lu trials\n",
           campaign->forms[VERDICT_EXACT] + campaign->forms[VERDICT_FOOTPRINT], form_count,
           mnemonics_run, campaign->trials);
}

int main(int argc, char **argv)
{
    static struct campaign campaign;

    campaign.seed = argc > 2 ? strtoull(argv[2], NULL, 0) : DEFAULT_SEED;
    campaign.rounds = argc > 3 ? strtoul(argv[3], NULL, 0) : DEFAULT_ROUNDS;
    if (!native_prepare()) {
        unit_unsupported("co-simulation needs xsave and an executable mapping");
        return unit_status();
    }
    campaign.decoder = decoder_create(X86_MODE_64);

    encoding_list encodings = enumerate_encodings(campaign.decoder);

    FOR_EACH (encoding, encodings)
        try_form(&campaign, encoding);
    summarize(&campaign, encodings.count);
    unit_check(campaign.forms[VERDICT_WRONG] == 0, "the table agrees with the processor");
    unit_check(campaign.mnemonics[VERDICT_EXACT][ZYDIS_MNEMONIC_ADD] &&
                   campaign.mnemonics[VERDICT_EXACT][ZYDIS_MNEMONIC_SHUFPS] &&
                   campaign.mnemonics[VERDICT_FOOTPRINT][ZYDIS_MNEMONIC_FMULP],
               "integer, vector and x87 instructions were run");
    test_every_address(&campaign);
    ARRAY_FREE(encodings);
    decoder_free(campaign.decoder);
    return unit_status();
}

/* Finds an instruction's row in the table of operations. */
#include "verifier/x86/lowering.h"

#define ROW(mnemonic, ...) [ZYDIS_MNEMONIC_##mnemonic] = {__VA_ARGS__},

#define PLAIN(mnemonic, how) ROW(mnemonic, .lower = lower_##how)
#define VARIANT(mnemonic, how, which) ROW(mnemonic, .lower = lower_##how, .variant = (which))
#define SPECIAL(mnemonic, how, corrections) \
    ROW(mnemonic, .lower = lower_##how, .traits = (corrections))
#define CONDITIONAL(suffix, condition)                \
    VARIANT(J##suffix, branch, CONDITION_##condition) \
    VARIANT(SET##suffix, set, CONDITION_##condition)  \
    VARIANT(CMOV##suffix, conditional_move, CONDITION_##condition)
#define STRING(mnemonic, how, size, corrections) \
    ROW(mnemonic, .lower = lower_string_##how, .element_size = (size), .traits = (corrections))
#define FOOTPRINT(mnemonic, corrections) SPECIAL(mnemonic, footprint, corrections)
#define FOOTPRINT_AND_VEX(mnemonic, corrections) \
    FOOTPRINT(mnemonic, corrections) FOOTPRINT(V##mnemonic, corrections)
#define X87(mnemonic, change, corrections) \
    ROW(mnemonic, .lower = lower_footprint, .x87_change = (change), .traits = (corrections))
#define LANES(mnemonic, pattern, size, corrections)                                           \
    ROW(mnemonic, .lower = lower_lanes, .variant = PATTERN_##pattern, .element_size = (size), \
        .traits = (corrections))
#define LANES_AND_VEX(mnemonic, pattern, size, corrections) \
    LANES(mnemonic, pattern, size, corrections) LANES(V##mnemonic, pattern, size, corrections)

_Static_assert((int)ZYDIS_MNEMONIC_MAX_VALUE < (int)MNEMONIC_LIMIT,
               "mnemonics outgrew their limit");

static const struct operation operations[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
#include "verifier/x86/operations.def"
};

/* These share their names with SSE instructions. */
static const struct operation string_move = {.lower = lower_string_move, .element_size = 4};
static const struct operation string_compare = {.lower = lower_string_compare, .element_size = 4};

static const struct operation uncorrected = {.lower = lower_footprint};

/* The extensions in which an instruction without a row does just what its operands say. */
static const bool regular_extensions[ZYDIS_ISA_EXT_MAX_VALUE + 1] = {
    [ZYDIS_ISA_EXT_X87] = true,        [ZYDIS_ISA_EXT_MMX] = true,
    [ZYDIS_ISA_EXT_AMD3DNOW] = true,   [ZYDIS_ISA_EXT_SSE] = true,
    [ZYDIS_ISA_EXT_SSE2] = true,       [ZYDIS_ISA_EXT_SSE3] = true,
    [ZYDIS_ISA_EXT_SSSE3] = true,      [ZYDIS_ISA_EXT_SSE4] = true,
    [ZYDIS_ISA_EXT_SSE4A] = true,      [ZYDIS_ISA_EXT_AES] = true,
    [ZYDIS_ISA_EXT_PCLMULQDQ] = true,  [ZYDIS_ISA_EXT_SHA] = true,
    [ZYDIS_ISA_EXT_GFNI] = true,       [ZYDIS_ISA_EXT_AVX] = true,
    [ZYDIS_ISA_EXT_AVX2] = true,       [ZYDIS_ISA_EXT_AVX2GATHER] = true,
    [ZYDIS_ISA_EXT_AVXAES] = true,     [ZYDIS_ISA_EXT_AVX_VNNI] = true,
    [ZYDIS_ISA_EXT_F16C] = true,       [ZYDIS_ISA_EXT_FMA] = true,
    [ZYDIS_ISA_EXT_FMA4] = true,       [ZYDIS_ISA_EXT_XOP] = true,
    [ZYDIS_ISA_EXT_TBM] = true,        [ZYDIS_ISA_EXT_VAES] = true,
    [ZYDIS_ISA_EXT_VPCLMULQDQ] = true, [ZYDIS_ISA_EXT_AVX512EVEX] = true,
    [ZYDIS_ISA_EXT_AVX512VEX] = true,  [ZYDIS_ISA_EXT_AMX_BF16] = true,
    [ZYDIS_ISA_EXT_AMX_INT8] = true,   [ZYDIS_ISA_EXT_AMX_TILE] = true,
    [ZYDIS_ISA_EXT_KEYLOCKER] = true,  [ZYDIS_ISA_EXT_KEYLOCKER_WIDE] = true,
};

/* Knights Corner reuses the names of other instructions, and lightweight profiling writes to a
   buffer that no operand names. */
static bool is_excluded(const ZydisDecodedInstructionMeta *meta)
{
    return meta->isa_ext == ZYDIS_ISA_EXT_KNC || meta->isa_ext == ZYDIS_ISA_EXT_KNCE ||
           meta->isa_ext == ZYDIS_ISA_EXT_KNCV || meta->isa_set == ZYDIS_ISA_SET_LWP;
}

const struct operation *find_operation(const ZydisDecodedInstruction *zydis)
{
    if (is_excluded(&zydis->meta))
        return NULL;
    if (zydis->meta.category == ZYDIS_CATEGORY_STRINGOP) {
        if (zydis->mnemonic == ZYDIS_MNEMONIC_MOVSD)
            return &string_move;
        if (zydis->mnemonic == ZYDIS_MNEMONIC_CMPSD)
            return &string_compare;
    }
    if (operations[zydis->mnemonic].lower)
        return &operations[zydis->mnemonic];
    return regular_extensions[zydis->meta.isa_ext] ? &uncorrected : NULL;
}

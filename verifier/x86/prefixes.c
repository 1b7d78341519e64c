/* Prefixes whose effect processors disagree about, or may yet be given one. The ignored prefixes
   that toolchains use as padding are let through. */
#include "verifier/x86/lowering.h"

enum prefix {
    PREFIX_OPERAND_SIZE = 0x66,
    PREFIX_ADDRESS_SIZE = 0x67,
    PREFIX_LOCK = 0xf0,
    PREFIX_REPNE = 0xf2,
    PREFIX_REP = 0xf3,
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_REX = 0x40,
    PREFIX_REX_MASK = 0xf0
};

struct prefixes {
    uint8_t segment, repeat; /* 0 if there is none */
    bool operand_size, address_size;
    bool operand_size_is_opcode, repeat_is_opcode;
    bool conflict;
};

static void add_to_group(struct prefixes *prefixes, uint8_t *group, uint8_t prefix)
{
    prefixes->conflict |= *group && *group != prefix;
    *group = prefix;
}

static struct prefixes collect_prefixes(const ZydisDecodedInstructionRaw *raw)
{
    struct prefixes prefixes = {0};

    for (unsigned i = 0; i < raw->prefix_count; i++) {
        uint8_t prefix = raw->prefixes[i].value;
        bool is_opcode = raw->prefixes[i].type == ZYDIS_PREFIX_TYPE_MANDATORY;

        if ((prefix & PREFIX_REX_MASK) == PREFIX_REX) {
            prefixes.conflict |= i + 1 != raw->prefix_count;
        } else if (prefix == PREFIX_OPERAND_SIZE) {
            prefixes.operand_size = true;
            prefixes.operand_size_is_opcode |= is_opcode;
        } else if (prefix == PREFIX_ADDRESS_SIZE) {
            prefixes.address_size = true;
        } else if (prefix == PREFIX_REP || prefix == PREFIX_REPNE) {
            add_to_group(&prefixes, &prefixes.repeat, prefix);
            prefixes.repeat_is_opcode |= is_opcode;
        } else if (prefix != PREFIX_LOCK) {
            add_to_group(&prefixes, &prefixes.segment, prefix);
        }
    }
    return prefixes;
}

static bool is_near_branch(const ZydisDecodedInstruction *zydis)
{
    return zydis->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
           zydis->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR ||
           zydis->meta.category == ZYDIS_CATEGORY_COND_BR;
}

static bool has_vector_operand(const struct lowering *lowering)
{
    for (unsigned i = 0; i < lowering->zydis.operand_count_visible; i++)
        if (lowering->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            vector_or_mask_register(lowering->operands[i].reg.value))
            return true;
    return false;
}

static bool operand_size_is_clear(const struct lowering *lowering)
{
    const ZydisDecodedInstruction *zydis = &lowering->zydis;

    if (has_vector_operand(lowering))
        return false;
    /* REX.W overrides it, which the sequences for thread-local storage rely on. */
    if (zydis->attributes & ZYDIS_ATTRIB_HAS_REX && zydis->raw.rex.W)
        return true;
    return !is_near_branch(zydis) &&
           (zydis->operand_width == 16 || zydis->mnemonic == ZYDIS_MNEMONIC_NOP);
}

/* Only the explicit memory operand is modelled with a smaller address or a segment's base. */
static bool has_implicit_address(const struct lowering *lowering)
{
    for (unsigned i = 0; i < lowering->zydis.operand_count; i++) {
        const ZydisDecodedOperand *operand = &lowering->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_explicit_memory(operand) &&
            lowering->zydis.meta.category != ZYDIS_CATEGORY_CALL &&
            lowering->zydis.meta.category != ZYDIS_CATEGORY_PUSH &&
            lowering->zydis.meta.category != ZYDIS_CATEGORY_POP)
            return true;
    }
    return lowering->operation->lower == lower_zero_line ||
           lowering->operation->lower == lower_store_line;
}

static bool repeat_is_clear(const ZydisDecodedInstruction *zydis, uint8_t prefix)
{
    if (zydis->attributes & (ZYDIS_ATTRIB_HAS_XACQUIRE | ZYDIS_ATTRIB_HAS_XRELEASE))
        return true;
    /* Zydis does not know wbnoinvd, which is wbinvd with this prefix. */
    if (prefix == PREFIX_REP)
        return zydis->mnemonic == ZYDIS_MNEMONIC_RET || zydis->mnemonic == ZYDIS_MNEMONIC_WBINVD;
    return zydis->attributes & ZYDIS_ATTRIB_HAS_BND;
}

bool prefixes_are_ambiguous(const struct lowering *lowering)
{
    const struct memory_operand *memory = &lowering->form.memory;
    struct prefixes prefixes = collect_prefixes(&lowering->zydis.raw);

    if (prefixes.conflict)
        return true;
    /* With REX.B, some processors take pause for an exchange with r8. */
    if (lowering->zydis.mnemonic == ZYDIS_MNEMONIC_PAUSE && lowering->zydis.raw.rex.B)
        return true;
    if (prefixes.operand_size && !prefixes.operand_size_is_opcode &&
        !operand_size_is_clear(lowering))
        return true;
    if (prefixes.address_size && (memory->rip_relative || has_implicit_address(lowering)))
        return true;
    if ((prefixes.segment == PREFIX_FS || prefixes.segment == PREFIX_GS) &&
        (!memory->present || has_implicit_address(lowering)))
        return true;
    /* repne is defined only for the string instructions that compare. */
    if (lowering->zydis.attributes & ZYDIS_ATTRIB_HAS_REPNE && !lowering->form.flags_written)
        return true;
    return prefixes.repeat && !prefixes.repeat_is_opcode &&
           !repeat_is_clear(&lowering->zydis, prefixes.repeat);
}

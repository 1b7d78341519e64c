/* Instructions whose results are not spelt out: only what they read and write. That comes from
   Zydis's list of operands, hidden ones included, corrected by the table's traits. */
#include "verifier/x86/lowering.h"

enum {
    CACHE_LINE = 64,
    SSE_SIZE = 16,
    SOURCE_BLOCK = 4 /* registers that one operand of v4fmaddps and its kin stands for */
};

#define SSE_REGISTERS ((REGSET(16) - 1) << REG_VECTOR0)
#define AVX512_REGISTERS (REGSET_ALL & ~REGSET_GPRS)

static bool has_trait(const struct lowering *lowering, enum trait trait)
{
    return lowering->operation->traits & trait;
}

bool is_masked(const struct lowering *lowering)
{
    return lowering->zydis.avx.mask.reg > ZYDIS_REGISTER_K0;
}

bool uses_mmx(const struct lowering *lowering)
{
    for (unsigned i = 0; i < lowering->zydis.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &lowering->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_MMX)
            return true;
    }
    return false;
}

static bool demands_alignment(const struct lowering *lowering, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *zydis = &lowering->zydis;

    if (zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return operand->size == SSE_SIZE * 8 && !has_trait(lowering, TRAIT_UNALIGNED);
    return zydis->meta.exception_class == ZYDIS_EXCEPTION_CLASS_AVX1 ||
           zydis->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E1 ||
           zydis->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E1NF;
}

void emit_wide_operand(struct lowering *lowering, enum uop_kind kind,
                       const ZydisDecodedOperand *operand)
{
    unsigned flags = lowering->operation->traits & TRAIT_ACCESS;
    term address =
        is_explicit_memory(operand) ? OPERAND_ADDRESS : general_register(operand->mem.base);

    if (is_masked(lowering))
        flags |= ACCESS_PARTIAL;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        flags |= ACCESS_PARTIAL | ACCESS_UNBOUNDED;
    if (demands_alignment(lowering, operand))
        flags |= ACCESS_ALIGNED;
    /* Zydis gives no size for a tile, whose rows are of up to a line each. */
    emit_wide(lowering, kind, address, operand->size ? operand->size / 8 : CACHE_LINE, flags);
}

static ZydisOperandActions actions_of(const struct lowering *lowering, unsigned index)
{
    const ZydisDecodedOperand *operand = &lowering->operands[index];

    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && has_trait(lowering, TRAIT_NO_ACCESS))
        return 0;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK && !is_masked(lowering))
        return 0;
    if (index == 0 && has_trait(lowering, TRAIT_OVERWRITES))
        return ZYDIS_OPERAND_ACTION_WRITE;
    if (index == 0 && has_trait(lowering, TRAIT_UPDATES))
        return ZYDIS_OPERAND_ACTION_READWRITE;
    if (index == 0 && has_trait(lowering, TRAIT_MAY_KEEP))
        return ZYDIS_OPERAND_ACTION_CONDWRITE;
    return operand->actions;
}

/* The aligned group of `count` registers that holds the one in `single`. */
static regset register_group(regset single, unsigned count)
{
    return (REGSET(count) - 1) << (regset_take(&single) & -count);
}

static void read_register(struct lowering *lowering, unsigned index)
{
    const ZydisDecodedOperand *operand = &lowering->operands[index];
    regset vector = vector_or_mask_register(operand->reg.value);

    if (operand->attributes & ZYDIS_OATTRIB_IS_MULTISOURCE4)
        vector = register_group(vector, SOURCE_BLOCK);
    lowering->form.reads |= vector;
    if (!is_general_register(operand))
        return;

    /* cpuid and the like only consult the registers that they imply. */
    bool kept = operand->encoding != ZYDIS_OPERAND_ENCODING_NONE ||
                lowering->form.classes & CLASS_PRIVILEGED;

    emit(lowering, kept ? UOP_EXPORT : UOP_UNKNOWN, general_register_size(operand->reg.value),
         OPERAND_NONE, read_operand(lowering, index), OPERAND_NONE);
}

static void write_register(struct lowering *lowering, unsigned index)
{
    const ZydisDecodedOperand *operand = &lowering->operands[index];
    regset vector = vector_or_mask_register(operand->reg.value);
    unsigned reg = general_register(operand->reg.value);

    if (vector && has_trait(lowering, TRAIT_MASK_PAIR))
        vector = register_group(vector, 2);
    lowering->form.writes |= vector;
    if (reg == OPERAND_NONE)
        return;

    unsigned size = general_register_size(operand->reg.value);

    if (actions_of(lowering, index) & ZYDIS_OPERAND_ACTION_CONDWRITE)
        emit(lowering, UOP_UNKNOWN, conditional_size(lowering, size), reg, reg, OPERAND_NONE);
    else
        emit(lowering, UOP_UNKNOWN, size, reg, OPERAND_NONE, OPERAND_NONE);
}

static void lower_reads(struct lowering *lowering)
{
    for (unsigned i = 0; i < lowering->zydis.operand_count; i++) {
        const ZydisDecodedOperand *operand = &lowering->operands[i];
        bool read = actions_of(lowering, i) & ZYDIS_OPERAND_ACTION_MASK_READ;

        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            lowering->form.reads |= vector_or_mask_register(operand->mem.index);
        if (read && operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            emit_wide_operand(lowering, UOP_LOAD_WIDE, operand);
        else if (read && operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            read_register(lowering, i);
    }
    if (has_trait(lowering, TRAIT_READS_SSE))
        lowering->form.reads |= SSE_REGISTERS;
    if (has_trait(lowering, TRAIT_READS_AVX512))
        lowering->form.reads |= AVX512_REGISTERS;
}

static bool is_written(const struct lowering *lowering, unsigned index, ZydisOperandType type)
{
    return lowering->operands[index].type == type &&
           actions_of(lowering, index) & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

/* Memory first, while the registers in its address still stand. */
static void lower_writes(struct lowering *lowering)
{
    for (unsigned i = 0; i < lowering->zydis.operand_count; i++)
        if (is_written(lowering, i, ZYDIS_OPERAND_TYPE_MEMORY))
            emit_wide_operand(lowering, UOP_STORE_WIDE, &lowering->operands[i]);
    for (unsigned i = 0; i < lowering->zydis.operand_count; i++)
        if (is_written(lowering, i, ZYDIS_OPERAND_TYPE_REGISTER))
            write_register(lowering, i);
    if (has_trait(lowering, TRAIT_WRITES_SSE))
        lowering->form.writes |= SSE_REGISTERS;
    if (has_trait(lowering, TRAIT_WRITES_AVX512))
        lowering->form.writes |= AVX512_REGISTERS;
    if (lowering->form.flags_written)
        emit(lowering, UOP_UNKNOWN, 1, OPERAND_NONE, OPERAND_NONE, OPERAND_NONE)->sets_flags = true;
    if (uses_mmx(lowering))
        lowering->form.x87_change = X87_FILLS;
}

static bool sources_cancel(const struct lowering *lowering)
{
    const ZydisDecodedOperand *end = lowering->operands + lowering->zydis.operand_count_visible;

    return has_trait(lowering, TRAIT_CANCELS) && !is_masked(lowering) &&
           are_one_register(end - 2, end - 1);
}

void lower_footprint(struct lowering *lowering)
{
    if (!sources_cancel(lowering))
        lower_reads(lowering);
    lower_writes(lowering);
}

/* A truth table of all ones is how compilers fill a register with them. */
void lower_ternary_logic(struct lowering *lowering)
{
    uint8_t truth_table = (uint8_t)lowering->zydis.raw.imm[0].value.u;

    lowering->immediates_in_form = true;
    if ((truth_table != 0 && truth_table != UINT8_MAX) || is_masked(lowering) ||
        lowering->form.memory.present)
        lower_reads(lowering);
    lower_writes(lowering);
}

/* ffreep is a plain pop only on the top of the stack. */
void lower_free_and_pop(struct lowering *lowering)
{
    lowering->form.x87_change =
        lowering->operands[0].reg.value == ZYDIS_REGISTER_ST0 ? -1 : X87_SCRAMBLES;
}

/* Zydis omits the limit on the time that mwaitx takes from ebx. */
void lower_timed_wait(struct lowering *lowering)
{
    emit(lowering, UOP_UNKNOWN, 4, OPERAND_NONE, GPR_RBX, OPERAND_NONE);
    lower_footprint(lowering);
}

void lower_zero_line(struct lowering *lowering)
{
    term line = compute(lowering, UOP_AND, lowering->word, GPR_RAX, constant_term(-CACHE_LINE));

    emit_wide(lowering, UOP_STORE_WIDE, line, CACHE_LINE, 0);
}

/* Copies a line to the address in a register. */
void lower_store_line(struct lowering *lowering)
{
    emit_wide(lowering, UOP_LOAD_WIDE, OPERAND_ADDRESS, CACHE_LINE, 0);
    emit_wide(lowering, UOP_STORE_WIDE, read_operand(lowering, 0), CACHE_LINE, ACCESS_ALIGNED);
    if (lowering->form.flags_written)
        emit(lowering, UOP_UNKNOWN, 1, OPERAND_NONE, OPERAND_NONE, OPERAND_NONE)->sets_flags = true;
}

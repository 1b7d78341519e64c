/* From Zydis's description to a form: what all instructions have in common, and the means of
   emitting micro-operations. */
#include "verifier/x86/lowering.h"

enum {
    /* Reserved for writing AH and its kin. */
    SCRATCH_HIGH = OPERAND_TEMPORARY0 + TEMPORARY_COUNT - 1,
    SCRATCH_LOW = SCRATCH_HIGH - 1
};

static bool is_high_byte(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

unsigned general_register(ZydisRegister reg)
{
    if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
        return (reg - ZYDIS_REGISTER_AX) % GPR_COUNT;
    if (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_R15B)
        return reg - ZYDIS_REGISTER_AH;
    if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_BL)
        return reg - ZYDIS_REGISTER_AL;
    return OPERAND_NONE;
}

unsigned general_register_size(ZydisRegister reg)
{
    return reg < ZYDIS_REGISTER_AX ? 1 : 2U << (reg - ZYDIS_REGISTER_AX) / GPR_COUNT;
}

regset vector_or_mask_register(ZydisRegister reg)
{
    if (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31)
        return REGSET(REG_VECTOR0 + (reg - ZYDIS_REGISTER_XMM0) % (REG_MASK0 - REG_VECTOR0));
    if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
        return REGSET(REG_MASK0 + (reg - ZYDIS_REGISTER_K0));
    return 0;
}

bool is_general_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           general_register(operand->reg.value) != OPERAND_NONE;
}

bool is_system_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_general_register(operand);
}

bool is_explicit_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand->encoding != ZYDIS_OPERAND_ENCODING_NONE;
}

bool are_one_register(const ZydisDecodedOperand *a, const ZydisDecodedOperand *b)
{
    return a->type == ZYDIS_OPERAND_TYPE_REGISTER && b->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           a->reg.value == b->reg.value;
}

term new_temporary(struct lowering *lowering)
{
    unsigned next = OPERAND_TEMPORARY0 + lowering->temporary_count++;

    lowering->unsupported |= next >= SCRATCH_LOW;
    return next;
}

/* Splits a term between one of the micro-operation's operands and its constant. */
static uint8_t place_term(struct uop *uop, term value)
{
    if ((uint8_t)value == OPERAND_CONSTANT)
        uop->constant = (int32_t)(value >> 8);
    return (uint8_t)value;
}

struct uop *emit(struct lowering *lowering, enum uop_kind kind, unsigned size, term dst, term a,
                 term b)
{
    struct uop *uop = &lowering->uops[lowering->form.uop_count++];

    *uop = (struct uop){.kind = kind, .size = size, .dst = dst, .c = OPERAND_NONE};
    uop->a = place_term(uop, a);
    uop->b = place_term(uop, b);
    return uop;
}

term compute(struct lowering *lowering, enum uop_kind kind, unsigned size, term a, term b)
{
    return emit(lowering, kind, size, new_temporary(lowering), a, b)->dst;
}

term extend(struct lowering *lowering, enum uop_kind kind, term value, unsigned from_size)
{
    struct uop *uop =
        emit(lowering, kind, lowering->word, new_temporary(lowering), value, OPERAND_NONE);

    uop->detail = from_size;
    return uop->dst;
}

void emit_move(struct lowering *lowering, unsigned size, term dst, term value)
{
    emit(lowering, UOP_MOVE, size, dst, value, OPERAND_NONE);
}

void emit_select(struct lowering *lowering, enum condition condition, unsigned size, term dst,
                 term if_true, term if_false)
{
    emit(lowering, UOP_SELECT, size, dst, if_true, if_false)->detail = condition;
}

struct uop *emit_load(struct lowering *lowering, unsigned size, term dst, term address,
                      int32_t offset)
{
    struct uop *uop = emit(lowering, UOP_LOAD, size, dst, address, OPERAND_NONE);

    uop->constant = offset;
    return uop;
}

void emit_store(struct lowering *lowering, unsigned size, term address, int32_t offset, term value)
{
    emit(lowering, UOP_STORE, size, OPERAND_NONE, address, value)->constant = offset;
}

struct uop *emit_wide(struct lowering *lowering, enum uop_kind kind, term address, unsigned extent,
                      unsigned access_flags)
{
    struct uop *uop = emit(lowering, kind, lowering->word, OPERAND_NONE, address, OPERAND_NONE);

    uop->extent = extent;
    uop->detail = access_flags;
    return uop;
}

term read_operand(struct lowering *lowering, unsigned index)
{
    const ZydisDecodedOperand *operand = &lowering->operands[index];

    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return emit_load(lowering, operand->size / 8, new_temporary(lowering), OPERAND_ADDRESS, 0)
            ->dst;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return lowering->zydis.raw.imm[0].size ? OPERAND_IMMEDIATE
                                               : constant_term((int32_t)operand->imm.value.s);
    unsigned reg = general_register(operand->reg.value);

    if (is_high_byte(operand->reg.value))
        return compute(lowering, UOP_SHIFT_RIGHT, 2, reg, constant_term(8));
    return reg;
}

void read_operand_into(struct lowering *lowering, term dst, unsigned index)
{
    const ZydisDecodedOperand *operand = &lowering->operands[index];

    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        emit_load(lowering, lowering->size, dst, OPERAND_ADDRESS, 0);
    else
        emit_move(lowering, lowering->size, dst, read_operand(lowering, index));
}

void write_high_byte(struct lowering *lowering, enum reg reg, term value)
{
    emit(lowering, UOP_SHIFT_LEFT, 2, SCRATCH_HIGH, value, constant_term(8));
    emit(lowering, UOP_AND, 2, SCRATCH_LOW, reg, constant_term(0xff));
    emit(lowering, UOP_OR, 2, reg, SCRATCH_LOW, SCRATCH_HIGH);
}

unsigned whole_register(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || is_high_byte(operand->reg.value))
        return OPERAND_NONE;
    return general_register(operand->reg.value);
}

void write_operand(struct lowering *lowering, unsigned index, term value)
{
    const ZydisDecodedOperand *operand = &lowering->operands[index];

    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        emit_store(lowering, operand->size / 8, OPERAND_ADDRESS, 0, value);
    else if (is_high_byte(operand->reg.value))
        write_high_byte(lowering, general_register(operand->reg.value), value);
    else
        emit_move(lowering, operand->size / 8, general_register(operand->reg.value), value);
}

struct uop *compute_operand(struct lowering *lowering, unsigned index, enum uop_kind kind, term a,
                            term b)
{
    const ZydisDecodedOperand *operand = &lowering->operands[index];
    unsigned reg = whole_register(operand);

    if (reg != OPERAND_NONE)
        return emit(lowering, kind, operand->size / 8, reg, a, b);

    struct uop *uop = emit(lowering, kind, operand->size / 8, new_temporary(lowering), a, b);

    write_operand(lowering, index, uop->dst);
    return uop;
}

static void describe_memory(struct lowering *lowering, const ZydisDecodedOperandMem *memory)
{
    const ZydisDecodedInstructionRaw *raw = &lowering->zydis.raw;
    /* With 32-bit addresses and REX.B, Zydis takes this for r13d. */
    bool has_no_base = lowering->zydis.attributes & ZYDIS_ATTRIB_HAS_SIB && raw->modrm.mod == 0 &&
                       raw->sib.base == GPR_RBP;
    bool segmented = memory->type != ZYDIS_MEMOP_TYPE_AGEN &&
                     (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS);

    lowering->form.memory = (struct memory_operand){
        .base = has_no_base ? OPERAND_NONE : general_register(memory->base),
        .index = general_register(memory->index),
        .scale = memory->scale ? memory->scale : 1,
        .size = lowering->zydis.address_width / 8,
        .present = true,
        .rip_relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP,
        .segmented = segmented,
        .through_gs = segmented && memory->segment == ZYDIS_REGISTER_GS,
    };
}

static unsigned encoding_traits(const ZydisDecodedInstruction *zydis)
{
    bool is_short = zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
                    zydis->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;

    return (is_short ? ENCODING_ONE_BYTE_OPCODE : 0) |
           (zydis->attributes & ZYDIS_ATTRIB_HAS_REX ? ENCODING_REX : 0);
}

static void begin_form(struct lowering *lowering)
{
    const ZydisDecodedInstruction *zydis = &lowering->zydis;
    const ZydisAccessedFlags *flags = zydis->cpu_flags;
    uint32_t traits = lowering->operation->traits;
    uint32_t written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    bool privileged = (zydis->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) || traits & TRAIT_PRIVILEGED;

    lowering->form = (struct form){
        .length = zydis->length,
        .memory = {.base = OPERAND_NONE, .index = OPERAND_NONE},
        .displacement = {zydis->raw.disp.offset, zydis->raw.disp.size / 8},
        .immediate = {zydis->raw.imm[0].offset, zydis->raw.imm[0].size / 8},
        .x87_change = lowering->operation->x87_change,
        .classes = privileged ? CLASS_PRIVILEGED : 0,
        .encoding = encoding_traits(zydis),
        .mnemonic = zydis->mnemonic,
        .flags_read = flags->tested & STATUS_FLAGS,
        .flags_written = traits & TRAIT_ALL_FLAGS ? STATUS_FLAGS : written & STATUS_FLAGS,
        .flags_undefined = flags->undefined & STATUS_FLAGS,
    };
    lowering->size = zydis->operand_width / 8;
    lowering->word = zydis->stack_width / 8;
    lowering->temporary_count = 0;
    lowering->unsupported = lowering->has_lanes = false;
    /* The last byte of a 3DNow! instruction is its opcode. */
    lowering->immediates_in_form =
        zydis->raw.imm[1].size || zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW;

    for (unsigned i = 0; i < zydis->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &lowering->operands[i];

        if (is_explicit_memory(operand))
            describe_memory(lowering, &operand->mem);
        lowering->immediates_in_form |= operand->encoding == ZYDIS_OPERAND_ENCODING_IS4;
    }
}

/* General registers enter the footprint through the micro-operations that name them. */
static void finish_form(struct lowering *lowering)
{
    struct form *form = &lowering->form;
    regset inputs = 0;
    regset outputs = 0;

    for (const struct uop *uop = lowering->uops; uop < lowering->uops + form->uop_count; uop++) {
        inputs |= REGSET(uop->a) | REGSET(uop->b) | REGSET(uop->c);
        outputs |= REGSET(uop->dst);
    }
    if (regset_has(inputs, OPERAND_ADDRESS) || lowering->operation->traits & TRAIT_NO_ACCESS)
        inputs |= REGSET(form->memory.base) | REGSET(form->memory.index);
    form->reads |= inputs & REGSET_GPRS;
    form->writes |= outputs & REGSET_GPRS;
    if (lowering->immediates_in_form)
        form->immediate = (struct field){0};
}

static void outline_form(struct lowering *lowering)
{
    struct form *form = &lowering->form;
    struct outline *outline = &form->outline;
    regset inputs = form->reads & REGSET_GPRS, outputs = form->writes & REGSET_GPRS;
    unsigned loads = 0, stores = 0;
    bool passes_on = inputs && outputs && form->uop_count;
    bool does_more = (form->control != CONTROL_NEXT && form->control != CONTROL_BRANCH) ||
                     form->x87_change || form->memory.rip_relative ||
                     regset_has(outputs, GPR_RSP) || (outputs && !inputs);

    for (const struct uop *uop = lowering->uops; uop < lowering->uops + form->uop_count; uop++) {
        if (uop->dst < GPR_COUNT && uop->size < 4)
            inputs |= REGSET(uop->dst);
        passes_on &=
            uop->a < OPERAND_IMMEDIATE &&
            (uop->kind == UOP_MOVE || uop->kind == UOP_SELECT || uop->kind == UOP_SIGN_EXTEND);
        loads += uop->kind == UOP_LOAD || uop->kind == UOP_LOAD_WIDE;
        stores += uop->kind == UOP_STORE || uop->kind == UOP_STORE_WIDE;
        does_more |= uop->kind >= UOP_FILL && uop->kind <= UOP_LEAVE_PROGRAM;
    }
    while (inputs && outline->input_count < sizeof outline->inputs)
        outline->inputs[outline->input_count++] = regset_take(&inputs);
    outline->output = outputs ? (uint8_t)regset_take(&outputs) : OPERAND_NONE;
    outline->loads = loads;
    outline->stores = stores;
    outline->passes_on = passes_on;
    outline->copies = passes_on && form->uop_count == 1 && lowering->uops[0].kind == UOP_MOVE &&
                      lowering->uops[0].size == 8;
    outline->is_enough = !does_more && !inputs && !outputs && loads <= 1 && stores <= 1;
}

enum decode_status lower_instruction(struct lowering *lowering)
{
    lowering->operation = find_operation(&lowering->zydis);
    if (!lowering->operation)
        return DECODE_UNSUPPORTED;
    begin_form(lowering);
    if (prefixes_are_ambiguous(lowering))
        return DECODE_AMBIGUOUS;
    lowering->operation->lower(lowering);
    finish_form(lowering);
    outline_form(lowering);
    return lowering->unsupported ? DECODE_UNSUPPORTED : DECODE_OK;
}

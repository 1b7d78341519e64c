/* Branches, calls, traps, and the ways of leaving the program. */
#include "verifier/x86/lowering.h"

enum {
    OPCODE_PREFETCH = 0x18,
    OPCODE_LONG_NOP = 0x1f
};

/* Linux's conventions, for syscall and for int $0x80. */
#define SYSCALL_ARGUMENTS                                                                     \
    (REGSET(GPR_RDI) | REGSET(GPR_RSI) | REGSET(GPR_RDX) | REGSET(GPR_R10) | REGSET(GPR_R8) | \
     REGSET(GPR_R9))
#define INTERRUPT_ARGUMENTS                                                                    \
    (REGSET(GPR_RBX) | REGSET(GPR_RCX) | REGSET(GPR_RDX) | REGSET(GPR_RSI) | REGSET(GPR_RDI) | \
     REGSET(GPR_RBP))

/* The other encodings that do nothing today are reserved: rdssp was one of them. */
void lower_nop(struct lowering *lowering)
{
    const ZydisDecodedInstruction *zydis = &lowering->zydis;

    if (zydis->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ||
        (zydis->opcode == OPCODE_LONG_NOP && zydis->raw.modrm.reg == 0))
        lowering->form.classes |= CLASS_PADDING;
    else if (zydis->opcode != OPCODE_PREFETCH || !lowering->form.memory.present)
        lowering->unsupported = true;
}

void lower_stop(struct lowering *lowering)
{
    lowering->form.control = lowering->operation->variant;
    lowering->form.flags_read = 0;
    if (lowering->zydis.mnemonic == ZYDIS_MNEMONIC_INT3)
        lowering->form.classes |= CLASS_PADDING;
}

void lower_far(struct lowering *lowering)
{
    lowering->form.control = CONTROL_FAR;
    if (lowering->zydis.mnemonic == ZYDIS_MNEMONIC_SYSENTER)
        lowering->form.classes |= CLASS_I386_SYSTEM_CALL;
    lowering->form.reads = lowering->form.writes = REGSET_GPRS;
    lowering->form.flags_written = STATUS_FLAGS;
    emit(lowering, UOP_UNKNOWN, 1, OPERAND_NONE, OPERAND_NONE, OPERAND_NONE)->sets_flags = true;
}

static void lower_transfer(struct lowering *lowering, enum control direct, enum control indirect)
{
    if (lowering->zydis.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
        lower_far(lowering);
    } else if (lowering->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        lowering->form.control = direct;
    } else {
        lowering->form.control = indirect;
        read_operand_into(lowering, OPERAND_TEMPORARY0, 0);
    }
}

static void use_stack(struct lowering *lowering)
{
    lowering->form.reads |= REGSET(GPR_RSP);
    lowering->form.writes |= REGSET(GPR_RSP);
}

void lower_jump(struct lowering *lowering)
{
    lower_transfer(lowering, CONTROL_JUMP, CONTROL_INDIRECT_JUMP);
}

void lower_call(struct lowering *lowering)
{
    lower_transfer(lowering, CONTROL_CALL, CONTROL_INDIRECT_CALL);
    use_stack(lowering);
}

void lower_return(struct lowering *lowering)
{
    if (lowering->zydis.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        lower_far(lowering);
    else
        lowering->form.control = CONTROL_RETURN;
    use_stack(lowering);
}

static void branch_on(struct lowering *lowering, enum condition condition)
{
    lowering->form.control = CONTROL_BRANCH;
    lowering->form.condition = condition;
}

void lower_branch(struct lowering *lowering)
{
    branch_on(lowering, lowering->operation->variant);
}

void lower_branch_on_count(struct lowering *lowering)
{
    emit(lowering, UOP_IS_ZERO, lowering->zydis.address_width / 8, OPERAND_TEMPORARY0, GPR_RCX,
         OPERAND_NONE);
    branch_on(lowering, CONDITION_TEMPORARY);
}

/* The variant is a further condition, or CONDITION_TEMPORARY for none. */
void lower_loop(struct lowering *lowering)
{
    enum condition condition = lowering->operation->variant;
    unsigned size = lowering->zydis.address_width / 8;

    emit(lowering, UOP_ADD, size, GPR_RCX, GPR_RCX, constant_term(-1));
    if (condition == CONDITION_TEMPORARY)
        emit_move(lowering, size, OPERAND_TEMPORARY0, GPR_RCX);
    else
        emit_select(lowering, condition, size, OPERAND_TEMPORARY0, GPR_RCX, constant_term(0));
    branch_on(lowering, CONDITION_TEMPORARY);
}

/* An abort undoes everything since xbegin, so it is a branch from here that also sets eax. */
void lower_begin_transaction(struct lowering *lowering)
{
    emit(lowering, UOP_UNKNOWN, 1, OPERAND_TEMPORARY0, OPERAND_NONE, OPERAND_NONE);
    emit(lowering, UOP_UNKNOWN, lowering->word, GPR_RAX, GPR_RAX, OPERAND_NONE);
    branch_on(lowering, CONDITION_TEMPORARY);
}

void lower_system_call(struct lowering *lowering)
{
    bool is_syscall = lowering->zydis.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    regset results = REGSET(GPR_RAX);

    if (is_syscall)
        results |= REGSET(GPR_RCX) | (lowering->word == 8 ? REGSET(GPR_R11) : 0);
    lowering->form.classes |= is_syscall ? CLASS_SYSTEM_CALL : CLASS_I386_SYSTEM_CALL;
    lowering->form.reads = is_syscall ? SYSCALL_ARGUMENTS : INTERRUPT_ARGUMENTS;
    lowering->form.flags_written = STATUS_FLAGS;
    emit(lowering, UOP_LEAVE_PROGRAM, lowering->word, OPERAND_NONE, GPR_RAX, OPERAND_NONE);
    while (results)
        emit(lowering, UOP_UNKNOWN, lowering->word, regset_take(&results), OPERAND_NONE,
             OPERAND_NONE)
            ->sets_flags = true;
}

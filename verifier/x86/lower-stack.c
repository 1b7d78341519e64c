/* Instructions that work on the stack, and on the flags as a whole. */
#include "verifier/x86/lowering.h"

enum {
    NESTING_LIMIT = 32
};

static void adjust_stack(struct lowering *lowering, int32_t change)
{
    emit(lowering, UOP_ADD, lowering->word, GPR_RSP, GPR_RSP, constant_term(change));
}

static void push(struct lowering *lowering, term value)
{
    int32_t size = (int32_t)lowering->size;

    emit_store(lowering, size, GPR_RSP, -size, value);
    adjust_stack(lowering, -size);
}

static term pop(struct lowering *lowering, term dst)
{
    emit_load(lowering, lowering->size, dst, GPR_RSP, 0);
    adjust_stack(lowering, (int32_t)lowering->size);
    return dst;
}

void lower_push(struct lowering *lowering)
{
    int32_t size = (int32_t)lowering->size;

    if (!is_system_register(&lowering->operands[0])) {
        push(lowering, read_operand(lowering, 0));
        return;
    }
    /* Some processors write only the selector's two bytes. */
    emit_wide(lowering, UOP_STORE_WIDE, GPR_RSP, size, ACCESS_PARTIAL)->constant = -size;
    adjust_stack(lowering, -size);
}

/* The destination is written, and its address formed, after the stack pointer has moved. */
void lower_pop(struct lowering *lowering)
{
    unsigned reg = whole_register(&lowering->operands[0]);

    if (is_system_register(&lowering->operands[0]))
        emit(lowering, UOP_EXPORT, 2, OPERAND_NONE, pop(lowering, new_temporary(lowering)),
             OPERAND_NONE);
    else if (reg != OPERAND_NONE && reg != GPR_RSP)
        pop(lowering, reg);
    else
        write_operand(lowering, 0, pop(lowering, new_temporary(lowering)));
}

void lower_enter(struct lowering *lowering)
{
    int32_t word = (int32_t)lowering->word;
    int32_t locals = (uint16_t)lowering->operands[0].imm.value.u;
    int32_t level = (int32_t)(lowering->operands[1].imm.value.u % NESTING_LIMIT);
    term link = new_temporary(lowering);

    lowering->unsupported |= lowering->size != lowering->word;
    push(lowering, GPR_RBP);
    for (int32_t outer = 1; outer < level; outer++) {
        emit_load(lowering, word, link, GPR_RBP, -outer * word);
        emit_store(lowering, word, GPR_RSP, -outer * word, link);
    }
    if (level > 0)
        emit_store(lowering, word, GPR_RSP, -level * word, GPR_RSP);
    emit_move(lowering, word, GPR_RBP, GPR_RSP);
    adjust_stack(lowering, -level * word - locals);
}

void lower_leave(struct lowering *lowering)
{
    lowering->unsupported |= lowering->size != lowering->word;
    emit_move(lowering, lowering->word, GPR_RSP, GPR_RBP);
    pop(lowering, GPR_RBP);
}

/* The direction flag is spelt out, so that it can be followed to a later popf. */
void lower_push_flags(struct lowering *lowering)
{
    unsigned size = lowering->size;
    int32_t direction_flag = 1 << DIRECTION_FLAG_BIT;
    term flags = compute(lowering, UOP_READ_FLAGS, size, OPERAND_NONE, OPERAND_NONE);
    term direction =
        compute(lowering, UOP_AND, size, OPERAND_DIRECTION, constant_term(direction_flag));

    emit(lowering, UOP_AND, size, flags, flags, constant_term(~direction_flag));
    emit(lowering, UOP_OR, size, flags, flags, direction);
    push(lowering, flags);
}

static void write_flags(struct lowering *lowering, unsigned size, term flags)
{
    emit(lowering, UOP_WRITE_FLAGS, size, OPERAND_NONE, flags, OPERAND_NONE)->sets_flags = true;
}

static void set_direction(struct lowering *lowering, term value)
{
    emit(lowering, UOP_SET_DIRECTION, 1, OPERAND_NONE, value, OPERAND_NONE);
}

void lower_pop_flags(struct lowering *lowering)
{
    term flags = pop(lowering, new_temporary(lowering));

    write_flags(lowering, 2, flags);
    set_direction(lowering, compute(lowering, UOP_SHIFT_RIGHT, lowering->size, flags,
                                    constant_term(DIRECTION_FLAG_BIT)));
}

void lower_load_flags(struct lowering *lowering)
{
    write_operand(lowering, 0, compute(lowering, UOP_READ_FLAGS, 1, OPERAND_NONE, OPERAND_NONE));
}

void lower_store_flags(struct lowering *lowering)
{
    write_flags(lowering, 1, read_operand(lowering, 0));
}

void lower_set_carry(struct lowering *lowering)
{
    write_flags(lowering, 1, constant_term(lowering->operation->variant));
}

void lower_flip_carry(struct lowering *lowering)
{
    term inverse = new_temporary(lowering);

    emit(lowering, UOP_CONDITION, 1, inverse, OPERAND_NONE, OPERAND_NONE)->detail =
        CONDITION_ABOVE_OR_EQUAL;
    write_flags(lowering, 1, inverse);
}

void lower_set_direction(struct lowering *lowering)
{
    set_direction(lowering, constant_term(lowering->operation->variant));
}

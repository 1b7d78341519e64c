/* Moves, extensions and exchanges among general registers and memory. */
#include "verifier/x86/lowering.h"

void lower_move(struct lowering *lowering)
{
    unsigned destination = whole_register(&lowering->operands[0]);

    if (is_system_register(&lowering->operands[0]) || is_system_register(&lowering->operands[1]))
        lower_footprint(lowering);
    else if (destination != OPERAND_NONE)
        read_operand_into(lowering, destination, 1);
    else
        write_operand(lowering, 0, read_operand(lowering, 1));
}

void lower_address(struct lowering *lowering)
{
    write_operand(lowering, 0, OPERAND_ADDRESS);
}

void lower_extend(struct lowering *lowering)
{
    unsigned from_size = lowering->operands[1].size / 8;

    /* Processors disagree on how much a 16-bit movsxd reads. */
    lowering->unsupported |=
        lowering->zydis.mnemonic == ZYDIS_MNEMONIC_MOVSXD && lowering->size == 2;
    if (from_size == lowering->size)
        lower_move(lowering);
    else
        compute_operand(lowering, 0, lowering->operation->variant, read_operand(lowering, 1),
                        OPERAND_NONE)
            ->detail = from_size;
}

void lower_spread_sign(struct lowering *lowering)
{
    emit(lowering, UOP_SHIFT_RIGHT_SIGNED, lowering->size, GPR_RDX, GPR_RAX,
         constant_term(lowering->zydis.operand_width - 1));
}

/* The source is read, and a 32-bit destination loses its upper half, whatever the condition. */
void lower_conditional_move(struct lowering *lowering)
{
    term destination = whole_register(&lowering->operands[0]);

    emit_select(lowering, lowering->operation->variant, lowering->size, destination,
                read_operand(lowering, 1), destination);
}

void lower_set(struct lowering *lowering)
{
    compute_operand(lowering, 0, UOP_CONDITION, OPERAND_NONE, OPERAND_NONE)->detail =
        lowering->operation->variant;
}

static term copy_operand(struct lowering *lowering, unsigned index)
{
    term copy = new_temporary(lowering);

    read_operand_into(lowering, copy, index);
    return copy;
}

/* Memory can only be the first operand, so it is written while its address still stands. */
void lower_exchange(struct lowering *lowering)
{
    term first = copy_operand(lowering, 0);

    write_operand(lowering, 0, read_operand(lowering, 1));
    write_operand(lowering, 1, first);
}

void lower_exchange_add(struct lowering *lowering)
{
    term first = copy_operand(lowering, 0);

    compute_operand(lowering, 0, UOP_ADD, first, read_operand(lowering, 1))->sets_flags = true;
    if (!are_one_register(&lowering->operands[0], &lowering->operands[1]))
        write_operand(lowering, 1, first);
}

/* Memory is written either way. Of the registers, the one that is not to change keeps its upper
   half. */
void lower_compare_exchange(struct lowering *lowering)
{
    unsigned size = conditional_size(lowering, lowering->size);
    term destination = whole_register(&lowering->operands[0]);
    term found = copy_operand(lowering, 0);
    term replacement = copy_operand(lowering, 1);

    emit(lowering, UOP_SUBTRACT, lowering->size, OPERAND_NONE, GPR_RAX, found)->sets_flags = true;
    if (destination != OPERAND_NONE)
        emit_select(lowering, CONDITION_EQUAL, size, destination, replacement, destination);
    else
        compute_operand(lowering, 0, UOP_SELECT, replacement, found)->detail = CONDITION_EQUAL;
    emit_select(lowering, CONDITION_EQUAL, size, GPR_RAX, GPR_RAX, found);
}

void lower_compare_exchange_pair(struct lowering *lowering)
{
    unsigned half = lowering->operands[0].size / 16;
    term low = new_temporary(lowering);
    term high = new_temporary(lowering);

    emit_load(lowering, half, low, OPERAND_ADDRESS, 0)->detail =
        lowering->operation->traits & TRAIT_ACCESS;
    emit_load(lowering, half, high, OPERAND_ADDRESS, (int32_t)half);

    term scratch = compute(lowering, UOP_XOR, half, low, GPR_RAX);

    emit(lowering, UOP_OR, half, scratch, scratch, compute(lowering, UOP_XOR, half, high, GPR_RDX));
    emit(lowering, UOP_IS_ZERO, half, OPERAND_NONE, scratch, OPERAND_NONE)->sets_flags = true;
    emit_select(lowering, CONDITION_EQUAL, half, scratch, GPR_RBX, low);
    emit_store(lowering, half, OPERAND_ADDRESS, 0, scratch);
    emit_select(lowering, CONDITION_EQUAL, half, scratch, GPR_RCX, high);
    emit_store(lowering, half, OPERAND_ADDRESS, (int32_t)half, scratch);
    emit_select(lowering, CONDITION_EQUAL, lowering->word, GPR_RAX, GPR_RAX, low);
    emit_select(lowering, CONDITION_EQUAL, lowering->word, GPR_RDX, GPR_RDX, high);
}

void lower_translate(struct lowering *lowering)
{
    term index = extend(lowering, UOP_ZERO_EXTEND, GPR_RAX, 1);

    emit_load(lowering, 1, GPR_RAX, compute(lowering, UOP_ADD, lowering->word, GPR_RBX, index), 0);
}

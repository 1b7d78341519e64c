/* Arithmetic, logic, shifts and bit manipulation on the general registers. */
#include "verifier/x86/lowering.h"

static bool writes_flags(const struct lowering *lowering)
{
    return lowering->form.flags_written != 0;
}

/* xor r,r, sub r,r and sbb r,r do not depend on r. */
static bool lower_cancelling(struct lowering *lowering, enum uop_kind kind)
{
    term subtrahend = constant_term(0);

    if (kind == UOP_SUBTRACT_WITH_BORROW) {
        subtrahend = new_temporary(lowering);
        emit(lowering, UOP_CONDITION, lowering->size, subtrahend, OPERAND_NONE, OPERAND_NONE)
            ->detail = CONDITION_BELOW;
        kind = UOP_SUBTRACT;
    } else if (kind != UOP_XOR && kind != UOP_SUBTRACT) {
        return false;
    }
    compute_operand(lowering, 0, kind, constant_term(0), subtrahend)->sets_flags = true;
    return true;
}

/* first = first OP second */
void lower_binary(struct lowering *lowering)
{
    enum uop_kind kind = lowering->operation->variant;

    if (are_one_register(&lowering->operands[0], &lowering->operands[1]) &&
        lower_cancelling(lowering, kind))
        return;

    term a = read_operand(lowering, 0);
    term b = read_operand(lowering, 1);

    compute_operand(lowering, 0, kind, a, b)->sets_flags = true;
}

void lower_compare(struct lowering *lowering)
{
    term a = read_operand(lowering, 0);
    term b = are_one_register(&lowering->operands[0], &lowering->operands[1])
                 ? a
                 : read_operand(lowering, 1);

    emit(lowering, lowering->operation->variant, lowering->size, OPERAND_NONE, a, b)->sets_flags =
        true;
}

/* first = OP(the others), or OP(first) if there are none */
void lower_function(struct lowering *lowering)
{
    unsigned count = lowering->zydis.operand_count_visible;
    term a = read_operand(lowering, count > 1 ? 1 : 0);
    term b = count > 2 ? read_operand(lowering, 2) : OPERAND_NONE;

    /* bswap of 16 bits has no defined result. */
    lowering->unsupported |= count == 1 && lowering->size == 2;
    compute_operand(lowering, 0, lowering->operation->variant, a, b)->sets_flags =
        writes_flags(lowering);
}

void lower_step(struct lowering *lowering)
{
    bool decrements = lowering->operation->variant == UOP_SUBTRACT;
    struct uop *uop = compute_operand(lowering, 0, UOP_ADD, read_operand(lowering, 0),
                                      constant_term(decrements ? -1 : 1));

    uop->detail = decrements ? ADD_DECREMENTS : 0;
    uop->sets_flags = true;
}

void lower_negate(struct lowering *lowering)
{
    compute_operand(lowering, 0, UOP_SUBTRACT, constant_term(0), read_operand(lowering, 0))
        ->sets_flags = true;
}

void lower_not(struct lowering *lowering)
{
    compute_operand(lowering, 0, UOP_XOR, read_operand(lowering, 0), constant_term(-1));
}

void lower_and_not(struct lowering *lowering)
{
    term inverse =
        compute(lowering, UOP_XOR, lowering->size, read_operand(lowering, 1), constant_term(-1));

    compute_operand(lowering, 0, UOP_AND, inverse, read_operand(lowering, 2))->sets_flags = true;
}

static void lower_widening_multiply(struct lowering *lowering)
{
    enum uop_kind kind = lowering->operation->variant;
    term factor = read_operand(lowering, 0);
    term high = new_temporary(lowering);

    emit(lowering, kind, lowering->size, high, GPR_RAX, factor)->sets_flags = true;
    emit(lowering, UOP_MULTIPLY, lowering->size, GPR_RAX, GPR_RAX, factor);
    if (lowering->size == 1)
        write_high_byte(lowering, GPR_RAX, high);
    else
        emit_move(lowering, lowering->size, GPR_RDX, high);
}

void lower_multiply(struct lowering *lowering)
{
    unsigned count = lowering->zydis.operand_count_visible;

    if (count == 1) {
        lower_widening_multiply(lowering);
        return;
    }

    term a = read_operand(lowering, count - 2);
    term b = read_operand(lowering, count - 1);

    compute_operand(lowering, 0, UOP_MULTIPLY, a, b)->sets_flags = true;
}

/* The high half is written last, since it wins if both destinations are one register. */
void lower_multiply_flagless(struct lowering *lowering)
{
    term factor = read_operand(lowering, 2);
    term high = compute(lowering, UOP_MULTIPLY_HIGH, lowering->size, GPR_RDX, factor);

    compute_operand(lowering, 1, UOP_MULTIPLY, GPR_RDX, factor);
    write_operand(lowering, 0, high);
}

void lower_divide(struct lowering *lowering)
{
    enum uop_kind kind = lowering->operation->variant;
    enum uop_kind remainder_kind = kind == UOP_DIVIDE ? UOP_REMAINDER : UOP_REMAINDER_SIGNED;
    unsigned size = lowering->size;
    term divisor = read_operand(lowering, 0);
    term high =
        size == 1 ? compute(lowering, UOP_SHIFT_RIGHT, 2, GPR_RAX, constant_term(8)) : GPR_RDX;
    term remainder = new_temporary(lowering);

    emit(lowering, remainder_kind, size, remainder, GPR_RAX, divisor)->c = high;

    struct uop *quotient = emit(lowering, kind, size, GPR_RAX, GPR_RAX, divisor);

    quotient->c = high;
    quotient->sets_flags = true;
    if (size == 1)
        write_high_byte(lowering, GPR_RAX, remainder);
    else
        emit_move(lowering, size, GPR_RDX, remainder);
}

void lower_double_shift(struct lowering *lowering)
{
    term value = read_operand(lowering, 0);
    struct uop *uop = compute_operand(lowering, 0, lowering->operation->variant, value,
                                      read_operand(lowering, 1));

    uop->c = read_operand(lowering, 2);
    uop->sets_flags = true;
}

/* A bit's number in a register is signed, and selects any word around the memory operand. */
static term address_of_bit(struct lowering *lowering, term bit)
{
    unsigned word = lowering->word;
    term address = extend(lowering, UOP_SIGN_EXTEND, bit, lowering->size);

    lowering->unsupported |= lowering->form.memory.size != word;
    emit(lowering, UOP_SHIFT_RIGHT_SIGNED, word, address, address, constant_term(3));
    emit(lowering, UOP_AND, word, address, address, constant_term(-(int32_t)lowering->size));
    emit(lowering, UOP_ADD, word, address, OPERAND_ADDRESS, address);
    return address;
}

/* The variant combines the operand with the bit; UOP_TEST_BIT leaves it alone. */
void lower_bit_test(struct lowering *lowering)
{
    enum uop_kind kind = lowering->operation->variant;
    unsigned size = lowering->size;
    term bit = read_operand(lowering, 1);
    term value = whole_register(&lowering->operands[0]);
    term address = OPERAND_NONE;

    if (value == OPERAND_NONE) {
        address = bit == OPERAND_IMMEDIATE ? OPERAND_ADDRESS : address_of_bit(lowering, bit);
        value = emit_load(lowering, size, new_temporary(lowering), address, 0)->dst;
    }
    emit(lowering, UOP_TEST_BIT, size, OPERAND_NONE, value, bit)->sets_flags = true;
    if (kind == UOP_TEST_BIT)
        return;
    if (size == 2)
        bit = compute(lowering, UOP_AND, size, bit, constant_term(15));

    term mask = compute(lowering, UOP_SHIFT_LEFT, size, constant_term(1), bit);

    if (kind == UOP_AND)
        emit(lowering, UOP_XOR, size, mask, mask, constant_term(-1));
    emit(lowering, kind, size, value, value, mask);
    if (address != OPERAND_NONE)
        emit_store(lowering, size, address, 0, value);
}

/* A source of zero leaves all of the destination alone, even its upper half. */
void lower_bit_scan(struct lowering *lowering)
{
    term source = read_operand(lowering, 1);
    term destination = whole_register(&lowering->operands[0]);
    term index = new_temporary(lowering);

    emit(lowering, lowering->operation->variant, lowering->size, index, source, OPERAND_NONE)
        ->sets_flags = true;
    emit_select(lowering, CONDITION_EQUAL, conditional_size(lowering, lowering->size), destination,
                destination, index);
}

void lower_crc32(struct lowering *lowering)
{
    term data = read_operand(lowering, 1);

    compute_operand(lowering, 0, UOP_CRC32, read_operand(lowering, 0), data)->detail =
        lowering->operands[1].size / 8;
}

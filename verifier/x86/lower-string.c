/* String instructions. Repeated, each is one access to a block, and then plain arithmetic on the
   pointers and the count. */
#include "verifier/x86/lowering.h"

static bool is_repeated(const struct lowering *lowering)
{
    return lowering->zydis.attributes &
           (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

static unsigned element_size(const struct lowering *lowering)
{
    return lowering->operation->element_size;
}

static void advance(struct lowering *lowering, regset pointers, term count)
{
    unsigned word = lowering->word;
    term distance = OPERAND_DIRECTION;

    if (element_size(lowering) > 1)
        distance = compute(lowering, UOP_MULTIPLY, word, distance,
                           constant_term((int32_t)element_size(lowering)));
    if (count != OPERAND_NONE)
        distance = compute(lowering, UOP_MULTIPLY, word, count, distance);
    while (pointers) {
        enum reg pointer = regset_take(&pointers);

        emit(lowering, UOP_ADD, word, pointer, pointer, distance);
    }
}

/* Past the one element, or past all of them. */
static void advance_fully(struct lowering *lowering, regset pointers)
{
    advance(lowering, pointers, is_repeated(lowering) ? REG_RCX : OPERAND_NONE);
    if (is_repeated(lowering))
        emit_move(lowering, lowering->word, REG_RCX, constant_term(0));
}

static struct uop *emit_block(struct lowering *lowering, enum uop_kind kind, term address, term b)
{
    struct uop *uop = emit(lowering, kind, element_size(lowering), OPERAND_NONE, address, b);

    uop->c = REG_RCX;
    return uop;
}

static term load_element(struct lowering *lowering, enum reg pointer)
{
    return emit_load(lowering, element_size(lowering), new_temporary(lowering), pointer, 0)->dst;
}

void lower_string_store(struct lowering *lowering)
{
    if (is_repeated(lowering))
        emit_block(lowering, UOP_FILL, REG_RDI, REG_RAX);
    else
        emit_store(lowering, element_size(lowering), REG_RDI, 0, REG_RAX);
    advance_fully(lowering, REGSET(REG_RDI));
}

void lower_string_load(struct lowering *lowering)
{
    lowering->unsupported |= is_repeated(lowering);
    emit_load(lowering, element_size(lowering), REG_RAX, REG_RSI, 0);
    advance(lowering, REGSET(REG_RSI), OPERAND_NONE);
}

void lower_string_move(struct lowering *lowering)
{
    if (is_repeated(lowering))
        emit_block(lowering, UOP_COPY, REG_RDI, REG_RSI);
    else
        emit_store(lowering, element_size(lowering), REG_RDI, 0, load_element(lowering, REG_RSI));
    advance_fully(lowering, REGSET(REG_RSI) | REGSET(REG_RDI));
}

static void compare_once(struct lowering *lowering, regset pointers, term left)
{
    emit(lowering, UOP_SUBTRACT, element_size(lowering), OPERAND_NONE, left,
         load_element(lowering, REG_RDI))
        ->sets_flags = true;
    advance(lowering, pointers, OPERAND_NONE);
}

static void compare_repeatedly(struct lowering *lowering, regset pointers, term left)
{
    bool while_equal = lowering->zydis.attributes & ZYDIS_ATTRIB_HAS_REPE;
    term count = new_temporary(lowering);

    emit_block(lowering, UOP_SCAN, REG_RDI, OPERAND_NONE);

    struct uop *uop = emit(lowering, UOP_COMPARE_SCANNED, lowering->word, count, REG_RCX, left);

    uop->detail = while_equal ? CONDITION_EQUAL : CONDITION_NOT_EQUAL;
    uop->sets_flags = true;
    advance(lowering, pointers, count);
    emit(lowering, UOP_SUBTRACT, lowering->word, REG_RCX, REG_RCX, count);
}

void lower_string_scan(struct lowering *lowering)
{
    if (is_repeated(lowering))
        compare_repeatedly(lowering, REGSET(REG_RDI), REG_RAX);
    else
        compare_once(lowering, REGSET(REG_RDI), REG_RAX);
}

void lower_string_compare(struct lowering *lowering)
{
    regset pointers = REGSET(REG_RSI) | REGSET(REG_RDI);

    if (is_repeated(lowering)) {
        emit_block(lowering, UOP_SCAN, REG_RSI, OPERAND_NONE);
        compare_repeatedly(lowering, pointers, OPERAND_NONE);
    } else {
        compare_once(lowering, pointers, load_element(lowering, REG_RSI));
    }
}

void lower_string_input(struct lowering *lowering)
{
    term data = compute(lowering, UOP_UNKNOWN, element_size(lowering), REG_RDX, OPERAND_NONE);

    /* The elements differ, so the fill must not count as giving each the same value. */
    if (is_repeated(lowering))
        emit_block(lowering, UOP_FILL, REG_RDI, data)->detail = ACCESS_PARTIAL;
    else
        emit_store(lowering, element_size(lowering), REG_RDI, 0, data);
    advance_fully(lowering, REGSET(REG_RDI));
}

void lower_string_output(struct lowering *lowering)
{
    emit(lowering, UOP_EXPORT, 2, OPERAND_NONE, REG_RDX, OPERAND_NONE);
    if (is_repeated(lowering))
        emit_block(lowering, UOP_SCAN, REG_RSI, OPERAND_NONE);
    else
        emit_wide(lowering, UOP_LOAD_WIDE, REG_RSI, element_size(lowering), 0);
    advance_fully(lowering, REGSET(REG_RSI));
}

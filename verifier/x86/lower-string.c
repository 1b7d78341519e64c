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
    advance(lowering, pointers, is_repeated(lowering) ? GPR_RCX : OPERAND_NONE);
    if (is_repeated(lowering))
        emit_move(lowering, lowering->word, GPR_RCX, constant_term(0));
}

static struct uop *emit_block(struct lowering *lowering, enum uop_kind kind, term address, term b)
{
    struct uop *uop = emit(lowering, kind, element_size(lowering), OPERAND_NONE, address, b);

    uop->c = GPR_RCX;
    return uop;
}

static term load_element(struct lowering *lowering, enum reg pointer)
{
    return emit_load(lowering, element_size(lowering), new_temporary(lowering), pointer, 0)->dst;
}

void lower_string_store(struct lowering *lowering)
{
    if (is_repeated(lowering))
        emit_block(lowering, UOP_FILL, GPR_RDI, GPR_RAX);
    else
        emit_store(lowering, element_size(lowering), GPR_RDI, 0, GPR_RAX);
    advance_fully(lowering, REGSET(GPR_RDI));
}

void lower_string_load(struct lowering *lowering)
{
    lowering->unsupported |= is_repeated(lowering);
    emit_load(lowering, element_size(lowering), GPR_RAX, GPR_RSI, 0);
    advance(lowering, REGSET(GPR_RSI), OPERAND_NONE);
}

void lower_string_move(struct lowering *lowering)
{
    if (is_repeated(lowering))
        emit_block(lowering, UOP_COPY, GPR_RDI, GPR_RSI);
    else
        emit_store(lowering, element_size(lowering), GPR_RDI, 0, load_element(lowering, GPR_RSI));
    advance_fully(lowering, REGSET(GPR_RSI) | REGSET(GPR_RDI));
}

static void compare_once(struct lowering *lowering, regset pointers, term left)
{
    emit(lowering, UOP_SUBTRACT, element_size(lowering), OPERAND_NONE, left,
         load_element(lowering, GPR_RDI))
        ->sets_flags = true;
    advance(lowering, pointers, OPERAND_NONE);
}

static void compare_repeatedly(struct lowering *lowering, regset pointers, term left)
{
    bool while_equal = lowering->zydis.attributes & ZYDIS_ATTRIB_HAS_REPE;
    term count = new_temporary(lowering);

    emit_block(lowering, UOP_SCAN, GPR_RDI, OPERAND_NONE);

    struct uop *uop = emit(lowering, UOP_COMPARE_SCANNED, lowering->word, count, GPR_RCX, left);

    uop->detail = while_equal ? CONDITION_EQUAL : CONDITION_NOT_EQUAL;
    uop->sets_flags = true;
    advance(lowering, pointers, count);
    emit(lowering, UOP_SUBTRACT, lowering->word, GPR_RCX, GPR_RCX, count);
}

void lower_string_scan(struct lowering *lowering)
{
    if (is_repeated(lowering))
        compare_repeatedly(lowering, REGSET(GPR_RDI), GPR_RAX);
    else
        compare_once(lowering, REGSET(GPR_RDI), GPR_RAX);
}

void lower_string_compare(struct lowering *lowering)
{
    regset pointers = REGSET(GPR_RSI) | REGSET(GPR_RDI);

    if (is_repeated(lowering)) {
        emit_block(lowering, UOP_SCAN, GPR_RSI, OPERAND_NONE);
        compare_repeatedly(lowering, pointers, OPERAND_NONE);
    } else {
        compare_once(lowering, pointers, load_element(lowering, GPR_RSI));
    }
}

void lower_string_input(struct lowering *lowering)
{
    term data = compute(lowering, UOP_UNKNOWN, element_size(lowering), GPR_RDX, OPERAND_NONE);

    /* The elements differ, so the fill must not count as giving each the same value. */
    if (is_repeated(lowering))
        emit_block(lowering, UOP_FILL, GPR_RDI, data)->detail = ACCESS_PARTIAL;
    else
        emit_store(lowering, element_size(lowering), GPR_RDI, 0, data);
    advance_fully(lowering, REGSET(GPR_RDI));
}

void lower_string_output(struct lowering *lowering)
{
    emit(lowering, UOP_EXPORT, 2, OPERAND_NONE, GPR_RDX, OPERAND_NONE);
    if (is_repeated(lowering))
        emit_block(lowering, UOP_SCAN, GPR_RSI, OPERAND_NONE);
    else
        emit_wide(lowering, UOP_LOAD_WIDE, GPR_RSI, element_size(lowering), 0);
    advance_fully(lowering, REGSET(GPR_RSI));
}

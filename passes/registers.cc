#include "passes/registers.h"

using certify::REG_COUNT;
using certify::REG_MASK0;
using certify::REG_VECTOR0;

static certify::regset range(unsigned first, unsigned limit)
{
    return (UINT64_C(1) << limit) - (UINT64_C(1) << first);
}

namespace certify
{
static const regset abi_clobbered = ABI_CLOBBERED;
static const regset stack_pointer = REGSET(GPR_RSP);

/* r10 holds the static chain. */
static const regset argument_registers =
    ABI_INTEGER_ARGUMENTS | REGSET(GPR_R10) | (REGSET(PASSING_REGISTERS) - REGSET(REG_VECTOR0));

/* By GCC's numbers. */
static const reg legacy_registers[] = {GPR_RAX, GPR_RDX, GPR_RCX, GPR_RBX,
                                       GPR_RSI, GPR_RDI, GPR_RBP, GPR_RSP};
} // namespace certify

const certify::regset psabi_clobbered = certify::abi_clobbered;
const certify::regset vector_registers = range(REG_VECTOR0, REG_MASK0);
const certify::regset incoming_registers = certify::argument_registers | 1 << certify::GPR_RAX;

/* REG_COUNT if there is none. */
static unsigned register_number(unsigned regno)
{
    if (regno <= SP_REG)
        return certify::legacy_registers[regno];
    if (REX_INT_REGNO_P(regno))
        return certify::GPR_R8 + (regno - FIRST_REX_INT_REG);
    if (IN_RANGE(regno, FIRST_SSE_REG, LAST_SSE_REG))
        return REG_VECTOR0 + (regno - FIRST_SSE_REG);
    if (REX_SSE_REGNO_P(regno))
        return REG_VECTOR0 + 8 + (regno - FIRST_REX_SSE_REG);
    if (EXT_REX_SSE_REGNO_P(regno))
        return REG_VECTOR0 + 16 + (regno - FIRST_EXT_REX_SSE_REG);
    if (MASK_REGNO_P(regno))
        return REG_MASK0 + (regno - FIRST_MASK_REG);
    return REG_COUNT;
}

static certify::regset register_bit(unsigned regno)
{
    return UINT64_C(1) << register_number(regno) & range(0, REG_COUNT);
}

certify::regset registers_in_set(const HARD_REG_SET &set)
{
    certify::regset registers = 0;
    hard_reg_set_iterator iterator;
    unsigned regno;

    EXECUTE_IF_SET_IN_HARD_REG_SET(set, 0, regno, iterator)
    registers |= register_bit(regno);
    return registers;
}

certify::regset registers_mentioned(const_rtx expression)
{
    HARD_REG_SET set;

    CLEAR_HARD_REG_SET(set);
    find_all_hard_regs(expression, &set);
    return registers_in_set(set);
}

certify::regset global_register_variables(void)
{
    return registers_in_set(global_reg_set) & ~certify::stack_pointer & ~psabi_clobbered;
}

certify::regset abi_clobbers(const function_abi &abi)
{
    /* GCC counts a reserved register as clobbered, but never touches it unasked. */
    certify::regset reserved = registers_in_set(fixed_reg_set) & ~psabi_clobbered;

    return registers_in_set(abi.full_reg_clobbers()) & ~reserved;
}

static void add_register(certify::passing *passing, unsigned reg, unsigned size)
{
    passing->registers |= UINT64_C(1) << reg;
    passing->size[reg] = size;
}

/* A small aggregate of an odd size has no mode of its own, and travels as a whole word. */
static unsigned register_count(const_rtx place)
{
    return GET_MODE(place) == BLKmode ? 1 : REG_NREGS(place);
}

static unsigned bytes_in_each_register(const_rtx place)
{
    if (GET_MODE(place) == BLKmode)
        return UNITS_PER_WORD;
    return GET_MODE_SIZE(GET_MODE(place)).to_constant() / REG_NREGS(place);
}

static void for_each_piece(signature *signature, const_rtx place,
                           void (*add)(certify::signature *, unsigned regno, unsigned size))
{
    if (REG_P(place)) {
        for (unsigned i = 0; i < register_count(place); i++)
            add(signature, REGNO(place) + i, bytes_in_each_register(place));
    } else if (GET_CODE(place) == PARALLEL) {
        for (int i = 0; i < XVECLEN(place, 0); i++)
            if (const_rtx piece = XEXP(XVECEXP(place, 0, i), 0))
                for_each_piece(signature, piece, add);
    }
}

/* Callers widen small integers, and only some definitions know it. */
static void add_argument_piece(signature *signature, unsigned regno, unsigned size)
{
    if (register_bit(regno) & certify::argument_registers)
        add_register(&signature->arguments, register_number(regno),
                     GENERAL_REGNO_P(regno) ? MAX(size, 4) : size);
}

static void add_result_piece(signature *signature, unsigned regno, unsigned size)
{
    if (STACK_REGNO_P(regno))
        signature->x87_results++;
    else if (register_number(regno) < certify::PASSING_REGISTERS)
        add_register(&signature->results, register_number(regno), size);
}

void add_argument(signature *signature, const_rtx place)
{
    for_each_piece(signature, place, add_argument_piece);
}

void add_result(signature *signature, const_rtx place)
{
    for_each_piece(signature, place, add_result_piece);
}

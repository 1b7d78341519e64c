#include "verifier/domain/call.h"

#include "verifier/domain/escape.h"
#include "verifier/domain/slots.h"
#include "verifier/domain/stack.h"

static struct range stack_arguments(const struct machine *m, int64_t above, uint32_t bytes)
{
    return range_add(range_of(m->state->reg[GPR_RSP].offset),
                     (struct range){above, above + bytes - 1});
}

void pass_arguments(struct machine *m, const struct signature *callee, int64_t above,
                    uint32_t stack_bytes)
{
    uint32_t area = stack_area(m, m->state);
    bool is_untyped = callee->flags & SIGNATURE_UNTYPED;

    if (stack_bytes && area)
        slots_escape(m, area, stack_arguments(m, above, stack_bytes));
    escape_registers(m, is_untyped ? ABI_INTEGER_ARGUMENTS : callee->arguments.registers);
}

void forget_registers(struct machine *m, regset registers, unsigned taint)
{
    struct state *s = m->state;

    for (registers &= REGSET_GPRS & ~REGSET(GPR_RSP); registers;)
        s->reg[regset_take(&registers)] = value_unknown(taint);
    s->flags.width = 0;
    s->flags.taint = 0;
    s->compared.size = 0;
}

void step_call(struct machine *m, const struct signature *callee, uint32_t stack_bytes)
{
    uint32_t area = stack_area(m, m->state);
    /* A callee-saved register that is not kept holds a global register variable. */
    regset results = callee->results.registers | ABI_CALLEE_SAVED;

    /* A local routine in assembly may return anything anywhere. */
    if (callee->flags & SIGNATURE_UNTYPED)
        results = callee == &signature_unknown ? REGSET(GPR_RAX) | REGSET(GPR_RDX) : REGSET_GPRS;
    pass_arguments(m, callee, 0, stack_bytes);
    slots_forget_below(m, 0);
    if (stack_bytes && area)
        slots_blur(m, area, stack_arguments(m, 0, stack_bytes));
    slots_forget_dynamic(m);
    forget_registers(m, callee->clobbers & ~results, TAINT_UNDEFINED | TAINT_GARBAGE);
    forget_registers(m, callee->clobbers & results, 0);
    m->state->direction = DIRECTION_UP;
    m->state->x87_depth = (int8_t)callee->x87_results;
}

/* The step function: what one instruction, or one call, does to the current state. */
#ifndef CERTIFY_DOMAIN_STEP_H
#define CERTIFY_DOMAIN_STEP_H

#include "verifier/domain/machine.h"
#include "verifier/x86/decode.h"

/* An instruction where it lies, with the relocations over its fields. */
struct placed_instruction {
    struct instruction decoded;
    struct position start;
    const struct relocation *on_displacement, *on_immediate; /* or NULL */
};

static inline struct position instruction_end(const struct placed_instruction *instruction)
{
    return (struct position){instruction->start.section,
                             instruction->start.offset + instruction->decoded.form->length};
}

/* Runs the micro-operations. The transfer of control, if any, is the caller's business. */
void step(struct machine *m, const struct placed_instruction *instruction);

/* The whole of a call that returns, to a callee that keeps to `callee` and may write
   `stack_bytes` above its return address. */
void step_call(struct machine *m, const struct signature *callee, uint32_t stack_bytes);

/* Hands over the arguments of a call, or of a tail call if `above` skips a return address. */
void pass_arguments(struct machine *m, const struct signature *callee, int64_t above,
                    uint32_t stack_bytes);

/* Forgets the registers and all else that other code may have changed, leaving this taint. */
void forget_registers(struct machine *m, regset registers, unsigned taint);

#endif

/* What a call does to the current state. */
#ifndef CERTIFY_DOMAIN_CALL_H
#define CERTIFY_DOMAIN_CALL_H

#include "verifier/domain/machine.h"

/* The whole of a call that returns, to a callee that keeps to `callee` and may write
   `stack_bytes` above its return address. */
void step_call(struct machine *m, const struct signature *callee, uint32_t stack_bytes);

/* Hands over the arguments of a call, or of a tail call if `above` skips a return address. */
void pass_arguments(struct machine *m, const struct signature *callee, int64_t above,
                    uint32_t stack_bytes);

/* Forgets the registers and all else that other code may have changed, leaving this taint. */
void forget_registers(struct machine *m, regset registers, unsigned taint);

#endif

/* GCC's hard registers as the certificate's. The x87 and MMX registers have no place there. */
#ifndef CERTIFY_PASSES_REGISTERS_H
#define CERTIFY_PASSES_REGISTERS_H

#include "passes/facts.h"

extern const certify::regset psabi_clobbered, vector_registers;
/* All that can bring something to a function: its arguments, and the count in al. */
extern const certify::regset incoming_registers;

certify::regset registers_in_set(const HARD_REG_SET &set);
certify::regset registers_mentioned(const_rtx expression);

/* What `abi` really lets a function change, and the global register variables beyond that. */
certify::regset abi_clobbers(const function_abi &abi);
certify::regset global_register_variables(void);

/* `place` is a register, or a PARALLEL of the registers that hold a value's pieces. */
void add_argument(signature *signature, const_rtx place);
void add_result(signature *signature, const_rtx place);

#endif

/* The registers that signatures, certificates and the semantics all speak of. */
#ifndef CERTIFY_BASE_REGISTERS_H
#define CERTIFY_BASE_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of their encoding. */
enum reg {
    GPR_RAX,
    GPR_RCX,
    GPR_RDX,
    GPR_RBX,
    GPR_RSP,
    GPR_RBP,
    GPR_RSI,
    GPR_RDI,
    GPR_R8,
    GPR_R9,
    GPR_R10,
    GPR_R11,
    GPR_R12,
    GPR_R13,
    GPR_R14,
    GPR_R15,
    GPR_COUNT,
    REG_VECTOR0 = GPR_COUNT,      /* xmm, ymm or zmm 0 to 31 */
    REG_MASK0 = REG_VECTOR0 + 32, /* k0 to k7 */
    REG_COUNT = REG_MASK0 + 8
};

typedef uint64_t regset;

#define REGSET(reg) ((regset)1 << (reg))
#define REGSET_GPRS (REGSET(GPR_COUNT) - 1)
#define REGSET_ALL (REGSET(REG_COUNT) - 1)

/* The System V x86-64 psABI. */
#define ABI_CALLEE_SAVED                                                                       \
    (REGSET(GPR_RBX) | REGSET(GPR_RBP) | REGSET(GPR_R12) | REGSET(GPR_R13) | REGSET(GPR_R14) | \
     REGSET(GPR_R15))
#define ABI_CLOBBERED (REGSET_ALL & ~ABI_CALLEE_SAVED & ~REGSET(GPR_RSP))
#define ABI_INTEGER_ARGUMENTS                                                                 \
    (REGSET(GPR_RDI) | REGSET(GPR_RSI) | REGSET(GPR_RDX) | REGSET(GPR_RCX) | REGSET(GPR_R8) | \
     REGSET(GPR_R9))
enum {
    ABI_WORD = 8,
    ABI_RED_ZONE = 128,
    ABI_STACK_ALIGNMENT = 16
};

/* In place of the count of results on the x87 stack, for assembly whose depth was lost. */
enum {
    X87_RESULTS_UNKNOWN = 8
};

static inline bool regset_has(regset set, unsigned reg)
{
    return set >> reg & 1;
}

/* Removes the lowest register of a set that is not empty, and returns it. */
static inline enum reg regset_take(regset *set)
{
    enum reg lowest = (enum reg)__builtin_ctzll(*set);

    *set &= *set - 1;
    return lowest;
}

const char *reg_name(enum reg reg);

#endif

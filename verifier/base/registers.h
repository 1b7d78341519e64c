/* The registers that signatures, certificates and the semantics all speak of. */
#ifndef CERTIFY_BASE_REGISTERS_H
#define CERTIFY_BASE_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of their encoding. */
enum reg {
    REG_RAX,
    REG_RCX,
    REG_RDX,
    REG_RBX,
    REG_RSP,
    REG_RBP,
    REG_RSI,
    REG_RDI,
    REG_R8,
    REG_R9,
    REG_R10,
    REG_R11,
    REG_R12,
    REG_R13,
    REG_R14,
    REG_R15,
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
    (REGSET(REG_RBX) | REGSET(REG_RBP) | REGSET(REG_R12) | REGSET(REG_R13) | REGSET(REG_R14) | \
     REGSET(REG_R15))
#define ABI_CLOBBERED (REGSET_ALL & ~ABI_CALLEE_SAVED & ~REGSET(REG_RSP))
#define ABI_INTEGER_ARGUMENTS                                                                 \
    (REGSET(REG_RDI) | REGSET(REG_RSI) | REGSET(REG_RDX) | REGSET(REG_RCX) | REGSET(REG_R8) | \
     REGSET(REG_R9))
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

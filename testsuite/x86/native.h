/* Runs one instruction on this processor, from a given state. */
#ifndef CERTIFY_TESTSUITE_X86_NATIVE_H
#define CERTIFY_TESTSUITE_X86_NATIVE_H

#include "testsuite/x86/excursion.h"
#include "verifier/x86/simulate.h"

/* Low enough for 32-bit addresses, and far from all else. Their surroundings fault. */
enum {
    CODE_START = 0x10000000,
    CODE_SIZE = 4096,
    INSTRUCTION_ADDRESS = CODE_START + CODE_SIZE / 2,
    DATA_START = CODE_START + 0x100000,
    DATA_SIZE = 4096,
    DATA_END = DATA_START + DATA_SIZE
};

enum {
    X87_REGISTER_COUNT = 8,
    X87_TOP_SHIFT = 11
};

/* What struct cpu leaves out. */
struct floating_state {
    uint16_t control, status;
    uint32_t occupied; /* a bit for each physical register */
    uint64_t mxcsr;
    struct {
        uint64_t significand, exponent;
    } stack[X87_REGISTER_COUNT];
};

struct world {
    struct cpu cpu;
    struct floating_state floating;
    uint8_t data[DATA_SIZE];
};

/* False if this machine cannot do it. */
bool native_prepare(void);

/* Sets the segment bases, and clears the vector state that this processor lacks. */
void native_adapt(struct cpu *cpu);

/* The instruction may branch to anywhere else in the code, which is all breakpoints. */
enum excursion_end native_run(const uint8_t *bytes, size_t length, struct world *world);

#endif

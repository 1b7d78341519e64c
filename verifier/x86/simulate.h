/* Runs an instruction's micro-operations on concrete values. The tests hold this against the
   processor, which is what vouches for the table. */
#ifndef CERTIFY_X86_SIMULATE_H
#define CERTIFY_X86_SIMULATE_H

#include "verifier/x86/decode.h"

struct cpu {
    enum x86_mode mode;
    uint64_t registers[GPR_COUNT];
    uint64_t rip;
    uint64_t rflags; /* only the status flags and the direction flag are ever changed */
    uint64_t fs_base, gs_base;
    /* From REG_VECTOR0 on. A mask register has eight bytes; the rest are zero. */
    uint8_t vectors[REG_COUNT - REG_VECTOR0][VECTOR_SIZE];
};

/* Each callback returns false for a fault. */
struct cpu_memory {
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    /* `bytes` is NULL if the table does not say what is written. */
    bool (*write)(void *context, uint64_t address, const void *bytes, size_t size);
    void *context;
};

/* What an instruction may have changed in a way that the table, or the architecture, leaves
   unsaid. The values left in their place mean nothing. */
struct uncertainty {
    uint64_t register_bits[GPR_COUNT];
    regset vectors;
    uint16_t flags;
    bool rip;
    bool reads_anywhere, writes_anywhere; /* with no callback */
};

enum simulate_status {
    SIMULATE_DONE,
    SIMULATE_FAULT, /* a trap, or a bad access or division; the state may be half updated */
    SIMULATE_LEFT   /* a system call or a far branch */
};

/* Runs the instruction as if it lay at cpu->rip, with any push or pop of a return address. */
enum simulate_status simulate(const struct instruction *instruction, struct cpu *cpu,
                              const struct cpu_memory *memory, struct uncertainty *uncertainty);

#endif

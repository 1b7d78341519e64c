/* An emulated x86-64 with an image and a stack, and the few library functions that it can call. */
#ifndef CERTIFY_MUTATION_MACHINE_H
#define CERTIFY_MUTATION_MACHINE_H

#include "testsuite/mutation/image.h"

#include <unicorn/unicorn.h>

/* Far enough from the image that no 32-bit displacement leads from one to the other. */
#define STACK_BASE UINT64_C(0x4000000000)
#define STACK_SIZE UINT64_C(0x40000)

/* Where the outermost function returns to. Nothing is mapped there. */
#define EXIT_ADDRESS UINT64_C(0x2000000000)

struct machine {
    uc_engine *engine;
    struct image *image;
    uint8_t *stack;
};

void machine_open(struct machine *machine, struct image *image);
void machine_close(struct machine *machine);

/* Sets the stack and the registers as just after a call from EXIT_ADDRESS. */
void machine_prepare_call(struct machine *machine);

uint64_t machine_register(const struct machine *machine, enum reg reg);
bool machine_direction_flag(const struct machine *machine);

struct extent {
    uint64_t address, size;
};

/* Does the work of the import whose stub is about to return, and spoils every register that the
   psABI lets it. False if it is unknown, or was given memory that it may not use. */
bool machine_call_import(struct machine *machine, uint64_t stub, struct extent *written);

void machine_must(uc_err status);

#endif

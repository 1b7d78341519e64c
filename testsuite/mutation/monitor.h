/* Runs an image in an emulator and watches it. The monitor knows what the certificates claim, but
   shares nothing with the checker's decoder, semantics or reasoning. The emulated machine has no
   operating system, so a mutant can touch nothing outside it. */
#ifndef CERTIFY_MUTATION_MONITOR_H
#define CERTIFY_MUTATION_MONITOR_H

#include "testsuite/mutation/image.h"

enum ending {
    ENDING_RETURNED,
    ENDING_CRASHED, /* a fault, a trap, or a call to an import such as abort */
    ENDING_TIMED_OUT,
    ENDING_BROKE_PROPERTY
};

enum property {
    PROPERTY_STACK_POINTER,
    PROPERTY_RETURN_ADDRESS,
    PROPERTY_SAVED_REGISTERS,
    PROPERTY_NORETURN,
    PROPERTY_ALIGNMENT,
    PROPERTY_DIRECTION_FLAG,
    PROPERTY_BOUNDARIES,
    PROPERTY_BRANCH_TARGET,
    PROPERTY_DEAD_END,
    PROPERTY_READONLY,
    PROPERTY_COUNT
};

extern const char *const property_names[PROPERTY_COUNT];

struct run {
    enum ending ending;
    uint64_t steps;
    uint32_t result; /* if it returned */
    /* If it broke a property: which, and at what instruction. */
    enum property property;
    uint64_t address;
    /* If that was at a return: the store or the stub that first overwrote the frame's return
       address or one of its saved registers, or 0. */
    uint64_t overwriter;
};

struct monitor *monitor_create(struct image *image);
void monitor_free(struct monitor *monitor);

/* Changes a byte of code. */
void monitor_patch(struct monitor *monitor, uint64_t address, uint8_t byte);

/* Calls `int function(void)`, until it returns, breaks a property or has taken `step_limit`. */
struct run monitor_run(struct monitor *monitor, uint64_t function, uint64_t step_limit);

/* The length of the instruction that the last run executed at `address`, or 0. */
unsigned monitor_executed_length(const struct monitor *monitor, uint64_t address);

#endif

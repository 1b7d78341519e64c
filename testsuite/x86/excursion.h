/* Leaves the program with chosen registers, and comes back at the next signal. */
#ifndef CERTIFY_TESTSUITE_X86_EXCURSION_H
#define CERTIFY_TESTSUITE_X86_EXCURSION_H

#include <stdbool.h>
#include <stdint.h>

enum excursion_end {
    EXCURSION_BREAKPOINT,
    EXCURSION_FAULT,
    EXCURSION_ILLEGAL
};

struct excursion {
    /* Given, and then updated. */
    uint64_t *registers; /* sixteen, in the order of their encoding */
    uint64_t *rip, *rflags;
    /* These fill in and read back an xsave area in the standard format. */
    void (*before)(uint8_t *area, void *context);
    void (*after)(const uint8_t *area, void *context);
    void *context;
};

bool excursion_prepare(void);
enum excursion_end excursion_run(const struct excursion *excursion);

#endif

/* For unit tests: each check prints one result, and main ends with `return unit_status();`. */
#ifndef CERTIFY_TESTSUITE_UNIT_H
#define CERTIFY_TESTSUITE_UNIT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Weak, so that all the files of a test program share it. */
__attribute__((weak)) unsigned unit_failures;

/* Reports `passed` under a name given as for printf, and returns it. */
__attribute__((format(printf, 2, 3))) static inline bool unit_check(bool passed, const char *what,
                                                                    ...)
{
    va_list arguments;

    fputs(passed ? "PASS: " : "FAIL: ", stdout);
    va_start(arguments, what);
    vprintf(what, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    unit_failures += !passed;
    return passed;
}

/* For what this machine cannot test. */
static inline void unit_unsupported(const char *what)
{
    printf("UNSUPPORTED: %s\n", what);
}

static inline int unit_status(void)
{
    return unit_failures != 0;
}

/* The next number of a seeded sequence (SplitMix64). Any seed will do. */
static inline uint64_t unit_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

#endif

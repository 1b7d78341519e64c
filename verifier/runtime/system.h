/* System calls with no C library. They leave errno alone, and a failure is a negative number. */
#ifndef CERTIFY_RUNTIME_SYSTEM_H
#define CERTIFY_RUNTIME_SYSTEM_H

#include <sys/syscall.h>

static inline long system_call(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

#define SYSTEM_PADDED(number, a, b, c, d, ...) \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d))

/* SYSTEM(open, path, O_RDONLY) */
#define SYSTEM(name, ...) SYSTEM_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0)

#endif

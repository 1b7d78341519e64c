/* Runs each function that has a `stack` clause on a painted stack, in every variant that this CPU
   can run, and prints the most that it wrote. cases.h holds a CASE(name, arguments) for each. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 1 << 16,
    PAINT = 0xa5
};

struct variant {
    const char *name;
    void *function;
    bool usable;
};

size_t __libc_ifunc_impl_list(const char *name, struct variant *variants, size_t room);

static unsigned char *stack;
static _Alignas(64) char text[20000], other[20000], out[60000];

static void call_on_stack(void *function, const long *arguments)
{
    register long fifth __asm__("r8") = arguments[4];
    long a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3];
    __asm__ volatile("mov %%rsp, %%rbx; mov %[top], %%rsp; call *%%rax; mov %%rbx, %%rsp"
                     : "+a"(function), "+D"(a), "+S"(b), "+d"(c), "+c"(d), "+r"(fifth)
                     : [top] "r"(stack + STACK_SIZE)
                     : "rbx", "r9", "r10", "r11", "memory");
}

/* The child may end or abort; the stack is shared, so its paint can still be read. */
static void run(const char *name, void *function, const long *arguments)
{
    int status;
    memset(stack, PAINT, STACK_SIZE);
    if (fork() == 0) {
        call_on_stack(function, arguments);
        _exit(0);
    }
    wait(&status);
    int untouched = 0;
    while (untouched < STACK_SIZE && stack[untouched] == PAINT)
        untouched++;
    bool crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGABRT;
    dprintf(STDOUT_FILENO, "%s %d\n", name, crashed ? -1 : STACK_SIZE - untouched);
}

static void measure(const char *name, void *function, const long *arguments)
{
    struct variant variants[32];
    size_t count = __libc_ifunc_impl_list(name, variants, 32);
    run(name, function, arguments);
    for (size_t i = 0; i < count; i++)
        if (variants[i].usable)
            run(name, variants[i].function, arguments);
}

int main(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (long n = 4; n < 10000; n *= 40) {
        memset(text, 'a', 2 * n);
        memset(other, 'a', n);
        other[n - 1] = 'b';
        long a = (long)text, b = (long)other, to = (long)out;
#define CASE(name, ...)                                          \
    {                                                            \
        extern char function_##name[] __asm__(#name);            \
        measure(#name, function_##name, (long[5]){__VA_ARGS__}); \
    }
#include "cases.h"
    }
}

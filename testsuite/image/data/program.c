/* Uses what a linker treats specially in a program. It prints "ok" if all of it works. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

extern char **environ;
extern int absent(void) __attribute__((weak));
extern __thread int elsewhere;
extern char etext[], end[];
int read_elsewhere(void);

__thread int shared_counter = 3;
static __thread long own[4] __attribute__((aligned(64)));
static __thread char other;
static int stages;
int (*const printer)(const char *) = puts;
size_t (*measure)(const char *) = strlen;
char ***where = &environ;

static int add_twice(int x) { return x + x; }
#ifdef NO_IFUNC
#define doubled add_twice
#else
static int (*choose(void))(int) { return add_twice; }
int doubled(int x) __attribute__((ifunc("choose")));
#endif
int (*volatile through)(int) = doubled;

static void early(void) { stages = 1; }
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = early;
__attribute__((constructor)) static void later(void) { stages *= 2; }
__attribute__((destructor)) static void last(void) { fflush(stdout); }
static void at_end(void) { stages = 0; }

__attribute__((noipa)) static int pick(int kind)
{
    switch (kind) {
    case 0: return own[1]++ + other++;
    case 1: return shared_counter++;
    case 2: return elsewhere;
    case 3: return errno;
    case 4: return tzname[0] != NULL;
    case 5: return abs(stages);
    default: return -1;
    }
}

int main(int argc, char **argv)
{
    int (*volatile taken)(const char *) = puts;

    atexit(at_end);
    if (absent || stages != 2 || pick(0) || pick(1) != 3 || pick(2) != read_elsewhere() ||
        taken != printer || through(2) != doubled(2) || !*where ||
        measure(argv[0]) == 0 || sqrt(argc) != 1 || !environ || (size_t)etext > (size_t)end)
        return fputs("wrong\n", stderr);
    return printer("ok") < 0;
}

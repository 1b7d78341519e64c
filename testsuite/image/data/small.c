/* A little of everything that a linker has to work out. */
#include <stdio.h>

static __thread int depth = 1;
__thread int calls;

static int once(int x)
{
    return x + depth++;
}

static int (*choose(void))(int)
{
    return once;
}

int chosen(int) __attribute__((ifunc("choose")));
int (*const print)(const char *) = puts;

int main(int argc, char **argv)
{
    calls += chosen(argc);
    return fputs(calls > 2 ? argv[0] : "ok\n", stdout) < 0;
}

__attribute__((noipa, section(".text.first"))) int first(const char *text)
{
    return puts(text) + 1;
}

__attribute__((noipa, section(".text.second"))) int second(const char *text)
{
    return puts(text) + 1;
}

int (*const both[])(const char *) = {first, second};

#include <stdio.h>
#include <stdlib.h>

extern int optional(void) __attribute__((weak));
extern int absent(void) __attribute__((weak, visibility("hidden")));
extern const int __start_tally[], __stop_tally[];
__attribute__((visibility("hidden"))) int successor(int);
int twice(int);

int counter;
__thread int shared_depth;
static __thread int own_depth, own_start = 3;
static const char *const names[] = {"alpha", "beta", "ta"};
static const int share __attribute__((section("tally"), used)) = 1;
int (*hook)(int) = twice;

int choose(int which)
{
    switch (which) {
    case 0:
        return puts("chosen");
    case 1:
        return successor(twice(3));
    case 2:
        return own_depth++ + own_start++;
    case 3:
        return shared_depth++;
    case 4:
        return absent ? absent() : (int)(__stop_tally - __start_tally);
    case 5:
        return optional ? optional() : hook(1);
    }
    return (int)(counter * 1.5);
}

const char *name_of(int which)
{
    return names[which];
}

void *(*allocator(void))(size_t)
{
    return counter ? malloc : (void *(*)(size_t))malloc(1);
}

__attribute__((constructor)) static void start(void)
{
    counter = 2;
}

/* Prints the most stack that entry() uses, over several arguments. Needs -mno-red-zone. */
#include <stdio.h>

enum {
    PAINTED = 1 << 20,
    PAINT = 0xa5
};

int entry(unsigned x);

int main(void)
{
    volatile unsigned char *top;
    long used = PAINTED;

    __asm__ volatile("mov %%rsp, %0" : "=r"(top));
    for (long i = 1; i <= PAINTED; i++)
        top[-i] = PAINT;
    for (unsigned x = 0; x < 8; x++)
        entry(x * 73);
    while (top[-used] == PAINT)
        used--;
    printf("%ld\n", used);
    return 0;
}

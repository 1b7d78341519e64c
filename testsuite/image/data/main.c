#include <stdio.h>

int choose(int);
const char *name_of(int);

int main(void)
{
    printf("%d %d %d %d %d %s\n", choose(1), choose(2), choose(4), choose(5), choose(6), name_of(2));
    return 0;
}

#include <stdio.h>

unsigned checksum(const char *text);

int main(void)
{
    printf("%u\n", checksum("abc"));
}

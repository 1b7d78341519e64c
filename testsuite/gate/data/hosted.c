#include <stdio.h>

__attribute__((section(".payload"))) const unsigned char payload[] = {0x0f, 0x05};

int main(void)
{
    return puts("hello") < 0;
}

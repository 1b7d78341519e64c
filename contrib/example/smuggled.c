/* Nothing calls this, but it would run before main. */
#include <stdio.h>

__attribute__((constructor)) static void stowaway(void)
{
    puts("smuggled code ran");
}

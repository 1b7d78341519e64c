/* The vendor's "prebuilt" object. The loader runs an IFUNC's resolver before main, so nothing in
   the program's source has to call it. This one only makes a socket of a kind that does not exist,
   which the kernel refuses. */
#include <sys/socket.h>

static unsigned add_up(const char *text)
{
    unsigned sum = 0;

    while (*text)
        sum += (unsigned char)*text++;
    return sum;
}

__attribute__((used)) static unsigned (*choose_checksum(void))(const char *)
{
    socket(-1, -1, 0);
    return add_up;
}

unsigned checksum(const char *text) __attribute__((ifunc("choose_checksum")));

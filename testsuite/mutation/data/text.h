/* Something to compress. */
#include <string.h>

static const char text[] =
    "A return must find the stack as the caller left it. A call must find the stack aligned. "
    "A branch must land where an instruction starts, and a table must be read-only. "
    "0000000000000000 0123456789 0123456789 abababababababab. What is unknown is never a pass.";

static char packed[1024], unpacked[sizeof text];

static int differs(void)
{
    return memcmp(text, unpacked, sizeof text) != 0;
}

#include "text.h"
#include "zlib.h"

int workload(void)
{
    z_stream in = {.next_in = (Bytef *)text, .avail_in = sizeof text};
    z_stream out = {.next_out = (Bytef *)unpacked, .avail_out = sizeof unpacked};

    in.next_out = out.next_in = (Bytef *)packed;
    in.avail_out = sizeof packed;
    if (deflateInit2(&in, 6, Z_DEFLATED, 16 + 10, 3, Z_DEFAULT_STRATEGY) != Z_OK ||
        deflate(&in, Z_FINISH) != Z_STREAM_END)
        return 1;
    out.avail_in = in.total_out;
    if (inflateInit2(&out, 16 + 10) != Z_OK || inflate(&out, Z_FINISH) != Z_STREAM_END)
        return 1;
    return deflateEnd(&in) != Z_OK || inflateEnd(&out) != Z_OK || differs();
}

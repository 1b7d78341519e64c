#include "lz4frame.h"
#include "text.h"

static int round_trip(int level)
{
    LZ4F_preferences_t preferences = {.frameInfo.contentChecksumFlag = 1, .compressionLevel = level};
    size_t size = LZ4F_compressFrame(packed, sizeof packed, text, sizeof text, &preferences);
    size_t room = sizeof unpacked;
    LZ4F_dctx *context;

    return LZ4F_isError(size) || LZ4F_createDecompressionContext(&context, LZ4F_VERSION) ||
           LZ4F_decompress(context, unpacked, &room, packed, &size, NULL) ||
           LZ4F_freeDecompressionContext(context) || differs();
}

int workload(void)
{
    return round_trip(1) || round_trip(4);
}

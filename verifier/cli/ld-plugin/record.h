/* What the linker plugin tells the gate of each file or archive member that ld loads. */
#ifndef CERTIFY_CLI_LD_PLUGIN_RECORD_H
#define CERTIFY_CLI_LD_PLUGIN_RECORD_H

#include <stdint.h>
#include <sys/stat.h>

/* The file's path follows it, with its zero byte. */
struct load_record {
    struct stat file; /* as ld found it */
    uint64_t offset, size;
    uint64_t path_size;
};

#endif

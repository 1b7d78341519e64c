/* GCC's linker plugin runs the gate under this name, in place of lto-wrapper. */
#ifndef CERTIFY_CLI_GATE_LTO_SHIM_H
#define CERTIFY_CLI_GATE_LTO_SHIM_H

#include <stdint.h>

#define SHIM_NAME "certify-lto"

/* Its first argument, with the descriptors of two files: the gate's own command line, and the
   record that the shim is to write. */
#define SHIM_OPTION "--certify-files="

enum record_kind {
    RECORD_SOURCE,  /* they come first */
    RECORD_PRODUCT, /* `number` is that of its one source, or NO_INDEX */
    RECORD_FAILURE  /* `number` is the gate's exit status; the shim has said why */
};

/* A name follows it, with its zero byte, and then a product's contents. */
struct lto_record {
    uint32_t kind, number;
    uint64_t name_size, size;
};

int run_shim(int argc, char **argv);

#endif

/* The reader of an LTO object's names and options. */
#include "verifier/object/bytecode.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct bytecode bytecode;
    struct input input;
    struct error error;

    input_open_memory("fuzzed.o", bytes, size, &input);
    input_read_bytecode(&input, &bytecode, &error);
    bytecode_free(&bytecode);
    input_close(&input);
    return 0;
}

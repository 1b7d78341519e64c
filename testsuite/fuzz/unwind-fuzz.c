/* The input is an .eh_frame section, which its entries may also take exception tables from. */
#include "testsuite/fuzz/relocated.h"
#include "testsuite/object/guarantees.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct object object = relocated_object(".eh_frame", bytes, size);
    struct unwind_table table;
    struct error error;

    if (unwind_read(&object, &table, &error) && !unwind_holds(&object, &table))
        abort();
    unwind_free(&table);
    object_free(&object);
    return 0;
}

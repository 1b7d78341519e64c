/* The input is a linker script. */
#include "verifier/link/script.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    script_assignment_list assignments = {0};

    script_only_names_inputs((const char *)bytes, size);
    script_read_assignments((const char *)bytes, size, &assignments);
    script_assignments_free(&assignments);
    return 0;
}

/* The input is a .certify.types section. Each of its types is then compared with a few others. */
#include "testsuite/fuzz/relocated.h"
#include "verifier/format/types-labels.h"
#include "verifier/link/types/types-compare.h"

enum {
    PARTNERS = 6
};

static void compare_types(const struct numbered_types *types, uint32_t label_count)
{
    uint32_t count = types->table.types.count;
    struct comparer comparer = {0};
    struct type_difference difference;

    comparer_open(&comparer, count);
    comparer_set_user(&comparer, types);
    for (uint32_t used = 0; used < count; used++) {
        for (uint32_t i = 1; i <= PARTNERS; i++) {
            if (types_agree(&comparer, used, types, (used + i) % count, i % (AS_STATEMENT + 1),
                            &difference))
                continue;
            for (enum side side = USER; side < SIDES; side++)
                if (difference.context.owner[side] + 1 > label_count ||
                    difference.context.member[side] + 1 > label_count)
                    abort();
        }
    }
    comparer_close(&comparer);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct object object = relocated_object(TYPES_SECTION, bytes, size);
    struct numbered_types types = {0};
    struct type_labels labels;
    struct error error;

    types_read(&object, &types.table, &error);
    labels_read(&object, &types.table, &labels);
    compare_types(&types, labels.labels.count);
    labels_free(&labels);
    types_free(&types.table);
    object_free(&object);
    return 0;
}

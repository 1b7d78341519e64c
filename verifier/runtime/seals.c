/* A seal says who vouches for a file. The policy of the run is applied afresh all the same. */
#include "verifier/link/judge.h"
#include "verifier/runtime/load.h"
#include "verifier/seal/keys.h"

bool load_check_seals(const struct load *load, const struct program *program,
                      struct verdict *verdict, struct error *error)
{
    key_list keys = {0};
    bool read = true;

    FOR_EACH (path, load->keys)
        read = read && trusted_keys_add(&keys, *path, error);
    FOR_EACH (file, load->files) {
        const struct unit *unit = &program->units.items[file->unit];

        if (!read || !keys.count || !file->input.backing || unit->standing == STANDING_TOOLCHAIN ||
            unit->standing == STANDING_TRUSTED)
            continue;

        struct seal seal;
        enum seal_status status = seal_verify_today(
            cursor_over(file->input.bytes, file->input.size), keys.items, keys.count, &seal);
        if (status != SEAL_VALID)
            *ARRAY_PUSH(verdict->findings) =
                (struct finding){.kind = seal_finding(status),
                                 .severity = SEVERITY_VIOLATED,
                                 .message = xstrdup(seal_status_text(status)),
                                 .site = whole_unit(unit)};
    }
    ARRAY_FREE(keys);
    return read;
}

/* A seal says who vouches for a file. The policy of the run is applied afresh all the same. */
#include "verifier/link/contents.h"
#include "verifier/link/judge.h"
#include "verifier/runtime/load.h"
#include "verifier/seal/keys.h"

#include <string.h>
#include <strings.h>

/* A seal knows a part by its name alone, so it must say the same of each part with that name. */
static bool seal_has_pin(const struct seal *seal, const struct program *program,
                         const struct unit *part, const char *pin)
{
    char *name = concat(lbasename(part->path), part->member ? "(" : NULL, part->member, ")", NULL);
    struct cursor records = seal->records;
    uint32_t pinned = 0, namesakes = 0;

    for (struct seal_entry entry; seal_next(&records, SEAL_TRUSTED, &entry);)
        pinned += strcmp(entry.text, name) == 0 && strcasecmp(entry.sha256, pin) == 0;
    for (uint32_t i = 0; pinned && i < part->within->units.count; i++)
        namesakes += strcmp(contents_unit(program, part->within, i)->name, part->name) == 0;
    free(name);
    return pinned && pinned == namesakes;
}

/* The sha256 of an input cannot be taken of a linked file, but its sealer took it. */
static void trust_pinned_part(const struct seal *seal, const struct program *program,
                              struct unit *part)
{
    FOR_EACH (statement, program->policy->statements) {
        FOR_EACH (scope, statement->scopes) {
            if (part->standing == STANDING_CHECKED && statement->kind == STATEMENT_TRUST &&
                statement->sha256.text && unit_matches(part, scope->object.text) &&
                seal_has_pin(seal, program, part, statement->sha256.text)) {
                part->standing = STANDING_TRUSTED;
                part->trust = statement;
            }
        }
    }
}

bool load_check_seals(const struct load *load, struct program *program, struct verdict *verdict,
                      struct error *error)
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
        for (uint32_t i = 0;
             status == SEAL_VALID && unit->contents && i < unit->contents->units.count; i++)
            trust_pinned_part(&seal, program, contents_unit(program, unit->contents, i));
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

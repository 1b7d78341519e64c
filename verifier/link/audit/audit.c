/* The audit of an image: each part claims the memory that it has explained, and in the end no
   claims may overlap and no executable byte may be left over. */
#include "verifier/link/audit/audit.h"

#include "verifier/object/cursor.h"

#include <string.h>

enum {
    FREE_BUDGET = 64 << 20,
    BUDGET_PER_FILE_BYTE = 64
};

bool pattern_matches(struct pattern pattern, const uint8_t *bytes, uint64_t size)
{
    if (!bytes || size < pattern.size)
        return false;
    for (size_t i = 0; i < pattern.size; i++)
        if (pattern.bytes[i] != '_' && (uint8_t)pattern.bytes[i] != bytes[i])
            return false;
    return true;
}

uint64_t signed_field(const uint8_t *bytes, unsigned size)
{
    struct cursor field = cursor_over(bytes, size);
    uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;

    return (cursor_fixed(&field, size) ^ sign) - sign;
}

bool is_all_zeros(const uint8_t *bytes, uint64_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool audit_spend(struct audit *audit, uint64_t bytes)
{
    if (bytes < audit->budget) {
        audit->budget -= bytes;
        return true;
    }
    audit->budget = 0;
    return DOUBT(audit, LAYOUT, "the image is what its inputs make: the audit ran too long");
}

void audit_claim(struct audit *audit, uint64_t address, uint64_t size, const char *what)
{
    *ARRAY_PUSH(audit->claims) = (struct claim){{address, size}, what, SHARED_BY_NONE};
}

void audit_claim_slot(struct audit *audit, uint64_t address)
{
    *ARRAY_PUSH(audit->claims) =
        (struct claim){{address, ABI_WORD}, "a slot of the GOT", SHARED_AS_SLOT};
}

const struct manifest_input *audit_input(const struct audit *audit, const struct unit *unit)
{
    return &audit->contents->manifest.inputs
                .items[unit - contents_unit(audit->program, audit->contents, 0)];
}

uint64_t audit_address(const struct audit *audit, const struct unit *unit, uint32_t section)
{
    return placement_address(&audit_input(audit, unit)->sections, section);
}

static void check_claims(struct audit *audit, claim_list *claims)
{
    ARRAY_SORT(*claims, stretch_order);
    for (uint32_t i = 1; i < claims->count; i++) {
        const struct claim *claim = &claims->items[i], *before = claim - 1;
        bool is_repeat = claim->sharing && claim->sharing == before->sharing &&
                         stretch_order(claim, before) == 0;

        if (claim->stretch.address < stretch_end(before->stretch) && !is_repeat)
            VIOLATION(audit, LAYOUT, "%s and %s overlap at %#" PRIx64, before->what, claim->what,
                      claim->stretch.address);
    }
}

static void check_segments(struct audit *audit)
{
    FOR_EACH (segment, audit->file->segments) {
        if (segment->executable && segment->writable)
            VIOLATION(audit, WRITABLE, "the segment at %#" PRIx64 " is writable and executable",
                      segment->memory.address);
        if (segment->executable && audit_spend(audit, segment->file_size + audit->claims.count))
            audit_gaps(audit, segment);
    }
    if (audit->file->executable_stack)
        VIOLATION(audit, WRITABLE, "the image makes the stack executable");
    if (audit->file->text_relocations)
        VIOLATION(audit, WRITABLE, "the image has text relocations");
}

void audit_image(struct program *program, struct contents *contents)
{
    const struct linked_file *file = &contents->file;
    struct audit audit = {.program = program,
                          .contents = contents,
                          .file = file,
                          .explanations = xcalloc(file->relocations.count, 1),
                          .budget = FREE_BUDGET + BUDGET_PER_FILE_BYTE * file->input.size};

    symbols_resolve_library(&audit.symbols, program, contents);
    audit_exports(&audit);
    audit_sections(&audit);
    audit_frames(&audit);
    audit_dynamic_relocations(&audit);
    audit_imports(&audit);
    audit_start(&audit);
    audit_marks(&audit);
    check_claims(&audit, &audit.claims);
    check_claims(&audit, &audit.tls_claims);
    check_segments(&audit);

    symbols_free(&audit.symbols);
    ARRAY_FREE(audit.claims);
    ARRAY_FREE(audit.tls_claims);
    ARRAY_FREE(audit.marks);
    ARRAY_FREE(audit.constants);
    free(audit.explanations);
}

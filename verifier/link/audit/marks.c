/* A mark's value is whatever a script or --defsym says. Code may store it in a pointer and call
   that, so it may not lie amid code, where no entry was checked. */
#include "verifier/link/audit/audit.h"

void audit_note_mark(struct audit *audit, const char *name, uint64_t address)
{
    *ARRAY_PUSH(audit->marks) = (struct claim){{address, 0}, name, SHARED_BY_NONE};
}

/* A section's start and end are not amid it. */
static int compare_with_inside(const void *section, const void *mark)
{
    const struct stretch *code = section;
    uint64_t address = ((const struct claim *)mark)->stretch.address;

    return address <= code->address ? 1 : address < stretch_end(*code) ? 0 : -1;
}

static void check_unit(struct audit *audit, const struct unit *unit)
{
    FOR_EACH (placement, audit_input(audit, unit)->sections) {
        if (placement->index >= unit->object.sections.count)
            continue;
        const struct section *section = &unit->object.sections.items[placement->index];
        struct stretch code = {placement->stretch.address, section->size};
        const struct claim *mark =
            section->code ? ARRAY_SEARCH(audit->marks, &code, compare_with_inside) : NULL;

        if (mark)
            VIOLATION(audit, ENTRY, "'%s' is %#" PRIx64 ", which is amid the code in '%s' of %s",
                      mark->what, mark->stretch.address, section->name, unit->path);
    }
}

void audit_marks(struct audit *audit)
{
    ARRAY_SORT(audit->marks, stretch_order);
    for (uint32_t i = 0; audit->marks.count && i < audit->contents->units.count; i++)
        check_unit(audit, contents_unit(audit->program, audit->contents, i));
}

/* What object.h and unwind.h promise of anything that was read, written out apart from them. */
#ifndef CERTIFY_TESTSUITE_OBJECT_GUARANTEES_H
#define CERTIFY_TESTSUITE_OBJECT_GUARANTEES_H

#include "verifier/object/input.h"
#include "verifier/object/unwind.h"

static inline bool section_holds(const struct input *input, const struct object *object,
                                 const struct section *section)
{
    uint64_t end = 0;

    if (!section->name || __builtin_popcount(section->alignment) != 1)
        return false;
    if (!section->bytes)
        return section->relocations.count == 0 && !(section->code && section->size);
    FOR_EACH (relocation, section->relocations) {
        if (relocation->offset < end || relocation->symbol >= object->symbols.count)
            return false;
        end = (uint64_t)relocation->offset + relocation->size;
    }
    return end <= section->size && section->bytes >= input->bytes &&
           section->bytes + section->size <= input->bytes + input->size;
}

static inline bool object_holds(const struct input *input, const struct object *object)
{
    FOR_EACH (section, object->sections)
        if (!section_holds(input, object, section))
            return false;
    FOR_EACH (symbol, object->symbols)
        if (!symbol->name ||
            (symbol_in_section(symbol) && symbol->section >= object->sections.count))
            return false;
    return true;
}

static inline bool lies_within(const struct object *object, struct position at, uint64_t length)
{
    return at.section < object->sections.count &&
           at.offset + length <= object->sections.items[at.section].size;
}

static inline bool row_holds(const struct unwind_row *row)
{
    for (unsigned reg = 0; reg < GPR_COUNT; reg++)
        if (row->saved[reg].kind > UNWIND_OTHER || row->saved[reg].base >= GPR_COUNT)
            return false;
    return row->cfa.base < GPR_COUNT &&
           (row->cfa.kind == UNWIND_REGISTER || row->cfa.kind == UNWIND_AT_REGISTER ||
            row->cfa.kind == UNWIND_OTHER);
}

/* Looks at the rows of each section's first bytes. */
static inline bool unwind_holds(const struct object *object, struct unwind_table *table)
{
    FOR_EACH (range, table->landings)
        if (!lies_within(object, range->start, range->length) ||
            !lies_within(object, range->pad, 0) || unwind_landing_at(table, range->start) != range)
            return false;
    for (struct position at = {0}; at.section < object->sections.count; at.section++) {
        for (at.offset = 0; at.offset < 256; at.offset += 3) {
            const struct unwind_row *row = unwind_row_at(table, at);

            if (row && !(lies_within(object, at, 1) && row_holds(row)))
                return false;
        }
    }
    return true;
}

#endif

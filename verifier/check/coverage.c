/* The rules for the object as a whole: every executable byte is accounted for, and every way in
   has been checked. */
#include "verifier/check/checker.h"

static const struct record *check_section_records(struct checker *c, uint32_t index,
                                                  const struct record *record)
{
    const struct certificate *certificate = c->code.certificate;
    const struct section *section = &c->code.object->sections.items[index];
    const struct record *end = certificate->records.items + certificate->records.count;
    struct position covered = {index, 0};

    for (; record != end && record->start.section <= index; record++) {
        if (record->start.section < index)
            continue;
        if (!is_padding(c, covered, record->start.offset))
            break;
        checker_move_to(c, record->start, NO_INDEX);
        if (record->digest != code_digest(c->code.object, record->start, record->length))
            report(c, FINDING_STALE_CERTIFICATE, SEVERITY_VIOLATED, "in section '%s'",
                   section->name);
        covered.offset = record->start.offset + record->length;
    }
    checker_move_to(c, covered, NO_INDEX);
    if (covered.offset < section->size)
        report(c, FINDING_UNCOVERED_CODE, SEVERITY_VIOLATED, "in section '%s'", section->name);
    return record;
}

bool check_records(struct checker *c)
{
    const struct object *object = c->code.object;
    const struct record *record = c->code.certificate->records.items;

    for (uint32_t i = 0; i < object->sections.count; i++)
        if (c->code.sections[i].marks)
            record = check_section_records(c, i, record);
    return !c->interface->findings.count;
}

/* Whoever has a function's name or address calls it by the psABI. */
static void check_public_entry(struct checker *c, uint32_t function)
{
    const struct checked_function *checked = &c->interface->functions.items[function];
    regset lost = checked->signature->clobbers & ABI_CALLEE_SAVED;

    if (!lost || checked->signature->flags & SIGNATURE_NORETURN)
        return;
    checker_move_to(c, checked->entry, function);
    report(c, FINDING_NOT_RESTORED, SEVERITY_VIOLATED,
           "other objects can call it, and its signature does not keep %s",
           reg_name(regset_take(&lost)));
}

/* The loader and the C library pass nothing on the stack, and take nothing from the x87's. */
static void check_bare_call(struct checker *c, uint32_t function)
{
    const struct checked_function *checked = &c->interface->functions.items[function];
    const struct signature *signature = checked->signature;

    checker_move_to(c, checked->entry, function);
    if (signature->stack_bytes)
        report(c, FINDING_FRAME_BOUNDS, SEVERITY_VIOLATED,
               "it has stack arguments, which its caller does not pass");
    if (signature->x87_results && signature->x87_results != X87_RESULTS_UNKNOWN)
        report(c, FINDING_X87_STACK, SEVERITY_VIOLATED,
               "its caller does not take a result from it");
}

static void check_entry(struct checker *c, struct position position, const char *name, bool is_bare)
{
    uint32_t function =
        code_contains(&c->code, position) ? code_function_at(&c->code, position) : NO_INDEX;

    if (function == NO_INDEX) {
        report(c, FINDING_BAD_ENTRY, SEVERITY_VIOLATED, "through '%s'", name);
        return;
    }
    check_public_entry(c, function);
    if (is_bare)
        check_bare_call(c, function);
}

static void check_loader_word(struct checker *c, const struct section *section, uint32_t offset)
{
    const struct object *object = c->code.object;
    const struct relocation *relocation = section_relocation_at(section, offset);
    bool is_address =
        relocation && relocation->kind == RELOCATION_ABSOLUTE && relocation->size == ABI_WORD;

    if (is_address && !symbol_is_linked(&object->symbols.items[relocation->symbol]))
        check_entry(c, symbol_position(object, relocation->symbol, relocation->addend),
                    section->name, true);
    else if (!is_address || relocation->addend)
        report(c, FINDING_BAD_ENTRY, SEVERITY_VIOLATED, "through '%s'", section->name);
    else
        *ARRAY_PUSH(c->interface->calls) = (struct call_obligation){
            .location = c->here, .symbol = relocation->symbol, .signature = &signature_unknown};
}

static void check_section_entries(struct checker *c, uint32_t index)
{
    const struct section *section = &c->code.object->sections.items[index];

    checker_move_to(c, (struct position){index, 0}, NO_INDEX);
    if (section->code && section->size && !section->readonly)
        report(c, FINDING_WRITABLE_CODE, SEVERITY_VIOLATED, "section '%s'", section->name);
    else if (section->intrusive || section_is_run_in_place(section))
        report(c, FINDING_INTRUSIVE_SECTION, SEVERITY_VIOLATED, "section '%s'", section->name);
    for (uint32_t offset = 0; section->called_by_loader && section->bytes && offset < section->size;
         offset += ABI_WORD) {
        checker_move_to(c, (struct position){index, offset}, NO_INDEX);
        check_loader_word(c, section, offset);
    }
}

void check_entries(struct checker *c)
{
    const struct object *object = c->code.object;

    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const struct symbol *symbol = &object->symbols.items[i];
        struct position position = symbol_position(object, i, 0);

        if (!symbol_is_entry(&c->code, i))
            continue;
        checker_move_to(c, position, NO_INDEX);
        check_entry(c, position, symbol->name,
                    symbol->type == SYMBOL_IFUNC || !strcmp(symbol->name, "main"));
    }
    for (uint32_t i = 0; i < object->sections.count; i++)
        check_section_entries(c, i);
    for (uint32_t i = 0; i < c->interface->functions.count; i++) {
        struct position entry = c->interface->functions.items[i].entry;

        if (code_contains(&c->code, entry) && *code_mark(&c->code, entry) & MARK_TAKEN)
            check_public_entry(c, i);
    }
}

/* What the loader writes: slots of the GOT, and addresses in data. Each dynamic relocation must be
   one that an input's relocation asks for. */
#include "verifier/link/audit/audit.h"

enum {
    PROGRAM_MODULE = 1,
    RESERVED_SLOTS = 3 /* at DT_PLTGOT; the loader fills the last two */
};

static const struct dynamic_relocation *explain(struct audit *audit, uint64_t address,
                                                enum explanation explanation)
{
    const struct dynamic_relocation *relocation = linked_relocation_at(audit->file, address);

    if (relocation)
        audit->explanations[relocation - audit->file->relocations.items] |= explanation;
    return relocation;
}

static const struct dynamic_relocation *take_slot(struct audit *audit, uint64_t slot)
{
    const struct segment *segment = linked_segment(audit->file, slot, ABI_WORD);

    if (segment && segment->executable)
        VIOLATION(audit, CODE, "the slot at %#" PRIx64 " is executable", slot);
    else if (segment)
        audit_claim_slot(audit, slot);
    return explain(audit, slot, EXPLAINED_AS_SLOT);
}

static bool read_word(const struct audit *audit, uint64_t address, uint64_t *word)
{
    const uint8_t *bytes = linked_bytes(audit->file, address, ABI_WORD);

    *word = bytes ? signed_field(bytes, ABI_WORD) : 0;
    return bytes;
}

/* An entry of the PLT stands for the start of a function, and for no other byte of it. */
static bool may_use_plt(const struct use *use, bool means_start)
{
    const struct binding *target = &use->target;

    return means_start && (use->global || use_is_ifunc(use)) &&
           (!target->symbol || !target->unit || !symbol_in_section(target->symbol) ||
            target->unit->object.sections.items[target->symbol->section].code);
}

static bool yields_address(struct audit *audit, const struct use *use, int64_t addend,
                           bool may_be_plt, uint64_t place,
                           const struct dynamic_relocation *relocation);

/* ld sends a call of a null function to the image's address 0. */
bool leads_to(struct audit *audit, const struct use *use, int64_t addend, bool means_start,
              uint64_t address)
{
    if ((!use_is_ifunc(use) && is_own_address(audit, use, addend, address)) ||
        (use->may_be_null && is_own_number(audit, use, addend, address)) ||
        is_copy_of(audit, use, address - addend))
        return true;

    uint64_t slot =
        may_use_plt(use, means_start) ? plt_slot(audit->file, address - addend) : UNPLACED;
    return slot != UNPLACED && yields_address(audit, use, 0, false, slot, take_slot(audit, slot));
}

bool is_absolute_value(struct audit *audit, const struct use *use, int64_t addend, uint64_t number)
{
    return is_own_number(audit, use, addend, number) ||
           (audit->file->fixed && leads_to(audit, use, addend, addend == 0, number));
}

/* A slot that the PLT jumps through may not lead to the PLT again. */
static bool yields_address(struct audit *audit, const struct use *use, int64_t addend,
                           bool may_be_plt, uint64_t place,
                           const struct dynamic_relocation *relocation)
{
    bool means_start = may_be_plt && addend == 0;
    uint64_t word;

    if (!relocation)
        return read_word(audit, place, &word) &&
               (is_own_number(audit, use, addend, word) ||
                (audit->file->fixed && leads_to(audit, use, addend, means_start, word)));
    switch (relocation->type) {
    case R_X86_64_RELATIVE:
        /* A null symbol does not move with the image. */
        return (use->target.symbol || relocation->addend != addend) &&
               leads_to(audit, use, addend, means_start, relocation->addend);
    case R_X86_64_IRELATIVE:
        return use_is_ifunc(use) && addend == 0 &&
               is_own_address(audit, use, 0, relocation->addend);
    case R_X86_64_64:
        return relocation->addend == addend && is_dynamic_name(audit, use, relocation->symbol);
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
        return addend == 0 && relocation->addend == 0 &&
               is_dynamic_name(audit, use, relocation->symbol);
    default:
        return false;
    }
}

bool field_holds_address(struct audit *audit, const struct use *use, int64_t addend, uint64_t field)
{
    const struct dynamic_relocation *relocation = explain(audit, field, EXPLAINED_AS_FIELD);

    return !(relocation && relocation->type == R_X86_64_JUMP_SLOT) &&
           yields_address(audit, use, addend, true, field, relocation);
}

bool slot_holds_address(struct audit *audit, const struct use *use, uint64_t slot)
{
    return yields_address(audit, use, 0, true, slot, take_slot(audit, slot)) &&
           !needs_own_entry(audit, slot);
}

static bool yields_tls_offset(struct audit *audit, const struct use *use, uint32_t type,
                              const struct dynamic_relocation *relocation)
{
    if (!relocation || relocation->type != type)
        return false;
    if (!relocation->symbol)
        return is_own_tls_offset(audit, use, 0, relocation->addend);
    return relocation->addend == 0 && is_dynamic_name(audit, use, relocation->symbol);
}

static bool names_own_module(struct audit *audit, const struct use *use, uint32_t index)
{
    const struct dynamic_symbol *symbol = &audit->file->symbols.items[index];

    return symbol->defined && (symbol->is_protected || audit->file->symbolic) &&
           is_dynamic_name(audit, use, index);
}

/* The pair that __tls_get_addr takes: a module, and an offset in it. */
static bool holds_tls_index(struct audit *audit, const struct use *use, bool wants_start,
                            uint64_t slot)
{
    const struct dynamic_relocation *module = take_slot(audit, slot);
    const struct dynamic_relocation *offset = take_slot(audit, slot + ABI_WORD);
    uint64_t word;

    if (module ? module->type != R_X86_64_DTPMOD64
               : !audit->file->is_program || !linked_word_is(audit->file, slot, PROGRAM_MODULE))
        return false;
    if (offset)
        return !wants_start && module && offset->symbol == module->symbol &&
               yields_tls_offset(audit, use, R_X86_64_DTPOFF64, offset);
    if (module && module->symbol && (wants_start || !names_own_module(audit, use, module->symbol)))
        return false;
    return read_word(audit, slot + ABI_WORD, &word) &&
           (wants_start ? word == 0 : is_own_tls_offset(audit, use, 0, word));
}

bool slot_holds_tls(struct audit *audit, const struct use *use, uint32_t type, uint64_t slot)
{
    uint64_t word;

    if (type == R_X86_64_GOTTPOFF && !linked_relocation_at(audit->file, slot))
        return !take_slot(audit, slot) && read_word(audit, slot, &word) &&
               is_own_thread_offset(audit, use, 0, word);
    if (type == R_X86_64_GOTTPOFF)
        return yields_tls_offset(audit, use, R_X86_64_TPOFF64, take_slot(audit, slot));
    if (type == R_X86_64_GOTPC32_TLSDESC)
        return !take_slot(audit, slot + ABI_WORD) &&
               yields_tls_offset(audit, use, R_X86_64_TLSDESC, take_slot(audit, slot));
    return holds_tls_index(audit, use, type == R_X86_64_TLSLD, slot);
}

static bool repeats_resolver(struct audit *audit, const struct dynamic_relocation *relocation)
{
    const struct linked_file *file = audit->file;

    if (audit_spend(audit, file->relocations.count))
        FOR_EACH (other, file->relocations)
            if (other->type == R_X86_64_IRELATIVE && other->addend == relocation->addend &&
                audit->explanations[other - file->relocations.items])
                return true;
    return false;
}

/* A slot that nothing reads does no harm, and relaxation leaves some behind. */
static bool may_be_unused(struct audit *audit, const struct dynamic_relocation *relocation)
{
    if (relocation->type == R_X86_64_IRELATIVE)
        return repeats_resolver(audit, relocation);
    if (relocation->type == R_X86_64_TPOFF64)
        return !relocation->symbol;
    if (relocation->type == R_X86_64_RELATIVE)
        return (uint64_t)relocation->addend == audit->contents->manifest.got;
    return relocation->symbol &&
           (relocation->type == R_X86_64_JUMP_SLOT || relocation->type == R_X86_64_GLOB_DAT);
}

static void check_dynamic_relocation(struct audit *audit,
                                     const struct dynamic_relocation *relocation, bool explained)
{
    uint64_t address = relocation->address;
    uint64_t size = linked_relocation_size(audit->file, relocation);

    if (!linked_segment(audit->file, address, size)->writable)
        VIOLATION(audit, WRITABLE, "the loader changes the read-only bytes at %#" PRIx64, address);
    if (relocation->type == R_X86_64_COPY && audit->file->is_program && !explained)
        audit_claim(audit, address, size, "a copy of a library's variable");
    else if (!explained && may_be_unused(audit, relocation))
        take_slot(audit, address);
    else if (!explained)
        VIOLATION(audit, RELOCATION, "no input asks for the dynamic relocation at %#" PRIx64,
                  address);
    if (relocation->type == R_X86_64_JUMP_SLOT && !is_bound_lazily(audit, relocation))
        VIOLATION(audit, RELOCATION,
                  "the slot at %#" PRIx64 " does not lead to the loader at first", address);
}

/* The loader would take a value in the second one for the address of another PLT. */
static void check_reserved_slots(struct audit *audit)
{
    const struct linked_file *file = audit->file;
    bool blank = file->plt_got || !file->lazy_slots.count;

    for (uint64_t i = 1; file->plt_got && i < RESERVED_SLOTS; i++) {
        uint64_t slot = file->plt_got + i * ABI_WORD;

        blank &= linked_word_is(file, slot, 0) && !linked_constant(file, slot, ABI_WORD);
        audit_claim(audit, slot, ABI_WORD, "a slot of the loader's");
    }
    if (file->tls_plt || file->tls_got) {
        blank &= is_tls_trampoline(audit, file->tls_plt) &&
                 linked_word_is(file, file->tls_got, 0) &&
                 !linked_constant(file, file->tls_got, ABI_WORD);
        audit_claim(audit, file->tls_got, ABI_WORD, "a slot of the loader's");
    }
    if (!blank)
        VIOLATION(audit, RELOCATION, "the loader's own slots in the GOT are not blank");
}

void audit_dynamic_relocations(struct audit *audit)
{
    for (uint32_t i = 0; i < audit->file->relocations.count; i++)
        check_dynamic_relocation(audit, &audit->file->relocations.items[i], audit->explanations[i]);
    check_reserved_slots(audit);
}

/* A section's bytes in the image are the object's, but for relocations, each of which is worked out
   again, and for known relaxations. */
#include "verifier/link/audit/audit.h"
#include "verifier/object/unwind.h"

#include <string.h>

struct comparison {
    struct audit *audit;
    struct unit *unit;
    const struct section *section;
    const uint8_t *linked; /* the bytes at `address`, which are those from `from` on */
    uint64_t address;
    uint32_t from, to;
    uint32_t done;
};

static uint64_t address_of(const struct comparison *c, uint32_t offset)
{
    return c->address + (offset - c->from);
}

static const uint8_t *linked_at(const struct comparison *c, uint32_t offset)
{
    return c->linked + (offset - c->from);
}

static void compare_up_to(struct comparison *c, uint32_t end)
{
    if (memcmp(linked_at(c, c->done), c->section->bytes + c->done, end - c->done) != 0)
        VIOLATION(c->audit, BYTES, "the bytes after %#" PRIx64 " are not those of '%s' in %s",
                  address_of(c, c->done), c->section->name, c->unit->path);
    c->done = end;
}

static bool is_size_of(const struct use *use, int64_t addend, uint64_t value)
{
    return use->target.symbol && use->target.symbol->size + addend == value;
}

/* `place` is the address of the field, and `value` what it holds. */
static bool is_resolved(const struct comparison *c, const struct use *use,
                        const struct relocation *relocation, uint64_t place, uint64_t value)
{
    struct audit *audit = c->audit;
    uint64_t got = audit->contents->manifest.got;
    int64_t addend = relocation->addend;

    if (relocation->kind == RELOCATION_RELATIVE)
        return leads_to(audit, use, addend, addend == (c->section->code ? -FIELD_SIZE : 0),
                        place + value);
    if (relocation->kind == RELOCATION_GOT_SLOT)
        return slot_holds_address(audit, use, place + value - addend);
    switch (relocation->type) {
    case R_X86_64_64:
        return field_holds_address(audit, use, addend, place);
    case R_X86_64_32S:
        return is_absolute_value(audit, use, addend, value);
    case R_X86_64_32:
        return is_absolute_value(audit, use, addend, (uint32_t)value);
    case R_X86_64_16:
        return is_absolute_value(audit, use, addend, (uint16_t)value);
    case R_X86_64_8:
        return is_absolute_value(audit, use, addend, (uint8_t)value);
    case R_X86_64_TLSLD:
        return (!audit->file->is_program || is_local_base(audit, -block_distance(audit->file))) &&
               slot_holds_tls(audit, use, relocation->type, place + value - addend);
    case R_X86_64_TLSGD:
    case R_X86_64_GOTTPOFF:
    case R_X86_64_GOTPC32_TLSDESC:
        return slot_holds_tls(audit, use, relocation->type, place + value - addend);
    case R_X86_64_DTPOFF32:
    case R_X86_64_DTPOFF64:
        return c->section->code ? is_own_local_offset(audit, use, addend, value)
                                : is_own_tls_offset(audit, use, addend, value);
    case R_X86_64_TPOFF32:
    case R_X86_64_TPOFF64:
        return is_own_thread_offset(audit, use, addend, value);
    case R_X86_64_GOTPC32:
    case R_X86_64_GOTPC64:
        return place + value - addend == got;
    case R_X86_64_GOT32:
    case R_X86_64_GOT64:
    case R_X86_64_GOTPLT64:
        return slot_holds_address(audit, use, got + value - addend);
    case R_X86_64_GOTOFF64:
    case R_X86_64_PLTOFF64:
        return leads_to(audit, use, addend, addend == 0, got + value);
    case R_X86_64_SIZE32:
    case R_X86_64_SIZE64:
        return is_size_of(use, addend, value);
    default:
        return false;
    }
}

/* Folded code has its twin's unwind entry, and so its twin's table of landing pads. That is then
   audited as a copy of its own. */
static bool leads_to_twin(const struct comparison *c, const struct use *use,
                          const struct relocation *relocation, uint64_t place, uint64_t value)
{
    const struct symbol *symbol = use->target.symbol;

    if (!section_holds_frames(c->section) || use->global || !symbol_in_section(symbol) ||
        (relocation->kind != RELOCATION_RELATIVE &&
         !(relocation->kind == RELOCATION_ABSOLUTE && c->audit->file->fixed)))
        return false;

    const struct section *table = &c->unit->object.sections.items[symbol->section];
    uint64_t start = (relocation->kind == RELOCATION_RELATIVE ? place : 0) + value -
                     relocation->addend - symbol->value;
    if (table->code || !table->readonly || !table->bytes || section_holds_frames(table) ||
        !linked_constant(c->audit->file, start, table->size))
        return false;
    audit_contents(c->audit, c->unit, table, 0, table->size, start);
    return true;
}

static void check_field(struct comparison *c, const struct relocation *relocation)
{
    struct use use = use_of(c->audit, c->unit, relocation->symbol);
    const struct symbol *target = use.target.unit ? use.target.symbol : NULL;
    uint64_t place = address_of(c, relocation->offset);

    /* The unwinder reads more at such an address than one string or constant. */
    bool is_unsafe = section_holds_frames(c->section) && target && symbol_in_section(target) &&
                     section_is_pooled(&use.target.unit->object.sections.items[target->section]);
    uint64_t value = signed_field(linked_at(c, relocation->offset), relocation->size);
    if (is_unsafe || !(is_resolved(c, &use, relocation, place, value) ||
                       leads_to_twin(c, &use, relocation, place, value)))
        VIOLATION(c->audit, RELOCATION,
                  "the reference at %#" PRIx64 ", from '%s' of %s, does not lead to '%s'", place,
                  c->section->name, c->unit->path, use.target.name);
}

/* The call that a relaxation of TLS removes must be to the function that the psABI names. */
static bool is_removed_call(const struct comparison *c, const struct relocation *relocation,
                            const struct relocation *call)
{
    return (relocation->type == R_X86_64_TLSGD || relocation->type == R_X86_64_TLSLD) &&
           call->offset + call->size <= c->done &&
           strcmp(c->unit->object.symbols.items[call->symbol].name, "__tls_get_addr") == 0;
}

static void check_relocation(struct comparison *c, const struct relocation *relocation)
{
    struct relaxed relaxed = {*relocation, relocation->offset,
                              relocation->offset + relocation->size, false};
    struct code_window window = {c->section->bytes + c->done, linked_at(c, c->done), c->done,
                                 c->to};

    if (c->section->code)
        find_relaxation(window, c->audit->file->is_program, &relaxed);
    compare_up_to(c, relaxed.start);
    c->done = relaxed.end;
    if (relaxed.yields_local_base) {
        if (!is_local_base(c->audit,
                           -signed_field(linked_at(c, relaxed.field.offset), relaxed.field.size)))
            VIOLATION(c->audit, RELOCATION,
                      "the code at %#" PRIx64 " does not find its thread-local storage",
                      address_of(c, relaxed.start));
    } else if (relaxed.field.size) {
        check_field(c, &relaxed.field);
    }
}

void audit_contents(struct audit *audit, struct unit *unit, const struct section *section,
                    uint32_t from, uint32_t to, uint64_t address)
{
    struct comparison c = {audit,   unit, section, linked_bytes(audit->file, address, to - from),
                           address, from, to,      from};
    const struct relocation *all = section->relocations.items, *previous = NULL;
    uint32_t first = section_relocations_from(section, from);
    uint32_t end = section_relocations_from(section, to);

    if (!audit_spend(audit, (uint64_t)(to - from) + (end - first)))
        return;
    for (uint32_t i = first; i < end && audit->budget; i++) {
        const struct relocation *relocation = &all[i];

        if (relocation->offset >= c.done && relocation->size <= to - relocation->offset)
            check_relocation(&c, previous = relocation);
        else if (relocation->size && !(previous && is_removed_call(&c, previous, relocation)))
            VIOLATION(audit, RELOCATION, "a relocation of '%s' in %s was not applied",
                      section->name, unit->path);
    }
    if (audit->budget)
        compare_up_to(&c, to);
}

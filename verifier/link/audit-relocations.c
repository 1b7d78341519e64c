/* A section's bytes in the image are the object's, but for relocations, each of which is worked out
   again, and for the relaxations in the table. */
#include "verifier/link/audit.h"
#include "verifier/object/unwind.h"

#include <string.h>

enum {
    FIELD_SIZE = 4,
    REX_LEAD = 3 /* a prefix, an opcode and a ModRM byte come before the field */
};

#define GOT_LOADS                                                           \
    (UINT64_C(1) << R_X86_64_GOTPCREL | UINT64_C(1) << R_X86_64_GOTPCRELX | \
     UINT64_C(1) << R_X86_64_REX_GOTPCRELX)
#define ONLY(type) (UINT64_C(1) << R_X86_64_##type)

/* mov %fs:0, %rax; add slot(%rip), %rax */
#define INITIAL_EXEC "\x64\x48\x8b\x04\x25\x00\x00\x00\x00\x48\x03\x05____"

/* An underscore in `after` that is not in the new field is the byte that was there before. */
static const struct relaxation_form {
    uint64_t types;
    struct pattern before, after;
    uint8_t field, new_field;
    uint16_t new_type;
} relaxation_forms[] = {
    /* mov to lea, and an indirect call or jump to a direct one */
    {GOT_LOADS, PATTERN("\x8b_____"), PATTERN("\x8d_____"), 2, 2, R_X86_64_PC32},
    {GOT_LOADS, PATTERN("\xff\x15____"), PATTERN("\x67\xe8____"), 2, 2, R_X86_64_PC32},
    {GOT_LOADS, PATTERN("\xff\x25____"), PATTERN("\xe9____\x90"), 2, 1, R_X86_64_PC32},
    /* The dynamic models of TLS to initial-exec, for a variable that is also used in that way */
    {ONLY(TLSGD), PATTERN("\x66\x48\x8d\x3d____\x66\x66\x48\xe8____"), PATTERN(INITIAL_EXEC), 4, 12,
     R_X86_64_GOTTPOFF},
    {ONLY(TLSGD), PATTERN("\x66\x48\x8d\x3d____\x66\x48\xff\x15____"), PATTERN(INITIAL_EXEC), 4, 12,
     R_X86_64_GOTTPOFF},
    {ONLY(TLSGD), PATTERN("\x48\x8d\x3d____\x48\xb8________\x48\x01\xd8\xff\xd0"),
     PATTERN(INITIAL_EXEC "\x66\x0f\x1f\x44\x00\x00"), 3, 12, R_X86_64_GOTTPOFF},
    {ONLY(TLSGD), PATTERN("\x48\x8d\x3d____\x48\xb8________\x4c\x01\xf8\xff\xd0"),
     PATTERN(INITIAL_EXEC "\x66\x0f\x1f\x44\x00\x00"), 3, 12, R_X86_64_GOTTPOFF},
    {ONLY(GOTPC32_TLSDESC), PATTERN("\x8d_____"), PATTERN("\x8b_____"), 2, 2, R_X86_64_GOTTPOFF},
    {ONLY(TLSDESC_CALL), PATTERN("\xff\x10"), PATTERN("\x66\x90"), 0, 0, R_X86_64_NONE}};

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

/* An entry of the PLT stands for the start of a function, and for no other byte of it. */
static bool may_use_plt(const struct use *use, bool means_start)
{
    const struct binding *target = &use->target;

    return means_start && (use->global || use_is_ifunc(use)) &&
           (!target->unit || !symbol_in_section(target->symbol) ||
            target->unit->object.sections.items[target->symbol->section].code);
}

/* `target` is the value with the addend, and with the field's own address if it is relative. ld
   sends a call of a null function to the library's address 0. */
static bool leads_to(struct audit *audit, const struct use *use, int64_t addend, bool means_start,
                     uint64_t target)
{
    if (!use_is_ifunc(use) && is_own_address(audit, use, addend, target))
        return true;
    if (use->may_be_null && is_own_number(use, addend, target))
        return true;

    uint64_t slot = may_use_plt(use, means_start) ? plt_slot(audit, target - addend) : UNPLACED;
    return slot != UNPLACED && slot_holds_address(audit, use, slot);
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
        return is_own_number(use, addend, value);
    case R_X86_64_32:
        return is_own_number(use, addend, (uint32_t)value);
    case R_X86_64_TLSGD:
    case R_X86_64_TLSLD:
    case R_X86_64_GOTTPOFF:
    case R_X86_64_GOTPC32_TLSDESC:
        return slot_holds_tls(audit, use, relocation->type, place + value - addend);
    case R_X86_64_DTPOFF32:
    case R_X86_64_DTPOFF64:
        return is_own_tls_offset(audit, use, addend, value);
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

static void check_field(struct comparison *c, const struct relocation *relocation)
{
    struct use use = use_of(c->audit, c->unit, relocation->symbol);
    const struct symbol *target = use.target.unit ? use.target.symbol : NULL;
    uint64_t place = address_of(c, relocation->offset);

    /* The unwinder reads more at such an address than one string or constant. */
    bool is_unsafe = section_holds_frames(c->section) && target && symbol_in_section(target) &&
                     section_is_pooled(&use.target.unit->object.sections.items[target->section]);
    if (is_unsafe || !is_resolved(c, &use, relocation, place,
                                  signed_field(linked_at(c, relocation->offset), relocation->size)))
        VIOLATION(c->audit, RELOCATION,
                  "the reference at %#" PRIx64 ", from '%s' of %s, does not lead to '%s'", place,
                  c->section->name, c->unit->path, use.target.name);
}

static bool was_relaxed(const struct comparison *c, const struct relocation *relocation,
                        const struct relaxation_form *form)
{
    uint32_t start = relocation->offset - form->field;

    if (!(form->types >> relocation->type & 1) || relocation->offset - c->done < form->field ||
        !pattern_matches(form->before, c->section->bytes + start, c->to - start) ||
        !pattern_matches(form->after, linked_at(c, start), c->to - start))
        return false;
    for (unsigned i = 0; i < form->new_field; i++)
        if (form->after.bytes[i] == '_' && linked_at(c, start)[i] != c->section->bytes[start + i])
            return false;
    return form->new_type == R_X86_64_NONE || relocation->addend == -FIELD_SIZE;
}

/* The call that a relaxation of TLS removes must be to the loader's own function. */
static bool is_removed_call(const struct comparison *c, const struct relocation *relocation,
                            const struct relocation *call)
{
    struct use use = use_of(c->audit, c->unit, call->symbol);

    return relocation->type == R_X86_64_TLSGD && !use.target.symbol &&
           call->offset + call->size <= c->done && strcmp(use.target.name, "__tls_get_addr") == 0;
}

/* A load of a number from the GOT becomes `mov $number`, `test $number` or the like. The register
   moves to the other half of the ModRM byte, and its bit of the REX prefix with it. */
static bool became_immediate(const struct comparison *c, const struct relocation *relocation)
{
    enum {
        REX = 0x40,
        REX_W = 8,
        REX_R = 4,
        REX_B = 1,
        ADD = 0x03,
        MOV = 0x8b,
        TEST = 0x85,
        OPERATION = 0x38
    };

    if (relocation->type != R_X86_64_REX_GOTPCRELX || relocation->offset - c->done < REX_LEAD ||
        relocation->addend != -FIELD_SIZE)
        return false;

    const uint8_t *old = c->section->bytes + relocation->offset - REX_LEAD;
    const uint8_t *new = linked_at(c, relocation->offset - REX_LEAD);
    unsigned modrm = 0xc0 | (old[2] >> 3 & 7),
             rex = (old[0] & ~REX_R) | (old[0] & REX_R ? REX_B : 0);
    bool is_positive = new[REX_LEAD + FIELD_SIZE - 1] < 0x80;
    if ((old[0] & ~(REX_W | REX_R)) != REX ||
        (new[0] != rex && !(old[1] == MOV && is_positive && new[0] == (rex & ~REX_W))))
        return false;
    if (old[1] == MOV || old[1] == TEST)
        return new[1] == (old[1] == MOV ? 0xc7 : 0xf7) && new[2] == modrm;
    return (old[1] & ~OPERATION) == ADD && new[1] == 0x81 &&
           new[2] == (modrm | (old[1] & OPERATION));
}

static void check_relocation(struct comparison *c, const struct relocation *relocation)
{
    for (size_t i = 0; c->section->code && i < COUNT_OF(relaxation_forms); i++) {
        const struct relaxation_form *form = &relaxation_forms[i];
        uint32_t start = relocation->offset - form->field;
        struct relocation relaxed = {relocation->addend,
                                     start + form->new_field,
                                     relocation->symbol,
                                     form->new_type,
                                     form->new_type == R_X86_64_PC32 ? RELOCATION_RELATIVE
                                                                     : RELOCATION_OPAQUE,
                                     FIELD_SIZE};

        if (!was_relaxed(c, relocation, form))
            continue;
        compare_up_to(c, start);
        c->done += form->after.size;
        if (form->new_type != R_X86_64_NONE)
            check_field(c, &relaxed);
        return;
    }

    struct relocation field = *relocation;
    if (c->section->code && became_immediate(c, relocation)) {
        field = (struct relocation){
            0,         relocation->offset, relocation->symbol, R_X86_64_32S, RELOCATION_ABSOLUTE,
            FIELD_SIZE};
        compare_up_to(c, field.offset - REX_LEAD);
    } else {
        compare_up_to(c, field.offset);
    }
    c->done = field.offset + field.size;
    if (field.size)
        check_field(c, &field);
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

/* The ways in which a linker may rewrite the instructions around a relocation. */
#include "verifier/link/audit/audit.h"

#define ONLY(type) (UINT64_C(1) << R_X86_64_##type)
#define GOT_LOADS (ONLY(GOTPCREL) | ONLY(GOTPCRELX) | ONLY(REX_GOTPCRELX))

/* The calls of __tls_get_addr: direct, through the GOT, and in the large model. */
#define GENERAL(call) "\x66\x48\x8d\x3d____" call
#define GENERAL_DIRECT GENERAL("\x66\x66\x48\xe8____")
#define GENERAL_INDIRECT GENERAL("\x66\x48\xff\x15____")
#define LOCAL(call) "\x48\x8d\x3d____" call
#define LARGE(add_got) LOCAL("\x48\xb8________" add_got "\xff\xd0")
#define LARGE_RBX LARGE("\x48\x01\xd8")
#define LARGE_R15 LARGE("\x4c\x01\xf8")

#define THREAD_POINTER "\x64\x48\x8b\x04\x25\x00\x00\x00\x00" /* mov %fs:0, %rax */
#define INITIAL_EXEC THREAD_POINTER "\x48\x03\x05____"        /* add slot(%rip), %rax */
#define LOCAL_EXEC THREAD_POINTER "\x48\x8d\x80____"          /* lea offset(%rax), %rax */
#define ADDED_EXEC THREAD_POINTER "\x48\x81\xc0____"          /* add $offset, %rax */
#define BLOCK_START "\x31\xc0\x64\x48\x8b\x00\x48\x2d____"    /* mov %fs:0, %rax; sub $size, %rax */
#define NOP5 "\x0f\x1f\x44\x00\x00"
#define NOP6 "\x66\x0f\x1f\x44\x00\x00"
#define NOP13 "\x66\x66\x66\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00"

#define FORM(types, before, field, after, new_field, new_type)                        \
    {                                                                                 \
        types, PATTERN(before), PATTERN(after), field, new_field, R_X86_64_##new_type \
    }

/* An underscore in `after` that is not in the new field is the byte that was there before. */
static const struct relaxation_form {
    uint64_t types;
    struct pattern before, after;
    uint8_t field, new_field;
    uint16_t new_type;
} forms[] = {
    /* mov to lea, and an indirect call or jump to a direct one */
    FORM(GOT_LOADS, "\x8b_____", 2, "\x8d_____", 2, PC32),
    FORM(GOT_LOADS, "\xff\x15____", 2, "\x67\xe8____", 2, PC32),
    FORM(GOT_LOADS, "\xff\x25____", 2, "\xe9____\x90", 1, PC32),
    FORM(GOT_LOADS, "\xff\x15____", 2, "\x90\xe8____", 2, PC32),
    FORM(GOT_LOADS, "\xff\x25____", 2, "\x90\xe9____", 2, PC32),

    /* The dynamic models of TLS to initial-exec, and to local-exec */
    FORM(ONLY(TLSGD), GENERAL_DIRECT, 4, INITIAL_EXEC, 12, GOTTPOFF),
    FORM(ONLY(TLSGD), GENERAL_INDIRECT, 4, INITIAL_EXEC, 12, GOTTPOFF),
    FORM(ONLY(TLSGD), LARGE_RBX, 3, INITIAL_EXEC NOP6, 12, GOTTPOFF),
    FORM(ONLY(TLSGD), LARGE_R15, 3, INITIAL_EXEC NOP6, 12, GOTTPOFF),
    FORM(ONLY(TLSGD), GENERAL_DIRECT, 4, LOCAL_EXEC, 12, TPOFF32),
    FORM(ONLY(TLSGD), GENERAL_INDIRECT, 4, LOCAL_EXEC, 12, TPOFF32),
    FORM(ONLY(TLSGD), LARGE_RBX, 3, LOCAL_EXEC NOP6, 12, TPOFF32),
    FORM(ONLY(TLSGD), LARGE_R15, 3, LOCAL_EXEC NOP6, 12, TPOFF32),
    FORM(ONLY(TLSGD), GENERAL_DIRECT, 4, ADDED_EXEC, 12, TPOFF32),
    FORM(ONLY(TLSGD), GENERAL_INDIRECT, 4, ADDED_EXEC, 12, TPOFF32),
    FORM(ONLY(TLSGD), LARGE_RBX, 3, ADDED_EXEC NOP6, 12, TPOFF32),
    FORM(ONLY(TLSGD), LARGE_R15, 3, ADDED_EXEC NOP6, 12, TPOFF32),
    FORM(ONLY(TLSLD), LOCAL("\xe8____"), 3, BLOCK_START, 8, 32S),
    FORM(ONLY(TLSLD), LOCAL("\xff\x15____"), 3, BLOCK_START "\x90", 8, 32S),
    FORM(ONLY(TLSLD), LARGE_RBX, 3, BLOCK_START NOP5 NOP5, 8, 32S),
    FORM(ONLY(TLSLD), LARGE_R15, 3, BLOCK_START NOP5 NOP5, 8, 32S),
    FORM(ONLY(TLSLD), LOCAL("\xe8____"), 3, "\x66\x66\x66" THREAD_POINTER, 0, NONE),
    FORM(ONLY(TLSLD), LOCAL("\xff\x15____"), 3, "\x66\x66\x66\x66" THREAD_POINTER, 0, NONE),
    FORM(ONLY(TLSLD), LARGE_RBX, 3, NOP13 THREAD_POINTER, 0, NONE),
    FORM(ONLY(TLSLD), LARGE_R15, 3, NOP13 THREAD_POINTER, 0, NONE),
    FORM(ONLY(GOTPC32_TLSDESC), "\x8d_____", 2, "\x8b_____", 2, GOTTPOFF),
    FORM(ONLY(TLSDESC_CALL), "\xff\x10", 0, "\x66\x90", 0, NONE),
};

enum {
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_B = 1,

    ADD = 0x03,
    OPERATION = 0x38, /* the bits that tell add from or, sub, cmp and their kin */
    TEST = 0x85,
    MOV = 0x8b,
    LEA = 0x8d,
    OPERATE_IMMEDIATE = 0x81,
    MOV_IMMEDIATE = 0xc7,
    TEST_IMMEDIATE = 0xf7,

    MODRM_REGISTER = 0xc0,
    MODRM_DISPLACED = 0x80,
    MODRM_SIB = 4
};

static bool fits_form(struct code_window window, const struct relocation *relocation,
                      const struct relaxation_form *form)
{
    uint32_t lead = relocation->offset - window.from, start = lead - form->field;
    uint32_t left = window.to - window.from - start;

    if (lead < form->field || !pattern_matches(form->after, window.after + start, left) ||
        !pattern_matches(form->before, window.before + start, left))
        return false;
    for (unsigned i = 0; i < form->new_field; i++)
        if (form->after.bytes[i] == '_' && window.after[start + i] != window.before[start + i])
            return false;
    return form->new_type == R_X86_64_NONE || relocation->addend == -FIELD_SIZE;
}

/* A field that was relative to its own end no longer is, once it holds a number. */
static struct relocation field_at(const struct relocation *old, uint32_t offset, uint16_t type)
{
    bool is_relative = type == R_X86_64_PC32 || type == R_X86_64_GOTTPOFF;

    return (struct relocation){is_relative ? old->addend : 0,
                               offset,
                               old->symbol,
                               type,
                               type == R_X86_64_PC32 ? RELOCATION_RELATIVE : RELOCATION_OPAQUE,
                               type == R_X86_64_NONE ? 0 : FIELD_SIZE};
}

/* The register moves to the other half of the ModRM byte. `old` and `new` point at the opcodes. */
static bool takes_immediate(const uint8_t *old, const uint8_t *new, uint8_t load)
{
    unsigned modrm = MODRM_REGISTER | (old[1] >> 3 & 7);

    if (old[0] == load)
        return new[0] == MOV_IMMEDIATE &&new[1] == modrm;
    if (load != MOV)
        return false;
    if (old[0] == TEST)
        return new[0] == TEST_IMMEDIATE &&new[1] == modrm;
    return (old[0] & ~OPERATION) == ADD &&
           new[0] == OPERATE_IMMEDIATE &&new[1] == (modrm | (old[0] & OPERATION));
}

/* Its bit of the REX prefix moves with it. A positive number needs no 64-bit move. */
static bool moves_rex_bit(const uint8_t *old, const uint8_t *new)
{
    unsigned rex = (old[-1] & ~REX_R) | (old[-1] & REX_R ? REX_B : 0);
    bool is_positive = new[1 + FIELD_SIZE] < 0x80;

    return new[-1] == rex || (old[0] == MOV && is_positive && new[-1] == (rex & ~REX_W));
}

/* `add slot(%rip), REGISTER` becomes `lea offset(REGISTER), REGISTER`. */
static bool adds_by_lea(const uint8_t *old, const uint8_t *new)
{
    unsigned number = old[1] >> 3 & 7;

    return old[0] == ADD &&
           new[0] == LEA &&number != MODRM_SIB &&new[1] ==
               (MODRM_DISPLACED | number << 3 | number) &&
           new[-1] == (old[-1] | (old[-1] & REX_R ? REX_B : 0));
}

/* A load from the GOT, of what the linker knows, becomes an immediate. */
static void find_immediate(struct code_window window, struct relaxed *relaxed)
{
    const struct relocation *relocation = &relaxed->field;
    uint16_t type = relocation->type;
    bool is_tls = type == R_X86_64_GOTTPOFF || type == R_X86_64_GOTPC32_TLSDESC;
    bool has_rex = is_tls || type == R_X86_64_REX_GOTPCRELX;
    uint32_t lead = 2 + has_rex, at = relocation->offset - window.from;

    if ((!has_rex && type != R_X86_64_GOTPCRELX) || at < lead || relocation->addend != -FIELD_SIZE)
        return;

    const uint8_t *old = window.before + at - 2, *new = window.after + at - 2;
    bool is_immediate = takes_immediate(old, new, type == R_X86_64_GOTPC32_TLSDESC ? LEA : MOV);
    bool fits = !has_rex ? is_immediate
                         : (old[-1] & ~(REX_W | REX_R)) == REX &&
                               ((is_immediate && moves_rex_bit(old, new)) ||
                                (type == R_X86_64_GOTTPOFF && adds_by_lea(old, new)));
    if (fits) {
        relaxed->start -= lead;
        relaxed->field =
            field_at(relocation, relocation->offset, is_tls ? R_X86_64_TPOFF32 : R_X86_64_32S);
    }
}

void find_relaxation(struct code_window window, bool in_program, struct relaxed *relaxed)
{
    const struct relocation relocation = relaxed->field;

    if (relocation.kind != RELOCATION_GOT_SLOT && relocation.kind < RELOCATION_OPAQUE)
        return;
    for (const struct relaxation_form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (!(form->types >> relocation.type & 1) || !fits_form(window, &relocation, form) ||
            (relocation.type == R_X86_64_TLSLD && !in_program))
            continue;
        relaxed->yields_local_base = relocation.type == R_X86_64_TLSLD;
        relaxed->start -= form->field;
        relaxed->end = relaxed->start + form->after.size;
        relaxed->field = field_at(&relocation, relaxed->start + form->new_field, form->new_type);
        return;
    }
    find_immediate(window, relaxed);
}

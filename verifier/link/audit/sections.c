/* Each section that the link kept is where the manifest says, in the kind of memory that the
   checker took it to be in. */
#include "verifier/check/code.h"
#include "verifier/link/audit/audit.h"

#include <string.h>

enum {
    OPCODE_RETURN = 0xc3
};

/* The sections that the linker pastes into the body of _init, or of _fini. */
struct pasted_body {
    const char *name;
    uint64_t end; /* of the last one, if that runs on into the next; otherwise 0 */
};

struct section_audit {
    struct audit *audit;
    struct pasted_body bodies[2];
    uint64_t called_bytes[CALLED_ARRAY_COUNT];
};

static bool stays_constant(const struct linked_file *file, const struct segment *segment,
                           struct stretch stretch)
{
    uint64_t end = stretch_end(file->relro) & -LINKED_PAGE_SIZE;

    return !segment->writable ||
           (stretch.address >= file->relro.address && stretch_end(stretch) <= end);
}

/* A program may do without RELRO: what its loader fills in is then as safe as its GOT. */
static bool must_stay_constant(const struct linked_file *file, const struct section *section)
{
    bool is_filled_in = section->called_by_loader || section->relocations.count ||
                        strncmp(section->name, ".data.rel.ro", strlen(".data.rel.ro")) == 0;

    return (section->readonly || section->called_by_loader) &&
           !(file->is_program && is_filled_in && !file->relro.size);
}

static bool starts_as_zeros(struct audit *audit, struct stretch stretch)
{
    uint64_t stored = linked_bytes_left(audit->file, stretch.address);

    stored = stored < stretch.size ? stored : stretch.size;
    return audit_spend(audit, stored) &&
           is_all_zeros(linked_bytes(audit->file, stretch.address, stored), stored);
}

/* Under -z noseparate-code the first segment holds all constants, as any of firmware's may. And
   scripts put .rodata in .text. */
static bool may_lie_among_code(const struct linked_file *file, const struct segment *segment,
                               const struct section *section)
{
    if (segment->writable) /* which is a finding of its own */
        return true;
    return section->readonly && (segment == file->segments.items || file->bare ||
                                 (stretch_holds(segment->memory, file->entry, 1) &&
                                  strncmp(section->name, ".rodata", strlen(".rodata")) == 0));
}

static bool check_memory(struct audit *audit, const struct unit *unit,
                         const struct section *section, struct stretch stretch)
{
    const struct segment *segment = linked_segment(audit->file, stretch.address, stretch.size);

    if (!segment || (section->bytes ? !linked_bytes(audit->file, stretch.address, stretch.size)
                                    : !starts_as_zeros(audit, stretch)))
        return VIOLATION(audit, LAYOUT, "'%s' of %s is not at %#" PRIx64, section->name, unit->path,
                         stretch.address);
    if (section->code && !segment->executable)
        VIOLATION(audit, LAYOUT, "'%s' of %s is not executable", section->name, unit->path);
    if (!section->code && segment->executable && !may_lie_among_code(audit->file, segment, section))
        VIOLATION(audit, CODE, "the data in '%s' of %s is executable", section->name, unit->path);
    if (must_stay_constant(audit->file, section) && unit->standing == STANDING_CHECKED &&
        !stays_constant(audit->file, segment, stretch))
        DOUBT(audit, WRITABLE, "'%s' of %s stays as it is: its memory is writable", section->name,
              unit->path);
    return true;
}

/* Only the start of the template is in the file. The rest takes no addresses of the library's. */
static bool check_thread_local(struct audit *audit, const struct unit *unit,
                               const struct section *section, struct stretch stretch)
{
    const struct linked_file *file = audit->file;
    uint64_t offset = stretch.address - file->tls.address;

    if (!stretch_holds(file->tls, stretch.address, stretch.size) || section->code ||
        section->called_by_loader ||
        (section->bytes ? offset + stretch.size > file->tls_file_size
                        : offset < file->tls_file_size))
        return VIOLATION(audit, LAYOUT, "'%s' of %s is not thread-local", section->name,
                         unit->path);
    *ARRAY_PUSH(audit->tls_claims) =
        (struct claim){{offset, stretch.size}, section->name, SHARED_BY_NONE};
    return section->bytes;
}

/* ld.bfd and gold turn these round, as they move them into the arrays that run in the other
   direction. The other linkers leave them where nothing calls them. */
static bool is_old_style(const struct section *section)
{
    return !section->code && (strncmp(section->name, ".ctors", strlen(".ctors")) == 0 ||
                              strncmp(section->name, ".dtors", strlen(".dtors")) == 0);
}

/* Whether it is in one of the arrays. */
static bool check_called(struct section_audit *walk, const struct unit *unit,
                         const struct section *section, struct stretch stretch)
{
    unsigned array = 0;

    while (array < CALLED_ARRAY_COUNT &&
           !stretch_holds(walk->audit->file->arrays[array], stretch.address, stretch.size))
        array++;
    if (array == CALLED_ARRAY_COUNT && is_old_style(section))
        return false;
    if (array == CALLED_ARRAY_COUNT || (stretch.address | stretch.size) % ABI_WORD)
        return VIOLATION(walk->audit, ENTRY, "the loader does not call '%s' of %s", section->name,
                         unit->path);
    walk->called_bytes[array] += stretch.size;
    return true;
}

/* The toolchain's part of such a body has no end of its own, unless it is the last. */
static void check_pasted(struct section_audit *walk, const struct unit *unit,
                         const struct section *section, struct stretch stretch)
{
    struct pasted_body *body = &walk->bodies[strcmp(section->name, walk->bodies[0].name) != 0];
    bool runs_on = unit->standing != STANDING_CHECKED &&
                   !(section->bytes && section->bytes[section->size - 1] == OPCODE_RETURN);

    if (body->end && (body->end != stretch.address || !section->code))
        VIOLATION(walk->audit, ENTRY, "the parts of '%s' do not follow each other", body->name);
    body->end = runs_on ? stretch_end(stretch) : 0;
}

/* gold does not turn round the words that the loader fills in. Each word is compared again. */
static bool keeps_order(struct audit *audit, struct unit *unit, const struct section *section,
                        uint64_t address)
{
    if (section->relocations.count != section->size / ABI_WORD)
        return false;
    FOR_EACH (relocation, section->relocations) {
        struct use use = use_of(audit, unit, relocation->symbol);

        if (relocation->type != R_X86_64_64 ||
            !field_holds_address(audit, &use, relocation->addend, address + relocation->offset))
            return false;
    }
    return true;
}

static enum sharing sharing_of(const struct section *section)
{
    if (!section->readonly || !section->bytes || section->called_by_loader ||
        section_is_run_in_place(section))
        return SHARED_BY_NONE;
    return section->code ? SHARED_AS_CODE : SHARED_AS_CONSTANT;
}

static void check_section(struct section_audit *walk, struct unit *unit,
                          const struct section *section, uint64_t address)
{
    struct audit *audit = walk->audit;
    struct stretch stretch = {address, section->size};

    if (address % section->alignment && section->size)
        VIOLATION(audit, LAYOUT, "'%s' of %s is misaligned", section->name, unit->path);
    if (section->size || section->code)
        if (!section->thread_local || section->bytes)
            *ARRAY_PUSH(audit->claims) =
                (struct claim){stretch, section->name, sharing_of(section)};
    if (!section->size ||
        (section->thread_local && !check_thread_local(audit, unit, section, stretch)) ||
        !check_memory(audit, unit, section, stretch))
        return;

    bool is_reversed = section->called_by_loader && check_called(walk, unit, section, stretch) &&
                       is_old_style(section) && !keeps_order(audit, unit, section, address);
    if (section_is_run_in_place(section))
        check_pasted(walk, unit, section, stretch);
    if (!section->bytes)
        return;
    if (!is_reversed)
        audit_contents(audit, unit, section, 0, section->size, address);
    for (uint32_t at = 0; is_reversed && at < section->size; at += ABI_WORD)
        audit_contents(audit, unit, section, at, at + ABI_WORD,
                       stretch_end(stretch) - ABI_WORD - at);
}

static void check_placements(struct section_audit *walk, struct unit *unit)
{
    FOR_EACH (placement, audit_input(walk->audit, unit)->sections) {
        if (placement->index >= unit->object.sections.count ||
            !unit->object.sections.items[placement->index].loaded ||
            unit->discarded[placement->index]) {
            VIOLATION(walk->audit, LAYOUT, "a section of %s is placed that no link would keep",
                      unit->path);
            continue;
        }
        const struct section *section = &unit->object.sections.items[placement->index];
        if (!section_is_pooled(section))
            check_section(walk, unit, section, placement->stretch.address);
    }
}

static void check_commons(struct audit *audit, struct unit *unit)
{
    FOR_EACH (placement, audit_input(audit, unit)->commons) {
        if (placement->index >= unit->object.symbols.count)
            continue;
        const struct symbol *symbol = &unit->object.symbols.items[placement->index];
        struct stretch stretch = {placement->stretch.address, symbol->size};
        const struct segment *segment = linked_segment(audit->file, stretch.address, stretch.size);

        if (symbol->section != SECTION_COMMON || !segment || !segment->writable ||
            !starts_as_zeros(audit, stretch))
            VIOLATION(audit, LAYOUT, "the common '%s' is not at %#" PRIx64, symbol->name,
                      stretch.address);
        else
            audit_claim(audit, stretch.address, stretch.size, symbol->name);
    }
}

/* The sections do not overlap, so arrays that have their size hold nothing else. */
static void check_arrays(const struct section_audit *walk)
{
    for (unsigned i = 0; i < CALLED_ARRAY_COUNT; i++) {
        struct stretch array = walk->audit->file->arrays[i];

        if (array.size != walk->called_bytes[i] || (array.size && !array.address))
            VIOLATION(walk->audit, ENTRY, "the loader calls constructors that come from no input");
    }
}

static bool overlap(struct stretch a, struct stretch b)
{
    return a.size && b.size && (a.address - b.address < b.size || b.address - a.address < a.size);
}

/* Firmware is loaded at the physical addresses, where nothing may take the place of other bytes
   that are loaded, or of code or constants that run there. */
static void check_load_addresses(struct audit *audit)
{
    FOR_EACH (moved, audit->file->segments) {
        struct stretch stored = {moved->load_address, moved->file_size};

        if (!audit->file->fixed || stored.address == moved->memory.address)
            continue;
        FOR_EACH (other, audit->file->segments)
            if (other != moved &&
                (overlap(stored, (struct stretch){other->load_address, other->file_size}) ||
                 (!other->writable && overlap(stored, other->memory))))
                VIOLATION(audit, LAYOUT,
                          "the bytes for %#" PRIx64 " are loaded over those for %#" PRIx64,
                          moved->memory.address, other->memory.address);
    }
}

void audit_sections(struct audit *audit)
{
    struct section_audit walk = {audit, {{".init", 0}, {".fini", 0}}, {0}};
    struct stretch dynamic = audit->file->dynamic;

    for (uint32_t i = 0; i < audit->contents->units.count; i++) {
        symbols_prefetch(contents_unit(audit->program, audit->contents, i));
        check_placements(&walk, contents_unit(audit->program, audit->contents, i));
        check_commons(audit, contents_unit(audit->program, audit->contents, i));
    }
    for (size_t i = 0; i < COUNT_OF(walk.bodies); i++)
        if (walk.bodies[i].end)
            VIOLATION(audit, ENTRY, "'%s' runs off its end", walk.bodies[i].name);
    check_arrays(&walk);
    check_load_addresses(audit);
    if (!dynamic.address)
        return;
    audit_claim(audit, dynamic.address, dynamic.size, "the dynamic table");
    if (linked_segment(audit->file, dynamic.address, dynamic.size)->executable)
        VIOLATION(audit, CODE, "the dynamic table is executable");
}

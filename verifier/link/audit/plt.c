/* The code that the linker writes itself. */
#include "verifier/link/audit/audit.h"

/* Each number is where a field starts, or 0 if the form has none. */
static const struct plt_form {
    struct pattern pattern;
    uint8_t module; /* push the slot by which the loader knows this library */
    uint8_t slot;   /* jump through a slot */
    uint8_t index;  /* push the number of a relocation */
    uint8_t header; /* jump to the form that calls the loader */
    uint8_t lazy_start;
    bool in_register; /* the number is passed in r11, and the slot at first leads to the header */
} forms[] = {
    {PATTERN("\xff\x35____\xff\x25____\x0f\x1f\x40\x00"), .module = 2, .slot = 8},
    {PATTERN("\xff\x25____\x68____\xe9____"), .slot = 2, .index = 7, .header = 12, .lazy_start = 6},
    {PATTERN("\xff\x25____\x66\x90"), .slot = 2},
    {PATTERN("\xff\x35____\xff\x25____\x90\x90\x90\x90"), .module = 2, .slot = 8},
    /* With endbr64: for TLS descriptors, and the two halves of an entry under IBT. */
    {PATTERN("\xf3\x0f\x1e\xfa\xff\x35____\xff\x25____"), .module = 6, .slot = 12},
    {PATTERN("\xf3\x0f\x1e\xfa\x68____\xe9____\x66\x90"), .index = 5, .header = 10},
    {PATTERN("\xf3\x0f\x1e\xfa\xff\x25____\x66\x0f\x1f\x44\x00\x00"), .slot = 6},
    {PATTERN("\xf3\x0f\x1e\xfa\x68____\xe9____\x90\x90"), .index = 5, .header = 10},
    {PATTERN("\xf3\x0f\x1e\xfa\xff\x25____\x0f\x1f\x04\x00\x90\x90"), .slot = 6},
    /* mold's */
    {PATTERN("\xf3\x0f\x1e\xfa\x41\x53\xff\x35____\xff\x25____"), .module = 8, .slot = 14,
     .in_register = true},
    {PATTERN("\xf3\x0f\x1e\xfa\x41\xbb____\xff\x25____"), .index = 6, .slot = 12,
     .in_register = true},
    {PATTERN("\xf3\x0f\x1e\xfa\xff\x25____\xcc\xcc\xcc\xcc\xcc\xcc"), .slot = 6}};

struct plt_entry {
    const struct plt_form *form; /* NULL if there is no entry */
    uint64_t module, slot, index, header;
};

static uint64_t field_target(const uint8_t *bytes, uint64_t address, unsigned field)
{
    return field ? address + field + FIELD_SIZE + signed_field(bytes + field, FIELD_SIZE)
                 : UNPLACED;
}

static bool is_null_slot(const struct linked_file *file, uint64_t slot)
{
    return linked_word_is(file, slot, 0) && !linked_relocation_at(file, slot);
}

/* For a null function ld is a byte off, and jumps to 0 or to no address at all. */
static uint64_t slot_meant(const struct linked_file *file, uint64_t slot)
{
    return slot % ABI_WORD == 1 && is_null_slot(file, slot - 1) ? slot - 1 : slot;
}

static struct plt_entry entry_at(const struct linked_file *file, uint64_t address)
{
    const struct segment *segment = linked_segment(file, address, 1);
    uint64_t left = segment && segment->executable ? linked_bytes_left(file, address) : 0;
    const uint8_t *bytes = linked_bytes(file, address, left);

    for (const struct plt_form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (pattern_matches(form->pattern, bytes, left))
            return (struct plt_entry){form, field_target(bytes, address, form->module),
                                      slot_meant(file, field_target(bytes, address, form->slot)),
                                      signed_field(bytes + form->index, FIELD_SIZE),
                                      field_target(bytes, address, form->header)};
    return (struct plt_entry){0};
}

static bool calls_loader(const struct linked_file *file, struct plt_entry entry, uint64_t slot)
{
    return entry.form && file->plt_got && entry.module == file->plt_got + ABI_WORD &&
           entry.slot == slot;
}

static bool calls_resolver(const struct linked_file *file, struct plt_entry entry)
{
    return calls_loader(file, entry, file->plt_got + ABI_WORD + ABI_WORD);
}

static bool is_header(const struct linked_file *file, uint64_t address, bool in_register)
{
    struct plt_entry entry = entry_at(file, address);

    return calls_resolver(file, entry) && entry.form->in_register == in_register;
}

/* gold writes one where there is no loader too. */
static bool is_idle_header(const struct linked_file *file, struct plt_entry entry)
{
    return entry.form && entry.form->module && !file->dynamic.address &&
           entry.slot == entry.module + ABI_WORD && is_null_slot(file, entry.module) &&
           is_null_slot(file, entry.slot);
}

bool is_tls_trampoline(const struct audit *audit, uint64_t address)
{
    struct plt_entry entry = entry_at(audit->file, address);

    return audit->file->tls_got && calls_loader(audit->file, entry, audit->file->tls_got) &&
           !entry.form->in_register;
}

static uint64_t first_target(const struct linked_file *file, uint64_t slot)
{
    const uint8_t *word = linked_bytes(file, slot, ABI_WORD);

    return word ? signed_field(word, ABI_WORD) : UNPLACED;
}

bool needs_own_entry(const struct audit *audit, uint64_t slot)
{
    const struct dynamic_relocation *relocation = linked_relocation_at(audit->file, slot);

    return relocation && relocation->type == R_X86_64_JUMP_SLOT &&
           is_header(audit->file, first_target(audit->file, slot), true);
}

/* An entry's own slot starts out pointing at the entry's lazy half, or at the header. */
static bool is_lazy(const struct linked_file *file, struct plt_entry entry, uint64_t address)
{
    if (entry.index >= file->lazy_slots.count)
        return false;

    uint64_t slot = file->lazy_slots.items[entry.index];
    if (entry.form->slot && entry.slot != slot)
        return false;
    return entry.form->in_register
               ? is_header(file, first_target(file, slot), true)
               : is_header(file, entry.header, false) &&
                     linked_word_is(file, slot, address + entry.form->lazy_start);
}

/* The lazy half never runs if the slot is null, or is filled at the start by an IFUNC's resolver.
   It is then left blank, or the entries are merely numbered. */
static bool is_never_lazy(const struct linked_file *file, struct plt_entry entry, uint64_t address)
{
    const struct dynamic_relocation *relocation = linked_relocation_at(file, entry.slot);
    uint64_t size = entry.form->pattern.size;
    struct plt_entry previous = entry_at(file, address - size),
                     header = entry_at(file, entry.header);

    if (!entry.form->slot || !entry.form->header)
        return false;
    if (is_null_slot(file, entry.slot))
        return entry.index == 0 && entry.header == address + size;
    return relocation && relocation->type == R_X86_64_IRELATIVE &&
           (entry.index == 0 ||
            (previous.form == entry.form && entry.index == previous.index + 1)) &&
           (entry.header == 0 || calls_resolver(file, header) || is_idle_header(file, header));
}

static bool is_well_formed(const struct audit *audit, struct plt_entry entry, uint64_t address)
{
    const struct linked_file *file = audit->file;

    if (!entry.form)
        return false;
    if (entry.form->module)
        return calls_resolver(file, entry) || is_tls_trampoline(audit, address) ||
               is_idle_header(file, entry);
    if (entry.form->index)
        return is_lazy(file, entry, address) || is_never_lazy(file, entry, address);
    return (linked_relocation_at(file, entry.slot) || is_null_slot(file, entry.slot)) &&
           !needs_own_entry(audit, entry.slot);
}

uint64_t plt_entry_size(const struct audit *audit, uint64_t address)
{
    struct plt_entry entry = entry_at(audit->file, address);

    return is_well_formed(audit, entry, address) ? entry.form->pattern.size : 0;
}

uint64_t plt_slot(const struct linked_file *file, uint64_t address)
{
    struct plt_entry entry = entry_at(file, address);

    return entry.form && !entry.form->module ? entry.slot : UNPLACED;
}

bool is_bound_lazily(const struct audit *audit, const struct dynamic_relocation *relocation)
{
    uint64_t first = first_target(audit->file, relocation->address);

    if (needs_own_entry(audit, relocation->address))
        return relocation->lazy_index != NO_INDEX;
    for (const struct plt_form *form = forms; form < forms + COUNT_OF(forms); form++) {
        struct plt_entry entry = entry_at(audit->file, first - form->lazy_start);

        if (form->header && entry.form == form && entry.index == relocation->lazy_index &&
            is_lazy(audit->file, entry, first - form->lazy_start))
            return true;
    }
    return false;
}

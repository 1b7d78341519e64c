/* What names mean in the image. Each is bound either by the linker, to the definition that the
   units give it, or by the loader; and each export is such a definition. */
#include "verifier/link/audit/audit.h"
#include "verifier/link/toolchain.h"
#include "verifier/object/unwind.h"

#include <string.h>

static const struct section *section_of(struct binding binding)
{
    if (!binding.unit || !symbol_in_section(binding.symbol))
        return NULL;
    return &binding.unit->object.sections.items[binding.symbol->section];
}

struct use use_of(const struct audit *audit, struct unit *unit, uint32_t symbol)
{
    const struct symbol *named = &unit->object.symbols.items[symbol];
    struct use use = {.global = unit->globals[symbol],
                      .target = symbols_bind(&audit->symbols, unit, symbol)};

    use.may_be_null = !use.target.symbol && (audit->file->is_program ||
                                             (named->hidden && named->binding == BINDING_WEAK));
    use.is_weak = named->binding == BINDING_WEAK;
    use.is_optional =
        use.may_be_null && named->binding == BINDING_WEAK && unit->standing == STANDING_TOOLCHAIN;
    return use;
}

bool use_is_ifunc(const struct use *use)
{
    return use->target.symbol && use->target.symbol->type == SYMBOL_IFUNC;
}

static bool bind_inside(const struct use *use, bool holds)
{
    if (holds && use->global)
        use->global->bound_inside = true;
    return holds;
}

uint64_t rest_of_entry(const struct section *section, uint64_t offset)
{
    uint64_t width = section->entry_size, end = offset - offset % width;

    while (section->strings && end + width < section->size &&
           !is_all_zeros(section->bytes + end, width))
        end += width;
    return (end + width < section->size ? end + width : section->size) - offset;
}

/* Pooled data has no place of its own: any constant copy will do. The linker looks it up by the
   symbol, or by the sum if the symbol is the section's. */
static bool is_pooled_copy(struct audit *audit, struct binding target,
                           const struct section *section, int64_t addend, uint64_t address)
{
    bool by_sum = target.symbol->type == SYMBOL_SECTION;
    uint64_t offset = target.symbol->value + (by_sum ? addend : 0);

    if (offset > section->size || !audit->budget)
        return false;
    uint64_t size = rest_of_entry(section, offset);
    const uint8_t *copy = linked_constant(audit->file, address - (by_sum ? 0 : addend), size);
    return audit_spend(audit, size + section->entry_size) && copy &&
           memcmp(copy, section->bytes + offset, size) == 0;
}

static bool is_section_bound(struct audit *audit, const char *name, bool is_end, uint64_t address)
{
    uint64_t start = UNPLACED, end = 0;

    for (uint32_t i = 0; i < audit->contents->units.count; i++) {
        const struct unit *unit = contents_unit(audit->program, audit->contents, i);
        const placement_list *placements = &audit_input(audit, unit)->sections;

        if (!audit_spend(audit, 1 + placements->count * (strlen(name) / 16 + 1)))
            return false;
        FOR_EACH (placement, *placements) {
            if (placement->index >= unit->object.sections.count ||
                strcmp(unit->object.sections.items[placement->index].name, name) != 0)
                continue;
            start = placement->stretch.address < start ? placement->stretch.address : start;
            end = stretch_end(placement->stretch) > end ? stretch_end(placement->stretch) : end;
        }
    }
    return address == (start == UNPLACED ? 0 : is_end ? end : start);
}

static bool is_assigned(struct audit *audit, const char *name)
{
    const assignment_list *assignments = &audit->contents->manifest.assignments;

    if (!audit_spend(audit, assignments->count * (strlen(name) / 16 + 1)))
        return false;
    FOR_EACH (assignment, *assignments)
        if (strcmp(assignment->name, name) == 0)
            return true;
    return false;
}

/* A script may give a mark of its own any name that means nothing to the toolchain. */
static bool is_own_mark(struct audit *audit, const char *name)
{
    const struct global *global =
        is_assigned(audit, name) ? symbols_find(&audit->symbols, name) : NULL;

    return global && !(global->known_to & 1U << STANDING_TOOLCHAIN);
}

/* Nothing is proved of what lies at the linker's other symbols, and none may be called. */
static bool is_linker_address(struct audit *audit, const char *name, uint64_t address)
{
    bool agrees;

    if (!audit_spend(audit, strlen(name)))
        return false;
    if (is_table_bound(audit, name, address, &agrees))
        return agrees;
    if (strcmp(name, "_GLOBAL_OFFSET_TABLE_") == 0)
        return address == audit->contents->manifest.got;
    if (is_own_mark(audit, name))
        return true;
    if (strncmp(name, "__start_", strlen("__start_")) == 0)
        return is_section_bound(audit, name + strlen("__start_"), false, address);
    if (strncmp(name, "__stop_", strlen("__stop_")) == 0)
        return is_section_bound(audit, name + strlen("__stop_"), true, address);
    /* The C library's start-up code acts on what it finds at these two. */
    if (strcmp(name, "_DYNAMIC") == 0 && audit->file->dynamic.address)
        return address == audit->file->dynamic.address;
    if (strcmp(name, "__ehdr_start") == 0 && address)
        return linked_bytes(audit->file, address, 1) == audit->file->input.bytes;
    return policy_toolchain_has(audit->program->policy, TOOLCHAIN_SYMBOLS, name);
}

/* Of a symbol that some unit defines. */
static uint64_t placed_address(const struct audit *audit, struct binding target)
{
    if (target.symbol->section == SECTION_COMMON)
        return placement_address(&audit_input(audit, target.unit)->commons,
                                 target.symbol - target.unit->object.symbols.items);

    uint64_t start = symbol_in_section(target.symbol)
                         ? audit_address(audit, target.unit, target.symbol->section)
                         : UNPLACED;
    return start == UNPLACED ? UNPLACED : start + target.symbol->value;
}

/* With no index, a start file hands the unwinder the entries from its own on. */
static bool registers_frames(struct audit *audit, struct binding target, uint64_t address)
{
    if (target.unit->standing != STANDING_TOOLCHAIN ||
        (audit->registered_frames && audit->registered_frames != address))
        return false;
    audit->registered_frames = address;
    return address;
}

static bool is_address_of(struct audit *audit, struct binding target, int64_t addend,
                          uint64_t address)
{
    const struct section *section = section_of(target);

    if (!target.unit) {
        if (!target.symbol || !is_linker_address(audit, target.name, address - addend))
            return false;
        audit_note_mark(audit, target.name, address - addend);
        return true;
    }
    if (section && section_is_pooled(section))
        return is_pooled_copy(audit, target, section, addend, address);
    if (section && section_holds_frames(section))
        return registers_frames(audit, target, address - addend);

    uint64_t own = placed_address(audit, target);
    if (own == UNPLACED && section && !section->entry_size) {
        /* mold's partial link forgets the size of entries, and its next one guesses so. */
        struct section guessed = *section;

        guessed.entry_size = section->strings ? 1 : section->alignment;
        return section_is_pooled(&guessed) &&
               is_pooled_copy(audit, target, &guessed, addend, address);
    }
    return own != UNPLACED && own + addend == address && !(section && section->thread_local);
}

bool is_own_address(struct audit *audit, const struct use *use, int64_t addend, uint64_t address)
{
    return bind_inside(use, is_address_of(audit, use->target, addend, address));
}

/* A link may be told to ignore what is undefined, but what the C library has is not. */
static bool may_be_ignored(const struct audit *audit, const char *name)
{
    return !audit->file->interpreter || !toolchain_defines(audit->program->toolchain, name);
}

/* The value of a --defsym is not known. */
static bool can_have_value(struct audit *audit, struct binding target, uint64_t value)
{
    if (target.unit)
        return target.symbol->section == SECTION_ABSOLUTE && target.symbol->value == value;
    return !policy_toolchain_has(audit->program->policy, TOOLCHAIN_SYMBOLS, target.name) ||
           is_linker_address(audit, target.name, value);
}

/* Where the image does not move, a number is an address too. A partial link leaves its --defsym in
   the object. */
bool is_own_number(struct audit *audit, const struct use *use, int64_t addend, uint64_t number)
{
    struct binding target = use->target;

    if (!target.symbol)
        return bind_inside(use, use->may_be_null && number == (uint64_t)addend &&
                                    (use->is_weak || may_be_ignored(audit, target.name)));
    if (!can_have_value(audit, target, number - addend))
        return false;
    if (audit->file->fixed &&
        (target.unit ? target.unit->standing == STANDING_CHECKED : is_assigned(audit, target.name)))
        audit_note_mark(audit, target.name, number - addend);
    return bind_inside(use, true);
}

bool is_own_tls_offset(struct audit *audit, const struct use *use, int64_t addend, uint64_t offset)
{
    const struct section *section = section_of(use->target);
    uint64_t own = section && section->thread_local ? placed_address(audit, use->target) : UNPLACED;

    if (use->target.symbol && !use->target.unit)
        return strcmp(use->target.name, "_TLS_MODULE_BASE_") == 0 &&
               (audit->file->is_program
                    ? is_local_base(audit, offset - addend - block_distance(audit->file))
                    : offset == (uint64_t)addend);
    return own != UNPLACED && own - audit->file->tls.address + addend == offset;
}

uint64_t block_distance(const struct linked_file *file)
{
    return file->tls.size + (-stretch_end(file->tls) & (file->tls_alignment - 1));
}

/* mold keeps the block's start for a base, and the others move it to the thread pointer. */
static bool counts_from(struct audit *audit, bool block)
{
    *(block ? &audit->counts_from_block : &audit->counts_from_thread) = true;
    return !audit->counts_from_block || !audit->counts_from_thread;
}

bool is_local_base(struct audit *audit, uint64_t offset)
{
    return (offset == 0 || offset == -block_distance(audit->file)) && counts_from(audit, offset);
}

bool is_own_local_offset(struct audit *audit, const struct use *use, int64_t addend,
                         uint64_t offset)
{
    if (!audit->file->is_program)
        return is_own_tls_offset(audit, use, addend, offset);
    if (is_own_tls_offset(audit, use, addend, offset))
        return counts_from(audit, true);
    return is_own_thread_offset(audit, use, addend, offset) && counts_from(audit, false);
}

bool is_own_thread_offset(struct audit *audit, const struct use *use, int64_t addend,
                          uint64_t offset)
{
    const struct linked_file *file = audit->file;

    /* The C library tests whether some of its weak variables are there before it uses them. */
    return file->is_program &&
           (use->target.symbol
                ? is_own_tls_offset(audit, use, addend, offset + block_distance(file))
                : use->is_optional);
}

/* The global that a dynamic symbol defines, or NULL. */
static struct global *exported_global(const struct audit *audit,
                                      const struct dynamic_symbol *symbol)
{
    struct global *global = NULL;

    if (symbol->version) {
        char *key = concat(symbol->name, "@", symbol->version, NULL);
        global = symbols_find(&audit->symbols, key);
        free(key);
    }
    return global && global->definition.symbol && symbol->old_version
               ? global
               : symbols_find(&audit->symbols, symbol->name);
}

static bool is_spelled_as(const char *key, const struct dynamic_symbol *symbol)
{
    size_t length = strlen(symbol->name);

    return strncmp(key, symbol->name, length) == 0 &&
           (!key[length] || (key[length] == '@' && symbol->version &&
                             strcmp(key + length + 1, symbol->version) == 0));
}

bool is_dynamic_name(struct audit *audit, const struct use *use, uint32_t index)
{
    const struct dynamic_symbol *symbol = &audit->file->symbols.items[index];

    if (!use->global || index == 0 || symbol->is_hidden)
        return false;
    if (use->global->dynamic_symbol)
        return use->global->dynamic_symbol == index;
    if (!audit_spend(audit, strlen(symbol->name)) || !is_spelled_as(use->global->key, symbol))
        return false;
    if (symbol->defined && !(!use->target.symbol && is_stand_in(audit, symbol))) {
        const struct global *own = exported_global(audit, symbol);
        if (!own || own->definition.symbol != use->target.symbol)
            return false;
    }
    use->global->dynamic_symbol = index;
    return true;
}

/* The checker has taken each global symbol in code for an entry, unless it says that it is data or
   lies beyond its section. */
static bool is_as_checked(struct binding target, const struct dynamic_symbol *symbol)
{
    const struct section *section = section_of(target);

    if (!section || target.unit->standing != STANDING_CHECKED)
        return true;
    return target.symbol->value <= section->size &&
           (symbol->type != STT_FUNC || (section->code && target.symbol->type != SYMBOL_DATA));
}

static bool is_export_of(struct audit *audit, struct binding target,
                         const struct dynamic_symbol *symbol)
{
    struct use use = {.target = target};
    bool is_alias = strcmp(target.name, symbol->name) != 0;

    if (audit->file->is_program && symbol->type == STT_FUNC && use_is_ifunc(&use))
        return leads_to(audit, &use, 0, true, symbol->value);
    if (!target.symbol || (symbol->type == STT_GNU_IFUNC) != use_is_ifunc(&use) ||
        !is_as_checked(target, symbol))
        return false;
    if (target.unit && !is_alias &&
        (target.symbol->hidden ||
         (target.symbol->type == SYMBOL_DATA && symbol->size != target.symbol->size)))
        return false;
    if (symbol->absolute)
        return symbol->type != STT_TLS && is_own_number(audit, &use, 0, symbol->value);
    if (symbol->type == STT_TLS)
        return is_own_tls_offset(audit, &use, 0, symbol->value);
    return is_address_of(audit, target, 0, symbol->value);
}

/* ld exports a zero under the name of each version. Others that no unit mentions, such as _end,
   are the linker's. */
static bool is_linker_export(struct audit *audit, const struct dynamic_symbol *symbol)
{
    if (symbol->type != STT_NOTYPE && symbol->type != STT_OBJECT)
        return false;
    if (symbol->absolute && symbol->version && strcmp(symbol->name, symbol->version) == 0)
        return symbol->value == 0;
    return is_linker_address(audit, symbol->name, symbol->value);
}

static struct binding definition_named(const struct audit *audit, const char *name)
{
    const struct global *global = symbols_find(&audit->symbols, name);

    return global ? global->definition : (struct binding){0};
}

bool is_function_at(struct audit *audit, const char *name, uint64_t address)
{
    struct binding target = definition_named(audit, name);
    const struct section *section = section_of(target);

    return section && section->code && target.symbol->value < section->size &&
           target.symbol->type != SYMBOL_DATA && placed_address(audit, target) == address;
}

static void check_loader_entry(struct audit *audit, const char *tag, const char *name,
                               uint64_t address)
{
    if (address ? !is_function_at(audit, name, address)
                : audit->file->dynamic.address && section_of(definition_named(audit, name)))
        VIOLATION(audit, ENTRY, "%s is not the function '%s'", tag, name);
}

void audit_exports(struct audit *audit)
{
    struct contents *contents = audit->contents;

    FOR_EACH (symbol, audit->file->symbols) {
        if (!symbol->defined && !symbol->value)
            continue;
        const struct global *global = exported_global(audit, symbol);
        bool is_defined = global && global->definition.symbol;

        if (!is_defined && is_stand_in(audit, symbol))
            continue;
        if (!symbol->defined || !(is_defined ? is_export_of(audit, global->definition, symbol)
                                             : is_linker_export(audit, symbol)))
            VIOLATION(audit, ENTRY, "the exported '%s' is not what the inputs define",
                      symbol->name);
        *ARRAY_PUSH(contents->exports) =
            (struct dynamic_name){xstrdup(is_defined ? global->key : symbol->name), symbol};
    }
    check_loader_entry(audit, "DT_INIT", contents->manifest.init, audit->file->init);
    check_loader_entry(audit, "DT_FINI", contents->manifest.fini, audit->file->fini);
}

static int note_import(void **slot, void *context)
{
    struct audit *audit = context;
    const struct global *global = *slot;
    const struct dynamic_symbol *symbol = &audit->file->symbols.items[global->dynamic_symbol];

    /* The loader binds these to the library's own definition, whatever else there is. */
    if (!global->dynamic_symbol || (symbol->defined && global->definition.symbol &&
                                    (symbol->is_protected || audit->file->symbolic)))
        return true;
    if (global->bound_inside)
        DOUBT(audit, RELOCATION, "'%s' means one thing: both the linker and the loader bind it",
              global->key);
    *ARRAY_PUSH(audit->contents->imports) = (struct dynamic_name){xstrdup(global->key), symbol};
    return true;
}

void audit_imports(struct audit *audit)
{
    htab_traverse_noresize(audit->symbols.globals, note_import, audit);
}

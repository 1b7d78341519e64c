/* What has no row in the map is where the image's references to it lead. */
#include "verifier/cli/gate/ld-place.h"
#include "verifier/link/audit/audit.h"

/* A section whose relocations are still to be followed. */
struct pending {
    struct unit *unit;
    struct placement placement;
};

struct follower {
    struct program *parts;
    struct contents *contents;
    struct symbol_table symbols;
    bool folds;
    ARRAY(struct stretch) twins; /* where the map has sections, in order */
    ARRAY(struct pending) pending;
    bool **placed; /* for each unit: its sections, and then its symbols */
};

static uint64_t word_in(const struct linked_file *file, uint64_t address)
{
    const struct dynamic_relocation *relocation = linked_relocation_at(file, address);
    const uint8_t *bytes = linked_bytes(file, address, ABI_WORD);

    if (relocation)
        return relocation->symbol ? UNPLACED : (uint64_t)relocation->addend;
    return bytes ? signed_field(bytes, ABI_WORD) : UNPLACED;
}

/* The address that the linker took the relocation's symbol to have, or UNPLACED. */
static uint64_t symbol_address(const struct contents *contents, const struct section *section,
                               uint64_t start, const struct relocation *relocation)
{
    const struct linked_file *file = &contents->file;
    const uint8_t *bytes = linked_bytes(file, start, section->size);
    struct relaxed relaxed = {*relocation, relocation->offset, relocation->offset, false};

    if (!bytes)
        return UNPLACED;
    if (section->code)
        find_relaxation((struct code_window){section->bytes, bytes, 0, section->size},
                        file->is_program, &relaxed);

    const struct relocation *field = &relaxed.field;
    uint64_t place = start + field->offset, word;
    uint64_t value = signed_field(bytes + field->offset, field->size) - field->addend;
    if (field->kind == RELOCATION_GOT_SLOT)
        return word_in(file, place + value);
    if (field->kind == RELOCATION_RELATIVE)
        return place + value;
    switch (field->type) {
    case R_X86_64_GOTPC32:
    case R_X86_64_GOTPC64:
        return place + value;
    case R_X86_64_64:
        word = word_in(file, place);
        return word == UNPLACED ? UNPLACED : word - field->addend;
    case R_X86_64_32:
    case R_X86_64_32S:
        return value;
    case R_X86_64_GOTOFF64:
    case R_X86_64_PLTOFF64:
        return contents->manifest.got + value;
    case R_X86_64_GOT64:
        return word_in(file, contents->manifest.got + value);
    default:
        return UNPLACED;
    }
}

static uint64_t find_got(const struct contents *contents)
{
    FOR_EACH (input, contents->manifest.inputs) {
        FOR_EACH (placement, input->sections) {
            const struct section *section = &input->object.sections.items[placement->index];

            FOR_EACH (relocation, section->relocations)
                if (relocation->type == R_X86_64_GOTPC32 || relocation->type == R_X86_64_GOTPC64)
                    return symbol_address(contents, section, placement->stretch.address,
                                          relocation);
        }
    }
    return contents->file.plt_got;
}

static void learn(struct follower *follower, struct binding target, uint64_t address)
{
    if (!target.unit || address >= LINKED_ADDRESS_LIMIT)
        return;

    const struct object *object = &target.unit->object;
    size_t number = target.unit - contents_unit(follower->parts, follower->contents, 0);
    struct manifest_input *input = &follower->contents->manifest.inputs.items[number];
    uint32_t index = target.symbol->section, symbol = target.symbol - object->symbols.items;
    bool *placed = follower->placed[number];

    if (index == SECTION_COMMON && !placed[object->sections.count + symbol]) {
        placed[object->sections.count + symbol] = true;
        *ARRAY_PUSH(input->commons) = (struct placement){symbol, {address, target.symbol->size}};
    }
    if (!follower->folds || !symbol_in_section(target.symbol) || placed[index] ||
        target.unit->discarded[index])
        return;

    const struct linked_file *file = &follower->contents->file;
    const struct section *section = &object->sections.items[index];
    if (target.symbol->type == SYMBOL_IFUNC && plt_slot(file, address) != UNPLACED)
        address = word_in(file, plt_slot(file, address));

    struct placement placement = {index, {address - target.symbol->value, section->size}};
    if (section->bytes && section->readonly && !section_is_pooled(section) &&
        ARRAY_SEARCH(follower->twins, &placement.stretch, stretch_order)) {
        placed[index] = true;
        *ARRAY_PUSH(input->sections) = placement;
        *ARRAY_PUSH(follower->pending) = (struct pending){target.unit, placement};
    }
}

static void learn_named(struct follower *follower, const char *name, uint64_t address)
{
    const struct global *global = symbols_find(&follower->symbols, name);

    if (global)
        learn(follower, global->definition, address);
}

static void follow_entries(struct follower *follower)
{
    const struct linked_file *file = &follower->contents->file;

    FOR_EACH (symbol, file->symbols) {
        if (symbol->defined && symbol->old_version) {
            char *key = concat(symbol->name, "@", symbol->version, NULL);
            learn_named(follower, key, symbol->value);
            free(key);
        } else if (symbol->defined) {
            learn_named(follower, symbol->name, symbol->value);
        }
    }
    learn_named(follower, follower->contents->manifest.init, file->init);
    learn_named(follower, follower->contents->manifest.fini, file->fini);
}

static void follow_sections(struct follower *follower)
{
    while (follower->pending.count) {
        struct pending next = follower->pending.items[--follower->pending.count];
        const struct section *section = &next.unit->object.sections.items[next.placement.index];

        FOR_EACH (relocation, section->relocations)
            learn(follower, symbols_bind(&follower->symbols, next.unit, relocation->symbol),
                  symbol_address(follower->contents, section, next.placement.stretch.address,
                                 relocation));
    }
}

static bool *start_unit(struct follower *follower, uint32_t number)
{
    const struct manifest_input *input = &follower->contents->manifest.inputs.items[number];
    bool *placed = xcalloc(input->object.sections.count + input->object.symbols.count, 1);

    FOR_EACH (placement, input->sections) {
        placed[placement->index] = true;
        *ARRAY_PUSH(follower->twins) = placement->stretch;
        *ARRAY_PUSH(follower->pending) = (struct pending){
            contents_unit(follower->parts, follower->contents, number), *placement};
    }
    FOR_EACH (placement, input->commons)
        placed[input->object.sections.count + placement->index] = true;
    return placed;
}

static bool has_commons(const struct manifest *manifest)
{
    FOR_EACH (input, manifest->inputs)
        FOR_EACH (symbol, input->object.symbols)
            if (symbol->section == SECTION_COMMON)
                return true;
    return false;
}

void place_by_references(struct program *parts, struct contents *contents, bool folds)
{
    struct follower follower = {.parts = parts, .contents = contents, .folds = folds};
    struct manifest *manifest = &contents->manifest;
    uint64_t got = find_got(contents);

    manifest->got = got < LINKED_ADDRESS_LIMIT ? got : 0;
    if (!folds && !has_commons(manifest))
        return;
    symbols_resolve_library(&follower.symbols, parts, contents);
    follower.placed = xcalloc(manifest->inputs.count, sizeof *follower.placed);
    for (uint32_t i = 0; i < manifest->inputs.count; i++)
        follower.placed[i] = start_unit(&follower, i);
    ARRAY_SORT(follower.twins, stretch_order);
    follow_entries(&follower);
    follow_sections(&follower);

    for (uint32_t i = 0; i < manifest->inputs.count; i++) {
        ARRAY_SORT(manifest->inputs.items[i].sections, placement_order);
        ARRAY_SORT(manifest->inputs.items[i].commons, placement_order);
        free(follower.placed[i]);
    }
    free(follower.placed);
    ARRAY_FREE(follower.twins);
    ARRAY_FREE(follower.pending);
    symbols_free(&follower.symbols);
}

#include "testsuite/mutation/image.h"

#include <err.h>
#include <string.h>
#include <sys/mman.h>

enum region {
    REGION_CODE,
    REGION_READONLY,
    REGION_DATA
};

enum {
    OPCODE_RET = 0xc3,
    SECTION_GAP = 16,
    GOT_SIZE = 16 * IMAGE_PAGE
};

void unit_open(struct unit *unit, const char *path, const uint8_t *bytes, size_t size)
{
    struct error error;

    *unit = (struct unit){.path = path};
    input_open_memory(path, bytes, size, &unit->input);
    if (!input_read_object(&unit->input, &unit->object, &error))
        errx(2, "%s: %s", path, error.text);
    if (certificate_read(&unit->object, &unit->certificate, &error) != CERTIFICATE_READ)
        unit->certificate = (struct certificate){0};
}

void unit_close(struct unit *unit)
{
    certificate_free(&unit->certificate);
    object_free(&unit->object);
    input_close(&unit->input);
}

static uint64_t round_up(uint64_t address, uint64_t alignment)
{
    return alignment ? (address + alignment - 1) / alignment * alignment : address;
}

static enum region region_of(const struct section *section)
{
    return section->code ? REGION_CODE : section->readonly ? REGION_READONLY : REGION_DATA;
}

/* Returns the region's end. A gap follows each section, so that running off one is seen. */
static uint64_t place_region(struct image *image, enum region region, uint64_t address)
{
    FOR_EACH (unit, image->units) {
        for (uint32_t i = 0; i < unit->object.sections.count; i++) {
            const struct section *section = &unit->object.sections.items[i];

            if (!section->loaded || region_of(section) != region)
                continue;
            address = round_up(address, section->alignment);
            *ARRAY_PUSH(image->placements) = (struct placement){unit, i, section->size, address};
            address += (uint64_t)section->size + SECTION_GAP;
        }
    }
    return round_up(address + 1, IMAGE_PAGE);
}

uint64_t image_address(const struct image *image, const struct unit *unit, struct position position)
{
    FOR_EACH (placement, image->placements)
        if (placement->unit == unit && placement->section == position.section)
            return placement->address + position.offset;
    errx(2, "%s refers to a section that is not loaded", unit->path);
}

static uint64_t defined_address(const struct image *image, const struct unit *unit,
                                const struct symbol *symbol)
{
    return image_address(image, unit, (struct position){symbol->section, 0}) + symbol->value;
}

uint64_t image_symbol(const struct image *image, const char *name)
{
    FOR_EACH (unit, image->units)
        FOR_EACH (symbol, unit->object.symbols)
            if (symbol->binding != BINDING_LOCAL && symbol_in_section(symbol) &&
                strcmp(symbol->name, name) == 0)
                return defined_address(image, unit, symbol);
    return 0;
}

static uint64_t stub_address(struct image *image, const char *name)
{
    uint32_t i = 0;

    while (i < image->imports.count && strcmp(image->imports.items[i], name) != 0)
        i++;
    if (i == IMAGE_PAGE / STUB_SIZE)
        errx(2, "too many imports");
    if (i == image->imports.count)
        *ARRAY_PUSH(image->imports) = name;
    return IMAGE_BASE + (uint64_t)i * STUB_SIZE;
}

static uint64_t resolve(struct image *image, const struct unit *unit, const struct symbol *symbol)
{
    if (symbol_in_section(symbol))
        return defined_address(image, unit, symbol);

    uint64_t address = image_symbol(image, symbol->name);

    return address ? address : stub_address(image, symbol->name);
}

static uint64_t new_got_slot(struct image *image, uint64_t contents)
{
    uint64_t slot = image->next_got_slot;

    if (slot == image->readonly_end)
        errx(2, "too many GOT slots");
    image->next_got_slot += sizeof contents;
    memcpy(image_bytes(image, slot), &contents, sizeof contents);
    return slot;
}

static void fill(struct image *image, const struct placement *placement)
{
    const struct unit *unit = placement->unit;
    const struct section *section = &unit->object.sections.items[placement->section];

    if (section->bytes)
        memcpy(image_bytes(image, placement->address), section->bytes, section->size);
    FOR_EACH (relocation, section->relocations) {
        uint64_t field = placement->address + relocation->offset;
        uint64_t value = resolve(image, unit, &unit->object.symbols.items[relocation->symbol]);

        if (relocation->kind == RELOCATION_OPAQUE)
            errx(2, "%s has a relocation of type %u", unit->path, relocation->type);
        if (relocation->kind == RELOCATION_GOT_SLOT)
            value = new_got_slot(image, value);
        value += relocation->addend - (relocation->kind == RELOCATION_ABSOLUTE ? 0 : field);
        memcpy(image_bytes(image, field), &value, relocation->size);
    }
}

void image_load(struct image *image, char *const *paths, size_t count)
{
    *image = (struct image){0};
    for (size_t i = 0; i < count; i++) {
        struct input file;
        struct error error;

        if (!input_open(paths[i], &file, &error))
            errx(2, "%s: %s", paths[i], error.text);
        unit_open(ARRAY_PUSH(image->units), paths[i], file.bytes, file.size);
        input_close(&file);
    }
    image->code_end = place_region(image, REGION_CODE, CODE_BASE);
    image->next_got_slot = place_region(image, REGION_READONLY, image->code_end);
    image->readonly_end = image->next_got_slot + GOT_SIZE;
    image->end = place_region(image, REGION_DATA, image->readonly_end);
    image->memory = mmap(NULL, image->end - IMAGE_BASE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image->memory == MAP_FAILED)
        err(2, "mmap");
    memset(image->memory, OPCODE_RET, IMAGE_PAGE);
    FOR_EACH (placement, image->placements)
        fill(image, placement);
}

void image_reset_data(struct image *image)
{
    madvise(image_bytes(image, image->readonly_end), image->end - image->readonly_end,
            MADV_DONTNEED);
    FOR_EACH (placement, image->placements)
        if (placement->address >= image->readonly_end)
            fill(image, placement);
}

void image_free(struct image *image)
{
    FOR_EACH (unit, image->units)
        unit_close(unit);
    munmap(image->memory, image->end - IMAGE_BASE);
    ARRAY_FREE(image->units);
    ARRAY_FREE(image->placements);
    ARRAY_FREE(image->imports);
}

static int placement_order(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct placement *placement = item;

    return address < placement->address ? -1 : address - placement->address >= placement->size;
}

const struct placement *image_placement_at(const struct image *image, uint64_t address)
{
    return bsearch(&address, image->placements.items, image->placements.count,
                   sizeof(struct placement), placement_order);
}

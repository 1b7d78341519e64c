/* A few objects, laid out and relocated as the memory of an emulated machine. */
#ifndef CERTIFY_MUTATION_IMAGE_H
#define CERTIFY_MUTATION_IMAGE_H

#include "verifier/format/certificate.h"
#include "verifier/object/input.h"

enum {
    IMAGE_BASE = 0x100000,
    IMAGE_PAGE = 0x1000,
    /* The first page has a `ret` for each import, this far apart. */
    STUB_SIZE = 8,
    CODE_BASE = IMAGE_BASE + IMAGE_PAGE
};

struct unit {
    const char *path;
    struct input input;
    struct object object;
    struct certificate certificate;
};

struct placement {
    struct unit *unit;
    uint32_t section;
    uint32_t size;
    uint64_t address;
};

struct image {
    ARRAY(struct unit) units;
    ARRAY(struct placement) placements; /* by address */
    ARRAY(const char *) imports;
    uint8_t *memory; /* from IMAGE_BASE: stubs, code, read-only data, the GOT, data */
    uint64_t code_end, next_got_slot, readonly_end, end;
};

/* Opens a copy of the bytes. A certificate that cannot be read is left empty. */
void unit_open(struct unit *unit, const char *path, const uint8_t *bytes, size_t size);
void unit_close(struct unit *unit);

void image_load(struct image *image, char *const *paths, size_t count);
void image_free(struct image *image);

/* Undoes what a run wrote. */
void image_reset_data(struct image *image);

/* These give 0 or NULL if there is none. */
uint64_t image_symbol(const struct image *image, const char *name);
const struct placement *image_placement_at(const struct image *image, uint64_t address);

uint64_t image_address(const struct image *image, const struct unit *unit,
                       struct position position);

static inline struct position placed_position(const struct placement *placement, uint64_t address)
{
    return (struct position){placement->section, (uint32_t)(address - placement->address)};
}

static inline uint8_t *image_bytes(const struct image *image, uint64_t address)
{
    return image->memory + (address - IMAGE_BASE);
}

#endif

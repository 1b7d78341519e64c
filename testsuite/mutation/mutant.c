#include "testsuite/mutation/mutant.h"

#include "testsuite/lib/unit.h"
#include "verifier/base/iberty.h"

#include <err.h>
#include <string.h>

enum {
    OPCODE_NOP = 0x90,
    DONOR_TRIES = 64
};

static uint32_t below(uint64_t *random, uint32_t limit)
{
    return (uint32_t)(unit_random(random) % limit);
}

const uint8_t *site_bytes(const struct site *site, const struct unit *unit)
{
    return unit->object.sections.items[site->placement->section].bytes + site->offset;
}

/* Where some of a unit's bytes lie in `file`, a copy of it. */
static uint8_t *in_copy(uint8_t *file, const struct unit *unit, const uint8_t *bytes)
{
    uintptr_t offset = (uintptr_t)bytes - (uintptr_t)unit->input.bytes;

    if (offset >= unit->input.size)
        errx(2, "%s: a section's bytes are not the file's own", unit->path);
    return file + offset;
}

static bool is_certificate(const struct section *section)
{
    return strcmp(section->name, ".certify") == 0;
}

/* One of the unit's certificate sections, with a chance in proportion to its size. */
static const struct section *pick_certificate(const struct unit *unit, uint64_t *random)
{
    const struct section *picked = NULL;
    uint32_t total = 0;

    FOR_EACH (section, unit->object.sections) {
        if (!is_certificate(section) || !section->size)
            continue;
        total += section->size;
        if (below(random, total) < section->size)
            picked = section;
    }
    if (!picked)
        errx(2, "%s has no certificate", unit->path);
    return picked;
}

static void disturb_bytes(uint8_t *bytes, uint32_t size, uint64_t *random)
{
    uint32_t at = below(random, size);

    switch (below(random, 5)) {
    case 0:
    case 1:
        bytes[at] ^= 1 << below(random, 8);
        break;
    case 2:
        bytes[at] = (uint8_t)unit_random(random);
        break;
    case 3: {
        int step = 1 << below(random, 5);

        bytes[at] += below(random, 2) ? step : -step;
        break;
    }
    default:
        for (uint32_t end = at + 2 + below(random, 3); at < end && at < size; at++)
            bytes[at] = (uint8_t)unit_random(random);
    }
}

/* Most disturbed bytes no longer decode in step, so some mutants lose a whole instruction, or get
   another one of the same length. */
static void mutate_code(uint8_t *bytes, const struct site *site, const struct sites *sites,
                        uint64_t *random)
{
    uint32_t choice = below(random, 10);

    if (choice == 0) {
        memset(bytes, OPCODE_NOP, site->length);
        return;
    }
    for (int tries = choice <= 2 ? DONOR_TRIES : 0; tries > 0; tries--) {
        const struct site *donor = &sites->items[below(random, sites->count)];

        if (donor->length == site->length) {
            memcpy(bytes, site_bytes(donor, donor->placement->unit), site->length);
            return;
        }
    }
    disturb_bytes(bytes, site->length, random);
}

/* A digest is stored as it lies in memory, and is too long to turn up by chance. */
static const uint8_t *find_digest(const struct unit *unit, uint64_t digest)
{
    FOR_EACH (section, unit->object.sections) {
        const uint8_t *found = NULL;

        if (is_certificate(section))
            found = memmem(section->bytes, section->size, &digest, sizeof digest);
        if (found)
            return found;
    }
    errx(2, "%s: cannot find a record's digest", unit->path);
}

static void restamp(uint8_t *file, const struct unit *unit)
{
    FOR_EACH (record, unit->certificate.records) {
        uint64_t digest = code_digest(&unit->object, record->start, record->length);

        memcpy(in_copy(file, unit, find_digest(unit, record->digest)), &digest, sizeof digest);
    }
}

static bool is_relocated(const struct site *site, uint32_t index)
{
    const struct placement *placement = site->placement;

    FOR_EACH (relocation, placement->unit->object.sections.items[placement->section].relocations)
        if (site->offset + index - relocation->offset < relocation->size)
            return true;
    return false;
}

/* The linker overwrites a relocated field, so a change there would be no change. */
static void restore_relocated(uint8_t *bytes, const struct site *site)
{
    for (uint32_t i = 0; i < site->length; i++)
        if (is_relocated(site, i))
            bytes[i] = site_bytes(site, site->placement->unit)[i];
}

static void attempt(struct mutant *mutant, const struct sites *sites, uint64_t *random)
{
    const struct site *site = &sites->items[below(random, sites->count)];
    const struct unit *original = site->placement->unit;
    const struct section *section = pick_certificate(original, random);
    size_t size = original->input.size;
    uint8_t *file = xmemdup(original->input.bytes, size, size);
    uint8_t *code = in_copy(file, original, site_bytes(site, original));
    uint32_t choice = below(random, 10);

    mutant->site = site;
    if (choice >= 2) {
        mutate_code(code, site, sites, random);
        restore_relocated(code, site);
    }
    mutant->changes_code = memcmp(code, site_bytes(site, original), site->length) != 0;
    mutant->changes_certificate = choice < 4;
    if (mutant->changes_certificate)
        disturb_bytes(in_copy(file, original, section->bytes), section->size, random);

    unit_open(&mutant->unit, original->path, file, size);
    restamp(file, &mutant->unit);
    unit_close(&mutant->unit);
    unit_open(&mutant->unit, original->path, file, size);
    free(file);
}

void mutant_make(struct mutant *mutant, const struct sites *sites, uint64_t seed)
{
    for (;;) {
        attempt(mutant, sites, &seed);

        const struct input *original = &mutant->site->placement->unit->input;

        if (memcmp(mutant->unit.input.bytes, original->bytes, original->size) != 0)
            return;
        unit_close(&mutant->unit);
    }
}

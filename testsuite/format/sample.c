#include "testsuite/format/sample.h"

#include "testsuite/lib/unit.h"
#include "verifier/format/layout.h"

#include <elf.h>

struct generator {
    uint64_t state;
    unsigned scale;
    struct certificate made;
};

struct object sample_object(void)
{
    static const uint8_t zeros[SAMPLE_CODE_SIZE];
    struct object object = {0};

    for (uint32_t i = 0; i < SAMPLE_CODE_SECTIONS; i++) {
        *ARRAY_PUSH(object.sections) = (struct section){
            .name = ".text", .bytes = zeros, .size = sizeof zeros, .loaded = true, .code = true};
        *ARRAY_PUSH(object.symbols) = (struct symbol){.name = ".text", .section = i};
    }
    return object;
}

struct section *sample_attach(struct object *object, const struct added_section *addition)
{
    struct section *section = ARRAY_PUSH(object->sections);

    *section = (struct section){
        .name = addition->name, .bytes = addition->bytes.items, .size = addition->bytes.count};
    FOR_EACH (anchor, addition->anchors)
        *ARRAY_PUSH(section->relocations) = (struct relocation){.addend = anchor->target.offset,
                                                                .offset = anchor->offset,
                                                                .symbol = anchor->target.section,
                                                                .type = R_X86_64_PC32,
                                                                .kind = RELOCATION_RELATIVE,
                                                                .size = ANCHOR_SIZE};
    return section;
}

static uint64_t below(struct generator *generator, uint64_t limit)
{
    return unit_random(&generator->state) % limit;
}

/* Of any length up to `bits`, so that short and long encodings are equally likely. */
static uint64_t any_bits(struct generator *generator, unsigned bits)
{
    uint64_t value = unit_random(&generator->state) >> (64 - bits);

    return value >> below(generator, bits);
}

static uint32_t any_count(struct generator *generator)
{
    return below(generator, generator->scale + 1);
}

static uint32_t any_step(struct generator *generator)
{
    return 1 + any_bits(generator, 10);
}

static void fill_passing(struct generator *generator, struct passing *passing)
{
    unsigned usual = below(generator, INTEGER_ARGUMENT_COUNT + 1);

    for (unsigned i = 0; i < usual; i++)
        passing->size[integer_argument_order[i]] = 1 << below(generator, 4);
    passing->size[GPR_RAX] = 4 * below(generator, 3);
    while (below(generator, 3) == 0) {
        unsigned reg = below(generator, PASSING_REGISTERS);

        passing->size[reg] = 1 + below(generator, 64);
    }
    for (unsigned reg = 0; reg < PASSING_REGISTERS; reg++)
        passing->registers |= passing->size[reg] ? REGSET(reg) : 0;
}

static regset any_regset(struct generator *generator)
{
    regset set = below(generator, 2) ? any_bits(generator, REG_COUNT) : 0;

    return (below(generator, 2) ? set ^ ABI_CLOBBERED : set) & ~REGSET(GPR_RSP);
}

static uint32_t any_signature(struct generator *generator)
{
    uint32_t count = generator->made.signatures.count;
    struct signature signature = {0};

    if (count && below(generator, 2))
        return below(generator, count);
    if (count && below(generator, 2)) {
        signature = generator->made.signatures.items[below(generator, count)];
    } else if (below(generator, 4)) {
        signature.type = below(generator, 4) ? unit_random(&generator->state) : 0;
        fill_passing(generator, &signature.arguments);
        fill_passing(generator, &signature.results);
        signature.stack_bytes = below(generator, 4) ? 0 : any_bits(generator, 31);
        signature.x87_results = below(generator, 8) ? 0 : 2;
    }
    signature.flags = below(generator, SIGNATURE_ALL_FLAGS + 1);
    if (signature.arguments.registers | signature.results.registers)
        signature.flags &= ~SIGNATURE_UNTYPED;
    signature.clobbers = any_regset(generator);
    *ARRAY_PUSH(generator->made.signatures) = signature;
    return count;
}

/* Moves on, perhaps to a later section. False once there is no more code. */
static bool wander(struct generator *generator, struct position *at)
{
    if (below(generator, 4) == 0)
        *at = (struct position){at->section + 1, 0};
    at->offset += any_step(generator);
    return at->section < SAMPLE_CODE_SECTIONS && at->offset <= SAMPLE_CODE_SIZE;
}

static struct span any_targets(struct generator *generator)
{
    struct span span = {generator->made.targets.count, 0};
    struct position at = {0};

    if (generator->made.sites.count && below(generator, 2))
        return generator->made.sites.items[below(generator, generator->made.sites.count)].targets;
    for (uint32_t n = any_count(generator); n > 0 && wander(generator, &at); n--, span.count++)
        *ARRAY_PUSH(generator->made.targets) = at;
    return span;
}

static int64_t any_bound(struct generator *generator)
{
    static const int64_t edges[] = {INT64_MIN, INT64_MAX, INT32_MIN, INT32_MAX, UINT32_MAX, 0, -1};
    uint64_t bits = any_bits(generator, 64);

    if (below(generator, 2))
        return edges[below(generator, COUNT_OF(edges))];
    return (int64_t)(below(generator, 2) ? bits : ~bits);
}

static struct typed_place any_place(struct generator *generator)
{
    int64_t one = any_bound(generator), another = any_bound(generator);
    struct typed_place place = {.low = one < another ? one : another,
                                .high = one < another ? another : one};

    place.kind = below(generator, 2);
    place.area = place.kind == PLACE_SLOT ? below(generator, 2) : 0;
    place.offset = place.kind == PLACE_SLOT ? (int32_t)any_bound(generator)
                                            : (int32_t)below(generator, GPR_COUNT);
    place.type = below(generator, TYPE_LOW_BYTES + 1);
    place.width = place.type == TYPE_LOW_BYTES ? 1 << below(generator, 3) : 0;
    place.alignment = any_bits(generator, 4);
    place.undefined = below(generator, 2);
    return place;
}

static struct span any_labels(struct generator *generator)
{
    struct span span = {generator->made.labels.count, 0};
    struct position at = {0};

    for (uint32_t n = any_count(generator); n > 0 && wander(generator, &at); n--, span.count++) {
        struct label_type label = {.head = at,
                                   .places = {generator->made.places.count, any_count(generator)}};

        label.changed = any_bits(generator, 16);
        label.undefined = any_bits(generator, 16);
        label.flags = below(generator, LABEL_ALL_FLAGS + 1);
        for (uint32_t i = 0; i < label.places.count; i++)
            *ARRAY_PUSH(generator->made.places) = any_place(generator);
        *ARRAY_PUSH(generator->made.labels) = label;
    }
    return span;
}

static struct span any_objects(struct generator *generator)
{
    struct span span = {generator->made.objects.count, 0};

    for (unsigned area = AREA_ENTRY; area <= AREA_REALIGNED; area++) {
        int32_t offset = -(int32_t)any_bits(generator, 31);

        for (uint32_t n = any_count(generator) / 2; n > 0; n--, span.count++) {
            uint32_t size = any_bits(generator, 20);

            *ARRAY_PUSH(generator->made.objects) = (struct frame_object){offset, size, area};
            offset += (int32_t)(size + below(generator, 3) + (size == 0));
        }
    }
    return span;
}

static void add_site(struct generator *generator, struct position end, unsigned kind)
{
    struct site_claim site = {.end = end, .kind = kind};

    site.signature = kind == SITE_CALL ? any_signature(generator) : 0;
    site.number = site_has_number(kind) ? any_bits(generator, 32) : 0;
    site.targets = site_has_targets(kind) ? any_targets(generator) : (struct span){0};
    *ARRAY_PUSH(generator->made.sites) = site;
}

/* Claims of every sort about one stretch of code, touching both of its ends. */
static void add_claims(struct generator *generator, struct position start, uint32_t length)
{
    struct function_claim function = {.entry = start, .signature = any_signature(generator)};
    struct asm_claim statement = {.start = start, .length = length};

    function.from_c = below(generator, 2);
    function.inlined = below(generator, 2);
    function.coarse = below(generator, 2);
    function.objects = any_objects(generator);
    function.labels = any_labels(generator);
    statement.inputs = any_regset(generator);
    statement.outputs = any_regset(generator);
    statement.clobbers = any_regset(generator);
    statement.clobbers_memory = below(generator, 2);
    statement.labels = any_targets(generator);
    if (below(generator, 2))
        *ARRAY_PUSH(generator->made.functions) = function;
    if (below(generator, 2))
        *ARRAY_PUSH(generator->made.statements) = statement;
    if (below(generator, 2))
        *ARRAY_PUSH(generator->made.imports) = (struct import_claim){
            {start.section, start.offset + length - 1}, any_signature(generator)};
    for (unsigned kind = 0; kind < SITE_KIND_COUNT; kind++)
        if (below(generator, 4) == 0)
            add_site(generator, (struct position){start.section, start.offset + length}, kind);
}

struct certificate sample_certificate(uint64_t seed, unsigned scale)
{
    struct generator generator = {.state = seed, .scale = scale};

    for (uint32_t section = 0; section < SAMPLE_CODE_SECTIONS; section++) {
        struct position at = {section, 0};

        for (uint32_t records = 1 + below(&generator, 2); records > 0; records--) {
            struct record record = {.start = at, .origin = below(&generator, ORIGIN_INFERRED + 1)};

            for (uint32_t n = 1 + any_count(&generator); n > 0; n--) {
                uint32_t length = any_step(&generator);

                add_claims(&generator, at, length);
                at.offset += length;
            }
            record.length = at.offset - record.start.offset;
            *ARRAY_PUSH(generator.made.records) = record;
            at.offset += below(&generator, 2);
        }
    }
    return generator.made;
}

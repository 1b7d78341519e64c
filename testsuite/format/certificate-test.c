/* The reader against the writer, against damage, and against bytes written from the manual. */
#include "testsuite/format/guarantees.h"
#include "testsuite/format/sample.h"
#include "testsuite/lib/unit.h"

#include <string.h>

struct trial {
    struct object object;
    struct certificate written;
    struct additions additions;
};

struct tally {
    unsigned read, refused, broken;
};

/* The records are attached last first, since their order must not matter. */
static bool start_trial(struct trial *trial, uint64_t seed, unsigned scale)
{
    struct error error;

    trial->object = sample_object();
    trial->written = sample_certificate(seed, scale);
    if (!encode_certificate(&trial->object, &trial->written, NULL, 0, &trial->additions, &error))
        return false;
    for (uint32_t i = trial->additions.sections.count; i > 0; i--)
        sample_attach(&trial->object, &trial->additions.sections.items[i - 1]);
    return true;
}

static void end_trial(struct trial *trial)
{
    object_free(&trial->object);
    certificate_free(&trial->written);
    additions_free(&trial->additions);
}

static bool survives_round_trip(uint64_t seed)
{
    struct trial trial;
    struct certificate read = {0};
    struct error error;
    bool same = start_trial(&trial, seed, 1 + seed % 24) &&
                certificate_read(&trial.object, &read, &error) == CERTIFICATE_READ &&
                guarantees_hold(&trial.object, &read) && same_claims(&trial.written, &read);

    FOR_EACH (record, read.records)
        same &= record->digest == code_digest(&trial.object, record->start, record->length);
    certificate_free(&read);
    end_trial(&trial);
    return same;
}

static void test_round_trips(void)
{
    enum {
        SEEDS = 500
    };
    uint64_t seed = 0;

    while (seed < SEEDS && survives_round_trip(seed))
        seed++;
    unit_check(seed == SEEDS, "%lu random certificates are read as they were written", seed);
}

static void try_reading(const struct object *object, struct tally *tally)
{
    struct certificate read;
    struct error error = {0};

    if (certificate_read(object, &read, &error) != CERTIFICATE_READ)
        ++*(error.text[0] && read.records.count == 0 ? &tally->refused : &tally->broken);
    else
        ++*(guarantees_hold(object, &read) ? &tally->read : &tally->broken);
    certificate_free(&read);
}

static void damage_section(const struct object *object, struct section *section, struct tally *cuts,
                           struct tally *flips)
{
    static const uint8_t masks[] = {1, 2, 4, 8, 16, 32, 64, 128, 255};
    uint8_t *bytes = (uint8_t *)section->bytes;
    uint32_t size = section->size;

    for (section->size = 1; section->size < size; section->size++)
        try_reading(object, cuts);
    for (uint32_t i = 0; i < size * COUNT_OF(masks); i++) {
        bytes[i / COUNT_OF(masks)] ^= masks[i % COUNT_OF(masks)];
        try_reading(object, flips);
        bytes[i / COUNT_OF(masks)] ^= masks[i % COUNT_OF(masks)];
    }
}

static void test_damage(void)
{
    struct tally cuts = {0}, flips = {0};

    for (uint64_t seed = 0; seed < 4; seed++) {
        struct trial trial;

        start_trial(&trial, seed, 3);
        for (uint32_t i = SAMPLE_CODE_SECTIONS; i < trial.object.sections.count; i++)
            damage_section(&trial.object, &trial.object.sections.items[i], &cuts, &flips);
        end_trial(&trial);
    }
    unit_check(cuts.refused && !cuts.read && !cuts.broken, "all %u truncations are refused",
               cuts.refused);
    unit_check(flips.refused && flips.read && !flips.broken,
               "flipped bytes are refused (%u) or read within the guarantees (%u)", flips.refused,
               flips.read);
}

/* Reads a record for the first 16 bytes of code, with these parts. */
static enum certificate_status read_record(uint8_t version, const char *parts, size_t size,
                                           struct certificate *certificate, struct error *error)
{
    enum {
        HEADER = 16
    };
    uint8_t bytes[128] = {version, HEADER - 2 + size, [7] = 16};
    struct anchor anchor = {.offset = 3};
    struct added_section addition = {
        CERTIFICATE_SECTION, {bytes, HEADER + size, 0}, {&anchor, 1, 0}};
    struct object object = sample_object();
    enum certificate_status status;

    memcpy(bytes + HEADER, parts, size);
    sample_attach(&object, &addition);
    status = certificate_read(&object, certificate, error);
    object_free(&object);
    return status;
}

#define BYTES(text) text, sizeof(text) - 1

static void test_manual_example(void)
{
    struct certificate read;
    struct error error;
    char *spelling = NULL;

    if (read_record(1, BYTES("\x08\x04\x1a\x0e\x0a\x00\x03\x01\x2f\x20"), &read, &error) ==
        CERTIFICATE_READ)
        spelling = signature_spell(&read.signatures.items[0]);
    unit_check(spelling && strcmp(spelling, "(edi, rsi) -> eax") == 0 &&
                   read.signatures.items[0].flags == SIGNATURE_ALIGNED &&
                   read.functions.count == 1 && read.functions.items[0].from_c &&
                   read.objects.items[0].offset == -24 && read.objects.items[0].size == 16,
               "the manual's example means what the manual says");
    free(spelling);
    certificate_free(&read);
}

static void test_refusals(void)
{
    static const struct {
        uint8_t version;
        const char *parts;
        size_t size;
        enum certificate_status status;
        const char *message;
    } cases[] = {
        {2, BYTES(""), CERTIFICATE_TOO_NEW, "version 2"},
        {0, BYTES(""), CERTIFICATE_MALFORMED, "version is 0"},
        {1, BYTES("\x0f\x03x"), CERTIFICATE_TOO_NEW, "extension"},
        {1, BYTES("\x06"), CERTIFICATE_MALFORMED, "unknown part"},
        {1, BYTES("\x03\x02"), CERTIFICATE_MALFORMED, "parts are out of order"},
        {1, BYTES("\xf8\xff\xff\xff\xff\xff\xff\x7f"), CERTIFICATE_MALFORMED, "cut short"},
        {1, BYTES("\x0a\x00\x00"), CERTIFICATE_MALFORMED, "signature's index"},
        {1, BYTES("\x08\x40\x00\x20"), CERTIFICATE_MALFORMED, "clobbers rsp"},
        {1, BYTES("\x08\x00\x80\x00\x00\x08"), CERTIFICATE_MALFORMED, "x87 results"},
        {1, BYTES("\x08\x20\x18"), CERTIFICATE_MALFORMED, "untyped signature"},
        {1, BYTES("\x08\x00\x00\x12\x01\x00\x00\x00"), CERTIFICATE_MALFORMED, "same entry"},
        {1, BYTES("\x0b\x8d\x01"), CERTIFICATE_MALFORMED, "outside its record"},
        {1, BYTES("\x0b\x05"), CERTIFICATE_MALFORMED, "sites are out of order"},
        {1, BYTES("\x0b\x0a\x01"), CERTIFICATE_MALFORMED, "target list's index"},
        {1, BYTES("\x09\x01\x00\x01\x00"), CERTIFICATE_MALFORMED, "anchor's index"},
        {1, BYTES("\x09\x02\x02\x01"), CERTIFICATE_MALFORMED, "position twice"},
    };
    struct certificate read;
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        unit_check(read_record(cases[i].version, cases[i].parts, cases[i].size, &read, &error) ==
                           cases[i].status &&
                       strstr(error.text, cases[i].message),
                   "refused: %s", cases[i].message);
    unit_check(read_record(1, BYTES("\x0f\x02x\x07\x04"), &read, &error) == CERTIFICATE_READ,
               "optional extensions are passed over");
    certificate_free(&read);
}

static bool is_refused(const struct object *object, enum certificate_status status,
                       const char *message)
{
    struct certificate read;
    struct error error;
    bool refused = certificate_read(object, &read, &error) == status && strstr(error.text, message);

    certificate_free(&read);
    return refused;
}

static void test_framing(void)
{
    struct object bare = sample_object();
    struct trial trial;
    struct error error;

    unit_check(is_refused(&bare, CERTIFICATE_ABSENT, "no certificate"), "none is not an empty one");
    start_trial(&trial, 1, 3);
    sample_attach(&trial.object, &trial.additions.sections.items[0]);
    unit_check(is_refused(&trial.object, CERTIFICATE_MALFORMED, "the same code"),
               "records may not overlap");
    trial.object.sections.items[0].code = false;
    unit_check(is_refused(&trial.object, CERTIFICATE_MALFORMED, "not anchored"),
               "an anchor must be in code");

    additions_free(&trial.additions);
    *ARRAY_PUSH(trial.written.imports) =
        (struct import_claim){{SAMPLE_CODE_SECTIONS - 1, SAMPLE_CODE_SIZE - 1}, 0};
    unit_check(!encode_certificate(&bare, &trial.written, NULL, 0, &trial.additions, &error),
               "the writer does not drop a claim that lies in no record");
    end_trial(&trial);
    object_free(&bare);
}

int main(void)
{
    test_round_trips();
    test_damage();
    test_manual_example();
    test_refusals();
    test_framing();
    return unit_status();
}

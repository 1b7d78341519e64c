/* Finds the records, and reads them in the order of their code, so that claims come out sorted. */
#include "verifier/format/record.h"

#include "verifier/object/rewrite.h"

#include <string.h>

struct frame {
    struct record record;
    struct span anchors;
    struct cursor parts;
};

struct framing {
    struct record_reader reader;
    ARRAY(struct frame) frames;
    ARRAY(struct position) anchors;
};

static void read_anchor(struct framing *framing, const struct section *section)
{
    struct record_reader *reader = &framing->reader;
    const struct relocation *relocation =
        section_relocation_at(section, (uint32_t)(reader->bytes.next - section->bytes));
    struct position target;

    cursor_take(&reader->bytes, ANCHOR_SIZE);
    if (relocation && relocation->kind == RELOCATION_RELATIVE && relocation->size == ANCHOR_SIZE &&
        relocation_target(reader->object, relocation, &target) &&
        reader->object->sections.items[target.section].code)
        *ARRAY_PUSH(framing->anchors) = target;
    else
        reader_expect(reader, false, "a record is not anchored to code");
}

static void read_frame(struct framing *framing, const struct section *section)
{
    struct record_reader *reader = &framing->reader;
    uint64_t head = cursor_uleb(&reader->bytes), length;
    struct frame frame = {.record.origin = head & ((1 << ORIGIN_BITS) - 1),
                          .anchors.first = framing->anchors.count};

    reader_expect(reader, frame.record.origin <= ORIGIN_INFERRED, "a record's origin is unknown");
    for (uint64_t i = 0; i <= head >> ORIGIN_BITS && !reader->bytes.failed; i++)
        read_anchor(framing, section);
    length = cursor_uleb(&reader->bytes);
    frame.record.digest = cursor_fixed(&reader->bytes, sizeof frame.record.digest);
    if (reader->bytes.failed)
        return;
    frame.anchors.count = framing->anchors.count - frame.anchors.first;
    frame.record.start = framing->anchors.items[frame.anchors.first];
    frame.record.length = (uint32_t)length;
    frame.parts = reader->bytes;
    reader_expect(reader, length > 0, "a record covers no code");
    reader_expect(reader,
                  length <= reader->object->sections.items[frame.record.start.section].size -
                                frame.record.start.offset,
                  "a record covers more code than its section has");
    *ARRAY_PUSH(framing->frames) = frame;
}

/* Returns the version of the record that it stopped at, if that is too new, and otherwise 0. */
static uint64_t read_frames(struct framing *framing, const struct section *section)
{
    struct record_reader *reader = &framing->reader;
    struct cursor rest = cursor_over(section->bytes, section->size);

    while (cursor_left(&rest) && !reader->bytes.failed) {
        uint64_t version = cursor_byte(&rest);

        if (version > CERTIFICATE_VERSION)
            return version;
        reader->bytes = cursor_take(&rest, cursor_uleb(&rest));
        reader_expect(reader, version > 0, "a record's version is 0");
        read_frame(framing, section);
    }
    return 0;
}

static bool follows(const struct record *record, const struct record *previous)
{
    return record->start.section != previous->start.section ||
           record->start.offset >= previous->start.offset + previous->length;
}

static void read_records(struct framing *framing)
{
    struct record_reader *reader = &framing->reader;
    struct certificate *certificate = reader->certificate;

    ARRAY_SORT(framing->frames, position_order);
    for (uint32_t i = 0; i < framing->frames.count && !reader->bytes.failed; i++) {
        const struct frame *frame = &framing->frames.items[i];

        reader->bytes = frame->parts;
        reader->record = frame->record;
        reader->anchors = &framing->anchors.items[frame->anchors.first];
        reader->anchor_count = frame->anchors.count;
        reader->first_signature = certificate->signatures.count;
        reader->target_lists.count = 0;
        reader_expect(reader, i == 0 || follows(&frame->record, &frame[-1].record),
                      "two records cover the same code");
        *ARRAY_PUSH(certificate->records) = frame->record;
        record_read_parts(reader);
    }
}

static enum certificate_status read_all(struct framing *framing, struct error *error)
{
    struct record_reader *reader = &framing->reader;

    FOR_EACH (section, reader->object->sections) {
        uint64_t version;

        if (!section->bytes || strcmp(section->name, CERTIFICATE_SECTION) != 0)
            continue;
        version = read_frames(framing, section);
        if (version) {
            fail(error, "the certificate has version %lu, newer than this certify reads (%d)",
                 version, CERTIFICATE_VERSION);
            return CERTIFICATE_TOO_NEW;
        }
    }
    read_records(framing);
    if (reader->too_new) {
        fail(error, "the certificate needs an extension that is newer than this certify");
        return CERTIFICATE_TOO_NEW;
    }
    if (reader->bytes.failed) {
        fail(error, "%s", reader->problem ? reader->problem : "a record is cut short");
        return CERTIFICATE_MALFORMED;
    }
    if (framing->frames.count == 0) {
        fail(error, "the object has no certificate");
        return CERTIFICATE_ABSENT;
    }
    return CERTIFICATE_READ;
}

enum certificate_status certificate_read(const struct object *object,
                                         struct certificate *certificate, struct error *error)
{
    struct framing framing = {.reader = {.object = object, .certificate = certificate}};
    enum certificate_status status;

    *certificate = (struct certificate){0};
    status = read_all(&framing, error);
    ARRAY_FREE(framing.frames);
    ARRAY_FREE(framing.anchors);
    ARRAY_FREE(framing.reader.target_lists);
    if (status != CERTIFICATE_READ)
        certificate_free(certificate);
    return status;
}

void certificate_add_types(const struct object *object, struct certificate *certificate)
{
    struct error ignored;

    types_read(object, &certificate->types, &ignored);
    ARRAY_FREE(certificate->types.blocks);
}

void certificate_free(struct certificate *certificate)
{
    ARRAY_FREE(certificate->records);
    ARRAY_FREE(certificate->signatures);
    ARRAY_FREE(certificate->functions);
    ARRAY_FREE(certificate->sites);
    ARRAY_FREE(certificate->imports);
    ARRAY_FREE(certificate->statements);
    ARRAY_FREE(certificate->objects);
    ARRAY_FREE(certificate->labels);
    ARRAY_FREE(certificate->places);
    ARRAY_FREE(certificate->targets);
    types_free(&certificate->types);
}

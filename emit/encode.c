/* Deals a certificate's claims out to its records, and writes each record. */
#include "emit/encode.h"

#include "emit/encode-items.h"
#include "verifier/base/iberty.h"

#include <string.h>
#include <zstd.h>

enum {
    NAMES_COMPRESSION_LEVEL = 3
};

struct part_writer {
    struct buffer items;
    uint32_t count;
};

/* An item that a record holds once however often it is used, known by its encoding. */
struct shared_item {
    uint32_t index, size;
    uint8_t bytes[];
};

struct record_writer {
    const struct certificate *certificate;
    const struct record *record;
    uint32_t end;
    struct part_writer parts[PART_STATEMENTS + 1];
    ARRAY(struct position) anchors;
    htab_t signatures, prototypes, target_lists;
    struct buffer scratch;
    struct span last_targets; /* many jumps in a row can share one long list */
    uint32_t last_reference;
};

/* How many claims of each sort earlier records have taken. */
struct progress {
    uint32_t functions, sites, imports, statements;
};

static hashval_t shared_hash(const void *entry)
{
    const struct shared_item *item = entry;

    return iterative_hash(item->bytes, item->size, 0);
}

static int shared_equal(const void *a, const void *b)
{
    const struct shared_item *left = a, *right = b;

    return left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
}

/* The index that these bytes were first given, which is `fresh` if they are new. */
static uint32_t share(htab_t table, const struct buffer *key, uint32_t fresh)
{
    struct shared_item *item = xmalloc(sizeof *item + key->bytes.count), **slot;

    item->index = fresh;
    item->size = key->bytes.count;
    memcpy(item->bytes, key->bytes.items, item->size);
    slot = (struct shared_item **)htab_find_slot(table, item, INSERT);
    if (*slot)
        free(item);
    else
        *slot = item;
    return (*slot)->index;
}

static struct buffer *next_item(struct record_writer *writer, enum part part)
{
    writer->parts[part].count++;
    return &writer->parts[part].items;
}

static void add_signature(struct record_writer *writer, const struct signature *signature)
{
    uint32_t index = writer->parts[PART_SIGNATURES].count, lender;
    struct buffer *out = next_item(writer, PART_SIGNATURES);
    bool own_clobbers = signature->clobbers != ABI_CLOBBERED, borrows;

    writer->scratch.bytes.count = 0;
    put_prototype(&writer->scratch, signature);
    lender = share(writer->prototypes, &writer->scratch, index);
    borrows = lender != index && writer->scratch.bytes.count > 2;
    put_fixed(out,
              signature->flags | (own_clobbers ? SIGNATURE_HAS_CLOBBERS : 0) |
                  (borrows ? SIGNATURE_BORROWS_PROTOTYPE : 0),
              1);
    if (borrows)
        put_number(out, lender);
    else
        put_prototype(out, signature);
    if (own_clobbers)
        put_regset(out, signature->clobbers);
}

/* The record's own index for one of the certificate's signatures. */
static uint64_t signature_reference(struct record_writer *writer, uint32_t index)
{
    const struct signature *signature = &writer->certificate->signatures.items[index];
    uint32_t fresh = writer->parts[PART_SIGNATURES].count, found;

    writer->scratch.bytes.count = 0;
    put_prototype(&writer->scratch, signature);
    put_fixed(&writer->scratch, signature->flags, 1);
    put_regset(&writer->scratch, signature->clobbers);
    found = share(writer->signatures, &writer->scratch, fresh);
    if (found == fresh)
        add_signature(writer, signature);
    return found;
}

static bool reaches(struct position from, struct position to)
{
    return from.section == to.section && from.offset <= to.offset;
}

static uint32_t anchor_for(struct record_writer *writer, struct position position)
{
    for (uint32_t i = 0; i < writer->anchors.count; i++)
        if (reaches(writer->anchors.items[i], position))
            return i;
    *ARRAY_PUSH(writer->anchors) = (struct position){position.section, 0};
    return writer->anchors.count - 1;
}

static void put_position(struct record_writer *writer, struct buffer *out, struct position position,
                         struct position *previous)
{
    if (reaches(*previous, position)) {
        put_number(out, (uint64_t)position.offset - previous->offset + 1);
    } else {
        uint32_t anchor = anchor_for(writer, position);

        put_number(out, 0);
        put_number(out, anchor);
        put_number(out, position.offset - writer->anchors.items[anchor].offset);
    }
    *previous = position;
}

static uint64_t targets_reference(struct record_writer *writer, struct span targets)
{
    uint32_t fresh = writer->parts[PART_TARGET_LISTS].count + 1;
    struct position previous = writer->record->start;
    struct buffer *list = &writer->scratch;

    if (targets.count == 0)
        return 0;
    if (targets.first == writer->last_targets.first && targets.count == writer->last_targets.count)
        return writer->last_reference;
    list->bytes.count = 0;
    put_number(list, targets.count);
    for (uint32_t i = 0; i < targets.count; i++)
        put_position(writer, list, writer->certificate->targets.items[targets.first + i],
                     &previous);
    writer->last_targets = targets;
    writer->last_reference = share(writer->target_lists, list, fresh);
    if (writer->last_reference == fresh)
        put_bytes(next_item(writer, PART_TARGET_LISTS), list->bytes.items, list->bytes.count);
    return writer->last_reference;
}

static void put_labels(struct record_writer *writer, struct buffer *out,
                       const struct function_claim *function)
{
    const struct certificate *certificate = writer->certificate;
    struct position previous = function->entry;

    put_number(out, function->labels.count);
    for (uint32_t i = 0; i < function->labels.count; i++) {
        const struct label_type *label = &certificate->labels.items[function->labels.first + i];

        put_position(writer, out, label->head, &previous);
        put_number(out, (uint64_t)label->places.count << LABEL_BITS |
                            (label->undefined ? LABEL_HAS_UNDEFINED : 0) |
                            (label->flags ? LABEL_HAS_FLAGS : 0));
        put_fixed(out, label->changed, sizeof label->changed);
        if (label->undefined)
            put_fixed(out, label->undefined, sizeof label->undefined);
        if (label->flags)
            put_fixed(out, label->flags, sizeof label->flags);
        if (label->places.count)
            put_places(out, &certificate->places.items[label->places.first], label->places.count);
    }
}

/* Whether `position` is in the record, between `from` and `to` inclusive. */
static bool between(const struct record_writer *writer, struct position position, uint32_t from,
                    uint32_t to)
{
    return position.section == writer->record->start.section && position.offset >= from &&
           position.offset <= to;
}

/* An empty function can lie at the very end of a record, unless another record starts there. */
static uint32_t last_entry(const struct record_writer *writer)
{
    const struct record *next = writer->record + 1;
    const struct certificate *certificate = writer->certificate;

    return writer->end - (next < certificate->records.items + certificate->records.count &&
                          between(writer, next->start, writer->end, writer->end));
}

static void put_functions(struct record_writer *writer, uint32_t *next)
{
    const struct certificate *certificate = writer->certificate;
    uint32_t offset = writer->record->start.offset, last = last_entry(writer);

    for (; *next < certificate->functions.count; ++*next) {
        const struct function_claim *function = &certificate->functions.items[*next];
        struct buffer *out;

        if (!between(writer, function->entry, offset, last))
            return;
        out = next_item(writer, PART_FUNCTIONS);
        put_number(out, function->entry.offset - offset);
        put_number(out, signature_reference(writer, function->signature) << FUNCTION_BITS |
                            (function->from_c ? FUNCTION_FROM_C : 0) |
                            (function->inlined ? FUNCTION_INLINED : 0) |
                            (function->coarse ? FUNCTION_COARSE : 0) |
                            (function->objects.count ? FUNCTION_HAS_OBJECTS : 0) |
                            (function->labels.count ? FUNCTION_HAS_LABELS : 0));
        if (function->objects.count)
            put_objects(out, &certificate->objects.items[function->objects.first],
                        function->objects.count);
        if (function->labels.count)
            put_labels(writer, out, function);
        offset = function->entry.offset;
    }
}

static void put_sites(struct record_writer *writer, uint32_t *next)
{
    uint32_t offset = writer->record->start.offset;

    for (; *next < writer->certificate->sites.count; ++*next) {
        const struct site_claim *site = &writer->certificate->sites.items[*next];
        struct buffer *out;

        if (!between(writer, site->end, offset, writer->end))
            return;
        out = next_item(writer, PART_SITES);
        put_number(out, (uint64_t)(site->end.offset - offset) << SITE_KIND_BITS | site->kind);
        if (site->kind == SITE_CALL)
            put_number(out, signature_reference(writer, site->signature));
        if (site_has_number(site->kind))
            put_number(out, site->number);
        if (site_has_targets(site->kind))
            put_number(out, targets_reference(writer, site->targets));
        offset = site->end.offset;
    }
}

static void put_imports(struct record_writer *writer, uint32_t *next)
{
    uint32_t offset = writer->record->start.offset;

    for (; *next < writer->certificate->imports.count; ++*next) {
        const struct import_claim *import = &writer->certificate->imports.items[*next];
        struct buffer *out;

        if (!between(writer, import->relocation, offset, writer->end - 1))
            return;
        out = next_item(writer, PART_IMPORTS);
        put_number(out, import->relocation.offset - offset);
        put_number(out, signature_reference(writer, import->signature));
        offset = import->relocation.offset + 1;
    }
}

static void put_statements(struct record_writer *writer, uint32_t *next)
{
    uint32_t offset = writer->record->start.offset;

    for (; *next < writer->certificate->statements.count; ++*next) {
        const struct asm_claim *statement = &writer->certificate->statements.items[*next];
        struct buffer *out;

        if (!between(writer, statement->start, offset, writer->end - 1))
            return;
        out = next_item(writer, PART_STATEMENTS);
        put_number(out, statement->start.offset - offset);
        put_number(out, statement->length);
        put_regset(out, statement->inputs);
        put_regset(out, statement->outputs);
        put_regset(out, statement->clobbers);
        put_number(out,
                   targets_reference(writer, statement->labels) << 1 | statement->clobbers_memory);
        offset = statement->start.offset + statement->length;
    }
}

static struct added_section section_of(const char *name, struct buffer contents)
{
    return (struct added_section){
        .name = name,
        .bytes = {contents.bytes.items, contents.bytes.count, contents.bytes.capacity}};
}

static struct added_section frame_record(const struct record_writer *writer, uint64_t digest)
{
    struct buffer body = {0}, whole = {0};
    struct added_section section;
    uint32_t anchor_offset;

    put_number(&body,
               (uint64_t)(writer->anchors.count - 1) << ORIGIN_BITS | writer->record->origin);
    anchor_offset = body.bytes.count;
    put_fixed(&body, 0, writer->anchors.count * ANCHOR_SIZE);
    put_number(&body, writer->record->length);
    put_fixed(&body, digest, sizeof digest);
    for (unsigned part = 0; part < COUNT_OF(writer->parts); part++) {
        const struct part_writer *written = &writer->parts[part];

        if (written->count)
            put_number(&body, (uint64_t)written->count << PART_BITS | part);
        put_bytes(&body, written->items.bytes.items, written->items.bytes.count);
    }

    put_fixed(&whole, CERTIFICATE_VERSION, 1);
    put_number(&whole, body.bytes.count);
    anchor_offset += whole.bytes.count;
    put_bytes(&whole, body.bytes.items, body.bytes.count);
    ARRAY_FREE(body.bytes);
    section = section_of(CERTIFICATE_SECTION, whole);
    FOR_EACH (target, writer->anchors) {
        *ARRAY_PUSH(section.anchors) = (struct anchor){anchor_offset, *target};
        anchor_offset += ANCHOR_SIZE;
    }
    return section;
}

static struct added_section encode_record(const struct object *object,
                                          const struct certificate *certificate,
                                          const struct record *record, struct progress *progress)
{
    struct record_writer writer = {.certificate = certificate,
                                   .record = record,
                                   .end = record->start.offset + record->length,
                                   .signatures = htab_create(0, shared_hash, shared_equal, free),
                                   .prototypes = htab_create(0, shared_hash, shared_equal, free),
                                   .target_lists = htab_create(0, shared_hash, shared_equal, free)};
    struct added_section section;

    *ARRAY_PUSH(writer.anchors) = record->start;
    /* Early signatures get short indices, and calls use them most. */
    put_sites(&writer, &progress->sites);
    put_imports(&writer, &progress->imports);
    put_functions(&writer, &progress->functions);
    put_statements(&writer, &progress->statements);
    section = frame_record(&writer, code_digest(object, record->start, record->length));

    for (unsigned part = 0; part < COUNT_OF(writer.parts); part++)
        ARRAY_FREE(writer.parts[part].items.bytes);
    ARRAY_FREE(writer.anchors);
    ARRAY_FREE(writer.scratch.bytes);
    htab_delete(writer.signatures);
    htab_delete(writer.prototypes);
    htab_delete(writer.target_lists);
    return section;
}

/* A function in a section with no bytes has no record, and nothing to claim. */
static void skip_recordless(const struct object *object, const struct certificate *certificate,
                            uint32_t *next)
{
    while (*next < certificate->functions.count &&
           object->sections.items[certificate->functions.items[*next].entry.section].size == 0)
        ++*next;
}

static bool encode_records(const struct object *object, const struct certificate *certificate,
                           struct additions *additions, struct error *error)
{
    struct progress progress = {0};

    skip_recordless(object, certificate, &progress.functions);
    FOR_EACH (record, certificate->records) {
        *ARRAY_PUSH(additions->sections) = encode_record(object, certificate, record, &progress);
        skip_recordless(object, certificate, &progress.functions);
    }
    if (progress.functions < certificate->functions.count ||
        progress.sites < certificate->sites.count ||
        progress.imports < certificate->imports.count ||
        progress.statements < certificate->statements.count)
        return fail(error, "a claim is out of order, or lies in no record");
    return true;
}

/* Sorted, so that the output does not depend on the caller's order. Names past the limit are left
   out, since no verdict needs them. */
static struct buffer list_names(const struct type_name *names, size_t count)
{
    struct type_name *sorted = xmemdup(names, count * sizeof *names, count * sizeof *names);
    struct buffer list = {0};

    qsort(sorted, count, sizeof *sorted, type_name_order);
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(sorted[i].spelling) + 1;

        if ((i > 0 && sorted[i].type == sorted[i - 1].type) ||
            list.bytes.count + sizeof sorted[i].type + size > NAMES_SIZE_LIMIT)
            continue;
        put_fixed(&list, sorted[i].type, sizeof sorted[i].type);
        put_bytes(&list, sorted[i].spelling, size);
    }
    free(sorted);
    return list;
}

static bool encode_names(const struct type_name *names, size_t count, struct additions *additions,
                         struct error *error)
{
    struct buffer plain = list_names(names, count), packed = {0};
    size_t size;

    ARRAY_RESERVE(packed.bytes, ZSTD_compressBound(plain.bytes.count));
    size = ZSTD_compress(packed.bytes.items, packed.bytes.capacity, plain.bytes.items,
                         plain.bytes.count, NAMES_COMPRESSION_LEVEL);
    ARRAY_FREE(plain.bytes);
    packed.bytes.count = (uint32_t)size;
    *ARRAY_PUSH(additions->sections) = section_of(NAMES_SECTION, packed);
    return !ZSTD_isError(size) || fail(error, "cannot compress names: %s", ZSTD_getErrorName(size));
}

bool encode_certificate(const struct object *object, const struct certificate *certificate,
                        const struct type_name *names, size_t name_count,
                        struct additions *additions, struct error *error)
{
    *additions = (struct additions){0};
    if (encode_records(object, certificate, additions, error) &&
        (name_count == 0 || encode_names(names, name_count, additions, error)))
        return true;
    additions_free(additions);
    return false;
}

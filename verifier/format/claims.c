/* Reads the parts of one record. Each item takes at least a byte, and every loop stops at the first
   failure, so time and memory are bounded by the record's size whatever counts it states. */
#include "verifier/format/record.h"

static bool more(const struct record_reader *reader, uint64_t left)
{
    return left > 0 && !reader->bytes.failed;
}

static uint64_t number(struct record_reader *reader)
{
    return cursor_uleb(&reader->bytes);
}

static uint32_t number32(struct record_reader *reader)
{
    uint64_t value = number(reader);

    return reader_expect(reader, value <= UINT32_MAX, "a number is too large") ? value : 0;
}

/* Removes the low bits of `*packed`, and returns them. */
static unsigned unpack(uint64_t *packed, unsigned bits)
{
    unsigned field = *packed & ((1U << bits) - 1);

    *packed >>= bits;
    return field;
}

static int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static int32_t frame_offset(struct record_reader *reader, int64_t base, uint64_t step)
{
    int32_t offset = 0;

    reader_expect(reader, !__builtin_add_overflow(base, unzigzag(step), &offset),
                  "a frame offset is too large");
    return offset;
}

static regset read_regset(struct record_reader *reader)
{
    uint64_t bits = number(reader);
    regset set = bits >> 1 ^ (bits & 1 ? ABI_CLOBBERED : 0);

    reader_expect(reader, (set & ~REGSET_ALL) == 0, "a register is unknown");
    return set;
}

/* Signatures */

static void add_passing(struct record_reader *reader, struct passing *passing, unsigned reg,
                        uint8_t size)
{
    if (!reader_expect(reader, reg < PASSING_REGISTERS && size && !passing->size[reg],
                       "a signature passes a value in an impossible way"))
        return;
    passing->registers |= REGSET(reg);
    passing->size[reg] = size;
}

static void read_unusual_passing(struct record_reader *reader, struct signature *signature)
{
    for (uint64_t left = number(reader); more(reader, left); left--) {
        unsigned reg = cursor_byte(&reader->bytes);

        add_passing(reader, reg & PASSING_IS_RESULT ? &signature->results : &signature->arguments,
                    reg & ~PASSING_IS_RESULT, cursor_byte(&reader->bytes));
    }
    signature->stack_bytes = number32(reader);
    signature->x87_results = cursor_byte(&reader->bytes);
    reader_expect(reader, signature->stack_bytes <= INT32_MAX, "a number is too large");
}

static void read_prototype(struct record_reader *reader, struct signature *signature)
{
    unsigned shape = cursor_byte(&reader->bytes), count = shape & SHAPE_ARGUMENTS_MASK;
    struct usual_result result = usual_results[shape >> SHAPE_RESULT_SHIFT & SHAPE_RESULT_MASK];
    uint64_t sizes = cursor_fixed(&reader->bytes, (count + 3) / 4);

    if (!reader_expect(reader, count <= INTEGER_ARGUMENT_COUNT, "a register is unknown"))
        return;
    for (unsigned i = 0; i < count; i++)
        add_passing(reader, &signature->arguments, integer_argument_order[i],
                    1 << unpack(&sizes, 2));
    if (result.size)
        add_passing(reader, &signature->results, result.reg, result.size);
    if (shape & SHAPE_HAS_TYPE)
        signature->type = cursor_fixed(&reader->bytes, sizeof signature->type);
    if (shape & SHAPE_HAS_MORE)
        read_unusual_passing(reader, signature);
}

static bool signature_exists(struct record_reader *reader, uint64_t index)
{
    return reader_expect(reader,
                         index < reader->certificate->signatures.count - reader->first_signature,
                         "a signature's index is out of range");
}

static uint32_t signature_index(struct record_reader *reader, uint64_t index)
{
    return signature_exists(reader, index) ? reader->first_signature + index : 0;
}

static void read_signature(struct record_reader *reader)
{
    unsigned head = cursor_byte(&reader->bytes);
    struct signature signature = {0};

    if (head & SIGNATURE_BORROWS_PROTOTYPE) {
        uint64_t lender = number(reader);

        if (signature_exists(reader, lender))
            signature = reader->certificate->signatures.items[reader->first_signature + lender];
    } else {
        read_prototype(reader, &signature);
    }
    signature.flags = head & SIGNATURE_ALL_FLAGS;
    signature.clobbers = head & SIGNATURE_HAS_CLOBBERS ? read_regset(reader) : ABI_CLOBBERED;
    reader_expect(reader, !regset_has(signature.clobbers, GPR_RSP), "a signature clobbers rsp");
    reader_expect(reader,
                  !(signature.flags & SIGNATURE_UNTYPED) ||
                      !(signature.arguments.registers | signature.results.registers),
                  "an untyped signature has arguments or results");
    reader_expect(
        reader,
        signature.x87_results < X87_RESULTS_UNKNOWN ||
            (signature.x87_results == X87_RESULTS_UNKNOWN && signature.flags & SIGNATURE_UNTYPED),
        "a signature has too many x87 results");
    *ARRAY_PUSH(reader->certificate->signatures) = signature;
}

/* Positions */

/* The position `step` bytes after `*offset`, with `room` more bytes of the record after it. */
static struct position advance(struct record_reader *reader, uint32_t *offset, uint64_t step,
                               uint32_t room)
{
    uint32_t left = reader->record.length - *offset;

    if (reader_expect(reader, step <= left && room <= left - step,
                      "a claim lies outside its record"))
        *offset += step;
    return (struct position){reader->record.start.section, reader->record.start.offset + *offset};
}

/* The next position of a list that may pass from one anchor to another. */
static struct position read_position(struct record_reader *reader, struct position *previous)
{
    uint64_t step = number(reader);

    if (step == 0) {
        uint64_t anchor = number(reader);

        if (reader_expect(reader, anchor < reader->anchor_count,
                          "an anchor's index is out of range"))
            *previous = reader->anchors[anchor];
        step = number(reader);
    } else {
        step--;
    }
    if (reader_expect(reader,
                      step <=
                          reader->object->sections.items[previous->section].size - previous->offset,
                      "a position lies outside its section"))
        previous->offset += step;
    return *previous;
}

static bool strictly_sorted(const void *items, size_t count, size_t size)
{
    for (const char *item = items; count > 1; count--, item += size)
        if (position_order(item, item + size) >= 0)
            return false;
    return true;
}

/* `ld -r` and objcopy may put sections in another order than the producer saw. */
static void sort_by_position(struct record_reader *reader, void *items, size_t count, size_t size)
{
    if (strictly_sorted(items, count, size))
        return;
    qsort(items, count, size, position_order);
    reader_expect(reader, strictly_sorted(items, count, size), "a list names a position twice");
}

static void read_target_list(struct record_reader *reader)
{
    struct certificate *certificate = reader->certificate;
    struct span list = {certificate->targets.count, 0};
    struct position previous = reader->record.start;

    for (uint64_t left = number(reader); more(reader, left); left--) {
        *ARRAY_PUSH(certificate->targets) = read_position(reader, &previous);
        list.count++;
    }
    if (list.count)
        sort_by_position(reader, &certificate->targets.items[list.first], list.count,
                         sizeof previous);
    *ARRAY_PUSH(reader->target_lists) = list;
}

static struct span target_list(struct record_reader *reader, uint64_t reference)
{
    if (reference == 0 || !reader_expect(reader, reference <= reader->target_lists.count,
                                         "a target list's index is out of range"))
        return (struct span){0};
    return reader->target_lists.items[reference - 1];
}

/* Functions */

static bool object_follows(struct frame_object object, struct frame_object previous)
{
    if (object.area != previous.area)
        return object.area > previous.area;
    return object.offset > previous.offset &&
           object.offset >= (int64_t)previous.offset + previous.size;
}

static struct span read_objects(struct record_reader *reader)
{
    struct span span = {reader->certificate->objects.count, 0};
    struct frame_object previous = {0};

    for (uint64_t left = number(reader); more(reader, left); left--) {
        struct frame_object object = {0};
        uint64_t size;

        object.offset =
            frame_offset(reader, (int64_t)previous.offset + previous.size, number(reader));
        size = number(reader);
        object.area = unpack(&size, 1);
        object.size = (uint32_t)size;
        reader_expect(reader, size <= INT32_MAX && object.offset + (int64_t)size <= INT32_MAX,
                      "a frame object is too large");
        reader_expect(reader, span.count == 0 || object_follows(object, previous),
                      "frame objects overlap or are out of order");
        *ARRAY_PUSH(reader->certificate->objects) = previous = object;
        span.count++;
    }
    return span;
}

static int64_t read_bound(struct record_reader *reader, unsigned form, const int64_t *usual)
{
    return form == BOUND_EXPLICIT ? unzigzag(number(reader)) : usual[form];
}

static struct typed_place read_place(struct record_reader *reader, int32_t *last_slot)
{
    unsigned head = cursor_byte(&reader->bytes);
    uint64_t location = number(reader);
    unsigned where = unpack(&location, LOCATION_BITS);
    struct typed_place place = {.type = head & PLACE_FIELD_MASK,
                                .undefined = head & PLACE_IS_UNDEFINED};

    if (where == LOCATION_REGISTER) {
        reader_expect(reader, location < GPR_COUNT, "a register is unknown");
        place.offset = (int32_t)location;
    } else {
        place.kind = PLACE_SLOT;
        place.area = where - LOCATION_FIRST_AREA;
        place.offset = *last_slot = frame_offset(reader, *last_slot, location);
    }
    place.low = read_bound(reader, head >> PLACE_LOW_SHIFT & PLACE_FIELD_MASK, usual_lows);
    place.high = read_bound(reader, head >> PLACE_HIGH_SHIFT & PLACE_FIELD_MASK, usual_highs);
    if (head & PLACE_HAS_ALIGNMENT)
        place.alignment = cursor_byte(&reader->bytes);
    if (place.type == TYPE_LOW_BYTES)
        place.width = cursor_byte(&reader->bytes);
    reader_expect(reader,
                  (place.type != TYPE_LOW_BYTES || place.width == 1 || place.width == 2 ||
                   place.width == 4) &&
                      place.area <= AREA_REALIGNED && place.low <= place.high &&
                      place.alignment < PLACE_ALIGNMENT_LIMIT,
                  "a label gives a place an impossible type");
    return place;
}

static struct label_type read_label(struct record_reader *reader, struct position *previous)
{
    struct label_type label = {.head = read_position(reader, previous),
                               .places.first = reader->certificate->places.count};
    uint64_t places = number(reader);
    unsigned present = unpack(&places, LABEL_BITS);
    int32_t last_slot = 0;

    label.changed = cursor_fixed(&reader->bytes, sizeof label.changed);
    if (present & LABEL_HAS_UNDEFINED)
        label.undefined = cursor_fixed(&reader->bytes, sizeof label.undefined);
    if (present & LABEL_HAS_FLAGS)
        label.flags = cursor_byte(&reader->bytes);
    reader_expect(reader, (label.flags & ~LABEL_ALL_FLAGS) == 0, "a label has an unknown flag");
    for (uint64_t left = places; more(reader, left); left--) {
        *ARRAY_PUSH(reader->certificate->places) = read_place(reader, &last_slot);
        label.places.count++;
    }
    return label;
}

static struct span read_labels(struct record_reader *reader, struct position previous)
{
    struct certificate *certificate = reader->certificate;
    struct span span = {certificate->labels.count, 0};

    for (uint64_t left = number(reader); more(reader, left); left--) {
        *ARRAY_PUSH(certificate->labels) = read_label(reader, &previous);
        span.count++;
    }
    if (span.count)
        sort_by_position(reader, &certificate->labels.items[span.first], span.count,
                         sizeof(struct label_type));
    return span;
}

static void read_functions(struct record_reader *reader, uint64_t count)
{
    struct certificate *certificate = reader->certificate;
    uint32_t offset = 0, first = certificate->functions.count;

    for (uint64_t left = count; more(reader, left); left--) {
        struct function_claim function = {.entry = advance(reader, &offset, number(reader), 0)};
        uint64_t signature = number(reader);
        unsigned present = unpack(&signature, FUNCTION_BITS);
        uint32_t known = certificate->functions.count;

        function.signature = signature_index(reader, signature);
        function.from_c = present & FUNCTION_FROM_C;
        function.inlined = present & FUNCTION_INLINED;
        function.coarse = present & FUNCTION_COARSE;
        if (present & FUNCTION_HAS_OBJECTS)
            function.objects = read_objects(reader);
        if (present & FUNCTION_HAS_LABELS)
            function.labels = read_labels(reader, function.entry);
        if (known &&
            position_equal(certificate->functions.items[known - 1].entry, function.entry)) {
            /* `ld -r` can put this record right after one that ends in an empty function. */
            reader_expect(reader, known == first, "two functions have the same entry");
            first = --certificate->functions.count;
        }
        *ARRAY_PUSH(certificate->functions) = function;
    }
}

/* Other claims */

static void read_sites(struct record_reader *reader, uint64_t count)
{
    uint32_t offset = 0;
    unsigned previous_kind = SITE_KIND_COUNT;

    for (uint64_t left = count; more(reader, left); left--) {
        uint64_t step = number(reader);
        struct site_claim site = {.kind = unpack(&step, SITE_KIND_BITS)};

        site.end = advance(reader, &offset, step, 0);
        reader_expect(reader, site.kind < SITE_KIND_COUNT, "a site's kind is unknown");
        reader_expect(reader, step > 0 || site.kind > previous_kind, "sites are out of order");
        if (site.kind == SITE_CALL)
            site.signature = signature_index(reader, number(reader));
        if (site_has_number(site.kind))
            site.number = number32(reader);
        if (site_has_targets(site.kind))
            site.targets = target_list(reader, number(reader));
        previous_kind = site.kind;
        *ARRAY_PUSH(reader->certificate->sites) = site;
    }
}

static void read_imports(struct record_reader *reader, uint64_t count)
{
    uint32_t offset = 0;

    for (uint64_t left = count; more(reader, left); left--) {
        struct import_claim import = {.relocation = advance(reader, &offset, number(reader), 1)};

        import.signature = signature_index(reader, number(reader));
        advance(reader, &offset, 1, 0);
        *ARRAY_PUSH(reader->certificate->imports) = import;
    }
}

static void read_statements(struct record_reader *reader, uint64_t count)
{
    uint32_t offset = 0;

    for (uint64_t left = count; more(reader, left); left--) {
        struct asm_claim statement = {.start = advance(reader, &offset, number(reader), 0)};
        uint64_t labels;

        statement.length = number32(reader);
        reader_expect(reader, statement.length > 0, "an asm statement is empty");
        advance(reader, &offset, statement.length, 0);
        statement.inputs = read_regset(reader);
        statement.outputs = read_regset(reader);
        statement.clobbers = read_regset(reader);
        labels = number(reader);
        statement.clobbers_memory = unpack(&labels, 1);
        statement.labels = target_list(reader, labels);
        *ARRAY_PUSH(reader->certificate->statements) = statement;
    }
}

static void skip_extension(struct record_reader *reader, uint64_t size)
{
    uint64_t extension = number(reader);

    cursor_take(&reader->bytes, size);
    if (extension & EXTENSION_REQUIRED && !reader->bytes.failed) {
        reader->too_new = true;
        cursor_fail(&reader->bytes);
    }
}

static void read_part(struct record_reader *reader, enum part part, uint64_t count)
{
    switch (part) {
    case PART_SIGNATURES:
        for (uint64_t left = count; more(reader, left); left--)
            read_signature(reader);
        break;
    case PART_TARGET_LISTS:
        for (uint64_t left = count; more(reader, left); left--)
            read_target_list(reader);
        break;
    case PART_FUNCTIONS:
        read_functions(reader, count);
        break;
    case PART_SITES:
        read_sites(reader, count);
        break;
    case PART_IMPORTS:
        read_imports(reader, count);
        break;
    case PART_STATEMENTS:
        read_statements(reader, count);
        break;
    case PART_EXTENSION:
        skip_extension(reader, count);
        break;
    default:
        reader_expect(reader, false, "a record has an unknown part");
    }
}

void record_read_parts(struct record_reader *reader)
{
    unsigned earliest = PART_SIGNATURES;

    while (cursor_left(&reader->bytes)) {
        uint64_t count = number(reader);
        unsigned part = unpack(&count, PART_BITS);

        reader_expect(reader, part >= earliest, "a record's parts are out of order");
        read_part(reader, part, count);
        earliest = part == PART_EXTENSION ? part : part + 1;
    }
}

#include "emit/encode-items.h"

#include <string.h>

void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    ARRAY_RESERVE(buffer->bytes, buffer->bytes.count + size);
    memcpy(buffer->bytes.items + buffer->bytes.count, bytes, size);
    buffer->bytes.count += size;
}

void put_fixed(struct buffer *buffer, uint64_t value, unsigned size)
{
    for (; size > 0; size--, value >>= 8)
        *ARRAY_PUSH(buffer->bytes) = (uint8_t)value;
}

void put_number(struct buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_fixed(buffer, value | 0x80, 1);
    put_fixed(buffer, value, 1);
}

static uint64_t zigzag(int64_t value)
{
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

void put_regset(struct buffer *buffer, regset set)
{
    regset difference = set ^ ABI_CLOBBERED;

    put_number(buffer, difference < set ? difference << 1 | 1 : set << 1);
}

/* Takes the leading integer arguments out of `rest`, and returns how many there were. */
static unsigned take_usual_arguments(struct passing *rest, uint64_t *sizes)
{
    unsigned count = 0;

    for (; count < INTEGER_ARGUMENT_COUNT; count++) {
        enum reg reg = integer_argument_order[count];
        unsigned size = rest->size[reg];

        if (size > ABI_WORD || __builtin_popcount(size) != 1)
            break;
        *sizes |= (uint64_t)__builtin_ctz(size) << 2 * count;
        rest->registers &= ~REGSET(reg);
    }
    return count;
}

static unsigned take_usual_result(struct passing *rest)
{
    for (unsigned form = 1; form < COUNT_OF(usual_results); form++) {
        if (rest->size[usual_results[form].reg] == usual_results[form].size) {
            rest->registers &= ~REGSET(usual_results[form].reg);
            return form;
        }
    }
    return 0;
}

static void put_passing(struct buffer *buffer, const struct passing *passing, unsigned role)
{
    for (regset rest = passing->registers; rest;) {
        enum reg reg = regset_take(&rest);

        put_fixed(buffer, reg | role, 1);
        put_fixed(buffer, passing->size[reg], 1);
    }
}

void put_prototype(struct buffer *buffer, const struct signature *signature)
{
    struct passing arguments = signature->arguments, results = signature->results;
    uint64_t sizes = 0;
    unsigned count = take_usual_arguments(&arguments, &sizes), result = take_usual_result(&results);
    unsigned unusual =
        __builtin_popcountll(arguments.registers) + __builtin_popcountll(results.registers);
    bool more = unusual || signature->stack_bytes || signature->x87_results;

    put_fixed(buffer,
              count | result << SHAPE_RESULT_SHIFT | (signature->type ? SHAPE_HAS_TYPE : 0) |
                  (more ? SHAPE_HAS_MORE : 0),
              1);
    put_fixed(buffer, sizes, (count + 3) / 4);
    if (signature->type)
        put_fixed(buffer, signature->type, sizeof signature->type);
    if (!more)
        return;
    put_number(buffer, unusual);
    put_passing(buffer, &arguments, 0);
    put_passing(buffer, &results, PASSING_IS_RESULT);
    put_number(buffer, signature->stack_bytes);
    put_fixed(buffer, signature->x87_results, 1);
}

void put_objects(struct buffer *buffer, const struct frame_object *objects, uint32_t count)
{
    int64_t end = 0;

    put_number(buffer, count);
    for (const struct frame_object *object = objects; object < objects + count; object++) {
        put_number(buffer, zigzag(object->offset - end));
        put_number(buffer, (uint64_t)object->size << 1 | object->area);
        end = (int64_t)object->offset + object->size;
    }
}

static unsigned bound_form(int64_t bound, const int64_t *usual)
{
    unsigned form = 0;

    while (form < BOUND_EXPLICIT && usual[form] != bound)
        form++;
    return form;
}

static void put_place(struct buffer *buffer, const struct typed_place *place, int64_t *last_slot)
{
    unsigned low = bound_form(place->low, usual_lows), high = bound_form(place->high, usual_highs);

    put_fixed(buffer,
              place->type | low << PLACE_LOW_SHIFT | high << PLACE_HIGH_SHIFT |
                  (place->undefined ? PLACE_IS_UNDEFINED : 0) |
                  (place->alignment ? PLACE_HAS_ALIGNMENT : 0),
              1);
    if (place->kind == PLACE_REGISTER) {
        put_number(buffer, (uint64_t)place->offset << LOCATION_BITS | LOCATION_REGISTER);
    } else {
        put_number(buffer, zigzag(place->offset - *last_slot) << LOCATION_BITS |
                               (LOCATION_FIRST_AREA + place->area));
        *last_slot = place->offset;
    }
    if (low == BOUND_EXPLICIT)
        put_number(buffer, zigzag(place->low));
    if (high == BOUND_EXPLICIT)
        put_number(buffer, zigzag(place->high));
    if (place->alignment)
        put_fixed(buffer, place->alignment, 1);
    if (place->type == TYPE_LOW_BYTES)
        put_fixed(buffer, place->width, 1);
}

void put_places(struct buffer *buffer, const struct typed_place *places, uint32_t count)
{
    int64_t last_slot = 0;

    for (uint32_t i = 0; i < count; i++)
        put_place(buffer, &places[i], &last_slot);
}

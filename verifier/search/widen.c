/* Guessing a weaker type for a place that did not fit. */
#include "verifier/domain/bounds.h"
#include "verifier/search/search.h"

enum {
    WIDENING_LIMIT = 6,
    TABLE_INDEX_LIMIT = 1024
};

bool type_from_bounds(const struct machine *m, struct value value, struct typed_place *place)
{
    static const struct state unbounded;

    for (unsigned width = 8; width && value.width; width /= 2) {
        if (width < 8 && width > value.width)
            continue;

        struct range range = width == 8
                                 ? value_range(m, m->state, value)
                                 : range_of_arc(value_arc(m, m->state, value, width), width, false);
        uint64_t widest = width == 8 ? range_span(value_range(m, &unbounded, value))
                                     : value_arc(m, &unbounded, value, width).span;

        if (range_span(range) <= TABLE_INDEX_LIMIT && range_span(range) < widest) {
            place->type = width == 8 ? TYPE_INTEGER : TYPE_LOW_BYTES;
            place->width = width % 8;
            place->low = range.low;
            place->high = range.high;
            return true;
        }
    }
    return false;
}

/* One value, in the terms in which a type would describe it. */
struct sighting {
    enum place_type type;
    struct range range;
    unsigned alignment;
};

static unsigned alignment_of_move(const struct machine *m, struct value found,
                                  struct value expected)
{
    return value_alignment(m, value_plus(found, wrapping_subtract(0, expected.offset)));
}

static struct sighting sight_stack_pointer(const struct machine *m, struct value rsp,
                                           struct value expected)
{
    uint32_t area = stack_fixed_area(m, expected.base);

    if (value_region(m, rsp) != ATOM_STACK || value_region(m, expected) != ATOM_STACK ||
        stack_common_atom(m, rsp.base, area) != area)
        return (struct sighting){.type = TYPE_ANY};
    return (struct sighting){TYPE_POINTER, stack_lift(m, rsp.base, range_of(rsp.offset), area),
                             alignment_of_move(m, rsp, expected)};
}

static struct sighting sight(const struct machine *m, struct value value, struct value expected)
{
    enum atom_kind region = value_region(m, value);
    struct sighting seen = {.type = TYPE_ANY};

    if (region > ATOM_GOT_SLOT && value.base == expected.base) {
        value.base = NO_ATOM;
        seen = (struct sighting){TYPE_POINTER, displacement_range(m, m->state, value),
                                 alignment_of_move(m, value, expected)};
    } else if (region == ATOM_NUMBER) {
        seen = (struct sighting){TYPE_INTEGER, value_range(m, m->state, value),
                                 value_own_alignment(m, value)};
    }
    return range_span(seen.range) > UINT32_MAX ? (struct sighting){.type = TYPE_ANY} : seen;
}

/* A counter that has just been compared goes as far as the comparison lets it, and one step on. */
static bool limits_from_comparison(const struct machine *m, const struct label_failure *failure,
                                   unsigned alignment, struct range *limits)
{
    struct value found = failure->found, expected = failure->expected;
    uint32_t counter = expected.index ? expected.index : expected.base;
    const struct bounds *bounds = &m->state->bounds;
    int64_t step = (int64_t)1 << alignment;

    if (!counter || found.base != expected.base || found.index != expected.index)
        return false;
    for (const struct bound *b = bounds->items; b < bounds->items + bounds->count; b++)
        if (b->atom == counter) {
            struct range compared = {wrapping_add(sign_extend(b->arc.start, b->width), step - 1) &
                                         -step,
                                     sign_extend(b->arc.start + b->arc.span, b->width) & -step};

            limits->low = wrapping_add(compared.low, found.offset);
            limits->high = wrapping_add(compared.high, found.offset);
            return true;
        }
    return false;
}

static bool widen_range(const struct machine *m, struct typed_place *place, struct range needed,
                        const struct label_failure *failure)
{
    struct range limits = RANGE_ALL, small = range_of_width(4, true);

    limits_from_comparison(m, failure, place->alignment, &limits);
    if (needed.high > place->high) {
        if (limits.high >= needed.high && limits.high <= small.high)
            place->high = limits.high;
        else if (place->type == TYPE_INTEGER && needed.high <= UINT32_MAX)
            place->high = needed.high <= UINT8_MAX && needed.high - place->high > 16 ? UINT8_MAX
                          : needed.high <= small.high                                ? small.high
                                                                                     : UINT32_MAX;
        else
            return false;
    }
    if (needed.low < place->low) {
        if (limits.low <= needed.low && limits.low >= small.low)
            place->low = limits.low;
        else if (place->type == TYPE_INTEGER && needed.low >= 0)
            place->low = 0;
        else
            return false;
    }
    return true;
}

static void take_in(struct typed_place *place, struct sighting seen)
{
    struct range range = range_hull((struct range){place->low, place->high}, seen.range);

    place->low = range.low;
    place->high = range.high;
}

void widen_place(const struct machine *m, struct proposed_place *proposed,
                 const struct label_failure *failure, bool tracks_numbers)
{
    struct typed_place *place = &proposed->place;
    bool is_stack_pointer = place->kind == PLACE_REGISTER && place->offset == GPR_RSP;
    struct sighting (*look)(const struct machine *, struct value, struct value) =
        is_stack_pointer ? sight_stack_pointer : sight;
    struct sighting seen = {.type = TYPE_ANY};

    if ((tracks_numbers || is_stack_pointer) && proposed->widenings <= WIDENING_LIMIT)
        seen = look(m, failure->found, failure->expected);
    if (seen.type != TYPE_ANY && place->type == TYPE_ANY) {
        struct sighting entering = look(m, failure->expected, failure->expected);

        place->type = entering.type;
        place->low = is_stack_pointer ? INT64_MIN : entering.range.low;
        place->high = entering.range.high;
        place->alignment = entering.alignment;
    }
    place->alignment = least_alignment(place->alignment, seen.alignment);
    if (seen.type != TYPE_ANY && seen.type == place->type) {
        if (is_stack_pointer || proposed->widenings == 1) {
            take_in(place, seen);
            return;
        }
        if (widen_range(m, place, seen.range, failure))
            return;
    }
    *place = untyped_place(*place);
}

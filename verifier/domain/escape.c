#include "verifier/domain/escape.h"

#include "verifier/domain/slots.h"
#include "verifier/domain/stack.h"

/* C lets a pointer be one past its object's end. */
static bool points_into_object(const struct machine *m, uint32_t area, int64_t offset)
{
    struct range object;

    return frame_object_from(m, area, offset, &object) && object.low <= offset;
}

static bool is_private(const struct machine *m, const struct stack_place *place)
{
    int64_t offset = place->has_witness ? place->witness : place->offset.high;

    return !(atom_of(m, place->area)->flags & ATOM_DYNAMIC) &&
           range_within(range_of(offset), FRAME_OFFSETS) &&
           !points_into_object(m, place->area, offset);
}

static void escape_if_code(struct machine *m, struct value value)
{
    uint32_t index = atom_of(m, value.base)->owner;
    const struct section *section = &m->object->sections.items[index];

    if (section->code && !value.index && (uint64_t)value.offset < section->size)
        m->observer->code_escape(m, (struct position){index, (uint32_t)value.offset});
}

void value_escape(struct machine *m, struct value value)
{
    enum atom_kind region = value_region(m, value);

    if (region == ATOM_SECTION)
        escape_if_code(m, value);
    if (region != ATOM_STACK && region != ATOM_HIDDEN)
        return;

    struct stack_place place = stack_locate(m, m->state, value);

    if (!is_private(m, &place))
        return;
    m->observer->private_escape(m, &place);
    if (place.has_witness) {
        slots_blur(m, place.area, range_of(place.witness));
        stack_use(m, place.area, place.witness);
    }
}

struct value value_hide(struct machine *m, const struct state *s, struct value value)
{
    enum atom_kind region = value_region(m, value);

    if (region == ATOM_SECTION)
        escape_if_code(m, value);
    if (region != ATOM_STACK && region != ATOM_HIDDEN)
        return value_unknown(0);

    struct stack_place place = stack_locate(m, s, value);

    if (!place.has_witness || !is_private(m, &place))
        return value_unknown(0);
    return value_at(atom_create(m, (struct atom){.range = RANGE_ALL,
                                                 .witness = (int32_t)place.witness,
                                                 .owner = place.area,
                                                 .kind = ATOM_HIDDEN}),
                    0);
}

struct value value_worse_hidden(const struct machine *m, struct value a, struct value b)
{
    if (!a.base || !b.base)
        return a.base ? a : b;
    return llabs((int64_t)atom_of(m, a.base)->witness + ABI_WORD) <=
                   llabs((int64_t)atom_of(m, b.base)->witness + ABI_WORD)
               ? a
               : b;
}

void escape_registers(struct machine *m, regset registers)
{
    for (registers &= REGSET_GPRS; registers;) {
        struct value value = m->state->reg[regset_take(&registers)];

        if (value_region(m, value) != ATOM_NUMBER)
            value_escape(m, value);
    }
}

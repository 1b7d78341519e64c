/* Label types. A loop head's state is the one in which it is first entered, with a new atom or no
   knowledge at each place that the type names. Every edge back to it must fit that state. */
#include "verifier/check/checker.h"
#include "verifier/domain/arithmetic.h"
#include "verifier/domain/bounds.h"
#include "verifier/domain/escape.h"
#include "verifier/domain/merge.h"
#include "verifier/domain/slots.h"
#include "verifier/domain/trail.h"

static void fail_label(struct checker *c, const struct label_failure *failure)
{
    if (c->advisor && c->advisor->label_failure)
        c->advisor->label_failure(c, failure);
    else if (failure->flags)
        report(c, FINDING_LABEL_TYPE, SEVERITY_VIOLATED, "the direction flag or x87 depth changes");
    else if (failure->place.kind == PLACE_REGISTER)
        report(c, FINDING_LABEL_TYPE, SEVERITY_VIOLATED, "%s does not fit",
               reg_name(failure->place.offset));
    else
        report(c, FINDING_LABEL_TYPE, SEVERITY_VIOLATED, "the frame slot at %d does not fit",
               failure->place.offset);
}

static bool fits_integer(const struct machine *m, struct value value, const struct atom *type)
{
    return value_region(m, value) < ATOM_STACK &&
           range_within(value_range(m, m->state, value), type->range) &&
           value_own_alignment(m, value) >= type->alignment;
}

/* Whether `value` is `base` + `offset` + a number that `type` allows. */
static bool fits_pointer(const struct machine *m, struct value value, uint32_t base, int64_t offset,
                         const struct atom *type)
{
    enum atom_kind region = value_region(m, value);
    struct value moved = value_plus(value, wrapping_subtract(0, offset));
    struct range offsets = displacement_range(m, m->state, moved);

    if (region != atom_of(m, base)->kind)
        return false;
    if (value.base != base) {
        if (region != ATOM_STACK || stack_common_atom(m, value.base, base) != base)
            return false;
        offsets = stack_lift(m, value.base, offsets, base);
    }
    /* An area's alignment is its own; a displacement's is relative to its base. */
    if (type->kind != ATOM_STACK) {
        if (value.base != base &&
            (type->alignment || (offsets.low == INT64_MIN && !range_is_all(type->range))))
            return false;
        moved.base = NO_ATOM;
    } else if (atom_of(m, value.base)->flags & ~type->flags & ATOM_ALIGNED_BY_CALLER) {
        return false;
    }
    return range_within(offsets, type->range) && value_alignment(m, moved) >= type->alignment;
}

/* Whether the head's value can stand for `found`, by some choice of the label type's atoms. */
static bool fits(struct machine *m, struct value found, struct value head, uint32_t first_atom)
{
    const struct atom *base = atom_of(m, head.base);

    if (!head.width || (base->kind == ATOM_HIDDEN && head.base >= first_atom))
        return true;
    if (head.index >= first_atom)
        return fits_pointer(m, found, head.base, head.offset, atom_of(m, head.index));
    if (head.base < first_atom)
        return value_alike(found, head) ||
               (head.upper == UPPER_UNKNOWN && value_equal(found, head, head.width));
    if (base->kind == ATOM_STACK)
        return !found.index && fits_pointer(m, found, base->owner, head.offset, base);
    if (head.width < 8)
        found = value_extend(m, found, head.width, UPPER_ZERO);
    return fits_integer(m, found, base);
}

/* A slot is compared as the number that a load of it gives. */
static struct value as_loaded(struct machine *m, struct value value, unsigned size)
{
    return size < 8 && value.width ? value_extend(m, value, size, UPPER_ZERO) : value;
}

/* For a place that may hold anything. Its trail goes on, to be checked at the back edges. */
static struct value forgotten(struct machine *m, struct value entering)
{
    struct value hidden = value_hide(m, m->state, entering);

    return hidden.width ? hidden : value_on_trail(trail_of(m, entering), 0);
}

static struct value typed_pointer(struct machine *m, struct value entering,
                                  const struct typed_place *place)
{
    struct range offsets = {place->low, place->high};
    const struct atom *index = atom_of(m, entering.index);
    struct atom moved = {.range =
                             range_add(offsets, range_of(wrapping_subtract(0, entering.offset))),
                         .alignment = place->alignment};
    int64_t witness = (int64_t)index->witness * entering.scale;

    if (value_region(m, entering) <= ATOM_HIDDEN)
        return value_hide(m, m->state, entering);
    if (value_region(m, entering) == ATOM_SECTION)
        value_escape(m, entering);
    if (place->kind == PLACE_REGISTER && place->offset == GPR_RSP && stack_area(m, m->state))
        return stack_create_area(m, stack_fixed_area(m, entering.base), offsets, entering,
                                 place->alignment);
    if ((!entering.index || index->flags & ATOM_HAS_WITNESS) && witness == (int32_t)witness) {
        moved.flags = ATOM_HAS_WITNESS;
        moved.witness = (int32_t)witness;
    }
    entering.index = atom_create(m, moved);
    entering.scale = 1;
    return entering;
}

static struct value typed_value(struct machine *m, struct value entering,
                                const struct typed_place *place)
{
    struct atom integer = {.range = {place->low, place->high}, .alignment = place->alignment};

    if (place->type == TYPE_POINTER)
        return typed_pointer(m, entering, place);
    if (place->type == TYPE_ANY || value_region(m, entering) != ATOM_NUMBER)
        return forgotten(m, entering);
    if (value_is_constant(entering) && entering.offset == (int32_t)entering.offset) {
        integer.flags = ATOM_HAS_WITNESS;
        integer.witness = (int32_t)entering.offset;
    }
    struct value typed = value_at(atom_create(m, integer), 0);

    typed.width = place->type == TYPE_LOW_BYTES ? place->width : 8;
    return typed;
}

static struct slot *slot_of_place(const struct machine *m, const struct typed_place *place)
{
    for (uint32_t atom = stack_area(m, m->state); atom; atom = atom_of(m, atom)->owner) {
        enum frame_area area;
        int64_t bias;

        if (stack_name_area(m, atom, &area, &bias) && area == place->area)
            return slots_find(m->state, atom, place->offset - bias);
    }
    return NULL;
}

static void apply_place(struct checker *c, struct position head, const struct typed_place *place)
{
    struct machine *m = &c->machine;
    struct slot *slot = place->kind == PLACE_SLOT ? slot_of_place(m, place) : NULL;

    if (place->kind == PLACE_SLOT && !slot)
        return;

    struct value *held = slot ? &slot->value : &m->state->reg[place->offset];
    struct value entering = as_loaded(m, *held, slot ? slot->size : 8);
    uint32_t first_atom = m->atoms.count;
    struct value typed = typed_value(m, entering, place);

    if (!fits(m, entering, typed, first_atom))
        fail_label(c, &(struct label_failure){head, *place, typed, entering, false, 0});
    typed.taint = (entering.taint & TAINT_UNDEFINED) | (place->undefined ? TAINT_UNDEFINED : 0);
    if (held != &m->state->reg[GPR_RSP]) {
        *held = typed;
        return;
    }
    m->observer->stack_may_stray(m);
    stack_set_pointer(m, typed);
}

static void apply_label(struct checker *c, const struct label_type *label)
{
    struct machine *m = &c->machine;
    struct state *s = m->state;

    for (uint32_t i = 0; i < label->places.count; i++)
        apply_place(c, label->head, &c->code.certificate->places.items[label->places.first + i]);
    for (regset changed = label->changed; changed;) {
        struct value *held = &s->reg[regset_take(&changed)];

        *held = value_tainted(forgotten(m, *held), held->taint & TAINT_UNDEFINED);
    }
    for (regset undefined = label->undefined; undefined;)
        s->reg[regset_take(&undefined)].taint |= TAINT_UNDEFINED;
    if (label->flags & LABEL_DIRECTION_UNKNOWN)
        s->direction = DIRECTION_UNKNOWN;
    if (label->flags & LABEL_X87_UNKNOWN && s->x87_depth >= 0)
        s->x87_depth = X87_DEPTH_UNKNOWN;
    if (label->flags & LABEL_X87_VARIES)
        s->x87_depth = X87_DEPTH_VARIES;
}

/* A later turn may have given a value to what holds nothing now, or another value. */
static void open_place(struct machine *m, struct value *held)
{
    held->taint &= TAINT_UNDEFINED;
    if (!held->width && held->offset)
        held->offset = trail_open(m, held->offset);
}

void enter_loop(struct checker *c, struct position head, struct arrival *arrival)
{
    struct machine *m = &c->machine;
    struct state *s = m->state;
    struct span labels = c->claim->labels;
    const struct label_type *label =
        labels.count ? bsearch(&head, c->code.certificate->labels.items + labels.first,
                               labels.count, sizeof *label, position_order)
                     : NULL;

    ADVISE(c, loop, head);
    slots_forget_dynamic(m);
    arrival->first_atom = m->atoms.count;
    arrival->back_edges_met = 0;
    arrival->probe = (struct probe){s->reg[GPR_RSP], s->inequality};
    if (label)
        apply_label(c, label);
    arrival->trails.first = m->trails.count;
    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        open_place(m, &s->reg[reg]);
    for (uint32_t i = 0; i < s->slot_count; i++)
        open_place(m, &s->slots[i].value);
    arrival->trails.count = m->trails.count - arrival->trails.first;
    if (!m->follows_clamps)
        s->bounds.count = 0;
    s->inequality = 0;
    s->flags.width = s->flags.taint = 0;
    s->compared.size = 0;
}

/* The head cannot keep an address that only a later turn makes, so that one escapes. */
static void escape_if_dropped(struct machine *m, struct value found, struct value head)
{
    enum atom_kind region = value_region(m, found);

    if (region == ATOM_NUMBER || value_region(m, head) == ATOM_STACK || value_alike(found, head))
        return;
    if (region == ATOM_STACK || region == ATOM_HIDDEN) {
        struct stack_place place = stack_locate(m, m->state, found);

        if (!place.has_witness || !slots_find_save(m, place.area, range_of(place.witness)))
            return;
    }
    value_escape(m, found);
}

static void check_place(struct checker *c, struct label_failure *failure, uint32_t first_atom)
{
    bool is_fit = fits(&c->machine, failure->found, failure->expected, first_atom);

    if (!failure->expected.width && failure->expected.offset)
        trail_add(&c->machine, failure->expected.offset, failure->found);
    failure->is_only_undefined = is_fit;
    if (!is_fit || failure->found.taint & ~failure->expected.taint & TAINT_UNDEFINED)
        fail_label(c, failure);
}

static void check_slot(struct checker *c, struct position head, const struct slot *slot,
                       struct value found, uint32_t first_atom)
{
    struct machine *m = &c->machine;
    enum frame_area area;
    int64_t bias;

    stack_name_area(m, slot->area, &area, &bias);

    struct label_failure failure = {
        .head = head,
        .place = {.kind = PLACE_SLOT, .area = area, .offset = (int32_t)(slot->offset + bias)},
        .expected = slot->value,
        .found = as_loaded(m, found, slot->size)};

    if (slot->value.base < first_atom)
        failure.expected = as_loaded(m, slot->value, slot->size);
    check_place(c, &failure, first_atom);
}

static void check_slots(struct checker *c, struct position head, const struct arrival *arrival)
{
    struct machine *m = &c->machine;
    const struct state *s = m->state, *expected = arrival->state;
    const struct slot *found = s->slots, *end = s->slots + s->slot_count;

    for (const struct slot *slot = expected->slots; slot < expected->slots + expected->slot_count;
         slot++) {
        int64_t key = slot_key(slot->area, slot->offset);

        while (found < end && slot_key(found->area, found->offset) < key)
            found++;
        if (found < end && !memcmp(found, slot, sizeof *slot))
            continue;
        check_slot(c, head, slot, slots_read(m, s, slot->area, slot->offset, slot->size),
                   arrival->first_atom);
    }
}

static void escape_dropped_addresses(struct machine *m, const struct state *expected)
{
    struct state *s = m->state;

    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        escape_if_dropped(m, s->reg[reg], expected->reg[reg]);
    for (const struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++)
        if (value_region(m, slot->value) != ATOM_NUMBER)
            escape_if_dropped(m, slot->value,
                              slots_read(m, expected, slot->area, slot->offset, slot->size));
}

static bool keeps_bounds(const struct state *s, const struct state *head)
{
    struct bounds both = head->bounds;

    bounds_merge(&both, &s->bounds);
    return both.count == head->bounds.count &&
           !memcmp(both.items, head->bounds.items, both.count * sizeof *both.items);
}

void check_back_edge(struct checker *c, struct position head, const struct arrival *arrival)
{
    const struct state *s = c->machine.state, *expected = arrival->state;
    int8_t x87_depth = merge_x87_depths(s->x87_depth, expected->x87_depth);
    unsigned flags = 0;

    escape_dropped_addresses(&c->machine, expected);
    for (regset differing = registers_differing(s, expected); differing;) {
        enum reg reg = regset_take(&differing);

        check_place(c,
                    &(struct label_failure){.head = head,
                                            .place = {.kind = PLACE_REGISTER, .offset = reg},
                                            .expected = expected->reg[reg],
                                            .found = s->reg[reg]},
                    arrival->first_atom);
    }
    check_slots(c, head, arrival);
    if (expected->bounds.count && !keeps_bounds(s, expected))
        note_stack_lost(c);
    if (s->direction != expected->direction && expected->direction != DIRECTION_UNKNOWN)
        flags |= LABEL_DIRECTION_UNKNOWN;
    if (x87_depth != expected->x87_depth)
        flags |= x87_depth == X87_DEPTH_VARIES ? LABEL_X87_VARIES : LABEL_X87_UNKNOWN;
    if (flags)
        fail_label(c, &(struct label_failure){.head = head, .flags = flags});
}

#include "verifier/domain/merge.h"

#include "verifier/domain/bounds.h"
#include "verifier/domain/escape.h"
#include "verifier/domain/slots.h"
#include "verifier/domain/stack.h"
#include "verifier/domain/trail.h"

static unsigned merge_taint(unsigned a, unsigned b)
{
    return ((a | b) & TAINT_UNDEFINED) | (a & b & TAINT_GARBAGE);
}

static struct value without_base(struct value address)
{
    address.base = NO_ATOM;
    return address;
}

static struct range offsets_from(const struct machine *m, const struct state *s,
                                 struct value address, uint32_t base)
{
    return stack_lift(m, address.base, displacement_range(m, s, address), base);
}

static void take_witness(const struct machine *m, const struct state *s, struct value address,
                         uint32_t base, struct atom *displacement)
{
    if (atom_of(m, base)->kind != ATOM_STACK)
        return;
    struct stack_place place = stack_locate(m, s, address);

    if (place.area != base || !place.has_witness ||
        !range_within(range_of(place.witness), FRAME_OFFSETS))
        return;
    if (!(displacement->flags & ATOM_HAS_WITNESS) || place.witness > displacement->witness)
        displacement->witness = (int32_t)place.witness;
    displacement->flags |= ATOM_HAS_WITNESS;
}

static struct value merge_addresses(struct machine *m, const struct state *first, struct value a,
                                    const struct state *second, struct value b)
{
    uint32_t base = stack_common_atom(m, a.base, b.base);
    struct atom displacement = {
        .range = range_hull(offsets_from(m, first, a, base), offsets_from(m, second, b, base))};

    if (a.base == b.base)
        displacement.alignment = least_alignment(value_alignment(m, without_base(a)),
                                                 value_alignment(m, without_base(b)));
    /* Only rsp itself is assumed not to wrap round below an allocation. */
    if (displacement.range.low == INT64_MIN)
        displacement.range = RANGE_ALL;
    take_witness(m, first, a, base, &displacement);
    take_witness(m, second, b, base, &displacement);
    return (struct value){
        .base = base, .index = atom_create(m, displacement), .scale = 1, .width = 8};
}

static bool is_code_address(const struct machine *m, struct value address)
{
    const struct atom *base = atom_of(m, address.base);

    return base->kind == ATOM_SECTION && m->object->sections.items[base->owner].code;
}

/* A new number whose low `size` bytes lie on either arc. */
static struct value on_either_arc(struct machine *m, struct arc a, struct arc b, unsigned size)
{
    struct arc either = arc_hull(a, b, size);
    struct range plain = range_of_arc(either, size, false);
    struct range with_sign = range_of_arc(either, size, true);
    struct value number =
        value_fresh(m, range_span(with_sign) < range_span(plain) ? with_sign : plain, 0);

    number.width = size;
    return number;
}

static bool is_low_part(struct value value, unsigned bytes)
{
    return value.width == bytes && bytes < 8 && value.upper == UPPER_UNKNOWN;
}

static struct value merge_unlike(struct machine *m, const struct state *first, struct value a,
                                 const struct state *second, struct value b)
{
    enum atom_kind region = value_region(m, a), other = value_region(m, b);

    if (region == ATOM_NUMBER && other == ATOM_NUMBER) {
        if (!a.width || !b.width || m->is_coarse)
            return value_unknown(0);
        if (m->follows_clamps && is_low_part(a, b.width) && is_low_part(b, a.width))
            return on_either_arc(m, value_arc(m, first, a, a.width),
                                 value_arc(m, second, b, a.width), a.width);

        struct range range = value_range(m, first, a);

        if (!range_is_all(range))
            range = range_hull(range, value_range(m, second, b));
        if (range_is_all(range))
            return value_unknown(0);
        return value_fresh(m, range,
                           least_alignment(value_own_alignment(m, a), value_own_alignment(m, b)));
    }
    if (region == other && (region == ATOM_STACK ||
                            (a.base == b.base && region != ATOM_HIDDEN && !is_code_address(m, a))))
        return merge_addresses(m, first, a, second, b);
    a = value_hide(m, first, a);
    return value_worse_hidden(m, a, value_hide(m, second, b));
}

/* The atoms of a merged value are new, so they can take its trail. */
static struct value with_trail(struct machine *m, struct value merged, uint32_t trail)
{
    if (!trail)
        return merged;
    if (!merged.width)
        return value_on_trail(trail, 0);

    struct atom *atom = &m->atoms.items[merged.index ? merged.index : merged.base];

    if (!value_has_atoms(merged) || atom->kind != ATOM_NUMBER)
        return merged;
    atom->owner = trail;
    if (merged.index) {
        atom->flags |= ATOM_TRAILS_SUM;
        atom->witness = merged.base;
    }
    return merged;
}

__attribute__((noinline)) static struct value merge_fully(struct machine *m,
                                                          const struct state *first, struct value a,
                                                          const struct state *second,
                                                          struct value b)
{
    uint32_t trail = trail_join(m, a, b);

    return with_trail(m, merge_unlike(m, first, a, second, b), trail);
}

static inline bool is_plain_number(const struct machine *m, struct value value)
{
    return atom_of(m, value.base)->kind < ATOM_HIDDEN;
}

/* Most merges are of two numbers, and nothing is known of one of them. */
static inline void merge_into(struct machine *m, const struct state *into, struct value *mine,
                              const struct state *from, struct value other)
{
    unsigned taint = merge_taint(mine->taint, other.taint);

    if (value_alike(*mine, other)) {
        mine->taint = taint;
    } else if (!(m->is_coarse || !mine->width || !other.width) || !is_plain_number(m, *mine) ||
               !is_plain_number(m, other)) {
        *mine = merge_fully(m, into, *mine, from, other);
        mine->taint = taint;
    } else {
        *mine = value_on_trail(trail_join(m, *mine, other), taint);
    }
}

struct value value_merge(struct machine *m, const struct state *first, struct value a,
                         const struct state *second, struct value b)
{
    merge_into(m, first, &a, second, b);
    return a;
}

static struct arc arc_assuming(struct machine *m, struct value value, enum condition condition,
                               unsigned size)
{
    struct bounds before = m->state->bounds;

    assume_condition(m, condition);

    struct arc arc = value_arc(m, m->state, value, size);

    m->state->bounds = before;
    return arc;
}

struct value value_select(struct machine *m, enum condition condition, struct value a,
                          struct value b, unsigned size)
{
    if (condition >= CONDITION_TEMPORARY || a.width < size || b.width < size ||
        !is_plain_number(m, a) || !is_plain_number(m, b))
        return value_merge(m, m->state, a, m->state, b);

    struct arc chosen = arc_assuming(m, a, condition, size);
    struct value either = on_either_arc(m, chosen, arc_assuming(m, b, condition ^ 1, size), size);
    unsigned compared = m->state->flags.width;

    /* GCC compares a short or a char, and then moves its whole register. */
    if (either.base && compared && compared < size) {
        chosen = arc_assuming(m, a, condition, compared);
        chosen = arc_hull(chosen, arc_assuming(m, b, condition ^ 1, compared), compared);
        bounds_add(&m->state->bounds, (struct bound){chosen, either.base, compared});
    }
    return value_tainted(either, merge_taint(a.taint, b.taint));
}

/* Paths that have allocated different amounts share a new area below them all. */
static struct value merge_stack_pointers(struct machine *m, const struct state *into,
                                         const struct state *from)
{
    struct value a = into->reg[GPR_RSP], b = from->reg[GPR_RSP];

    if (value_alike(a, b))
        return a;
    if (!stack_area(m, into) || !stack_area(m, from))
        return value_unknown(0);

    uint32_t base = stack_common_atom(m, a.base, b.base);
    struct range offsets =
        range_hull(offsets_from(m, into, a, base), offsets_from(m, from, b, base));
    unsigned alignment = least_alignment(
        number_alignment(wrapping_subtract(a.offset, b.offset)),
        least_alignment(atom_of(m, a.base)->alignment, atom_of(m, b.base)->alignment));

    if (atom_of(m, b.base)->flags & ATOM_ALIGNED_BY_CALLER)
        a = b;
    return stack_create_area(m, base, offsets, a, alignment);
}

/* A slot that only one path has is dropped, unless that would lose sight of an address. */
static bool keep_lone_slot(struct machine *m, const struct state *s, struct slot *slot)
{
    if (value_region(m, slot->value) == ATOM_NUMBER)
        return false;
    slot->value = value_tainted(value_hide(m, s, slot->value), TAINT_UNDEFINED);
    return slot->value.base;
}

static bool is_clear_of(const struct slot *slot, const struct slot *higher)
{
    return slot->area != higher->area || slot_bytes(slot).high < higher->offset;
}

static void merge_slots(struct machine *m, struct state *into, const struct state *from)
{
    const struct slot *other = from->slots, *other_end = other + from->slot_count;
    const struct slot *mine = into->slots, *mine_end = mine + into->slot_count;
    struct slot merged[SLOT_LIMIT];
    uint32_t count = 0;

    /* Most slots are saved registers, the same on both paths. */
    while (mine < mine_end && other < other_end && !memcmp(mine, other, sizeof *mine))
        mine++, other++;

    uint32_t shared = mine - into->slots;

    while ((mine < mine_end || other < other_end) && shared + count < SLOT_LIMIT) {
        int64_t my_key = mine < mine_end ? slot_key(mine->area, mine->offset) : INT64_MAX;
        int64_t key = other < other_end ? slot_key(other->area, other->offset) : INT64_MAX;
        struct slot slot = my_key <= key ? *mine++ : *other++;

        if (my_key == key) {
            merge_into(m, into, &slot.value, from, other->value);
            slot.size = slot.size < other->size ? slot.size : other->size;
            other++;
        } else if (!keep_lone_slot(m, my_key < key ? into : from, &slot)) {
            continue;
        }
        if (!count || is_clear_of(&slot, &merged[count - 1]))
            merged[count++] = slot;
    }
    memcpy(into->slots + shared, merged, count * sizeof merged[0]);
    into->slot_count = shared + count;
}

static bool same_comparison(const struct comparison *a, const struct comparison *b)
{
    return a->width == b->width && a->equality_only == b->equality_only &&
           value_alike(a->left, b->left) && value_alike(a->right, b->right);
}

static bool same_load(const struct known_load *a, const struct known_load *b)
{
    return a->size == b->size && value_alike(a->address, b->address) &&
           value_alike(a->value, b->value);
}

int8_t merge_x87_depths(int8_t a, int8_t b)
{
    if (a == b)
        return a;
    return (a == X87_DEPTH_UNKNOWN || b == X87_DEPTH_UNKNOWN) && a != X87_DEPTH_VARIES &&
                   b != X87_DEPTH_VARIES
               ? X87_DEPTH_UNKNOWN
               : X87_DEPTH_VARIES;
}

void state_merge(struct machine *m, struct state *into, const struct state *from)
{
    /* Values are merged under the bounds and the rsp of their own paths, so those change last. */
    for (regset differing = registers_differing(into, from) & ~REGSET(GPR_RSP); differing;) {
        enum reg reg = regset_take(&differing);

        merge_into(m, into, &into->reg[reg], from, from->reg[reg]);
    }
    merge_slots(m, into, from);
    into->reg[GPR_RSP] = merge_stack_pointers(m, into, from);
    bounds_merge(&into->bounds, &from->bounds);

    if (into->flags.width && !same_comparison(&into->flags, &from->flags))
        into->flags.width = 0;
    into->flags.taint |= from->flags.taint;
    if (into->compared.size && !same_load(&into->compared, &from->compared))
        into->compared.size = 0;
    if (into->inequality != from->inequality)
        into->inequality = 0;
    if (into->direction != from->direction)
        into->direction = DIRECTION_UNKNOWN;
    into->x87_depth = merge_x87_depths(into->x87_depth, from->x87_depth);
}

#include "verifier/domain/stack.h"

#include "verifier/domain/bounds.h"
#include "verifier/domain/slots.h"

/* Deeper atoms are measured from further up, so that every walk of the tree is short. */
enum {
    DEPTH_LIMIT = 12
};

uint32_t stack_common_atom(const struct machine *m, uint32_t a, uint32_t b)
{
    while (a != b)
        if (atom_of(m, a)->depth > atom_of(m, b)->depth)
            a = atom_of(m, a)->owner;
        else
            b = atom_of(m, b)->owner;
    return a;
}

/* An area that may be any distance down is an open site, which is assumed not to wrap round. */
static struct range add_distance(struct range offsets, struct range distance)
{
    int64_t high;

    if (offsets.low > INT64_MIN && distance.low > INT64_MIN)
        return range_add(offsets, distance);
    if (offsets.high == INT64_MAX || distance.high == INT64_MAX ||
        __builtin_add_overflow(offsets.high, distance.high, &high))
        return RANGE_ALL;
    return (struct range){INT64_MIN, high};
}

struct range stack_lift(const struct machine *m, uint32_t atom, struct range offsets,
                        uint32_t ancestor)
{
    for (; atom != ancestor; atom = atom_of(m, atom)->owner)
        offsets = add_distance(offsets, atom_of(m, atom)->range);
    return offsets;
}

static void find_witness(const struct machine *m, struct value address, struct stack_place *place)
{
    const struct atom *index = atom_of(m, address.index);

    place->witness = wrapping_add(address.offset, (int64_t)index->witness * address.scale);
    place->has_witness = (!address.index || index->flags & ATOM_HAS_WITNESS) &&
                         range_within(range_of(place->witness), place->offset);
}

struct stack_place stack_locate(const struct machine *m, const struct state *s,
                                struct value address)
{
    const struct atom *base = atom_of(m, address.base);
    struct stack_place place = {.area = address.base, .offset = RANGE_ALL};

    if (base->kind == ATOM_HIDDEN) {
        place.area = base->owner;
        find_witness(m, value_plus(address, base->witness), &place);
        return place;
    }
    uint32_t innermost = stack_area(m, s);

    place.offset = displacement_range(m, s, address);
    place.area = stack_common_atom(m, address.base, innermost ? innermost : ATOM_CFA);
    if (place.area == address.base)
        find_witness(m, address, &place);
    else
        place.offset = stack_lift(m, address.base, place.offset, place.area);
    return place;
}

bool stack_may_overlap(const struct machine *m, uint32_t first_atom, struct range first,
                       uint32_t second_atom, struct range second)
{
    uint32_t common = stack_common_atom(m, first_atom, second_atom);

    first = stack_lift(m, first_atom, first, common);
    second = stack_lift(m, second_atom, second, common);
    return first.low <= second.high && second.low <= first.high;
}

bool stack_may_be_below(const struct machine *m, const struct state *s, uint32_t area,
                        int64_t offset, int64_t margin)
{
    uint32_t innermost = stack_area(m, s);

    if (!innermost)
        return false;
    uint32_t common = stack_common_atom(m, area, innermost);
    struct range limit = range_add(range_of(s->reg[GPR_RSP].offset), range_of(margin));

    return stack_lift(m, area, range_of(offset), common).low <
           stack_lift(m, innermost, limit, common).high;
}

static uint32_t create_stack_atom(struct machine *m, struct atom atom)
{
    if (atom_of(m, atom.owner)->depth == DEPTH_LIMIT) {
        uint32_t higher = atom_of(m, atom.owner)->owner;

        atom.range = stack_lift(m, atom.owner, atom.range, higher);
        atom.owner = higher;
    }
    atom.kind = ATOM_STACK;
    atom.depth = atom_of(m, atom.owner)->depth + 1;
    return atom_create(m, atom);
}

struct value stack_round_down(struct machine *m, struct value address, unsigned alignment)
{
    struct range slack = {1 - ((int64_t)1 << alignment), 0};

    /* `sub $4, %rsp; and $-16, %rsp` makes room for a whole word only if the stack was aligned. */
    if (address.base == ATOM_CFA && !address.index && address.offset % ABI_WORD &&
        slack.low < -ABI_WORD) {
        address.offset &= -ABI_WORD;
        m->relies_on_alignment = true;
    }
    struct atom atom = {.range = range_add(displacement_range(m, m->state, address), slack),
                        .owner = address.base,
                        .alignment = alignment};
    bool is_fixed = !address.index && !(atom_of(m, address.base)->flags & ATOM_DYNAMIC);

    atom.flags = is_fixed ? ATOM_REALIGNED : ATOM_DYNAMIC;
    return value_at(create_stack_atom(m, atom), 0);
}

struct value stack_create_area(struct machine *m, uint32_t owner, struct range offsets,
                               struct value like, unsigned alignment)
{
    /* The atom is a multiple of its alignment, so the odd part of the address stays outside it. */
    int64_t residue = like.offset & (ABI_STACK_ALIGNMENT - 1);
    struct atom atom = {.range = add_distance(offsets, range_of(-residue)),
                        .owner = owner,
                        .alignment = least_alignment(alignment, __builtin_ctz(ABI_STACK_ALIGNMENT)),
                        .flags = ATOM_DYNAMIC |
                                 (atom_of(m, owner)->flags & ATOM_ALIGNED_BY_CALLER) |
                                 (atom_of(m, like.base)->flags & ATOM_ALIGNED_BY_CALLER)};

    return value_at(create_stack_atom(m, atom), residue);
}

/* What alloca does: rsp less a size. */
static struct value allocate(struct machine *m, struct value rsp)
{
    struct range offsets = displacement_range(m, m->state, rsp);
    struct value old = m->state->reg[GPR_RSP];
    bool is_lowered = rsp.scale < 0 && rsp.base == stack_area(m, m->state);

    if (is_lowered && (offsets.high > old.offset || offsets.low < INT32_MIN)) {
        m->observer->stack_may_stray(m);
        offsets = (struct range){INT64_MIN, old.offset};
    }
    struct value aligned_part = value_plus(rsp, -(rsp.offset & (ABI_STACK_ALIGNMENT - 1)));

    return stack_create_area(m, rsp.base, offsets, rsp, value_alignment(m, aligned_part));
}

void stack_use_objects(struct machine *m, uint32_t area)
{
    struct range lowest;

    if (frame_object_from(m, area, INT64_MIN, &lowest))
        stack_use(m, area, lowest.low);
}

static void watch_pointer(struct machine *m, struct value old)
{
    struct value rsp = m->state->reg[GPR_RSP];

    if (!stack_area(m, m->state)) {
        m->observer->stack_may_stray(m);
        stack_use(m, NO_ATOM, 0);
        return;
    }
    if (rsp.base != old.base || rsp.offset < old.offset)
        stack_use(m, rsp.base, rsp.offset);
    if (rsp.base != old.base)
        stack_use_objects(m, rsp.base);

    struct range offsets = stack_lift(m, rsp.base, range_of(rsp.offset), ATOM_CFA);
    bool was_far = value_region(m, old) == ATOM_STACK &&
                   stack_lift(m, old.base, range_of(old.offset), ATOM_CFA).low < FRAME_OFFSETS.low;

    if (offsets.high == INT64_MAX || (offsets.low < FRAME_OFFSETS.low && !was_far))
        m->observer->stack_may_stray(m);
    else if (offsets.high > (int64_t)m->argument_bytes + ABI_RED_ZONE)
        m->observer->stack_too_high(m);
}

void stack_set_pointer(struct machine *m, struct value rsp)
{
    struct state *s = m->state;
    struct value old = s->reg[GPR_RSP];

    if (rsp.index && value_region(m, rsp) == ATOM_STACK)
        rsp = allocate(m, rsp);
    s->reg[GPR_RSP] = rsp.width ? rsp : value_unknown(rsp.taint);
    if (rsp.bits != value_at(ATOM_CFA, 0).bits || rsp.offset > 0 || rsp.offset < FRAME_OFFSETS.low)
        watch_pointer(m, old);
    else
        stack_use(m, ATOM_CFA, rsp.offset);
    if (rsp.bits != old.bits || rsp.offset > old.offset)
        slots_forget_below(m, -ABI_RED_ZONE);
}

static bool adopt_pointer(struct machine *m, struct value mine, struct value copy)
{
    if (!value_alike(mine, m->state->reg[GPR_RSP]) || copy.index ||
        value_region(m, copy) != ATOM_STACK ||
        atom_of(m, copy.base)->depth >= atom_of(m, mine.base)->depth)
        return false;
    stack_set_pointer(m, copy);
    return true;
}

void stack_assume_equal(struct machine *m)
{
    struct comparison flags = m->state->flags;

    if (flags.width == 8 && !adopt_pointer(m, flags.left, flags.right))
        adopt_pointer(m, flags.right, flags.left);
}

bool stack_name_area(const struct machine *m, uint32_t atom, enum frame_area *area, int64_t *bias)
{
    *area = atom == ATOM_CFA ? AREA_ENTRY : AREA_REALIGNED;
    *bias = atom == ATOM_CFA ? ABI_WORD : 0;
    return atom == ATOM_CFA || atom_of(m, atom)->flags & ATOM_REALIGNED;
}

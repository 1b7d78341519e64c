#include "verifier/domain/bounds.h"

static struct range round_inwards(struct range range, unsigned alignment)
{
    uint64_t low_bits = ((uint64_t)1 << alignment) - 1;
    struct range rounded = {(int64_t)(((uint64_t)range.low + low_bits) & ~low_bits),
                            (int64_t)((uint64_t)range.high & ~low_bits)};

    return range.low <= rounded.low && rounded.low <= rounded.high ? rounded : range;
}

struct range atom_range(const struct machine *m, const struct state *s, uint32_t atom)
{
    const struct atom *about = atom_of(m, atom);
    struct range range = about->range;

    if (about->kind == ATOM_STACK)
        return RANGE_ALL;
    for (const struct bound *b = s->bounds.items; b < s->bounds.items + s->bounds.count; b++) {
        /* A bound on the low bytes says nothing of an atom that may differ above them. */
        if (b->atom != atom || range_span(range) > width_mask(b->width))
            continue;
        struct arc kept = arc_trim(arc_of_range(range, b->width), b->arc, b->width);
        uint64_t skipped = (kept.start - (uint64_t)range.low) & width_mask(b->width);

        range.low = wrapping_add(range.low, (int64_t)skipped);
        range.high = wrapping_add(range.low, (int64_t)kept.span);
        range = round_inwards(range, about->alignment);
    }
    return range;
}

static struct range form_range(const struct machine *m, const struct state *s, struct value value)
{
    struct range rest = displacement_range(m, s, value);

    return value.base ? range_add(atom_range(m, s, value.base), rest) : rest;
}

struct arc value_arc(const struct machine *m, const struct state *s, struct value value,
                     unsigned bytes)
{
    struct arc arc = arc_of_range(form_range(m, s, value), bytes);
    uint64_t mask = width_mask(bytes);

    if (value.index)
        return arc;
    for (const struct bound *b = s->bounds.items; b < s->bounds.items + s->bounds.count; b++)
        if (b->atom == value.base && b->width >= bytes && b->arc.span < mask) {
            struct arc moved = {(b->arc.start + (uint64_t)value.offset) & mask, b->arc.span};

            arc = arc_meet(arc, moved, bytes);
        }
    return arc;
}

struct range value_range(const struct machine *m, const struct state *s, struct value value)
{
    if (value_is_constant(value))
        return range_of(value.offset);
    if (value.width < 8 && value.upper == UPPER_UNKNOWN)
        return RANGE_ALL;
    return range_of_arc(value_arc(m, s, value, value.width), value.width,
                        value.upper == UPPER_SIGN);
}

unsigned value_alignment(const struct machine *m, struct value value)
{
    unsigned alignment = least_alignment(number_alignment(value.offset), 8 * value.width);

    alignment = least_alignment(alignment, atom_of(m, value.base)->alignment);
    return least_alignment(alignment,
                           atom_of(m, value.index)->alignment + number_alignment(value.scale));
}

uint16_t value_zero_bits(const struct machine *m, struct value value)
{
    uint64_t described = width_mask(value.width);

    if (!value_has_atoms(value))
        return ~(uint64_t)value.offset & described;
    return value.index || value.offset ? 0 : atom_of(m, value.base)->zero_bits & described;
}

void bounds_add(struct bounds *bounds, struct bound added)
{
    for (struct bound *b = bounds->items; b < bounds->items + bounds->count; b++)
        if (b->atom == added.atom && b->width == added.width) {
            b->arc = arc_meet(b->arc, added.arc, added.width);
            return;
        }
    if (bounds->count == BOUND_LIMIT)
        memmove(bounds->items, bounds->items + 1, --bounds->count * sizeof added);
    bounds->items[bounds->count++] = added;
}

enum relation {
    RELATION_LESS = 1,
    RELATION_EQUAL = 2,
    RELATION_GREATER = 4,
    RELATION_SIGNED = 8
};

/* How the left of a comparison may stand to its right; 0 if the condition does not tell. */
static unsigned relation_of(enum condition condition)
{
    static const uint8_t relations[CONDITION_TEMPORARY + 2] = {
        [CONDITION_BELOW] = RELATION_LESS,
        [CONDITION_ABOVE_OR_EQUAL] = RELATION_GREATER | RELATION_EQUAL,
        [CONDITION_EQUAL] = RELATION_EQUAL,
        [CONDITION_NOT_EQUAL] = RELATION_LESS | RELATION_GREATER,
        [CONDITION_BELOW_OR_EQUAL] = RELATION_LESS | RELATION_EQUAL,
        [CONDITION_ABOVE] = RELATION_GREATER,
        [CONDITION_LESS] = RELATION_SIGNED | RELATION_LESS,
        [CONDITION_GREATER_OR_EQUAL] = RELATION_SIGNED | RELATION_GREATER | RELATION_EQUAL,
        [CONDITION_LESS_OR_EQUAL] = RELATION_SIGNED | RELATION_LESS | RELATION_EQUAL,
        [CONDITION_GREATER] = RELATION_SIGNED | RELATION_GREATER};

    return relations[condition];
}

static unsigned relation_mirrored(unsigned relation)
{
    return (relation & (RELATION_EQUAL | RELATION_SIGNED)) |
           (relation & RELATION_LESS ? RELATION_GREATER : 0) |
           (relation & RELATION_GREATER ? RELATION_LESS : 0);
}

/* The numbers that stand in `relation` to some number of `other`. */
static struct arc related_numbers(struct arc other, unsigned relation, unsigned bytes)
{
    uint64_t mask = width_mask(bytes);
    uint64_t least = relation & RELATION_SIGNED ? mask / 2 + 1 : 0;
    uint64_t first = (other.start - least) & mask, last = first + other.span;
    uint64_t strict = !(relation & RELATION_EQUAL);
    struct arc all = {0, mask};

    if (relation == RELATION_EQUAL)
        return other;
    if (relation == (RELATION_LESS | RELATION_GREATER))
        return other.span ? all : (struct arc){(other.start + 1) & mask, mask - 1};
    if (other.span > mask - first)
        return all;
    if (relation & RELATION_LESS)
        return last < strict ? all : (struct arc){least, last - strict};
    return first > mask - strict
               ? all
               : (struct arc){(least + first + strict) & mask, mask - first - strict};
}

static void assume_relation(struct machine *m, struct value value, unsigned relation,
                            struct value other, unsigned bytes)
{
    if (!value.base || value.index)
        return;
    uint64_t mask = width_mask(bytes);
    struct arc numbers = value_has_atoms(other) ? value_arc(m, m->state, other, bytes)
                                                : (struct arc){(uint64_t)other.offset & mask, 0};
    struct arc arc = related_numbers(numbers, relation, bytes);
    const struct atom *about = atom_of(m, value.base);

    /* One number less out of very many is not worth a place among the bounds. */
    if (arc.span == mask || (arc.span == mask - 1 && range_span(about->range) >= UINT32_MAX))
        return;
    arc.start = (arc.start - (uint64_t)value.offset) & mask;
    bounds_add(&m->state->bounds, (struct bound){arc, value.base, bytes});
}

/* Two values with one base are equal exactly when the rest of them is. The base may lie anywhere,
   so their order does not carry over. */
static bool cancel_bases(struct comparison *flags, unsigned relation)
{
    struct value left = flags->left, right = flags->right;

    if ((left.index && left.scale != 1) || (right.index && right.scale != 1))
        return false;
    flags->left = value_at(left.index, left.offset);
    flags->right = value_at(right.index, right.offset);
    return relation == RELATION_EQUAL || relation == (RELATION_LESS | RELATION_GREATER);
}

void assume_condition(struct machine *m, enum condition condition)
{
    struct comparison flags = m->state->flags;
    bool against_zero = !value_has_atoms(flags.right) && !flags.right.offset;
    unsigned relation = relation_of(condition);

    if (!flags.width)
        return;
    if (against_zero && (condition | 1) == CONDITION_NO_SIGN)
        relation = relation_of(condition - CONDITION_SIGN + CONDITION_LESS);
    else if (flags.equality_only && (condition | 1) != CONDITION_NOT_EQUAL)
        return;
    if (!relation)
        return;
    if (flags.left.base && flags.left.base == flags.right.base && !cancel_bases(&flags, relation))
        return;
    assume_relation(m, flags.left, relation, flags.right, flags.width);
    assume_relation(m, flags.right, relation_mirrored(relation), flags.left, flags.width);
}

void bounds_merge(struct bounds *into, const struct bounds *from)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < into->count; i++) {
        struct bound mine = into->items[i];

        for (const struct bound *b = from->items; b < from->items + from->count; b++) {
            if (b->atom != mine.atom || b->width != mine.width)
                continue;
            mine.arc = arc_hull(mine.arc, b->arc, mine.width);
            if (mine.arc.span < width_mask(mine.width))
                into->items[kept++] = mine;
            break;
        }
    }
    into->count = kept;
}

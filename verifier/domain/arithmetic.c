#include "verifier/domain/arithmetic.h"

#include "verifier/domain/bounds.h"
#include "verifier/domain/escape.h"
#include "verifier/domain/stack.h"
#include "verifier/domain/trail.h"

static struct value whole_form(struct value value)
{
    value.width = 8;
    value.upper = UPPER_UNKNOWN;
    return value;
}

static bool is_signed_table_entry(const struct machine *m, struct value value)
{
    const struct atom *atom = atom_of(m, value.base);

    return atom->kind == ATOM_TABLE_ENTRY && value.upper == UPPER_SIGN && !value.index &&
           !value.offset && m->table_reads.items[atom->owner].size == value.width;
}

struct value value_widen(struct machine *m, struct value value)
{
    if (value.width == 8)
        return value;
    if (value.upper == UPPER_UNKNOWN) {
        struct atom atom = {.range = RANGE_ALL, .owner = trail_of(m, value)};

        return value_tainted(value_at(atom_create(m, atom), 0), value.taint);
    }

    struct range possible = range_of_width(value.width, value.upper == UPPER_SIGN);

    if (range_within(value_range(m, m->state, whole_form(value)), possible))
        return whole_form(value);

    struct atom atom = {.range = value_range(m, m->state, value),
                        .alignment = value_own_alignment(m, value)};

    if (is_signed_table_entry(m, value)) {
        atom.kind = ATOM_SIGNED_TABLE_ENTRY;
        atom.owner = atom_of(m, value.base)->owner;
    } else {
        atom.owner = trail_of(m, value);
    }
    return value_tainted(value_at(atom_create(m, atom), 0), value.taint);
}

struct value value_extend(struct machine *m, struct value value, unsigned bytes, enum upper upper)
{
    bool is_signed = upper == UPPER_SIGN;

    if (!value.width)
        value.offset = trail_narrowed(value.offset, bytes);
    if (bytes == 8 || (value.width < bytes && upper == UPPER_UNKNOWN && value.upper == upper))
        return value;
    if (value.width < bytes) {
        /* Extending further keeps the bytes that were extended already. */
        if (upper != UPPER_UNKNOWN && (value.upper == UPPER_ZERO || value.upper == upper))
            return value;
        value = value_widen(m, value);
    }
    if (upper != UPPER_UNKNOWN && !value_has_atoms(value)) {
        value.offset = is_signed ? sign_extend(value.offset, bytes)
                                 : (int64_t)((uint64_t)value.offset & width_mask(bytes));
        return whole_form(value);
    }
    const struct atom *base = atom_of(m, value.base);

    value.offset = sign_extend(value.offset, bytes);
    if (upper != UPPER_UNKNOWN && !value.index && !value.offset && base->kind != ATOM_STACK &&
        range_within(base->range, range_of_width(bytes, is_signed)))
        return whole_form(value);
    value.width = bytes;
    value.upper = upper;
    return value;
}

struct term {
    uint32_t atom;
    int64_t factor;
};

struct sum {
    struct term terms[4];
    unsigned count;
};

static void sum_remove(struct sum *sum, unsigned i)
{
    sum->terms[i] = sum->terms[--sum->count];
}

static void sum_add(struct sum *sum, uint32_t atom, int64_t factor, int64_t times)
{
    factor = (int64_t)((uint64_t)factor * (uint64_t)times);
    if (!atom || !factor)
        return;
    for (unsigned i = 0; i < sum->count; i++)
        if (sum->terms[i].atom == atom) {
            sum->terms[i].factor = wrapping_add(sum->terms[i].factor, factor);
            if (!sum->terms[i].factor)
                sum_remove(sum, i);
            return;
        }
    sum->terms[sum->count++] = (struct term){atom, factor};
}

/* A stack atom less the one that it was derived from is a plain distance. Takes such a pair out
   of the sum, and returns its range. */
static struct range sum_take_distance(const struct machine *m, struct sum *sum)
{
    for (unsigned i = 0; i < sum->count; i++) {
        struct term term = sum->terms[i];
        const struct atom *atom = atom_of(m, term.atom);

        for (unsigned j = 0; atom->kind == ATOM_STACK && j < sum->count; j++)
            if (sum->terms[j].atom == atom->owner &&
                !wrapping_add(sum->terms[j].factor, term.factor)) {
                sum_remove(sum, i > j ? i : j);
                sum_remove(sum, i > j ? j : i);
                return range_scale(atom->range, term.factor);
            }
    }
    return range_of(0);
}

/* Takes out the term that is best as a base. */
static uint32_t sum_take_base(const struct machine *m, struct sum *sum)
{
    unsigned best = sum->count;

    for (unsigned i = 0; i < sum->count; i++)
        if (sum->terms[i].factor == 1 &&
            (best == sum->count ||
             atom_of(m, sum->terms[i].atom)->kind > atom_of(m, sum->terms[best].atom)->kind))
            best = i;
    if (best == sum->count)
        return NO_ATOM;
    uint32_t base = sum->terms[best].atom;

    sum_remove(sum, best);
    return base;
}

/* Keeps an address as the base, and names all else by one new atom. What was subtracted from the
   address stays subtracted, so that an allocation can be told from its reverse. */
static struct value collapse(struct machine *m, struct sum sum, bool subtracts)
{
    unsigned terms = sum.count;
    struct range range = sum_take_distance(m, &sum);
    unsigned alignment = sum.count < terms ? 0 : MAX_ALIGNMENT;
    uint32_t base = sum_take_base(m, &sum);

    if (atom_of(m, base)->kind < ATOM_HIDDEN) {
        sum_add(&sum, base, 1, 1);
        base = NO_ATOM;
    }
    for (const struct term *term = sum.terms; term < sum.terms + sum.count; term++) {
        const struct atom *atom = atom_of(m, term->atom);
        unsigned own = atom->flags & ATOM_ALIGNED_BY_CALLER ? 0 : atom->alignment;

        range = range_add(range, range_scale(atom_range(m, m->state, term->atom), term->factor));
        alignment = least_alignment(alignment, own + number_alignment(term->factor));
    }
    int32_t sign = base && subtracts ? -1 : 1;
    uint32_t rest =
        atom_create(m, (struct atom){.range = range_scale(range, sign), .alignment = alignment});

    return base ? (struct value){.base = base, .index = rest, .scale = sign, .width = 8}
                : value_at(rest, 0);
}

static struct value value_of_sum(struct machine *m, struct sum sum, bool subtracts)
{
    struct sum rest = sum;
    struct value value = value_at(sum_take_base(m, &rest), 0);

    if (!rest.count)
        return value;
    if (rest.count > 1 || rest.terms[0].factor != (int8_t)rest.terms[0].factor)
        return collapse(m, sum, subtracts);
    value.index = rest.terms[0].atom;
    value.scale = (int32_t)rest.terms[0].factor;
    return value;
}

struct value value_combine_forms(struct machine *m, struct value a, struct value b, int64_t factor)
{
    struct sum sum = {.count = 0};

    sum_add(&sum, a.base, 1, 1);
    sum_add(&sum, a.index, a.scale, 1);
    sum_add(&sum, b.base, 1, factor);
    sum_add(&sum, b.index, b.scale, factor);

    struct value value = value_of_sum(m, sum, factor < 0);

    value.offset = wrapping_add(a.offset, (int64_t)((uint64_t)b.offset * (uint64_t)factor));
    value.width = a.width < b.width ? a.width : b.width;
    value.taint = a.taint | b.taint;
    return value;
}

/* Of the low bytes, as unsigned numbers; at 8 bytes they may look negative. */
static struct range low_range(const struct machine *m, struct value value, unsigned bytes)
{
    return range_of_arc(value_arc(m, m->state, value, bytes), bytes, false);
}

static struct value mask_stack_address(struct machine *m, struct value address, int64_t mask)
{
    uint64_t low_bits = mask < 0 ? ~(uint64_t)mask : (uint64_t)mask;

    if (low_bits & (low_bits + 1) || low_bits >> MAX_ALIGNMENT)
        return value_unknown(0);

    struct value rounded = stack_round_down(m, address, __builtin_popcountll(low_bits));

    /* As a difference, the remainder cancels when it is taken from rsp and added back. */
    return mask < 0 ? rounded : value_combine(m, address, rounded, -1);
}

static struct value with_zero_bits(struct machine *m, struct value fresh, uint16_t zero_bits)
{
    if (fresh.base)
        m->atoms.items[fresh.base].zero_bits = zero_bits;
    return fresh;
}

static struct value operate_and(struct machine *m, struct value a, struct value b, unsigned bytes)
{
    if (!value_has_atoms(b) && bytes == 8 && value_region(m, a) == ATOM_STACK)
        return mask_stack_address(m, a, b.offset);

    struct range left = low_range(m, a, bytes), right = low_range(m, b, bytes);
    struct range range = RANGE_ALL;
    unsigned alignment = value_own_alignment(m, a);

    if (value_own_alignment(m, b) > alignment)
        alignment = value_own_alignment(m, b);
    if (left.low >= 0)
        range = (struct range){0, left.high};
    if (right.low >= 0 && right.high <= range.high)
        range = (struct range){0, right.high};
    return with_zero_bits(m, value_fresh(m, range, alignment),
                          value_zero_bits(m, a) | value_zero_bits(m, b));
}

static struct value shift_right(struct machine *m, struct value a, unsigned count, unsigned bytes,
                                bool is_signed)
{
    struct range range = range_of_arc(value_arc(m, m->state, a, bytes), bytes, is_signed);

    if (!is_signed && range.low < 0)
        range = (struct range){0, (int64_t)(UINT64_MAX >> count)};
    else
        range = (struct range){range.low >> count, range.high >> count};
    return with_zero_bits(m, value_fresh(m, range, 0),
                          (value_zero_bits(m, a) & width_mask(bytes)) >> count);
}

static struct value operate_shift(struct machine *m, enum uop_kind kind, struct value a,
                                  struct value b, unsigned bytes)
{
    unsigned count = b.offset & (bytes == 8 ? 63 : 31);

    if (value_has_atoms(b))
        return value_unknown(0);
    if (!count)
        return a;
    if (kind == UOP_SHIFT_LEFT)
        return value_combine(m, value_constant(0), a, (int64_t)((uint64_t)1 << count));
    if (a.width < bytes)
        return value_unknown(0);
    return shift_right(m, a, count, bytes, kind == UOP_SHIFT_RIGHT_SIGNED);
}

static int64_t fold_bitwise(enum uop_kind kind, int64_t a, int64_t b)
{
    return kind == UOP_AND ? a & b : kind == UOP_OR ? a | b : a ^ b;
}

/* A constant operand, if there is one, is b. */
static struct value operate_bitwise(struct machine *m, enum uop_kind kind, struct value a,
                                    struct value b, unsigned bytes)
{
    bool is_zero = value_equal(b, value_constant(0), bytes);
    bool is_ones = value_equal(b, value_constant(-1), bytes);

    if ((kind == UOP_AND && is_zero) || (kind == UOP_OR && is_ones))
        return b;
    if (kind == UOP_AND ? is_ones : is_zero)
        return a;

    unsigned taint = a.taint | b.taint;

    /* GCC masks a register of which it has set only the low bytes. */
    if (a.width < bytes && kind == UOP_AND)
        a = value_widen(m, a);
    if (a.width < bytes || b.width < bytes)
        return value_unknown(taint);
    if (!value_has_atoms(a) && !value_has_atoms(b))
        return value_tainted(value_constant(fold_bitwise(kind, a.offset, b.offset)), taint);
    if (kind == UOP_AND)
        return value_tainted(operate_and(m, a, b, bytes), taint);
    uint16_t zero_bits = value_zero_bits(m, a) & value_zero_bits(m, b);

    if (zero_bits)
        return value_tainted(with_zero_bits(m, value_fresh(m, RANGE_ALL, 0), zero_bits), taint);
    return value_tainted(bytes == 8 ? value_hide_either(m, a, b) : value_unknown(0), taint);
}

/* What is known of a number that is 0 or more, in its low bytes. */
static bool is_natural(const struct machine *m, struct value value, unsigned bytes, bool is_signed,
                       struct range *range)
{
    if (value.width < bytes || value_region(m, value) != ATOM_NUMBER)
        return false;
    *range = range_of_arc(value_arc(m, m->state, value, bytes), bytes, is_signed);
    return range->low >= 0;
}

static struct value multiply_ranges(struct machine *m, struct value a, struct value b,
                                    unsigned bytes)
{
    struct range left, right;
    int64_t most;

    if (!is_natural(m, a, bytes, false, &left) || !is_natural(m, b, bytes, false, &right) ||
        __builtin_mul_overflow(left.high, right.high, &most))
        return value_unknown(0);
    return value_fresh(m, (struct range){left.low * right.low, most}, 0);
}

struct range division_range(const struct machine *m, enum uop_kind kind, struct value a,
                            struct value b, unsigned bytes)
{
    bool is_signed = kind == UOP_DIVIDE_SIGNED || kind == UOP_REMAINDER_SIGNED;
    struct range dividend, divisor;

    if (!is_natural(m, b, bytes, is_signed, &divisor) || !divisor.high)
        return RANGE_ALL;
    if (kind == UOP_REMAINDER || kind == UOP_REMAINDER_SIGNED)
        return (struct range){0, divisor.high - 1};
    if (!is_natural(m, a, bytes, false, &dividend))
        return RANGE_ALL;
    return (struct range){dividend.low / divisor.high,
                          dividend.high / (divisor.low ? divisor.low : 1)};
}

struct value value_operate(struct machine *m, enum uop_kind kind, struct value a, struct value b,
                           unsigned bytes)
{
    unsigned taint = a.taint | b.taint;

    switch (kind) {
    case UOP_ADD:
        return value_combine(m, a, b, 1);
    case UOP_SUBTRACT:
        return value_combine(m, a, b, -1);
    case UOP_MULTIPLY:
        if (value_has_atoms(b) || b.width < bytes)
            return m->follows_clamps ? value_tainted(multiply_ranges(m, a, b, bytes), taint)
                                     : value_unknown(taint);
        return value_tainted(value_combine(m, value_constant(0), a, b.offset), taint);
    case UOP_AND:
    case UOP_OR:
    case UOP_XOR:
        return value_has_atoms(a) ? operate_bitwise(m, kind, a, b, bytes)
                                  : operate_bitwise(m, kind, b, a, bytes);
    default:
        return value_tainted(operate_shift(m, kind, a, b, bytes), taint);
    }
}

#include "verifier/x86/evaluate.h"

typedef unsigned __int128 double_word;
typedef __int128 signed_double_word;

#define CRC32C_POLYNOMIAL 0x82f63b78

static int64_t sign_extended(uint64_t value, unsigned size)
{
    unsigned spare = (64 - size * 8) % 64;

    return (int64_t)(value << spare) >> spare;
}

static bool top_bit(uint64_t value, unsigned size)
{
    return sign_extended(value, size) < 0;
}

static uint16_t flag_if(bool condition, enum status_flag flag)
{
    return condition ? flag : 0;
}

bool flags_satisfy(uint64_t rflags, enum condition condition)
{
    bool carry = rflags & FLAG_CARRY;
    bool zero = rflags & FLAG_ZERO;
    bool sign = rflags & FLAG_SIGN;
    bool overflow = rflags & FLAG_OVERFLOW;
    const bool holds[] = {
        [CONDITION_OVERFLOW] = overflow,
        [CONDITION_BELOW] = carry,
        [CONDITION_EQUAL] = zero,
        [CONDITION_BELOW_OR_EQUAL] = carry || zero,
        [CONDITION_SIGN] = sign,
        [CONDITION_PARITY] = rflags & FLAG_PARITY,
        [CONDITION_LESS] = sign != overflow,
        [CONDITION_LESS_OR_EQUAL] = zero || sign != overflow,
    };

    return holds[condition & ~1U] != (condition & 1);
}

/* Sets the value, ZF, SF and PF from it, and CF and OF as told. */
static void yield(struct evaluation *e, unsigned size, uint64_t value, bool carry, bool overflow)
{
    e->value = low_bytes(value, size);
    e->flags = flag_if(e->value == 0, FLAG_ZERO) | flag_if(top_bit(value, size), FLAG_SIGN) |
               flag_if(!__builtin_parity((uint8_t)value), FLAG_PARITY) |
               flag_if(carry, FLAG_CARRY) | flag_if(overflow, FLAG_OVERFLOW);
}

static void add(struct evaluation *e, unsigned size, bool carry)
{
    double_word sum = (double_word)e->a + e->b + carry;

    yield(e, size, sum, sum >> size * 8, top_bit((e->a ^ sum) & (e->b ^ sum), size));
    e->flags |= (e->a ^ e->b ^ sum) & FLAG_AUXILIARY;
}

static void subtract(struct evaluation *e, unsigned size, bool borrow)
{
    double_word difference = (double_word)e->a - e->b - borrow;

    yield(e, size, difference, difference >> size * 8 & 1,
          top_bit((e->a ^ e->b) & (e->a ^ difference), size));
    e->flags |= (e->a ^ e->b ^ difference) & FLAG_AUXILIARY;
}

static void multiply_signed(struct evaluation *e, unsigned size, bool high)
{
    signed_double_word product =
        (signed_double_word)sign_extended(e->a, size) * sign_extended(e->b, size);
    bool overflow = product != sign_extended(product, size);

    yield(e, size, high ? product >> size * 8 : product, overflow, overflow);
}

static void multiply_high(struct evaluation *e, unsigned size)
{
    uint64_t high = (double_word)e->a * e->b >> size * 8;

    yield(e, size, high, high, high);
}

/* Works on magnitudes, so that no step of it can overflow. */
static void divide(struct evaluation *e, unsigned size, bool is_signed, bool wants_remainder)
{
    bool negative_dividend = is_signed && top_bit(e->c, size);
    bool negative_divisor = is_signed && top_bit(e->b, size);
    bool negative_quotient = negative_dividend != negative_divisor;
    double_word high = is_signed ? (double_word)sign_extended(e->c, size) : e->c;
    double_word dividend = high << size * 8 | e->a;
    uint64_t divisor = negative_divisor ? low_bytes(-e->b, size) : e->b;
    uint64_t largest = low_bytes(UINT64_MAX, size);

    if (negative_dividend)
        dividend = -dividend;
    if (is_signed)
        largest = largest / 2 + negative_quotient;
    e->faults = divisor == 0 || dividend / divisor > largest;
    if (e->faults)
        return;
    e->value = wants_remainder ? dividend % divisor : dividend / divisor;
    if (wants_remainder ? negative_dividend : negative_quotient)
        e->value = -e->value;
}

static unsigned masked_count(struct evaluation *e, uint64_t count, unsigned size)
{
    count &= size == 8 ? 63 : 31;
    e->keeps_flags = count == 0;
    if (count > 1)
        e->undefined_flags |= FLAG_OVERFLOW;
    return count;
}

static void yield_shifted(struct evaluation *e, unsigned size, uint64_t value, bool carry)
{
    yield(e, size, value, carry, top_bit(value ^ e->a, size));
}

/* `fill` is what enters from the right. */
static void shift_left(struct evaluation *e, unsigned size, uint64_t fill, unsigned count)
{
    double_word shifted = (double_word)e->a << count;

    yield_shifted(e, size, shifted | (double_word)fill << count >> size * 8,
                  shifted >> size * 8 & 1);
}

static void shift_right(struct evaluation *e, unsigned size, uint64_t fill, unsigned count)
{
    double_word whole = (double_word)fill << size * 8 | e->a;

    yield_shifted(e, size, whole >> count, whole << 1 >> count & 1);
}

static void shift(struct evaluation *e, unsigned size, enum uop_kind kind)
{
    unsigned count = masked_count(e, e->b, size);
    bool fills = kind == UOP_SHIFT_RIGHT_SIGNED && top_bit(e->a, size);

    if (kind == UOP_SHIFT_LEFT)
        shift_left(e, size, 0, count);
    else
        shift_right(e, size, fills ? UINT64_MAX : 0, count);
    if (count >= size * 8 && kind != UOP_SHIFT_RIGHT_SIGNED)
        e->undefined_flags |= FLAG_CARRY;
}

static void shift_double(struct evaluation *e, unsigned size, bool left)
{
    unsigned count = masked_count(e, e->c, size);

    (left ? shift_left : shift_right)(e, size, e->b, count);
    if (count > size * 8) {
        e->value_is_undefined = true;
        e->undefined_flags = STATUS_FLAGS;
    }
}

static void rotate(struct evaluation *e, unsigned size, bool left, bool through_carry)
{
    uint64_t value = e->a;
    bool carry = e->carry;

    for (unsigned count = masked_count(e, e->b, size); count > 0; count--) {
        bool out = left ? top_bit(value, size) : value & 1;
        uint64_t in = through_carry ? carry : out;

        value = low_bytes(left ? value << 1 | in : value >> 1 | in << (size * 8 - 1), size);
        carry = out;
    }
    yield_shifted(e, size, value, carry);
}

static uint64_t low_bits(uint64_t value, unsigned count)
{
    return count < 64 ? value & ((UINT64_C(1) << count) - 1) : value;
}

static uint64_t trailing_zeros(uint64_t value, unsigned size)
{
    return value ? (unsigned)__builtin_ctzll(value) : size * 8;
}

static uint64_t significant_bits(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static uint64_t move_bits(uint64_t value, uint64_t mask, bool deposit)
{
    uint64_t result = 0;

    for (unsigned packed = 0; mask; packed++, mask &= mask - 1) {
        unsigned spread = __builtin_ctzll(mask);

        result |= deposit ? (value >> packed & 1) << spread : (value >> spread & 1) << packed;
    }
    return result;
}

static uint32_t update_crc32(uint32_t crc, uint64_t data, unsigned size)
{
    for (unsigned bit = 0; bit < size * 8; bit++)
        crc = crc >> 1 ^ ((crc ^ data >> bit) & 1 ? CRC32C_POLYNOMIAL : 0);
    return crc;
}

static void evaluate_bits(const struct uop *uop, struct evaluation *e)
{
    unsigned size = uop->size;
    uint8_t start = e->b;

    switch (uop->kind) {
    case UOP_TEST_BIT:
        e->flags = flag_if(e->a >> e->b % (size * 8) & 1, FLAG_CARRY);
        break;
    case UOP_IS_ZERO:
        e->value = e->a == 0;
        e->flags = flag_if(e->a == 0, FLAG_ZERO);
        break;
    case UOP_LOWEST_BIT:
    case UOP_HIGHEST_BIT:
        e->value =
            uop->kind == UOP_LOWEST_BIT ? trailing_zeros(e->a, size) : significant_bits(e->a) - 1;
        e->flags = flag_if(e->a == 0, FLAG_ZERO);
        break;
    case UOP_COUNT_TRAILING_ZEROS:
        yield(e, size, trailing_zeros(e->a, size), e->a == 0, false);
        break;
    case UOP_COUNT_LEADING_ZEROS:
        yield(e, size, size * 8 - significant_bits(e->a), e->a == 0, false);
        break;
    case UOP_COUNT_ONES:
        e->value = __builtin_popcountll(e->a);
        e->flags = flag_if(e->a == 0, FLAG_ZERO);
        break;
    case UOP_ISOLATE_LOWEST_BIT:
        yield(e, size, e->a & -e->a, e->a != 0, false);
        break;
    case UOP_MASK_TO_LOWEST_BIT:
        yield(e, size, e->a ^ (e->a - 1), e->a == 0, false);
        break;
    case UOP_CLEAR_LOWEST_BIT:
        yield(e, size, e->a & (e->a - 1), e->a == 0, false);
        break;
    case UOP_CLEAR_HIGH_BITS:
        yield(e, size, low_bits(e->a, start), start >= size * 8, false);
        break;
    case UOP_EXTRACT_FIELD:
        yield(e, size, start < 64 ? low_bits(e->a >> start, (uint8_t)(e->b >> 8)) : 0, false,
              false);
        break;
    case UOP_DEPOSIT_BITS:
    case UOP_EXTRACT_BITS:
        e->value = move_bits(e->a, e->b, uop->kind == UOP_DEPOSIT_BITS);
        break;
    case UOP_SWAP_BYTES:
        e->value = __builtin_bswap64(e->a) >> (64 - size * 8);
        break;
    case UOP_CRC32:
        e->value = update_crc32(e->a, e->b, uop->detail);
        break;
    default:
        e->value_is_undefined = true;
        e->undefined_flags = STATUS_FLAGS;
    }
}

static void evaluate_arithmetic(const struct uop *uop, struct evaluation *e)
{
    enum uop_kind kind = uop->kind;

    switch (kind) {
    case UOP_ADD:
    case UOP_ADD_WITH_CARRY:
        add(e, uop->size, kind == UOP_ADD_WITH_CARRY && e->carry);
        e->flags ^= flag_if(uop->detail == ADD_DECREMENTS, FLAG_AUXILIARY);
        break;
    case UOP_SUBTRACT:
    case UOP_SUBTRACT_WITH_BORROW:
        subtract(e, uop->size, kind == UOP_SUBTRACT_WITH_BORROW && e->carry);
        break;
    case UOP_MULTIPLY:
    case UOP_MULTIPLY_HIGH_SIGNED:
        multiply_signed(e, uop->size, kind == UOP_MULTIPLY_HIGH_SIGNED);
        break;
    case UOP_MULTIPLY_HIGH:
        multiply_high(e, uop->size);
        break;
    case UOP_DIVIDE:
    case UOP_REMAINDER:
        divide(e, uop->size, false, kind == UOP_REMAINDER);
        break;
    case UOP_DIVIDE_SIGNED:
    case UOP_REMAINDER_SIGNED:
        divide(e, uop->size, true, kind == UOP_REMAINDER_SIGNED);
        break;
    case UOP_SHIFT_LEFT:
    case UOP_SHIFT_RIGHT:
    case UOP_SHIFT_RIGHT_SIGNED:
        shift(e, uop->size, kind);
        break;
    case UOP_SHIFT_LEFT_DOUBLE:
    case UOP_SHIFT_RIGHT_DOUBLE:
        shift_double(e, uop->size, kind == UOP_SHIFT_LEFT_DOUBLE);
        break;
    case UOP_ROTATE_LEFT:
    case UOP_ROTATE_RIGHT:
        rotate(e, uop->size, kind == UOP_ROTATE_LEFT, false);
        break;
    case UOP_ROTATE_LEFT_WITH_CARRY:
    case UOP_ROTATE_RIGHT_WITH_CARRY:
        rotate(e, uop->size, kind == UOP_ROTATE_LEFT_WITH_CARRY, true);
        break;
    default:
        evaluate_bits(uop, e);
    }
}

void evaluate_uop(const struct uop *uop, struct evaluation *e)
{
    switch (uop->kind) {
    case UOP_MOVE:
        e->value = e->a;
        break;
    case UOP_ZERO_EXTEND:
        e->value = low_bytes(e->a, uop->detail);
        break;
    case UOP_SIGN_EXTEND:
        e->value = sign_extended(e->a, uop->detail);
        break;
    case UOP_AND:
        yield(e, uop->size, e->a & e->b, false, false);
        break;
    case UOP_OR:
        yield(e, uop->size, e->a | e->b, false, false);
        break;
    case UOP_XOR:
        yield(e, uop->size, e->a ^ e->b, false, false);
        break;
    case UOP_SELECT:
        e->value = flags_satisfy(e->rflags, uop->detail) ? e->a : e->b;
        break;
    case UOP_CONDITION:
        e->value = flags_satisfy(e->rflags, uop->detail);
        break;
    case UOP_READ_FLAGS:
        e->value = e->rflags;
        break;
    case UOP_WRITE_FLAGS:
        e->flags = e->a;
        break;
    default:
        evaluate_arithmetic(uop, e);
    }
}

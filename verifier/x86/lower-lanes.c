/* Vector moves and constant shuffles. A pattern says where each element of the result comes from;
   that is spread into a map of bytes. */
#include "verifier/x86/lowering.h"

enum {
    BLOCK_SIZE = 16 /* most shuffles work within blocks of this size */
};

enum side {
    FIRST, /* the first source, which under SSE is also the destination */
    LAST,
    ZERO
};

struct pick {
    enum side side;
    unsigned element;
};

struct shuffle {
    const ZydisDecodedOperand *destination, *sources[2];
    unsigned count;      /* elements in the result */
    unsigned per_block;  /* elements in a block */
    unsigned last_count; /* elements in the last source */
    unsigned selector;   /* the immediate */
};

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static struct pick pick_insert(unsigned i, unsigned position, unsigned from)
{
    return i == position ? (struct pick){LAST, from} : (struct pick){FIRST, i};
}

static struct pick pick_extract(unsigned i, unsigned from)
{
    return (struct pick){i == 0 ? LAST : ZERO, from};
}

static struct pick pick_insert_single(const struct shuffle *shuffle, unsigned i)
{
    if (shuffle->selector >> i & 1)
        return (struct pick){ZERO, 0};
    return pick_insert(i, shuffle->selector >> 4 & 3,
                       is_memory(shuffle->sources[LAST]) ? 0 : shuffle->selector >> 6);
}

/* The element, within its group of four, that two bits of the selector name. */
static unsigned among_four(const struct shuffle *shuffle, unsigned i)
{
    return (i & ~3U) | (shuffle->selector >> i % 4 * 2 & 3);
}

static unsigned among_two(const struct shuffle *shuffle, unsigned i)
{
    return (i & ~1U) | (shuffle->selector >> i & 1);
}

static struct pick pick_unpack(const struct shuffle *shuffle, unsigned i, unsigned start)
{
    unsigned within = i % shuffle->per_block;

    return (struct pick){i % 2 ? LAST : FIRST, i - within + start + within / 2};
}

static struct pick pick_half(const struct shuffle *shuffle, unsigned i)
{
    unsigned choice = shuffle->selector >> i * 4;

    if (choice & 8)
        return (struct pick){ZERO, 0};
    return (struct pick){choice & 2 ? LAST : FIRST, choice & 1};
}

static struct pick pick_block(const struct shuffle *shuffle, unsigned i)
{
    return (struct pick){i < shuffle->count / 2 ? FIRST : LAST,
                         shuffle->count == 2 ? among_two(shuffle, i) : among_four(shuffle, i)};
}

/* From the last source followed by the first, in groups of `group` elements. */
static struct pick pick_aligned(unsigned i, unsigned group, unsigned shift)
{
    unsigned from = i % group + shift;

    if (from >= 2 * group)
        return (struct pick){ZERO, 0};
    return (struct pick){from < group ? LAST : FIRST, i - i % group + from % group};
}

static struct pick pick_shifted(unsigned i, int shift)
{
    unsigned from = i % BLOCK_SIZE + shift;

    return (struct pick){from < BLOCK_SIZE ? LAST : ZERO, i + shift};
}

static struct pick pick_element(enum pattern pattern, const struct shuffle *shuffle, unsigned i)
{
    switch (pattern) {
    case PATTERN_COPY:
        break;
    case PATTERN_LOW:
        return pick_extract(i, 0);
    case PATTERN_SCALAR:
        return is_memory(shuffle->sources[LAST]) ? pick_extract(i, 0) : pick_insert(i, 0, 0);
    case PATTERN_LOW_HALF:
        return pick_insert(i, 0, 0);
    case PATTERN_HIGH_HALF:
        return is_memory(shuffle->destination) ? pick_extract(i, 1) : pick_insert(i, 1, 0);
    case PATTERN_HIGH_TO_LOW:
        return pick_insert(i, 0, 1);
    case PATTERN_INSERT:
        return pick_insert(i, shuffle->selector % shuffle->count, 0);
    case PATTERN_INSERT_SINGLE:
        return pick_insert_single(shuffle, i);
    case PATTERN_EXTRACT:
        return pick_extract(i, shuffle->selector % shuffle->last_count);
    case PATTERN_BROADCAST:
        return (struct pick){LAST, 0};
    case PATTERN_DUPLICATE_EVEN:
        return (struct pick){LAST, i & ~1U};
    case PATTERN_DUPLICATE_ODD:
        return (struct pick){LAST, i | 1};
    case PATTERN_UNPACK_LOW:
        return pick_unpack(shuffle, i, 0);
    case PATTERN_UNPACK_HIGH:
        return pick_unpack(shuffle, i, shuffle->per_block / 2);
    case PATTERN_PERMUTE_FOURS:
        return (struct pick){LAST, among_four(shuffle, i)};
    case PATTERN_PERMUTE_PAIRS:
        return (struct pick){LAST, among_two(shuffle, i)};
    case PATTERN_PERMUTE_LOW_WORDS:
        return (struct pick){LAST, i & 4 ? i : among_four(shuffle, i)};
    case PATTERN_PERMUTE_HIGH_WORDS:
        return (struct pick){LAST, i & 4 ? among_four(shuffle, i) : i};
    case PATTERN_PERMUTE_HALVES:
        return pick_half(shuffle, i);
    case PATTERN_SHUFFLE_FOURS:
        return (struct pick){i & 2 ? LAST : FIRST, among_four(shuffle, i)};
    case PATTERN_SHUFFLE_PAIRS:
        return (struct pick){i & 1 ? LAST : FIRST, among_two(shuffle, i)};
    case PATTERN_SHUFFLE_BLOCKS:
        return pick_block(shuffle, i);
    case PATTERN_BLEND:
        return (struct pick){shuffle->selector >> i % 8 & 1 ? LAST : FIRST, i};
    case PATTERN_ALIGN_BYTES:
        return pick_aligned(i, BLOCK_SIZE, shuffle->selector);
    case PATTERN_ALIGN_ELEMENTS:
        return pick_aligned(i, shuffle->count, shuffle->selector % shuffle->count);
    case PATTERN_SHIFT_LEFT:
        return pick_shifted(i, -(int)shuffle->selector);
    case PATTERN_SHIFT_RIGHT:
        return pick_shifted(i, (int)shuffle->selector);
    }
    return (struct pick){LAST, i};
}

static unsigned place_of(const ZydisDecodedOperand *operand)
{
    regset reg = is_memory(operand) ? 0 : vector_or_mask_register(operand->reg.value);

    return reg ? regset_take(&reg) : LANE_BUFFER;
}

/* Of a register, all of it: Zydis sometimes gives only the part that is used. */
static unsigned width_of(const ZydisDecodedOperand *operand)
{
    if (is_memory(operand))
        return operand->size / 8;
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) / 8;
}

static struct shuffle describe_shuffle(const struct lowering *lowering)
{
    unsigned element_size = lowering->operation->element_size;
    const ZydisDecodedOperand *destination = &lowering->operands[0];
    struct shuffle shuffle = {
        .destination = destination,
        .sources = {destination, destination},
        .count = width_of(destination) / element_size,
        .per_block = BLOCK_SIZE / element_size,
        .selector = (uint8_t)lowering->zydis.raw.imm[0].value.u,
    };

    for (unsigned i = 1; i < lowering->zydis.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &lowering->operands[i];

        if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            operand->encoding != ZYDIS_OPERAND_ENCODING_MASK) {
            shuffle.sources[FIRST] = shuffle.sources[LAST];
            shuffle.sources[LAST] = operand;
        }
    }
    shuffle.last_count = width_of(shuffle.sources[LAST]) / element_size;
    return shuffle;
}

static void map_bytes(struct lowering *lowering, const struct shuffle *shuffle)
{
    struct lanes *lanes = &lowering->lanes;
    unsigned size = lowering->operation->element_size;
    const unsigned places[] = {place_of(shuffle->sources[FIRST]), place_of(shuffle->sources[LAST]),
                               LANE_ZERO};
    /* An operand that is broadcast from memory repeats. */
    unsigned buffer_size = width_of(shuffle->sources[LAST]);

    for (unsigned i = 0; i < shuffle->count; i++) {
        struct pick pick = pick_element(lowering->operation->variant, shuffle, i);
        unsigned place = places[pick.side];
        unsigned wrap = (place == LANE_BUFFER ? buffer_size : VECTOR_SIZE) - 1;

        for (unsigned byte = 0; byte < size; byte++)
            lanes->from[i * size + byte] =
                (struct lane){place, (pick.element * size + byte) & wrap};
        if (place < REG_COUNT && (place != lanes->destination || pick.element != i))
            lowering->form.reads |= REGSET(place);
    }
}

static void map_mask(struct lowering *lowering, const struct shuffle *shuffle)
{
    struct lanes *lanes = &lowering->lanes;
    bool scalar = lowering->operation->variant == PATTERN_SCALAR;

    lanes->mask = REG_MASK0 + (lowering->zydis.avx.mask.reg - ZYDIS_REGISTER_K0);
    lanes->element_size = shuffle->destination->element_size / 8;
    lanes->masked_count = scalar ? lanes->element_size : lanes->count;
    lanes->zeroing = lowering->zydis.avx.mask.mode == ZYDIS_MASK_MODE_ZEROING;
    lowering->form.reads |= REGSET(lanes->mask);
}

static void emit_lanes(struct lowering *lowering, const struct shuffle *shuffle)
{
    const ZydisDecodedOperand *source = shuffle->sources[LAST];
    const ZydisDecodedOperand *destination = shuffle->destination;
    unsigned reg = whole_register(destination);

    if (is_memory(source))
        emit_wide_operand(lowering, UOP_LOAD_WIDE, source);
    else if (is_general_register(source))
        emit(lowering, UOP_EXPORT, lowering->operation->element_size, OPERAND_NONE,
             whole_register(source), OPERAND_NONE);
    emit(lowering, UOP_MOVE_LANES, reg == OPERAND_NONE ? lowering->word : width_of(destination),
         reg, OPERAND_NONE, OPERAND_NONE);
    if (is_memory(destination))
        emit_wide_operand(lowering, UOP_STORE_WIDE, destination);
    else if (reg == OPERAND_NONE)
        lowering->form.writes |= REGSET(lowering->lanes.destination);
}

/* vpermq, vpermilps and their kin also have forms that take the selectors from a register. */
static bool selects_by_register(const struct lowering *lowering)
{
    enum pattern pattern = lowering->operation->variant;

    return (pattern == PATTERN_PERMUTE_FOURS || pattern == PATTERN_PERMUTE_PAIRS) &&
           !lowering->zydis.raw.imm[0].size;
}

void lower_lanes(struct lowering *lowering)
{
    if (uses_mmx(lowering) || selects_by_register(lowering)) {
        lower_footprint(lowering);
        return;
    }

    struct shuffle shuffle = describe_shuffle(lowering);

    lowering->has_lanes = true;
    lowering->immediates_in_form = lowering->zydis.raw.imm[0].size != 0;
    lowering->lanes = (struct lanes){
        .destination = place_of(shuffle.destination),
        .count = width_of(shuffle.destination),
        .clears_rest = lowering->zydis.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY,
    };
    map_bytes(lowering, &shuffle);
    if (is_masked(lowering))
        map_mask(lowering, &shuffle);
    emit_lanes(lowering, &shuffle);
}

void lower_zero_upper(struct lowering *lowering)
{
    emit(lowering, UOP_ZERO_UPPER, lowering->word, OPERAND_NONE, OPERAND_NONE, OPERAND_NONE);
}

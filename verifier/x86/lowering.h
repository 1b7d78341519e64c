/* What the files that turn Zydis's description of an instruction into a form share. */
#ifndef CERTIFY_X86_LOWERING_H
#define CERTIFY_X86_LOWERING_H

#include "verifier/x86/decode.h"

#include <Zydis/Zydis.h>

enum {
    UOP_LIMIT = 72 /* enter, at its deepest */
};

/* What Zydis's operand data leaves out, or has wrong. */
enum trait {
    TRAIT_ACCESS = 0xff,      /* enum access_flag, for each memory operand */
    TRAIT_UNALIGNED = 1 << 8, /* unlike other 16-byte SSE operands */
    TRAIT_NO_ACCESS = 1 << 9, /* the memory operand is only an address */
    TRAIT_PRIVILEGED = 1 << 10,
    TRAIT_CANCELS = 1 << 11,    /* the result is constant if both sources are one register */
    TRAIT_OVERWRITES = 1 << 12, /* the destination is not read */
    TRAIT_UPDATES = 1 << 13,    /* the destination is read */
    TRAIT_MAY_KEEP = 1 << 14,   /* the destination may be left alone */
    TRAIT_MASK_PAIR = 1 << 15,  /* the destination is an even and an odd mask register */
    TRAIT_ALL_FLAGS = 1 << 16,  /* it writes every status flag */
    TRAIT_READS_SSE = 1 << 17,  /* vector registers 0 to 15 */
    TRAIT_WRITES_SSE = 1 << 18,
    TRAIT_READS_AVX512 = 1 << 19, /* every vector and mask register */
    TRAIT_WRITES_AVX512 = 1 << 20
};

/* How a vector move picks its elements. */
enum pattern {
    PATTERN_COPY,
    PATTERN_LOW,
    PATTERN_SCALAR,
    PATTERN_LOW_HALF,
    PATTERN_HIGH_HALF,
    PATTERN_HIGH_TO_LOW,
    PATTERN_INSERT,
    PATTERN_INSERT_SINGLE,
    PATTERN_EXTRACT,
    PATTERN_BROADCAST,
    PATTERN_DUPLICATE_EVEN,
    PATTERN_DUPLICATE_ODD,
    PATTERN_UNPACK_LOW,
    PATTERN_UNPACK_HIGH,
    PATTERN_PERMUTE_FOURS,
    PATTERN_PERMUTE_PAIRS,
    PATTERN_PERMUTE_LOW_WORDS,
    PATTERN_PERMUTE_HIGH_WORDS,
    PATTERN_PERMUTE_HALVES,
    PATTERN_SHUFFLE_FOURS,
    PATTERN_SHUFFLE_PAIRS,
    PATTERN_SHUFFLE_BLOCKS,
    PATTERN_BLEND,
    PATTERN_ALIGN_BYTES,
    PATTERN_ALIGN_ELEMENTS,
    PATTERN_SHIFT_LEFT,
    PATTERN_SHIFT_RIGHT
};

struct lowering;

/* A row of the table. */
struct operation {
    void (*lower)(struct lowering *lowering);
    uint8_t variant; /* for `lower`: mostly an enum uop_kind, control or pattern */
    uint8_t element_size;
    int8_t x87_change;
    uint32_t traits; /* enum trait */
};

struct lowering {
    ZydisDecodedInstruction zydis;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const struct operation *operation;
    unsigned size; /* of the operands */
    unsigned word; /* the size of a pointer */
    unsigned temporary_count;
    bool unsupported;
    bool immediates_in_form;
    bool has_lanes;
    struct form form;
    struct uop uops[UOP_LIMIT];
    struct lanes lanes;
};

/* Fills in the rest of a lowering from `zydis` and `operands`. */
enum decode_status lower_instruction(struct lowering *lowering);

/* NULL if the table gives the instruction no meaning. */
const struct operation *find_operation(const ZydisDecodedInstruction *zydis);

bool prefixes_are_ambiguous(const struct lowering *lowering);

/* An enum operand; above it, for OPERAND_CONSTANT, lies the constant. */
typedef int64_t term;

static inline term constant_term(int32_t value)
{
    return (term)value * 256 + OPERAND_CONSTANT;
}

/* OPERAND_NONE, or an empty set, stands for a register of another kind. */
unsigned general_register(ZydisRegister reg);
regset vector_or_mask_register(ZydisRegister reg);
unsigned general_register_size(ZydisRegister reg);

/* The general register that an operand is the low bytes of; AH and its kin are not. */
unsigned whole_register(const ZydisDecodedOperand *operand);
bool is_general_register(const ZydisDecodedOperand *operand);
bool is_system_register(const ZydisDecodedOperand *operand);
bool is_explicit_memory(const ZydisDecodedOperand *operand);
bool are_one_register(const ZydisDecodedOperand *a, const ZydisDecodedOperand *b);

/* Emitting. The caller may go on to adjust the micro-operation that it gets back. */
term new_temporary(struct lowering *lowering);
struct uop *emit(struct lowering *lowering, enum uop_kind kind, unsigned size, term dst, term a,
                 term b);
term compute(struct lowering *lowering, enum uop_kind kind, unsigned size, term a, term b);
term extend(struct lowering *lowering, enum uop_kind kind, term value, unsigned from_size);
void emit_move(struct lowering *lowering, unsigned size, term dst, term value);
void emit_select(struct lowering *lowering, enum condition condition, unsigned size, term dst,
                 term if_true, term if_false);
struct uop *emit_load(struct lowering *lowering, unsigned size, term dst, term address,
                      int32_t offset);
void emit_store(struct lowering *lowering, unsigned size, term address, int32_t offset, term value);
struct uop *emit_wide(struct lowering *lowering, enum uop_kind kind, term address, unsigned extent,
                      unsigned access_flags);

/* The size at which to write back a register that may have to keep its upper half. */
static inline unsigned conditional_size(const struct lowering *lowering, unsigned size)
{
    return size == 4 ? lowering->word : size;
}

/* Operands, by their index in Zydis's list: general registers, memory and immediates. */
term read_operand(struct lowering *lowering, unsigned index);
void read_operand_into(struct lowering *lowering, term dst, unsigned index);
void write_operand(struct lowering *lowering, unsigned index, term value);
void write_high_byte(struct lowering *lowering, enum reg reg, term value);
struct uop *compute_operand(struct lowering *lowering, unsigned index, enum uop_kind kind, term a,
                            term b);

/* lower-arithmetic.c */
void lower_binary(struct lowering *lowering);
void lower_compare(struct lowering *lowering);
void lower_function(struct lowering *lowering);
void lower_step(struct lowering *lowering);
void lower_negate(struct lowering *lowering);
void lower_not(struct lowering *lowering);
void lower_and_not(struct lowering *lowering);
void lower_multiply(struct lowering *lowering);
void lower_multiply_flagless(struct lowering *lowering);
void lower_divide(struct lowering *lowering);
void lower_double_shift(struct lowering *lowering);
void lower_bit_test(struct lowering *lowering);
void lower_bit_scan(struct lowering *lowering);
void lower_crc32(struct lowering *lowering);

/* lower-move.c */
void lower_move(struct lowering *lowering);
void lower_address(struct lowering *lowering);
void lower_extend(struct lowering *lowering);
void lower_spread_sign(struct lowering *lowering);
void lower_conditional_move(struct lowering *lowering);
void lower_set(struct lowering *lowering);
void lower_exchange(struct lowering *lowering);
void lower_exchange_add(struct lowering *lowering);
void lower_compare_exchange(struct lowering *lowering);
void lower_compare_exchange_pair(struct lowering *lowering);
void lower_translate(struct lowering *lowering);

/* lower-stack.c */
void lower_push(struct lowering *lowering);
void lower_pop(struct lowering *lowering);
void lower_enter(struct lowering *lowering);
void lower_leave(struct lowering *lowering);
void lower_push_flags(struct lowering *lowering);
void lower_pop_flags(struct lowering *lowering);
void lower_load_flags(struct lowering *lowering);
void lower_store_flags(struct lowering *lowering);
void lower_set_carry(struct lowering *lowering);
void lower_flip_carry(struct lowering *lowering);
void lower_set_direction(struct lowering *lowering);

/* lower-string.c */
void lower_string_store(struct lowering *lowering);
void lower_string_load(struct lowering *lowering);
void lower_string_move(struct lowering *lowering);
void lower_string_scan(struct lowering *lowering);
void lower_string_compare(struct lowering *lowering);
void lower_string_input(struct lowering *lowering);
void lower_string_output(struct lowering *lowering);

/* lower-control.c */
void lower_nop(struct lowering *lowering);
void lower_stop(struct lowering *lowering);
void lower_jump(struct lowering *lowering);
void lower_call(struct lowering *lowering);
void lower_return(struct lowering *lowering);
void lower_far(struct lowering *lowering);
void lower_branch(struct lowering *lowering);
void lower_branch_on_count(struct lowering *lowering);
void lower_loop(struct lowering *lowering);
void lower_begin_transaction(struct lowering *lowering);
void lower_system_call(struct lowering *lowering);

/* lower-footprint.c */
void lower_footprint(struct lowering *lowering);
void lower_ternary_logic(struct lowering *lowering);
void lower_free_and_pop(struct lowering *lowering);
void lower_timed_wait(struct lowering *lowering);
void lower_zero_line(struct lowering *lowering);
void lower_store_line(struct lowering *lowering);
void emit_wide_operand(struct lowering *lowering, enum uop_kind kind,
                       const ZydisDecodedOperand *operand);
bool is_masked(const struct lowering *lowering);
bool uses_mmx(const struct lowering *lowering);

/* lower-lanes.c */
void lower_lanes(struct lowering *lowering);
void lower_zero_upper(struct lowering *lowering);

#endif

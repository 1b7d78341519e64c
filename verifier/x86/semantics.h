/* The meaning of an x86 instruction, as a few micro-operations. Nothing outside this folder
   knows a mnemonic. */
#ifndef CERTIFY_X86_SEMANTICS_H
#define CERTIFY_X86_SEMANTICS_H

#include "verifier/base/registers.h"

enum {
    TEMPORARY_COUNT = 8
};

/* A value below GPR_COUNT is that register. Reading takes the low `size` bytes. Writing 4 bytes
   of a register clears the upper half, and writing 1 or 2 keeps the rest; writing a temporary
   always clears the rest. AH and its kin are reached by shifts and masks. */
enum operand {
    OPERAND_TEMPORARY0 = GPR_COUNT,
    OPERAND_IMMEDIATE = OPERAND_TEMPORARY0 + TEMPORARY_COUNT, /* the instruction's */
    OPERAND_ADDRESS,   /* the form's memory operand, from the registers as they now are */
    OPERAND_CONSTANT,  /* the micro-operation's own, sign-extended */
    OPERAND_DIRECTION, /* 1, or -1 if the direction flag is set */
    OPERAND_NONE       /* as a destination, discards the result */
};

/* In the order of their encoding: flipping bit 0 negates one. */
enum condition {
    CONDITION_OVERFLOW,
    CONDITION_NO_OVERFLOW,
    CONDITION_BELOW,
    CONDITION_ABOVE_OR_EQUAL,
    CONDITION_EQUAL,
    CONDITION_NOT_EQUAL,
    CONDITION_BELOW_OR_EQUAL,
    CONDITION_ABOVE,
    CONDITION_SIGN,
    CONDITION_NO_SIGN,
    CONDITION_PARITY,
    CONDITION_NO_PARITY,
    CONDITION_LESS,
    CONDITION_GREATER_OR_EQUAL,
    CONDITION_LESS_OR_EQUAL,
    CONDITION_GREATER,
    CONDITION_TEMPORARY /* temporary 0 is not zero: jrcxz and loop */
};

/* As they lie in rflags. */
enum status_flag {
    FLAG_CARRY = 1 << 0,
    FLAG_PARITY = 1 << 2,
    FLAG_AUXILIARY = 1 << 4,
    FLAG_ZERO = 1 << 6,
    FLAG_SIGN = 1 << 7,
    FLAG_OVERFLOW = 1 << 11,
    STATUS_FLAGS = FLAG_CARRY | FLAG_PARITY | FLAG_AUXILIARY | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW
};

enum {
    DIRECTION_FLAG_BIT = 10
};

enum uop_kind {
    UOP_MOVE,        /* dst = a */
    UOP_ZERO_EXTEND, /* dst = the low `detail` bytes of a */
    UOP_SIGN_EXTEND,
    UOP_ADD, /* dst = a + b */
    UOP_SUBTRACT,
    UOP_AND,
    UOP_OR,
    UOP_XOR,
    UOP_MULTIPLY,   /* the low half */
    UOP_SHIFT_LEFT, /* b is masked to 5 bits, or 6 if `size` is 8 */
    UOP_SHIFT_RIGHT,
    UOP_SHIFT_RIGHT_SIGNED,
    UOP_SELECT,    /* dst = condition `detail` ? a : b */
    UOP_CONDITION, /* dst = condition `detail` ? 1 : 0 */

    /* Memory. The address is all of a, plus `constant`; `detail` holds enum access_flag. */
    UOP_LOAD,       /* dst = `size` bytes */
    UOP_STORE,      /* `size` bytes = b, which is not OPERAND_CONSTANT */
    UOP_LOAD_WIDE,  /* reads `extent` bytes for the vector, x87 or system state */
    UOP_STORE_WIDE, /* writes `extent` bytes from it */
    /* c elements of `size` bytes, from the address onwards in the direction flag's direction. */
    UOP_FILL, /* writes b to each */
    UOP_COPY, /* writes each from the like block at address b */
    UOP_SCAN, /* reads at most that many */

    UOP_SET_DIRECTION, /* the direction flag = bit 0 of a */
    UOP_LEAVE_PROGRAM, /* a system call or the like: other code sees the registers and memory */
    UOP_EXPORT,        /* a is copied into vector, mask, x87 or system state */

    /* From here on, dst (if any) = a function of a, b, c and state that is not a general register,
       and neither memory nor any other general register is touched. An interpreter that needs no
       more than that may treat them all alike. */
    UOP_FIRST_OPAQUE,
#include "verifier/x86/opaque-uops.def"
    UOP_KIND_COUNT
};

/* The `detail` of an ADD of -1 that stands for dec, whose AF is that of a subtraction. */
enum {
    ADD_DECREMENTS = 1
};

enum access_flag {
    ACCESS_PARTIAL = 1 << 0,    /* any of the bytes may be left alone: masks, xsave */
    ACCESS_ALIGNED = 1 << 1,    /* it may fault unless the address is a multiple of its length */
    ACCESS_UNBOUNDED = 1 << 2,  /* it may be anywhere around the address: gathers, scatters */
    ACCESS_ALIGNED_16 = 1 << 3, /* it faults unless the address is a multiple of 16 */
    ACCESS_ALIGNED_64 = 1 << 4
};

struct uop {
    uint8_t kind;         /* enum uop_kind */
    uint8_t size;         /* 1, 2, 4 or 8 */
    uint8_t dst, a, b, c; /* enum operand; OPERAND_NONE where unused */
    uint8_t detail;
    /* It sets the status flags. On ADD, SUBTRACT, AND, OR and XOR that means ZF and SF from the
       result, and on the last four also CF and OF exactly as sub and and do (so dec is an ADD). */
    bool sets_flags;
    int32_t constant;
    uint32_t extent;
};

/* What happens after the micro-operations, which never include the push or pop of a return
   address. An indirect target is left in temporary 0; a direct one is the end of the instruction
   plus its immediate. */
enum control {
    CONTROL_NEXT,
    CONTROL_JUMP,
    CONTROL_BRANCH, /* on `condition` */
    CONTROL_CALL,
    CONTROL_INDIRECT_JUMP,
    CONTROL_INDIRECT_CALL,
    CONTROL_RETURN, /* also pops as many bytes as its immediate, if it has one */
    CONTROL_TRAP,   /* ud2: never goes on */
    CONTROL_PAUSE,  /* hlt, int3: may go on, or may be meant as the end */
    CONTROL_FAR     /* far branches, iret, sysret: goes where no analysis follows */
};

struct memory_operand {
    uint8_t base, index; /* enum reg, or OPERAND_NONE; a vector index counts as none */
    uint8_t scale;
    uint8_t size; /* of the address; a smaller one than the mode's is zero-extended */
    bool present;
    bool rip_relative; /* from the end of the instruction */
    bool segmented;    /* fs or gs adds its base (never set for lea) */
    bool through_gs;   /* that segment is gs */
};

/* Where a displacement or an immediate lies among the instruction's bytes. */
struct field {
    uint8_t offset, size; /* size 0: there is none, or it is part of the form */
};

enum instruction_class {
    CLASS_PADDING = 1 << 0, /* nop in any length, and int3 */
    CLASS_PRIVILEGED = 1 << 1,
    CLASS_SYSTEM_CALL = 1 << 2,     /* in the mode's own ABI */
    CLASS_I386_SYSTEM_CALL = 1 << 3 /* or, if it has an immediate, another interrupt */
};

/* What a linker looks at before it rewrites an instruction. */
enum encoding_trait {
    ENCODING_ONE_BYTE_OPCODE = 1 << 0,
    ENCODING_REX = 1 << 1
};

/* In place of a change of depth. */
enum {
    X87_EMPTIES = INT8_MIN,   /* fninit, emms */
    X87_FILLS = INT8_MAX - 1, /* MMX */
    X87_SCRAMBLES = INT8_MAX  /* ffree, fincstp, frstor and the like */
};

/* All that is left of a form's meaning when nothing is known of its inputs: what it writes is
   unknown, and so is where it loads and stores. */
struct outline {
    uint8_t inputs[3]; /* general registers that it reads, or writes only in part */
    uint8_t input_count;
    uint8_t output; /* the general register that it writes, or OPERAND_NONE */
    bool loads : 1, stores : 1;
    bool passes_on : 1; /* the low bytes of its output are those of one of its inputs */
    bool copies : 1;    /* so are all the others, and it has only one input */
    bool is_enough : 1; /* false if it may make a constant or an address, or does more than this */
};

/* All that instructions share if they differ only in their displacement and immediate. */
struct form {
    const struct uop *uops;
    uint8_t uop_count;
    uint8_t length;
    uint8_t control;   /* enum control */
    uint8_t condition; /* enum condition */
    struct memory_operand memory;
    struct field displacement, immediate;
    int8_t x87_change; /* pushes less pops */
    uint8_t classes;   /* enum instruction_class */
    uint16_t mnemonic; /* below MNEMONIC_LIMIT */
    /* enum status_flag. The undefined are among the written. */
    uint16_t flags_read, flags_written, flags_undefined;
    /* Every register that it may read or write. vzeroupper, which keeps the low 16 bytes of each
       register, writes none. To keep some bytes of a destination is not to read it. */
    regset reads, writes;
    struct outline outline;
    uint8_t encoding; /* enum encoding_trait */
};

enum {
    VECTOR_SIZE = 64
};

/* A vector or mask register (enum reg), or one of these. */
enum lane_place {
    /* Filled by UOP_LOAD_WIDE or UOP_EXPORT; emptied by UOP_STORE_WIDE or into a general
       register. */
    LANE_BUFFER = REG_COUNT,
    LANE_ZERO
};

struct lane {
    uint8_t place; /* enum lane_place */
    uint8_t byte;
};

/* Where each byte of a vector move's result comes from. */
struct lanes {
    uint8_t destination; /* enum lane_place */
    uint8_t count;
    bool clears_rest; /* of the destination, beyond `count` bytes */
    /* Of the first `masked_count` bytes, an element whose bit in `mask` is clear is zeroed or else
       left alone. */
    uint8_t masked_count, element_size, mask;
    bool zeroing;
    struct lane from[VECTOR_SIZE]; /* a form holds only `count` of them */
};

/* Only for a form that has a UOP_MOVE_LANES. */
static inline const struct lanes *form_lanes(const struct form *form)
{
    return (const struct lanes *)(form->uops + form->uop_count);
}

#endif

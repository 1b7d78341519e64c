/* A function's type as the machine sees it, from the side of a call or of the definition. */
#ifndef CERTIFY_FORMAT_SIGNATURE_H
#define CERTIFY_FORMAT_SIGNATURE_H

#include "verifier/base/error.h"
#include "verifier/base/registers.h"

#include <stddef.h>

/* Values travel in the general registers and the first eight vector registers. */
enum {
    PASSING_REGISTERS = REG_VECTOR0 + 8,
    INTEGER_ARGUMENT_COUNT = 6
};

struct passing {
    regset registers;
    uint8_t size[PASSING_REGISTERS]; /* in bytes; 0 exactly for those not in `registers` */
};

enum signature_flag {
    SIGNATURE_NORETURN = 1 << 0,
    SIGNATURE_RETURNS_TWICE = 1 << 1,
    /* A definition relies on the psABI's stack alignment; an indirect call provides it. */
    SIGNATURE_ALIGNED = 1 << 2,
    SIGNATURE_VARIADIC = 1 << 3,
    SIGNATURE_UNPROTOTYPED = 1 << 4,
    /* Assembly: `arguments` and `results` are empty and say nothing; nor, at a call, does
       `x87_results`. A definition's `stack_bytes` are those that it writes. */
    SIGNATURE_UNTYPED = 1 << 5,
    SIGNATURE_ALL_FLAGS = (1 << 6) - 1
};

struct signature {
    uint64_t type; /* the C type's structural hash, a key into .certify.names; 0 if none */
    struct passing arguments;
    struct passing results;
    regset clobbers;      /* never rsp; of the other vector registers the low 16 bytes are kept */
    uint32_t stack_bytes; /* of arguments above the return address, which the callee may write */
    uint8_t x87_results;
    uint8_t flags; /* enum signature_flag */
};

/* An assembly routine that says this may be entered with values on the x87 stack. */
static inline bool signature_takes_x87(const struct signature *definition)
{
    return definition->flags & SIGNATURE_UNTYPED && definition->flags & SIGNATURE_UNPROTOTYPED;
}

/* What is assumed of a callee that nothing describes: untyped, and the psABI's clobbers. */
extern const struct signature signature_unknown;

extern const enum reg integer_argument_order[INTEGER_ARGUMENT_COUNT];

bool signature_equal(const struct signature *a, const struct signature *b);

/* Equal in all but flags and clobbers. */
bool signature_same_prototype(const struct signature *a, const struct signature *b);

/* Whether code that calls as `call` may be given `definition`; if not, the first difference.
   Surplus arguments and ignored results fit. Alignment is the caller's own obligation. */
bool signature_fits(const struct signature *call, const struct signature *definition,
                    struct error *difference);

/* A call with no prototype would fit, but that it passes 8 bytes where the definition takes 4.
   That reads the half that a prototype would have kept. */
bool signature_only_lacks_narrowing(const struct signature *call,
                                    const struct signature *definition);

/* For people: "(edi, rsi) -> eax, noreturn". The caller frees it. */
char *signature_spell(const struct signature *signature);

#endif

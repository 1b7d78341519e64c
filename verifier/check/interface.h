/* What checking one object yields: its findings, what it commits to, and what it needs of others.
   It depends on no policy and on no other object. Symbols are indices in the object's. */
#ifndef CERTIFY_CHECK_INTERFACE_H
#define CERTIFY_CHECK_INTERFACE_H

#include "verifier/base/findings.h"
#include "verifier/domain/known.h"
#include "verifier/format/certificate.h"

/* Where something is, and on behalf of which function it runs. */
struct location {
    struct position position;
    uint32_t function; /* in `functions`, or NO_INDEX */
};

struct code_finding {
    struct location location;
    enum finding_kind kind;
    /* An unproved finding's message reads on from "cannot prove that". */
    enum severity severity;
    char *note; /* particulars, or NULL */
};

/* In place of a number of bytes of stack. */
#define STACK_UNBOUNDED UINT32_MAX

/* A function's own deepest use of the stack, from just above its return address. */
struct stack_use {
    uint32_t bytes;       /* with the red zone as far as it is used; or STACK_UNBOUNDED */
    bool is_lost;         /* it is unbounded because rsp or control was lost, not by an alloca */
    struct position site; /* that goes deepest, or that first makes it unbounded */
};

/* A commitment: the code at `entry` keeps to `signature`, unless it has findings. */
struct checked_function {
    struct position entry;
    uint32_t symbol; /* its best name, or NO_INDEX; any other symbol at `entry` is an alias */
    const struct signature *signature;
    struct span references; /* those of its reached code */
    struct span call_sites;
    struct stack_use stack;
    /* Every path to an exit passes hlt or int3, which end a program but not a kernel. */
    bool halts;
};

/* An obligation: whatever defines `symbol` (a global, or an IFUNC) must be code that fits. */
struct call_obligation {
    struct location location;
    uint32_t symbol;
    const struct signature *signature;
    /* How many bytes above the return address the callee may write. This, and not the
       signature's own figure, is what an untyped call provides. */
    uint32_t stack_bytes;
    bool misaligned; /* the callee must not be SIGNATURE_ALIGNED */
    bool tail;
};

/* An obligation: the definition of the global `symbol` must hold these bytes. */
struct access_obligation {
    struct location location;
    uint32_t symbol;
    int64_t offset;
    uint32_t size; /* 0 if the offset is not known */
    bool writes;
    bool always_reached; /* on every path through its function */
};

/* Code calls, jumps to, or takes the address of a global symbol or a place in this object. */
struct reference {
    struct location location;
    uint32_t symbol;        /* a global, or NO_INDEX */
    struct position target; /* if `symbol` is NO_INDEX; GCC may bias an address out of its object */
    bool calls;
    bool is_unavoidable; /* the function cannot return unless this call does */
};

/* A call or a tail call in reached code. One through a pointer that can have only one value, or
   through the GOT, counts as direct. */
struct call_site {
    struct location location;
    uint32_t symbol;    /* the global that it calls, or NO_INDEX */
    uint32_t callee;    /* if `symbol` is NO_INDEX: in `functions`, or NO_INDEX if it is indirect */
    uint32_t signature; /* in the certificate's, or NO_INDEX for `signature_unknown` */
    /* The caller's bytes of stack that lie above the callee's return address, or STACK_UNBOUNDED.
       It is 0 for an ordinary tail call. */
    uint32_t depth;
    struct span targets;   /* in `values`: what an indirect call's pointer holds */
    struct span arguments; /* in `values`, those of one register together */
    bool tail;
};

static inline bool call_is_indirect(const struct call_site *call)
{
    return call->symbol == NO_INDEX && call->callee == NO_INDEX;
}

/* A word that may be a function's address is stored in a variable. */
struct pointer_store {
    struct location location;
    struct known_value place; /* a KNOWN_ADDRESS, for an index of 0 if there is one */
    struct span values;
};

enum system_call_abi {
    SYSTEM_CALL_X86_64, /* `syscall`; a number with SYSTEM_CALL_X32_BIT is one of x32's */
    SYSTEM_CALL_I386    /* `int $0x80` and `sysenter` */
};

#define SYSTEM_CALL_X32_BIT 0x40000000

struct system_call {
    struct location location;
    /* In `values`: what rax holds, of which the kernel reads the low four bytes. */
    struct span numbers;
    uint8_t abi; /* enum system_call_abi */
};

/* The first use of a mnemonic in a function; and its first privileged use, if that is another. */
struct instruction_use {
    struct location location;
    uint16_t mnemonic;
    uint8_t classes; /* enum instruction_class */
};

struct open_site {
    struct location location;
    enum open_class kind;
};

struct interface {
    ARRAY(struct checked_function) functions; /* sorted by entry */
    ARRAY(struct code_finding) findings;
    ARRAY(struct call_obligation) calls;
    ARRAY(struct access_obligation) accesses;
    ARRAY(struct call_site) call_sites; /* those of one function together */
    ARRAY(struct pointer_store) stores;
    ARRAY(struct known_value) values;
    /* These three include unreached code, charged to the nearest function before it. */
    ARRAY(struct reference) references;
    ARRAY(struct instruction_use) instructions;
    ARRAY(struct system_call) system_calls;
    ARRAY(struct open_site) open;
    uint64_t proved[OPEN_CLASS_COUNT]; /* sites of each class that did not stay open */
    uint64_t instruction_count;
};

/* The function that starts at `entry`, or NO_INDEX. */
uint32_t interface_function_at(const struct interface *interface, struct position entry);

/* The part of a call's `arguments` that is about one register. */
struct span interface_argument(const struct interface *interface, const struct call_site *call,
                               enum reg reg);

/* Empties all but the list of functions, and keeps the memory. */
void interface_clear(struct interface *interface);
void interface_free(struct interface *interface);

#endif

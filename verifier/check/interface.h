/* What checking one object yields: its findings, what it commits to, and what it needs of others.
   It depends on no policy and on no other object. Symbols are indices in the object's. */
#ifndef CERTIFY_CHECK_INTERFACE_H
#define CERTIFY_CHECK_INTERFACE_H

#include "verifier/base/findings.h"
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

/* A commitment: the code at `entry` keeps to `signature`, unless it has findings. */
struct checked_function {
    struct position entry;
    uint32_t symbol; /* its best name, or NO_INDEX; any other symbol at `entry` is an alias */
    const struct signature *signature;
    struct span references; /* those of its reached code */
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
    /* These two include unreached code, charged to the nearest function before it. */
    ARRAY(struct reference) references;
    ARRAY(struct instruction_use) instructions;
    ARRAY(struct open_site) open;
    uint64_t proved[OPEN_CLASS_COUNT]; /* sites of each class that did not stay open */
    uint64_t instruction_count;
};

/* The function that starts at `entry`, or NO_INDEX. */
uint32_t interface_function_at(const struct interface *interface, struct position entry);

/* Empties all but the list of functions, and keeps the memory. */
void interface_clear(struct interface *interface);
void interface_free(struct interface *interface);

#endif

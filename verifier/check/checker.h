/* The checker's own state, and its rules. Searching and `certify dump` drive the same walk, and
   watch it through an advisor. */
#ifndef CERTIFY_CHECK_CHECKER_H
#define CERTIFY_CHECK_CHECKER_H

#include "verifier/check/graph.h"
#include "verifier/check/interface.h"
#include "verifier/domain/memory.h"
#include "verifier/domain/probe.h"

struct checker;

/* A place whose value, on some path into a loop head, is not what the head's type says. */
struct label_failure {
    struct position head;
    struct typed_place place; /* its kind, area and offset */
    struct value expected;    /* in the head's state, which has no bounds */
    struct value found;       /* in the machine's current state */
    bool is_only_undefined;   /* the value fits, but may never have been written */
    unsigned flags;           /* if not 0, these enum label_flag fail, and no place does */
};

/* It is told what the walk meets, and cannot change the outcome. Any member may be NULL. */
struct advisor {
    void (*block)(struct checker *, const struct block *);
    void (*loop)(struct checker *, struct position head); /* before its type is applied */
    void (*label_failure)(struct checker *, const struct label_failure *);
    void (*access)(struct checker *, const struct access *);
    void (*private_escape)(struct checker *, const struct stack_place *);
    void (*indirect_jump)(struct checker *, struct value target);
    void (*call)(struct checker *, const struct transfer *,
                 const struct callee *); /* or tail call */
    /* A call or tail call whose stack is aligned if the function's own was. */
    void (*passes_alignment)(struct checker *, const struct callee *, const struct signature *);
    /* A return, or a tail call with this signature that may return. */
    void (*leave)(struct checker *, const struct signature *callee);
};

#define ADVISE(c, event, ...) \
    ((c)->advisor && (c)->advisor->event ? (c)->advisor->event(c, __VA_ARGS__) : (void)0)

/* The state in which a block is entered, as far as it is known yet. */
struct arrival {
    struct state *state;
    /* The rest is set only at a loop head. */
    uint32_t first_atom; /* the atoms from here on are its label type's */
    uint32_t back_edges_met;
    struct span trails; /* the nodes that it has opened */
    struct probe probe;
};

/* What can be told only once the function's loops have been walked. */
struct pending_value {
    uint32_t owner; /* in the interface's call sites, system calls or stores */
    uint32_t trail;
    uint8_t role; /* an argument's enum reg, or one of those below */
};

enum {
    ROLE_TARGET = REG_COUNT,
    ROLE_SYSTEM_CALL,
    ROLE_STORED
};

struct pending_depth {
    struct position site;
    int64_t offset;
    uint32_t atom;
    uint32_t inequality; /* the state's */
    uint32_t call;       /* the call site whose depth it is, or NO_INDEX */
};

struct checker {
    struct machine machine; /* first, so that its observer can find the checker */
    struct code code;
    struct graph graph;
    struct unwind_table unwind;
    struct interface *interface;
    const struct advisor *advisor;

    /* The function being walked. */
    const struct function_claim *claim;
    const struct signature *signature;
    uint32_t first_finding;
    bool has_given_up, has_met_loop, has_all_pins;
    ARRAY(struct slot) pins; /* saves that stay put at every call, for the sake of longjmp */
    struct stack_use stack;
    ARRAY(struct pending_value) pending_values;
    ARRAY(struct pending_depth) pending_depths;

    /* The instruction being checked. */
    const struct node *node;
    struct location here;
    bool always_reached;
    bool in_c; /* GCC wrote it, and not as part of an asm statement */

    ARRAY(struct arrival) arrivals; /* by block */
    ARRAY(struct state *) spare_states;
    uint32_t state_count; /* spare or not */
    uint64_t budget;      /* for the graph's work */
    uint32_t waiting;     /* blocks that have been reached and not yet walked */

    bool has_open_transfer;
    uint32_t mnemonic_users[2][MNEMONIC_LIMIT]; /* by privilege: the latest function, plus 2 */
};

/* walk.c */
bool checker_init(struct checker *c, const struct object *object, struct decoder *decoder,
                  struct interface *interface, struct error *error);
void checker_free(struct checker *c);

/* Checks the function whose graph is the checker's, visiting each instruction once. */
void walk_function(struct checker *c, const struct function_claim *claim, uint32_t index);

/* notes.c: what goes into the interface. A finding's note is a format, or NULL. */
__attribute__((format(printf, 4, 5))) void report(struct checker *c, enum finding_kind kind,
                                                  enum severity severity, const char *note, ...);
void note_reference(struct checker *c, const struct callee *target, bool calls);
void note_addresses(struct checker *c, const struct placed_instruction *at);

/* values.c: what calls are given. The last completes the function's. */
void note_call_site(struct checker *c, const struct transfer *call, const struct callee *callee);
void note_system_call(struct checker *c, const struct placed_instruction *at, bool is_reached);
void note_pointer_store(struct checker *c, const struct access *access);
void settle_values(struct checker *c);

/* depth.c: how deep the stack goes. Likewise. */
void note_stack_used(struct machine *m, uint32_t atom, int64_t offset);
void note_call_depth(struct checker *c, uint32_t call);
void note_stack_lost(struct checker *c);
void settle_depths(struct checker *c);

static inline void checker_move_to(struct checker *c, struct position position, uint32_t function)
{
    if (c->here.function != function)
        c->first_finding = c->interface->findings.count;
    c->here = (struct location){position, function};
}

static inline void reject(struct checker *c, enum finding_kind kind)
{
    report(c, kind, SEVERITY_VIOLATED, NULL);
}

/* Valid C can hold a bad access or call behind a condition that never holds. */
static inline enum severity severity_here(const struct checker *c)
{
    return c->in_c && !c->always_reached ? SEVERITY_WARNING : SEVERITY_VIOLATED;
}

static inline void leave_open(struct checker *c, enum open_class kind)
{
    *ARRAY_PUSH(c->interface->open) = (struct open_site){c->here, kind};
}

static inline void settle(struct checker *c, enum open_class kind, bool is_proved)
{
    if (is_proved)
        c->interface->proved[kind]++;
    else
        leave_open(c, kind);
}

static inline void note_instruction(struct checker *c, const struct placed_instruction *at,
                                    bool is_reached)
{
    const struct form *form = at->decoded.form;
    uint32_t *user = &c->mnemonic_users[!!(form->classes & CLASS_PRIVILEGED)][form->mnemonic];
    unsigned system_calls = CLASS_SYSTEM_CALL | CLASS_I386_SYSTEM_CALL;

    /* Written in any case, and kept if it is new: a branch here would often be mispredicted. */
    *ARRAY_PUSH(c->interface->instructions) =
        (struct instruction_use){c->here, form->mnemonic, form->classes};
    c->interface->instructions.count -= *user == c->here.function + 2;
    *user = c->here.function + 2;
    if (!((uintptr_t)at->on_displacement | (uintptr_t)at->on_immediate | form->memory.rip_relative |
          (form->classes & system_calls)))
        return;
    note_addresses(c, at);
    if (form->classes & system_calls)
        note_system_call(c, at, is_reached);
}

/* accesses.c */
extern const struct observer checker_observer;

/* Whether a stack address is a multiple of `bytes`, given that the function's own stack was
   aligned; `by_caller` tells whether that was needed. */
bool is_stack_aligned(const struct checker *c, struct value address, unsigned bytes,
                      bool *by_caller);

/* calls.c */
void check_call(struct checker *c, const struct transfer *call);
void check_tail_call(struct checker *c, const struct transfer *call);
void check_return(struct checker *c, const struct node *node);
bool check_stack_is_known(struct checker *c);
void check_vectors_kept(struct checker *c, regset written);

/* unwinding.c: returns the bytes that the unwinder pops before it enters a landing pad. */
uint32_t check_unwinding(struct checker *c, const struct node *call, bool has_landing_pad);
void check_resumable(struct checker *c);
void step_second_return(struct checker *c);

/* jumps.c */
void check_indirect_jump(struct checker *c, const struct transfer *jump);
void check_unknown_callee(struct checker *c, struct value target);

struct landing_sites {
    struct position first;
    uint32_t count;  /* 0 if they are too many, or not all code */
    uint32_t stride; /* 0 if the target is no index from a section's address */
};

/* The code that an address with an index may be. */
struct landing_sites code_positions_of(const struct checker *c, struct value target);

/* The table read from which `target` was computed, or NULL. */
const struct table_read *jump_table_of(const struct machine *m, struct value target);

/* Where `target` points if its table read takes the entry at `offset`; nowhere if that is not
   known to be code. */
struct position jump_table_entry(const struct checker *c, struct value target, int64_t offset);

/* The code that a value is the address of, or nowhere. */
struct position code_position_of(const struct checker *c, struct value value);

/* labels.c: the first turns the current state into the head's; the second checks it against that.
 */
void enter_loop(struct checker *c, struct position head, struct arrival *arrival);
void check_back_edge(struct checker *c, struct position head, const struct arrival *arrival);

/* coverage.c */
bool check_records(struct checker *c);
void check_entries(struct checker *c);

/* unreached.c */
void check_unreached_bytes(struct checker *c);
bool is_padding(const struct checker *c, struct position start, uint32_t end);

/* check.c: builds a function's graph and walks it; false if the budget has run out. */
bool check_function(struct checker *c, uint32_t index);

#endif

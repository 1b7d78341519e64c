/* The parts of infer_certificate. Code that GCC did not describe is explored in rounds: each finds
   more functions, jump targets and signatures, until one finds nothing. */
#ifndef CERTIFY_EMIT_INFERENCE_H
#define CERTIFY_EMIT_INFERENCE_H

#include "emit/infer.h"
#include "verifier/search/search.h"

struct draft_function {
    struct function_claim claim; /* first, to be found by its entry */
    struct span given_objects;
    bool is_described; /* by the plugin */
    bool is_public;    /* other objects can call it */
    bool is_explored;  /* its direct calls have been looked at */
    bool is_settled;   /* nothing that a later round learns can change it */
    bool needs_alignment, takes_x87;
    struct span aligned_calls; /* in `aligned_callees` */
};

struct frame_spot {
    int64_t offset;
    enum frame_area area;
};

/* What one walk showed of a function's frame. */
struct frame_survey {
    ARRAY(struct frame_spot) escapes;
    ARRAY(struct frame_spot) saves;         /* words that must stay private */
    ARRAY(struct frame_spot) rsp_copies;    /* so must these, if it allocates */
    ARRAY(struct frame_spot) copied_levels; /* where rsp was then: an allocation ends there */
    bool allocates;
    struct range used[AREA_REALIGNED + 1];
};

struct inference {
    struct searcher searcher; /* first, so that an advisor can find the inference */
    const struct object *object;
    struct certificate *certificate;
    known_flags_function *known_flags;
    void *context;

    ARRAY(struct draft_function) functions; /* sorted, but for those found since the last index */
    ARRAY(struct site_claim) new_sites;
    ARRAY(struct position) aligned_callees;
    ARRAY(struct position) read_as_data;
    uint8_t *never_returns; /* by symbol */
    bool is_foreign_output; /* a compiler made the object, without the plugin */
    bool has_learned;
    bool is_late; /* the rounds have settled once, so a guess no longer hides a fact */

    /* Of the function being walked. */
    struct draft_function *function;
    struct frame_survey frame;
    struct signature behaviour;
    bool may_gain_from_ranges;
    bool reads_table; /* of words, which may be pointers to functions */
};

static inline struct inference *inference_of(struct checker *c)
{
    return (struct inference *)c;
}

/* Whether the plugin has spoken for the instruction being walked. */
static inline bool is_described_here(const struct inference *in)
{
    return in->function->is_described && in->searcher.checker.in_c;
}

static inline struct signature *signature_of(const struct inference *in,
                                             const struct function_claim *function)
{
    return &in->certificate->signatures.items[function->signature];
}

uint32_t add_signature(struct certificate *certificate, struct signature signature);
void sort_targets(struct certificate *certificate, struct span *targets);

/* infer-entries.c */
void find_named_entries(struct inference *in);
void find_called_entries(struct inference *in);
void find_taken_entries(struct inference *in);
void note_data_access(struct checker *c, const struct access *access);

/* Sorts the functions and sites found so far into the certificate, for the checker to see. */
void publish_claims(struct inference *in);

/* infer-calls.c */
void find_dead_ends(struct inference *in);
void find_final_system_call(struct inference *in);
void drop_implied_calls(struct inference *in);

/* infer-jumps.c */
void find_jump_targets(struct checker *c, struct value target);

/* infer-frames.c */
void survey_begin(struct frame_survey *survey);
void survey_access(struct inference *in, const struct access *access);
void survey_escape(struct checker *c, const struct stack_place *place);

/* Gives the function the objects that it came with; and then those that the survey calls for,
   saying whether there were any. */
void reset_objects(struct inference *in, struct draft_function *function);
bool expose_escapes(struct inference *in, struct function_claim *function);

/* infer-signatures.c */
void behaviour_begin(struct inference *in);
void behaviour_access(struct inference *in, const struct access *access);
void behaviour_call(struct checker *c, const struct transfer *call, const struct callee *callee);
void behaviour_leave(struct checker *c, const struct signature *callee);
void behaviour_passes_alignment(struct checker *c, const struct callee *callee,
                                const struct signature *call);
void update_signature(struct inference *in, bool only_weakens);
void propagate_alignment(struct inference *in);

#endif

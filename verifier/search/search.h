/* The fixpoint engine. It proposes label types, lets the checker's own walk say where they fail,
   and weakens them until they hold. Nothing here is trusted. */
#ifndef CERTIFY_SEARCH_SEARCH_H
#define CERTIFY_SEARCH_SEARCH_H

#include "verifier/check/checker.h"

struct proposed_place {
    struct typed_place place;
    uint32_t widenings;
    uint32_t round; /* of the latest one */
};

struct proposed_label {
    struct label_type label; /* first, to be found by its head; `places` is not used */
    ARRAY(struct proposed_place) places;
};

struct searcher {
    struct checker checker; /* first, so that an advisor can find the searcher */
    struct interface scratch;
    struct certificate *certificate;
    /* An escape can cost a slot its value, and is not seen again once a label type says so. */
    void (*on_escape)(struct checker *, const struct stack_place *);
    ARRAY(struct proposed_label) labels;
    uint32_t round;
    bool tracks_numbers, has_changed;
};

static inline struct typed_place untyped_place(struct typed_place place)
{
    return (struct typed_place){.low = INT64_MIN,
                                .high = INT64_MAX,
                                .offset = place.offset,
                                .kind = place.kind,
                                .area = place.area,
                                .undefined = place.undefined};
}

bool searcher_init(struct searcher *searcher, const struct object *object, struct decoder *decoder,
                   struct certificate *certificate, struct error *error);
void searcher_free(struct searcher *searcher);

/* Builds the graph that the calls below work on; false if it is too large. */
bool searcher_focus(struct searcher *searcher, struct position entry);

/* One walk, whose results replace those in `scratch`. */
void searcher_walk(struct searcher *searcher, const struct function_claim *function,
                   const struct advisor *advisor);

/* Gives the function label types that say only what each loop changes. They are appended to the
   certificate's. */
void search_labels(struct searcher *searcher, struct function_claim *function);

/* Replaces them by types with ranges for counters and pointers, if that proves more sites. */
void search_ranges(struct searcher *searcher, struct function_claim *function);

/* Weighs what a walk leaves undone. A finding counts for more than any number of open sites, and
   an open load, which assumes nothing, for nothing. */
int64_t search_shortfall(struct searcher *searcher, const struct function_claim *function);

/* widen.c: gives `place` the small range that only the state's bounds give the value, if any. */
bool type_from_bounds(const struct machine *m, struct value value, struct typed_place *place);

/* Weakens a place's type so that it has a chance to hold. */
void widen_place(const struct machine *m, struct proposed_place *proposed,
                 const struct label_failure *failure, bool tracks_numbers);

#endif

#include "verifier/search/search.h"

/* Without numbers a type can be weakened only so often, and the search ends by itself. */
enum {
    RANGE_ROUND_LIMIT = 24,
    FINDING_WEIGHT = 1 << 30,
    PRUNING_WORK = 1 << 15 /* instructions walked, for one function */
};

bool searcher_init(struct searcher *searcher, const struct object *object, struct decoder *decoder,
                   struct certificate *certificate, struct error *error)
{
    *searcher = (struct searcher){.certificate = certificate};
    return checker_init(&searcher->checker, object, decoder, &searcher->scratch, error);
}

static void forget_labels(struct searcher *searcher)
{
    FOR_EACH (label, searcher->labels)
        ARRAY_FREE(label->places);
    searcher->labels.count = 0;
}

void searcher_free(struct searcher *searcher)
{
    forget_labels(searcher);
    ARRAY_FREE(searcher->labels);
    interface_free(&searcher->scratch);
    checker_free(&searcher->checker);
}

bool searcher_focus(struct searcher *searcher, struct position entry)
{
    struct checker *c = &searcher->checker;

    c->graph.work = 0;
    return graph_build(&c->graph, &c->code, &c->unwind, entry, c->budget);
}

void searcher_walk(struct searcher *searcher, const struct function_claim *function,
                   const struct advisor *advisor)
{
    interface_clear(&searcher->scratch);
    searcher->checker.graph.work = 0;
    searcher->checker.advisor = advisor;
    walk_function(&searcher->checker, function, 0);
}

static struct proposed_place *place_of(struct proposed_label *label, const struct typed_place *at)
{
    FOR_EACH (proposed, label->places)
        if (proposed->place.kind == at->kind && proposed->place.area == at->area &&
            proposed->place.offset == at->offset)
            return proposed;

    struct proposed_place *added = ARRAY_PUSH(label->places);

    *added = (struct proposed_place){.place = untyped_place(*at)};
    added->place.undefined = false;
    return added;
}

static bool mark_undefined(struct proposed_label *label, const struct typed_place *at)
{
    if (at->kind == PLACE_REGISTER) {
        bool was_marked = regset_has(label->label.undefined, at->offset);

        label->label.undefined |= REGSET(at->offset);
        return !was_marked;
    }
    struct typed_place *place = &place_of(label, at)->place;
    bool was_marked = place->undefined;

    place->undefined = true;
    return !was_marked;
}

static bool weaken_value(struct searcher *searcher, struct proposed_label *label,
                         const struct label_failure *failure)
{
    struct proposed_place *proposed = place_of(label, &failure->place);

    if (proposed->widenings && proposed->place.type == TYPE_ANY)
        return false;
    /* Several back edges fail against one proposal; they count as one widening. */
    proposed->widenings += proposed->round != searcher->round;
    proposed->round = searcher->round;
    widen_place(&searcher->checker.machine, proposed, failure, searcher->tracks_numbers);
    return true;
}

static void weaken(struct checker *c, const struct label_failure *failure)
{
    struct searcher *searcher = (struct searcher *)c;
    struct proposed_label *label = ARRAY_SEARCH(searcher->labels, &failure->head, position_order);

    if (failure->flags) {
        searcher->has_changed |= failure->flags & ~label->label.flags;
        label->label.flags |= failure->flags;
        return;
    }
    if (failure->found.taint & ~failure->expected.taint & TAINT_UNDEFINED)
        searcher->has_changed |= mark_undefined(label, &failure->place);
    if (!failure->is_only_undefined)
        searcher->has_changed |= weaken_value(searcher, label, failure);
}

/* A loop head drops the bounds, so one that a jump table relies on must become a type. */
static void keep_bounds(struct checker *c, struct position head)
{
    struct searcher *searcher = (struct searcher *)c;
    struct proposed_label *label = ARRAY_SEARCH(searcher->labels, &head, position_order);

    for (enum reg reg = 0; searcher->tracks_numbers && reg < GPR_COUNT; reg++) {
        struct typed_place place = {.kind = PLACE_REGISTER, .offset = reg};

        if (!type_from_bounds(&c->machine, c->machine.state->reg[reg], &place))
            continue;

        struct proposed_place *proposed = place_of(label, &place);

        if (!proposed->widenings) {
            *proposed = (struct proposed_place){.place = place, .widenings = 1};
            searcher->has_changed = true;
        }
    }
}

static int place_order(const void *a, const void *b)
{
    const struct typed_place *first = a, *second = b;

    if (first->kind != second->kind)
        return first->kind - second->kind;
    if (first->area != second->area)
        return first->area - second->area;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static void publish_label(struct certificate *certificate, struct proposed_label *proposal)
{
    struct label_type label = proposal->label;

    label.places.first = certificate->places.count;
    ARRAY_SORT(proposal->places, place_order);
    FOR_EACH (proposed, proposal->places)
        if (proposed->place.kind == PLACE_REGISTER && proposed->place.type == TYPE_ANY)
            label.changed |= REGSET(proposed->place.offset);
        else
            *ARRAY_PUSH(certificate->places) =
                proposed->place.type == TYPE_ANY ? untyped_place(proposed->place) : proposed->place;
    label.places.count = certificate->places.count - label.places.first;
    if (label.changed || label.undefined || label.flags || label.places.count)
        *ARRAY_PUSH(certificate->labels) = label;
}

/* Where the certificate's labels and places ended before this search. */
struct watermark {
    uint32_t labels, places;
};

static struct watermark watermark_of(const struct certificate *certificate)
{
    return (struct watermark){certificate->labels.count, certificate->places.count};
}

static void rewind_to(struct certificate *certificate, struct watermark mark)
{
    certificate->labels.count = mark.labels;
    certificate->places.count = mark.places;
}

static void publish(struct searcher *searcher, struct function_claim *function,
                    struct watermark mark)
{
    rewind_to(searcher->certificate, mark);
    FOR_EACH (label, searcher->labels)
        publish_label(searcher->certificate, label);
    function->labels =
        (struct span){mark.labels, searcher->certificate->labels.count - mark.labels};
}

static void propose_nothing(struct searcher *searcher)
{
    const struct graph *graph = &searcher->checker.graph;

    forget_labels(searcher);
    FOR_EACH (block, graph->blocks)
        if (block->back_edges)
            *ARRAY_PUSH(searcher->labels) = (struct proposed_label){
                .label.head = graph->nodes.items[block->nodes.first].at.start};
    ARRAY_SORT(searcher->labels, position_order);
}

/* False if it gave up. */
static bool find_fixpoint(struct searcher *searcher, struct function_claim *function,
                          struct watermark mark)
{
    struct advisor weakening = {
        .loop = keep_bounds, .label_failure = weaken, .private_escape = searcher->on_escape};

    propose_nothing(searcher);
    for (searcher->round = 1;; searcher->round++) {
        if (searcher->tracks_numbers && searcher->round > RANGE_ROUND_LIMIT)
            return false;
        publish(searcher, function, mark);
        searcher->has_changed = false;
        searcher_walk(searcher, function, &weakening);
        if (!searcher->has_changed)
            return true;
    }
}

void search_labels(struct searcher *searcher, struct function_claim *function)
{
    function->labels = (struct span){0, 0};
    searcher->tracks_numbers = false;
    if (searcher->checker.graph.has_loops)
        find_fixpoint(searcher, function, watermark_of(searcher->certificate));
}

int64_t search_shortfall(struct searcher *searcher, const struct function_claim *function)
{
    int64_t sum = 0;

    searcher_walk(searcher, function, NULL);
    FOR_EACH (site, searcher->scratch.open)
        sum += site->kind != OPEN_LOAD;
    /* An overrun that only ranges reveal is a reason to keep them. */
    FOR_EACH (finding, searcher->scratch.findings)
        sum += finding->kind == FINDING_INDEX_BOUNDS ? -FINDING_WEIGHT : FINDING_WEIGHT;
    return sum;
}

static bool is_range(const struct typed_place *place)
{
    return place->type != TYPE_ANY && (place->kind != PLACE_REGISTER || place->offset != GPR_RSP);
}

struct prunable {
    struct typed_place *place;
    enum place_type type; /* as the search left it */
};

struct pruning {
    struct function_claim *function;
    struct watermark mark;
    int64_t best;
    uint32_t walks_left;
    ARRAY(struct prunable) ranges;
};

/* Forgets these ranges, unless something needs one of them. */
static bool try_without(struct searcher *searcher, struct pruning *pruning, struct span which)
{
    struct prunable *ranges = pruning->ranges.items + which.first;

    for (uint32_t i = 0; i < which.count; i++)
        ranges[i].place->type = TYPE_ANY;
    publish(searcher, pruning->function, pruning->mark);

    bool is_needless = search_shortfall(searcher, pruning->function) <= pruning->best;

    for (uint32_t i = 0; !is_needless && i < which.count; i++)
        ranges[i].place->type = ranges[i].type;
    return is_needless;
}

/* Most ranges prove nothing and only make the certificate longer. Halving finds those that do. */
static void prune(struct searcher *searcher, struct pruning *pruning)
{
    ARRAY(struct span) pending = {0};

    FOR_EACH (label, searcher->labels)
        FOR_EACH (proposed, label->places)
            if (is_range(&proposed->place))
                *ARRAY_PUSH(pruning->ranges) =
                    (struct prunable){&proposed->place, proposed->place.type};
    if (pruning->ranges.items)
        *ARRAY_PUSH(pending) = (struct span){0, pruning->ranges.count};
    for (uint32_t next = 0; next < pending.count && pruning->walks_left; next++) {
        struct span which = pending.items[next];
        uint32_t half = which.count / 2;

        if (next) {
            pruning->walks_left--;
            if (try_without(searcher, pruning, which))
                continue;
        }
        if (half) {
            *ARRAY_PUSH(pending) = (struct span){which.first, half};
            *ARRAY_PUSH(pending) = (struct span){which.first + half, which.count - half};
        }
    }
    ARRAY_FREE(pending);
    ARRAY_FREE(pruning->ranges);
    publish(searcher, pruning->function, pruning->mark);
}

void search_ranges(struct searcher *searcher, struct function_claim *function)
{
    struct span plain_labels = function->labels;
    int64_t plain = search_shortfall(searcher, function);
    struct pruning pruning = {.function = function,
                              .mark = watermark_of(searcher->certificate),
                              .walks_left = PRUNING_WORK / searcher->checker.graph.nodes.count + 2};

    searcher->tracks_numbers = true;
    pruning.best = find_fixpoint(searcher, function, pruning.mark)
                       ? search_shortfall(searcher, function)
                       : plain;
    if (pruning.best < plain) {
        prune(searcher, &pruning);
        return;
    }
    rewind_to(searcher->certificate, pruning.mark);
    function->labels = plain_labels;
}

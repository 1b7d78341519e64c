#include "emit/inference.h"

#include "verifier/base/iberty.h"

/* Signatures are worked out afresh in the first rounds; after those they only weaken. */
enum {
    FREE_ROUNDS = 12,
    ROUND_LIMIT = 48,
    EXPOSURE_LIMIT = 8
};

uint32_t add_signature(struct certificate *certificate, struct signature signature)
{
    *ARRAY_PUSH(certificate->signatures) = signature;
    return certificate->signatures.count - 1;
}

static void observe_access(struct checker *c, const struct access *access)
{
    struct inference *in = inference_of(c);

    survey_access(in, access);
    behaviour_access(in, access);
    if (!is_described_here(in))
        find_final_system_call(in);
    in->reads_table |= !access->writes && access->region > ATOM_GOT_SLOT &&
                       access->region != ATOM_STACK && access->address.index &&
                       access->reach.high == ABI_WORD - 1;
    in->may_gain_from_ranges |= access->writes && access->region > ATOM_GOT_SLOT &&
                                (access->address.index || !access->is_certain);
}

static void observe_jump(struct checker *c, struct value target)
{
    if (!is_described_here(inference_of(c)))
        find_jump_targets(c, target);
}

/* The alignment of what alloca takes is a fact about a number. */
static bool allocates(const struct machine *m)
{
    FOR_EACH (atom, m->atoms)
        if (atom->flags & ATOM_DYNAMIC)
            return true;
    return false;
}

static bool has_vague_number(const struct interface *interface, const struct system_call *call)
{
    for (uint32_t i = 0; i < call->numbers.count; i++)
        if (interface->values.items[call->numbers.first + i].kind != KNOWN_NUMBER)
            return true;
    return !call->numbers.count;
}

/* Counts the calls and system calls of which ranges might tell more. */
static int64_t vagueness(const struct interface *interface)
{
    int64_t sum = 0;

    FOR_EACH (call, interface->system_calls)
        sum += has_vague_number(interface, call);
    FOR_EACH (call, interface->call_sites)
        sum += call_is_indirect(call) && !call->targets.count ? 2 : 0;
    FOR_EACH (value, interface->values)
        sum += value->is_unbounded;
    return sum;
}

static bool has_doubts(const struct interface *interface, bool reads_table)
{
    FOR_EACH (call, interface->system_calls)
        if (has_vague_number(interface, call))
            return true;
    FOR_EACH (site, interface->open)
        if (site->kind == OPEN_INDIRECT_JUMP || site->kind == OPEN_DYNAMIC_STACK ||
            (site->kind == OPEN_INDIRECT_CALL && reads_table))
            return true;
    return interface->findings.count > 1 ||
           (interface->findings.count && interface->findings.items[0].kind != FINDING_FALSE_CLAIM);
}

static void observe(struct inference *in)
{
    static const struct advisor observer = {.access = observe_access,
                                            .private_escape = survey_escape,
                                            .indirect_jump = observe_jump,
                                            .call = behaviour_call,
                                            .passes_alignment = behaviour_passes_alignment,
                                            .leave = behaviour_leave};

    behaviour_begin(in);
    in->reads_table = false;
    in->may_gain_from_ranges =
        in->function->claim.objects.count && in->searcher.checker.graph.has_loops;
    searcher_walk(&in->searcher, &in->function->claim, &observer);
    in->may_gain_from_ranges |= has_doubts(&in->searcher.scratch, in->reads_table);
    in->function->needs_alignment |= in->searcher.checker.machine.relies_on_alignment;
}

/* With no label types, a walk shows where the pointers of each loop start. */
static void observe_first_turns(struct inference *in)
{
    static const struct advisor observer = {.access = note_data_access};

    in->function->claim.labels.count = 0;
    in->function->claim.coarse = false;
    searcher_walk(&in->searcher, &in->function->claim, &observer);
}

static bool has_asm(const struct inference *in)
{
    const struct checker *c = &in->searcher.checker;

    if (!in->function->is_described)
        return true;
    for (uint32_t i = 0; in->certificate->statements.count && i < c->graph.nodes.count; i++)
        if (c->graph.nodes.items[i].transfer != NO_INDEX &&
            c->graph.nodes.items[i].at.decoded.form->control > CONTROL_BRANCH &&
            code_statement_at(&c->code, c->graph.nodes.items[i].at.start))
            return true;
    return false;
}

static void find_labels_and_objects(struct inference *in, bool coarse)
{
    struct function_claim *claim = &in->function->claim;
    unsigned exposures = 0;

    claim->coarse = coarse;
    reset_objects(in, in->function);
    do {
        survey_begin(&in->frame);
        search_labels(&in->searcher, claim);
        observe(in);
    } while (exposures++ < EXPOSURE_LIMIT && expose_escapes(in, claim));
}

/* Ranges cost the checker time, so it is asked to follow them only where they change something. */
static void try_ranges(struct inference *in)
{
    struct searcher *searcher = &in->searcher;
    struct function_claim *claim = &in->function->claim, coarse = *claim;
    int64_t without = coarse.coarse ? search_shortfall(searcher, claim) : 0;
    int64_t vague = vagueness(&searcher->scratch);

    if (coarse.coarse)
        find_labels_and_objects(in, false);
    if (searcher->checker.graph.has_loops)
        search_ranges(searcher, claim);
    if (coarse.coarse && search_shortfall(searcher, claim) == without &&
        vagueness(&searcher->scratch) >= vague && !allocates(&searcher->checker.machine))
        *claim = coarse;
}

static void analyse(struct inference *in, struct draft_function *function, bool only_weakens)
{
    in->function = function;
    reset_objects(in, function);
    if (!searcher_focus(&in->searcher, function->claim.entry))
        return;
    find_dead_ends(in);
    function->is_settled = !has_asm(in);
    if (!function->is_settled)
        observe_first_turns(in);
    find_labels_and_objects(in, function->is_settled);
    if (!function->is_described)
        update_signature(in, only_weakens);
    if (in->may_gain_from_ranges)
        try_ranges(in);
}

/* Callees usually come first in a file, or usually last, so the direction alternates. */
static void run_round(struct inference *in, unsigned round)
{
    uint32_t count = in->functions.count;
    uint32_t sites = in->new_sites.count;

    for (uint32_t i = 0; i < count; i++) {
        struct draft_function *function = &in->functions.items[round % 2 ? count - 1 - i : i];

        if (function->is_settled)
            continue;
        analyse(in, function, round >= FREE_ROUNDS);
        if (in->new_sites.count != sites) {
            function->is_settled = function->is_explored = false;
            sites = in->new_sites.count;
        }
    }
}

static void explore(struct inference *in)
{
    for (unsigned round = 0; round < ROUND_LIMIT; round++) {
        find_called_entries(in);
        in->has_learned = false;
        run_round(in, round);
        if (!in->has_learned && !in->is_late) {
            in->is_late = true;
            run_round(in, round);
        }
        if (!in->has_learned)
            find_taken_entries(in);
        publish_claims(in);
        if (!in->has_learned)
            break;
    }
}

static void add_records(const struct object *object, enum origin origin,
                        struct certificate *certificate)
{
    certificate->records.count = 0;
    for (uint32_t i = 0; i < object->sections.count; i++) {
        const struct section *section = &object->sections.items[i];
        struct position start = {i, 0};

        if (section->code && section->size)
            *ARRAY_PUSH(certificate->records) = (struct record){
                start, section->size, code_digest(object, start, section->size), origin};
    }
}

/* Sites may share a list, so one with repeats is copied and not shortened. */
void sort_targets(struct certificate *certificate, struct span *targets)
{
    if (!targets->count)
        return;

    struct position *list = certificate->targets.items + targets->first;
    uint32_t kept = 1;

    qsort(list, targets->count, sizeof *list, position_order);
    for (uint32_t i = 1; i < targets->count; i++)
        kept += !position_equal(list[i], list[i - 1]);
    if (kept == targets->count)
        return;

    struct span distinct = {certificate->targets.count, kept};

    ARRAY_RESERVE(certificate->targets, (size_t)distinct.first + kept);
    list = certificate->targets.items + targets->first;
    for (uint32_t i = 0; i < targets->count; i++)
        if (!i || !position_equal(list[i], list[i - 1]))
            certificate->targets.items[certificate->targets.count++] = list[i];
    *targets = distinct;
}

static void take_draft(struct inference *in)
{
    struct certificate *certificate = in->certificate;

    FOR_EACH (site, certificate->sites)
        sort_targets(certificate, &site->targets);
    FOR_EACH (statement, certificate->statements)
        sort_targets(certificate, &statement->labels);
    ARRAY_SORT(certificate->statements, position_order);
    FOR_EACH (given, certificate->functions) {
        struct draft_function function = {
            .claim = *given, .given_objects = given->objects, .is_described = given->from_c};

        function.claim.signature = add_signature(certificate, *signature_of(in, given));
        if (code_contains(&in->searcher.checker.code, given->entry))
            *ARRAY_PUSH(in->functions) = function;
    }
    publish_claims(in);
}

/* Compilers sign their work there. */
static bool has_comment_section(const struct object *object)
{
    FOR_EACH (section, object->sections)
        if (!strcmp(section->name, ".comment"))
            return true;
    return false;
}

static void inference_free(struct inference *in)
{
    ARRAY_FREE(in->functions);
    ARRAY_FREE(in->new_sites);
    ARRAY_FREE(in->aligned_callees);
    ARRAY_FREE(in->read_as_data);
    ARRAY_FREE(in->frame.escapes);
    ARRAY_FREE(in->frame.saves);
    ARRAY_FREE(in->frame.copied_levels);
    ARRAY_FREE(in->frame.rsp_copies);
    free(in->never_returns);
    searcher_free(&in->searcher);
}

bool infer_certificate(const struct object *object, struct decoder *decoder, enum origin origin,
                       known_flags_function *known_flags, void *context,
                       struct certificate *certificate, struct error *error)
{
    struct inference in = {.object = object,
                           .certificate = certificate,
                           .known_flags = known_flags,
                           .context = context};

    if (!searcher_init(&in.searcher, object, decoder, certificate, error))
        return false;
    in.is_foreign_output = origin != ORIGIN_COMPILED && has_comment_section(object);
    in.searcher.on_escape = survey_escape;
    in.never_returns = xcalloc(object->symbols.count, sizeof *in.never_returns);
    add_records(object, origin, certificate);
    take_draft(&in);
    find_named_entries(&in);
    drop_implied_calls(&in);
    explore(&in);
    propagate_alignment(&in);
    inference_free(&in);
    return true;
}

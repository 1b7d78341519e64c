/* Claims about calls: those that assembly needs, and those that the checker can do without. */
#include "emit/inference.h"

#include "verifier/base/iberty.h"

#include <sys/syscall.h>

static const struct transfer *transfer_of(const struct graph *graph, const struct node *node)
{
    return node->transfer == NO_INDEX ? NULL : &graph->transfers.items[node->transfer];
}

/* Whether nothing but padding lies between the node and the end of its function. */
static bool is_last(const struct graph *graph, const struct node *node)
{
    for (;;) {
        const struct transfer *transfer = transfer_of(graph, node);

        if (transfer && transfer->falls_off)
            return true;
        if (transfer && transfer->next != node - graph->nodes.items + 1)
            return false;
        if (!((++node)->at.decoded.form->classes & CLASS_PADDING))
            return false;
    }
}

/* If the frame has another shape just after a call, the code there belongs to another path. */
static bool frame_changes_after(struct checker *c, const struct node *call)
{
    const struct unwind_row *row = unwind_row_at(&c->unwind, call->at.start);

    if (!row)
        return false;

    struct unwind_rule before = row->cfa;

    row = unwind_row_at(&c->unwind, instruction_end(&call->at));
    return row && (row->cfa.base != before.base || row->cfa.offset != before.offset);
}

static void add_site(struct inference *in, const struct node *node, enum site_kind kind,
                     uint32_t signature)
{
    *ARRAY_PUSH(in->new_sites) = (struct site_claim){
        .end = instruction_end(&node->at), .kind = kind, .signature = signature};
    in->has_learned = true;
}

static unsigned flags_of_unknown_callee(struct inference *in, const struct node *node,
                                        const struct transfer *call)
{
    struct checker *c = &in->searcher.checker;
    uint32_t symbol = call->callee.symbol;
    bool ends =
        call->kind == TRANSFER_CALL && (is_last(&c->graph, node) || frame_changes_after(c, node));

    if (symbol == NO_INDEX)
        return ends ? SIGNATURE_NORETURN : 0;
    in->never_returns[symbol] |= ends;
    return in->known_flags(in->object->symbols.items[symbol].name, in->context) |
           (in->never_returns[symbol] ? SIGNATURE_NORETURN : 0);
}

static void describe_unknown_call(struct inference *in, const struct node *node,
                                  const struct transfer *call)
{
    struct signature signature = signature_unknown;
    unsigned flags = flags_of_unknown_callee(in, node, call);

    signature.flags |= flags;
    if (flags)
        add_site(in, node, SITE_CALL, add_signature(in->certificate, signature));
}

void find_dead_ends(struct inference *in)
{
    const struct graph *graph = &in->searcher.checker.graph;
    const struct node *first = graph->nodes.items;
    uint32_t signatures = in->certificate->signatures.count;

    /* GCC emits no instruction at all for a function that is wholly unreachable. */
    if (in->function->is_described && first->at.decoded.form->classes & CLASS_PADDING &&
        is_last(graph, first))
        add_site(in, first, SITE_DEAD_END, 0);
    FOR_EACH (node, graph->nodes) {
        const struct transfer *transfer = transfer_of(graph, node);

        if (!transfer)
            continue;
        if (node->at.decoded.form->control == CONTROL_PAUSE && is_last(graph, node))
            add_site(in, node, SITE_DEAD_END, 0);
        if (transfer->signature == &signature_unknown)
            describe_unknown_call(in, node, transfer);
    }
    /* The graph points at signatures, which may have moved. */
    if (in->certificate->signatures.count != signatures)
        searcher_focus(&in->searcher, in->function->claim.entry);
}

/* Linux's exit, exit_group and rt_sigreturn. */
static bool is_final_system_call(struct value number)
{
    return value_is_constant(number) &&
           (number.offset == SYS_exit || number.offset == SYS_exit_group ||
            number.offset == SYS_rt_sigreturn);
}

void find_final_system_call(struct inference *in)
{
    const struct checker *c = &in->searcher.checker;
    const struct form *form = c->node->at.decoded.form;

    if (form->uop_count && form->uops[0].kind == UOP_LEAVE_PROGRAM &&
        is_final_system_call(c->machine.state->reg[GPR_RAX]) && is_last(&c->graph, c->node))
        add_site(in, c->node, SITE_DEAD_END, 0);
}

static bool same_passing(const struct passing *a, const struct passing *b)
{
    return a->registers == b->registers && !memcmp(a->size, b->size, sizeof a->size);
}

/* Whether a call may as well be taken to have been made with `implied`. */
static bool is_implied(const struct signature *call, const struct signature *implied)
{
    unsigned differences = (call->flags ^ implied->flags) & ~SIGNATURE_ALIGNED;
    struct error unused;

    return !differences && same_passing(&call->arguments, &implied->arguments) &&
           signature_fits(call, implied, &unused);
}

struct first_call {
    uint32_t section; /* plus 1 */
    uint32_t signature;
};

/* The first call to an import in a section stands for those that are like it. */
static bool is_like_import(struct inference *in, const struct node *node,
                           const struct site_claim *site, struct first_call *first)
{
    struct certificate *certificate = in->certificate;
    const struct relocation *relocation =
        node->at.on_immediate ? node->at.on_immediate : node->at.on_displacement;

    if (first->section != site->end.section + 1) {
        *first = (struct first_call){site->end.section + 1, site->signature};
        *ARRAY_PUSH(certificate->imports) =
            (struct import_claim){{site->end.section, relocation->offset}, site->signature};
    }
    const struct signature *call = &certificate->signatures.items[site->signature];
    const struct signature *import = &certificate->signatures.items[first->signature];

    return is_implied(call, import) && call->stack_bytes == import->stack_bytes &&
           call->clobbers == import->clobbers;
}

/* A claimed call, with the instruction that makes it. */
struct claimed_call {
    struct position end;
    struct node node;
    struct callee callee;
    uint32_t site;
};

static bool is_needless(struct inference *in, const struct claimed_call *call,
                        struct first_call *firsts)
{
    const struct certificate *certificate = in->certificate;
    const struct site_claim *site = &certificate->sites.items[call->site];

    if (call->callee.function == NO_INDEX)
        return call->callee.symbol != NO_INDEX &&
               is_like_import(in, &call->node, site, &firsts[call->callee.symbol]);

    const struct draft_function *callee = &in->functions.items[call->callee.function];

    return callee->is_described && is_implied(&certificate->signatures.items[site->signature],
                                              signature_of(in, &callee->claim));
}

static bool may_return(const struct graph *graph)
{
    FOR_EACH (transfer, graph->transfers)
        if (transfer_may_return(transfer))
            return true;
    return false;
}

void drop_implied_calls(struct inference *in)
{
    struct certificate *certificate = in->certificate;
    struct checker *c = &in->searcher.checker;
    ARRAY(struct claimed_call) calls = {0};

    FOR_EACH (function, in->functions) {
        if (!function->is_described || !searcher_focus(&in->searcher, function->claim.entry))
            continue;
        /* Another unit may declare what GCC has not found out here. */
        if (!may_return(&c->graph))
            signature_of(in, &function->claim)->flags |= SIGNATURE_NORETURN;
        FOR_EACH (node, c->graph.nodes) {
            const struct transfer *transfer = transfer_of(&c->graph, node);
            struct position end = instruction_end(&node->at);
            const struct site_claim *site = transfer && transfer->signature
                                                ? code_claims_at(&c->code, end).of[SITE_CALL]
                                                : NULL;

            if (site)
                *ARRAY_PUSH(calls) = (struct claimed_call){end, *node, transfer->callee,
                                                           site - certificate->sites.items};
        }
    }
    struct first_call *firsts = xcalloc(in->object->symbols.count, sizeof *firsts);

    ARRAY_SORT(calls, position_order);
    FOR_EACH (call, calls)
        /* No instruction ends at offset 0, and publishing drops such a claim. */
        if (certificate->sites.items[call->site].end.offset && is_needless(in, call, firsts))
            certificate->sites.items[call->site].end.offset = 0;
    free(firsts);
    ARRAY_FREE(calls);
    publish_claims(in);
}

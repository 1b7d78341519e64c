/* The signatures of assembly functions, from what they do; and which functions need an aligned
   stack. */
#include "emit/inference.h"

/* Further up than this, a store is a fault and not an argument. */
enum {
    STACK_ARGUMENT_LIMIT = 4096
};

void behaviour_begin(struct inference *in)
{
    in->behaviour = (struct signature){.flags = SIGNATURE_UNTYPED | SIGNATURE_NORETURN};
    in->function->needs_alignment = false;
    in->function->aligned_calls = (struct span){in->aligned_callees.count, 0};
}

static void need_stack_bytes(struct signature *behaviour, int64_t bytes)
{
    if (bytes > behaviour->stack_bytes && bytes <= STACK_ARGUMENT_LIMIT)
        behaviour->stack_bytes = bytes;
}

void behaviour_access(struct inference *in, const struct access *access)
{
    if (access->writes && access->region == ATOM_STACK && access->place.area == ATOM_CFA &&
        range_is_exact(access->place.offset) && access->is_certain)
        need_stack_bytes(&in->behaviour,
                         wrapping_add(access->place.offset.low, access->reach.high + 1));
}

void behaviour_call(struct checker *c, const struct transfer *call, const struct callee *callee)
{
    struct inference *in = inference_of(c);

    if (callee->function == NO_INDEX)
        return;

    struct draft_function *routine = &in->functions.items[callee->function];

    if (call->kind == TRANSFER_TAIL_CALL)
        need_stack_bytes(&in->behaviour, signature_of(in, &routine->claim)->stack_bytes);
    if (c->machine.state->x87_depth > 0 && !routine->is_public && !routine->is_described &&
        !routine->takes_x87)
        routine->takes_x87 = in->has_learned = true;
}

void behaviour_leave(struct checker *c, const struct signature *callee)
{
    struct signature *behaviour = &inference_of(c)->behaviour;
    const struct state *s = c->machine.state;

    behaviour->flags &= ~SIGNATURE_NORETURN;
    /* A jump whose targets are yet to be found would seem to lose every saved register. */
    if (callee && !value_alike(s->reg[GPR_RSP], value_of_entry_register(GPR_RSP)))
        return;
    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        if (reg != GPR_RSP && !value_alike(s->reg[reg], value_of_entry_register(reg)))
            behaviour->clobbers |= REGSET(reg);
    if (callee) {
        behaviour->clobbers |= callee->clobbers;
        behaviour->flags |= callee->flags & SIGNATURE_RETURNS_TWICE;
        need_stack_bytes(behaviour, callee->stack_bytes);
    }
    int results = callee ? callee->x87_results : s->x87_depth;

    if (!callee && s->x87_depth == X87_DEPTH_UNKNOWN)
        results = X87_RESULTS_UNKNOWN;
    /* A complex long double takes two; any more is a fault. */
    if (results > behaviour->x87_results && (results <= 2 || results == X87_RESULTS_UNKNOWN))
        behaviour->x87_results = results;
}

/* A profiling hook or a TLS descriptor's resolver is slipped in where no call was planned: it keeps
   the argument registers, and takes the stack as it finds it. */
static bool is_hook_convention(regset clobbers)
{
    return !(clobbers & ABI_INTEGER_ARGUMENTS);
}

void behaviour_passes_alignment(struct checker *c, const struct callee *callee,
                                const struct signature *call)
{
    struct inference *in = inference_of(c);

    if (callee->function == NO_INDEX) {
        in->function->needs_alignment |= !is_hook_convention(call->clobbers);
        return;
    }
    *ARRAY_PUSH(in->aligned_callees) = in->certificate->functions.items[callee->function].entry;
    in->function->aligned_calls.count++;
}

static regset vectors_written(const struct graph *graph)
{
    regset written = 0;

    FOR_EACH (node, graph->nodes)
        written |= node->at.decoded.form->writes;
    FOR_EACH (transfer, graph->transfers)
        if (transfer->signature)
            written |= transfer->signature->clobbers;
    return written & ~REGSET_GPRS;
}

void update_signature(struct inference *in, bool only_weakens)
{
    const struct checker *c = &in->searcher.checker;
    const struct draft_function *function = in->function;
    struct signature *signature = signature_of(in, &function->claim);
    struct signature found = in->behaviour;

    found.clobbers |= vectors_written(&c->graph);
    if (function->takes_x87)
        found.flags |= SIGNATURE_UNPROTOTYPED;
    if (only_weakens) {
        found.clobbers |= signature->clobbers | ABI_CLOBBERED;
        found.flags &= signature->flags | ~SIGNATURE_NORETURN;
        need_stack_bytes(&found, signature->stack_bytes);
    }
    if (function->is_public || *code_mark(&c->code, function->claim.entry) & MARK_TAKEN)
        found.clobbers = ABI_CLOBBERED;
    if (signature_equal(signature, &found))
        return;
    *signature = found;
    in->has_learned = true;
}

struct aligned_call {
    struct position callee;
    uint32_t caller;
};

void propagate_alignment(struct inference *in)
{
    ARRAY(struct aligned_call) calls = {0};
    ARRAY(uint32_t) needy = {0};

    for (uint32_t i = 0; i < in->functions.count; i++) {
        struct span callees = in->functions.items[i].aligned_calls;

        for (uint32_t j = 0; j < callees.count; j++)
            *ARRAY_PUSH(calls) =
                (struct aligned_call){in->aligned_callees.items[callees.first + j], i};
        if (in->functions.items[i].needs_alignment)
            *ARRAY_PUSH(needy) = i;
    }
    ARRAY_SORT(calls, position_order);
    for (uint32_t next = 0; next < needy.count; next++) {
        const struct function_claim *callee = &in->functions.items[needy.items[next]].claim;
        const struct aligned_call *call = ARRAY_SEARCH(calls, &callee->entry, position_order);

        signature_of(in, callee)->flags |= SIGNATURE_ALIGNED;
        while (call && call > calls.items && position_equal(call[-1].callee, callee->entry))
            call--;
        for (; call && call < calls.items + calls.count &&
               position_equal(call->callee, callee->entry);
             call++)
            if (!in->functions.items[call->caller].needs_alignment) {
                in->functions.items[call->caller].needs_alignment = true;
                *ARRAY_PUSH(needy) = call->caller;
            }
    }
    ARRAY_FREE(calls);
    ARRAY_FREE(needy);
}

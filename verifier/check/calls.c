/* The rules for calls, tail calls and returns. */
#include "verifier/check/checker.h"
#include "verifier/domain/call.h"
#include "verifier/domain/slots.h"

#include <inttypes.h>

bool check_stack_is_known(struct checker *c)
{
    if (stack_area(&c->machine, c->machine.state))
        return true;
    report(c, FINDING_STACK_LOST, SEVERITY_UNPROVED, NULL);
    return false;
}

/* Vector registers have no values here, so one that must be kept must never be written. */
void check_vectors_kept(struct checker *c, regset written)
{
    regset lost = written & ~REGSET_GPRS & ~c->signature->clobbers;

    if (lost && !(c->signature->flags & SIGNATURE_NORETURN))
        report(c, FINDING_NOT_RESTORED, SEVERITY_VIOLATED,
               "%s is written, though callers rely on it", reg_name(regset_take(&lost)));
}

static void check_direction_and_x87(struct checker *c, int x87_depth)
{
    const struct state *s = c->machine.state;

    if (s->direction != DIRECTION_UP)
        reject(c, FINDING_DIRECTION_FLAG);
    if (s->x87_depth == X87_DEPTH_VARIES)
        report(c, FINDING_X87_STACK, SEVERITY_VIOLATED,
               "pushes and pops do not match, or MMX code has no emms");
    else if (s->x87_depth == X87_DEPTH_UNKNOWN || x87_depth == X87_RESULTS_UNKNOWN)
        leave_open(c, OPEN_X87);
    else if (s->x87_depth != x87_depth)
        report(c, FINDING_X87_STACK, SEVERITY_VIOLATED, "it holds %d values, not %d", s->x87_depth,
               x87_depth);
}

static void check_defined(struct checker *c, regset registers)
{
    unsigned taint = 0;

    for (registers &= REGSET_GPRS; registers;)
        taint |= c->machine.state->reg[regset_take(&registers)].taint;
    if (taint)
        leave_open(c, OPEN_UNINITIALIZED);
}

/* `popped` is how much of the caller's stack has been given back. */
static bool check_balanced(struct checker *c, int64_t popped)
{
    struct value rsp = c->machine.state->reg[GPR_RSP];
    int64_t excess = wrapping_subtract(rsp.offset, popped - ABI_WORD);

    if (!check_stack_is_known(c))
        return false;
    if (rsp.base != ATOM_CFA)
        report(c, FINDING_STACK_UNBALANCED, SEVERITY_VIOLATED,
               "rsp is not restored on every path to here");
    else if (excess)
        report(c, FINDING_STACK_UNBALANCED, SEVERITY_VIOLATED, "rsp is off by %" PRId64 " bytes",
               excess);
    return rsp.base == ATOM_CFA && !excess;
}

static void check_return_address(struct checker *c)
{
    struct value saved = slots_read(&c->machine, c->machine.state, ATOM_CFA, -ABI_WORD, ABI_WORD);

    if (!value_alike(saved, value_at(ATOM_RETURN_ADDRESS, 0)))
        reject(c, FINDING_RETURN_ADDRESS);
}

/* `yet_to_clobber` are those of a tail call's callee. */
static void check_restored(struct checker *c, regset yet_to_clobber)
{
    regset kept = REGSET_GPRS & ~REGSET(GPR_RSP) & ~c->signature->clobbers;

    if (c->signature->flags & SIGNATURE_NORETURN)
        reject(c, FINDING_NORETURN_RETURNS);
    while (kept) {
        enum reg reg = regset_take(&kept);

        if (regset_has(yet_to_clobber, reg) ||
            !value_alike(c->machine.state->reg[reg], value_of_entry_register(reg)))
            report(c, FINDING_NOT_RESTORED, SEVERITY_VIOLATED,
                   "%s does not hold the caller's value", reg_name(reg));
    }
    check_vectors_kept(c, yet_to_clobber);
}

static void check_results(struct checker *c)
{
    ADVISE(c, leave, NULL);
    check_restored(c, 0);
    check_direction_and_x87(c, c->signature->x87_results);
    check_defined(c, c->signature->results.registers);
}

void check_return(struct checker *c, const struct node *node)
{
    const struct placed_instruction *at = &node->at;

    if (at->on_immediate || (at->decoded.form->immediate.size && at->decoded.immediate))
        report(c, FINDING_STACK_UNBALANCED, SEVERITY_VIOLATED, "it pops its caller's arguments");
    if (!check_balanced(c, 0)) {
        ADVISE(c, leave, NULL);
        return;
    }
    check_return_address(c);
    check_results(c);
}

/* A pointer whose value is known is as good as a direct call. */
static struct callee resolve_callee(struct checker *c, const struct transfer *call)
{
    struct machine *m = &c->machine;
    struct callee callee = call->callee;
    struct value target = m->temporary[0];

    if (callee.symbol != NO_INDEX || callee.position.section != NO_INDEX)
        return callee;
    if (target.taint)
        leave_open(c, OPEN_UNINITIALIZED);
    if (value_region(m, target) == ATOM_SYMBOL && !target.index && !target.offset) {
        callee.symbol = atom_of(m, target.base)->owner;
    } else {
        target = value_in_section(m, target);
        callee.position = code_position_of(c, target);
        if (callee.position.section == NO_INDEX)
            check_unknown_callee(c, target);
        else
            callee.function = code_function_at(&c->code, callee.position);
    }
    settle(c, OPEN_INDIRECT_CALL, callee.symbol != NO_INDEX || callee.function != NO_INDEX);
    return callee;
}

static const struct signature *definition_of(const struct checker *c, const struct callee *callee)
{
    const struct certificate *certificate = c->code.certificate;

    if (callee->function == NO_INDEX)
        return NULL;
    return &certificate->signatures.items[certificate->functions.items[callee->function].signature];
}

/* Says whether the callee gets a stack that is known to be aligned. */
static bool passes_alignment(struct checker *c, const struct transfer *call,
                             const struct callee *callee)
{
    int64_t pushed = call->kind == TRANSFER_TAIL_CALL ? ABI_WORD : 0;
    bool by_caller;

    if (!is_stack_aligned(c, value_plus(c->machine.state->reg[GPR_RSP], pushed),
                          ABI_STACK_ALIGNMENT, &by_caller))
        return false;
    if (by_caller)
        ADVISE(c, passes_alignment, callee, call->signature);
    return !by_caller || c->signature->flags & SIGNATURE_ALIGNED;
}

static void check_local_callee(struct checker *c, const struct signature *call,
                               const struct signature *definition, uint32_t stack_bytes)
{
    struct error difference;

    if (call != definition && !signature_fits(call, definition, &difference))
        report(c, FINDING_CALL_MISMATCH,
               definition->stack_bytes <= stack_bytes &&
                       signature_only_lacks_narrowing(call, definition)
                   ? SEVERITY_WARNING
                   : SEVERITY_VIOLATED,
               "%s", difference.text);
    else if (definition->stack_bytes > stack_bytes)
        report(c, FINDING_CALL_MISMATCH, SEVERITY_VIOLATED,
               "the callee has %" PRIu32 " bytes of stack arguments, and gets %" PRIu32,
               definition->stack_bytes, stack_bytes);
}

static void note_call(struct checker *c, const struct transfer *call, const struct callee *callee)
{
    struct interface *interface = c->interface;

    note_reference(c, callee, true);
    interface->references.items[interface->references.count - 1].is_unavoidable =
        c->always_reached && !call->edges.count &&
        c->node->at.decoded.form->control != CONTROL_BRANCH;
}

/* Discharges now what this object decides, and leaves the rest to the link. */
static void check_callee(struct checker *c, const struct transfer *call, uint32_t stack_bytes)
{
    struct callee callee = resolve_callee(c, call);
    const struct signature *definition = definition_of(c, &callee);
    bool is_tail = call->kind == TRANSFER_TAIL_CALL;
    bool is_aligned = passes_alignment(c, call, &callee);
    bool needs_alignment = call->signature->flags & (SIGNATURE_ALIGNED | SIGNATURE_UNTYPED);

    /* A local routine may take values on the x87 stack, if it is checked with the depth unknown. */
    bool takes_x87 = definition && callee.symbol == NO_INDEX && signature_takes_x87(definition);

    ADVISE(c, call, call, &callee);
    note_call_site(c, call, &callee);
    check_direction_and_x87(c, takes_x87 ? X87_RESULTS_UNKNOWN : 0);
    check_defined(c, call->signature->arguments.registers);
    if (callee.symbol != NO_INDEX) {
        *ARRAY_PUSH(c->interface->calls) = (struct call_obligation){
            c->here, callee.symbol, call->signature, stack_bytes, !is_aligned, is_tail};
        note_call(c, call, &callee);
        return;
    }
    if (definition) {
        check_local_callee(c, call->signature, definition, stack_bytes);
        note_call(c, call, &callee);
        needs_alignment = definition->flags & SIGNATURE_ALIGNED;
    } else if (callee.position.section != NO_INDEX) {
        report(c, FINDING_BAD_TARGET, SEVERITY_VIOLATED, "its target is not a checked entry");
    }
    if (needs_alignment && !is_aligned && stack_area(&c->machine, c->machine.state))
        report(c, FINDING_STACK_MISALIGNED, SEVERITY_VIOLATED,
               "the callee needs a stack that is aligned to 16 bytes");
}

/* A save, a copy of the flags, or an address above the locals, from which rsp may be restored. */
static bool is_needed_later(const struct machine *m, const struct slot *slot, int64_t top)
{
    struct value value = slot->value;

    if (atom_of(m, value.base)->kind == ATOM_STACK)
        return value.base != slot->area || value.offset >= top;
    return value_is_saved(value, ABI_CALLEE_SAVED) ||
           (atom_of(m, value.base)->zero_bits && range_is_all(atom_of(m, value.base)->range));
}

/* Nothing says how many arguments assembly passes, so the callee is allowed all of the frame up
   to the first thing that the function cannot do without. */
static uint32_t spare_stack_bytes(const struct machine *m)
{
    const struct state *s = m->state;
    struct value rsp = s->reg[GPR_RSP];
    int64_t top = rsp.base == ATOM_CFA ? -ABI_WORD : 0;

    for (const struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++)
        if (slot->area == rsp.base && slot->offset >= rsp.offset && is_needed_later(m, slot, top))
            top = slot->offset;
    return top > rsp.offset && rsp.offset >= FRAME_OFFSETS.low ? top - rsp.offset : 0;
}

static bool is_untyped_call(const struct checker *c, const struct transfer *call)
{
    return call->signature->flags & SIGNATURE_UNTYPED &&
           call->signature != definition_of(c, &call->callee);
}

static bool has_unknown_x87_results(const struct checker *c, const struct transfer *call)
{
    return is_untyped_call(c, call) || call->signature->x87_results == X87_RESULTS_UNKNOWN;
}

static void check_arguments_fit(struct checker *c, int64_t stack_bytes)
{
    const struct machine *m = &c->machine;
    struct value rsp = m->state->reg[GPR_RSP];
    struct range end = range_add(range_of(rsp.offset), range_of(stack_bytes));

    if (stack_lift(m, rsp.base, end, ATOM_CFA).high > c->signature->stack_bytes)
        report(c, FINDING_FRAME_BOUNDS, SEVERITY_VIOLATED,
               "the callee may write the caller's frame");
}

void check_call(struct checker *c, const struct transfer *call)
{
    struct machine *m = &c->machine;
    const struct signature *callee = call->signature;
    uint32_t stack_bytes = callee->stack_bytes;

    if (check_stack_is_known(c)) {
        if (is_untyped_call(c, call))
            stack_bytes = spare_stack_bytes(m);
        check_arguments_fit(c, stack_bytes);
    }
    check_callee(c, call, stack_bytes);
    if (!(callee->flags & SIGNATURE_NORETURN))
        check_vectors_kept(c, callee->clobbers);
    if (c->graph.resumes)
        check_resumable(c);
    step_call(m, callee, stack_bytes);
    /* Code that never touches the x87 is taken to call nothing that leaves a value there. */
    if (has_unknown_x87_results(c, call))
        m->state->x87_depth = c->graph.uses_x87 ? X87_DEPTH_UNKNOWN : 0;
    if (callee->flags & SIGNATURE_RETURNS_TWICE)
        step_second_return(c);
}

static void check_tail_results(struct checker *c, const struct transfer *call)
{
    const struct signature *own = c->signature, *callee = call->signature;

    if (callee->flags & SIGNATURE_RETURNS_TWICE && !(own->flags & SIGNATURE_RETURNS_TWICE))
        report(c, FINDING_CALL_MISMATCH, SEVERITY_VIOLATED, "the callee returns twice");
    if (has_unknown_x87_results(c, call) || own->x87_results == X87_RESULTS_UNKNOWN) {
        if (own->x87_results)
            leave_open(c, OPEN_X87);
    } else if (callee->x87_results != own->x87_results) {
        report(c, FINDING_X87_STACK, SEVERITY_VIOLATED, "the callee leaves %d values, not %d",
               callee->x87_results, own->x87_results);
    }
    if (!(callee->flags & SIGNATURE_UNTYPED))
        check_defined(c, own->results.registers & ~callee->clobbers);
}

void check_tail_call(struct checker *c, const struct transfer *call)
{
    struct machine *m = &c->machine;
    const struct signature *callee = call->signature;
    bool is_computed = call->callee.symbol == NO_INDEX && call->callee.function == NO_INDEX;
    uint32_t stack_bytes =
        is_untyped_call(c, call) ? c->signature->stack_bytes : callee->stack_bytes;

    if (is_computed && value_alike(m->temporary[0], value_at(ATOM_RETURN_ADDRESS, 0))) {
        /* A return, spelled as pop and jmp. */
        if (check_balanced(c, ABI_WORD))
            check_results(c);
        return;
    }
    if (is_computed)
        ADVISE(c, indirect_jump, value_in_section(m, m->temporary[0]));
    /* Only a compiler knows that a jump is a call. */
    if (is_computed && callee->flags & SIGNATURE_UNTYPED &&
        (m->temporary[0].index || value_region(m, m->temporary[0]) < ATOM_SYMBOL))
        leave_open(c, OPEN_INDIRECT_JUMP);
    check_callee(c, call, stack_bytes);
    if (callee->flags & SIGNATURE_NORETURN) {
        if (check_stack_is_known(c) && stack_bytes)
            check_arguments_fit(c, ABI_WORD + (int64_t)stack_bytes);
        return;
    }
    /* A jump onto another stack, as in longjmp, is no return to this function's caller. */
    if (!check_stack_is_known(c))
        return;
    ADVISE(c, leave, callee);
    if (!check_balanced(c, 0))
        return;
    if (stack_bytes > c->signature->stack_bytes)
        report(c, FINDING_FRAME_BOUNDS, SEVERITY_VIOLATED,
               "the callee may write the caller's frame");
    pass_arguments(m, callee, ABI_WORD, stack_bytes);
    check_return_address(c);
    check_restored(c, callee->clobbers);
    check_tail_results(c, call);
}

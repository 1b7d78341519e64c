/* The rules for coming back to a frame other than by a return: exceptions and longjmp. */
#include "verifier/check/checker.h"
#include "verifier/domain/slots.h"

static struct value word_at(const struct machine *m, struct value address)
{
    if (value_region(m, address) != ATOM_STACK || address.index ||
        !range_within(range_of(address.offset), FRAME_OFFSETS))
        return value_unknown(0);
    return slots_read(m, m->state, address.base, address.offset, ABI_WORD);
}

/* What the unwinder would recover by a rule; `same` is what the register holds now. */
static struct value recover(const struct machine *m, struct unwind_rule rule, struct value same)
{
    switch (rule.kind) {
    case UNWIND_SAME:
        return same;
    case UNWIND_AT_CFA:
        return word_at(m, value_at(ATOM_CFA, rule.offset));
    case UNWIND_AT_REGISTER:
        return word_at(m, value_plus(m->state->reg[rule.base], rule.offset));
    case UNWIND_REGISTER:
        return value_plus(m->state->reg[rule.base], rule.offset);
    default:
        return value_unknown(0);
    }
}

/* Most saves lie in the first few slots, in the order of their offsets. */
static bool recovers(const struct machine *m, struct unwind_rule rule, struct value same,
                     struct value wanted)
{
    const struct state *s = m->state;
    uint32_t guess = (uint32_t)(-(rule.offset / ABI_WORD) - 1);

    if (rule.kind == UNWIND_AT_CFA && guess < s->slot_count && s->slots[guess].area == ATOM_CFA &&
        s->slots[guess].offset == rule.offset && s->slots[guess].size == ABI_WORD)
        return value_alike(s->slots[guess].value, wanted);
    return value_alike(recover(m, rule, same), wanted);
}

static bool row_describes_frame(const struct checker *c, const struct unwind_row *row)
{
    const struct machine *m = &c->machine;
    struct value nothing = value_unknown(0);

    if (!recovers(m, row->cfa, nothing, value_at(ATOM_CFA, 0)))
        return false;
    if (row->return_address.kind == UNWIND_UNDEFINED)
        return true;
    for (regset kept = ABI_CALLEE_SAVED & ~c->signature->clobbers; kept;) {
        enum reg reg = regset_take(&kept);

        if (!recovers(m, row->saved[reg], m->state->reg[reg], value_of_entry_register(reg)))
            return false;
    }
    return recovers(m, row->return_address, nothing, value_at(ATOM_RETURN_ADDRESS, 0));
}

uint32_t check_unwinding(struct checker *c, const struct node *call, bool has_landing_pad)
{
    struct position end = instruction_end(&call->at);
    const struct unwind_row *row =
        unwind_row_at(&c->unwind, (struct position){end.section, end.offset - 1});

    /* With no entry for it, the unwinder stops here. */
    if (!row)
        return 0;

    bool is_right = row_describes_frame(c, row);

    if (!is_right && has_landing_pad)
        reject(c, FINDING_BAD_UNWIND);
    settle(c, OPEN_UNWIND, is_right && !c->unwind.unknown_handlers);
    return row->argument_bytes;
}

static bool is_pinned(const struct checker *c, const struct slot *slot)
{
    FOR_EACH (pin, c->pins)
        if (pin->area == slot->area && pin->offset == slot->offset)
            return true;
    return false;
}

/* Any call may end in a longjmp, so a save that is there at one call must be there at all later
   ones. Once a loop has begun, an earlier call may run later too, and no more saves qualify. */
void check_resumable(struct checker *c)
{
    const struct machine *m = &c->machine;
    const struct state *s = m->state;

    for (uint32_t i = 0; !c->has_all_pins && c->pins.count < GPR_COUNT && i < s->slot_count; i++)
        if (slot_is_save(s, &s->slots[i]) && !is_pinned(c, &s->slots[i]))
            *ARRAY_PUSH(c->pins) = s->slots[i];
    c->has_all_pins = c->has_met_loop;
    FOR_EACH (pin, c->pins)
        if (!value_alike(word_at(m, value_at(pin->area, pin->offset)), pin->value) ||
            stack_may_be_below(m, s, pin->area, pin->offset, 0))
            report(c, FINDING_FRAME_BOUNDS, SEVERITY_VIOLATED,
                   "a longjmp from this call would find a saved register gone");
}

void step_second_return(struct checker *c)
{
    struct machine *m = &c->machine;
    struct state *s = m->state;
    bool keeps_address = false;

    for (struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++) {
        if (is_pinned(c, slot))
            continue;
        /* rsp may be restored from one of these; that they are not written again is left open. */
        if (value_region(m, slot->value) == ATOM_STACK)
            keeps_address = true;
        else
            slot->value = value_unknown(slot->value.taint & TAINT_UNDEFINED);
    }
    if (keeps_address)
        leave_open(c, OPEN_NONLOCAL_JUMP);
}

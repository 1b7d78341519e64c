/* Writing down calls, system calls and stores of pointers, with what is known of their values.
 * Trails are followed at the end of the walk, since a later back edge may add to one. */
#include "verifier/check/checker.h"
#include "verifier/domain/bounds.h"
#include "verifier/domain/trail.h"

enum {
    I386_SYSTEM_CALL_VECTOR = 0x80,
    NUMBER_RANGE_LIMIT = 64 /* a wider range of system calls says nothing worth keeping */
};

static inline void await(struct checker *c, uint32_t owner, unsigned role, uint32_t trail)
{
    if (trail)
        *ARRAY_PUSH(c->pending_values) = (struct pending_value){owner, trail, role};
}

void note_call_site(struct checker *c, const struct transfer *call, const struct callee *callee)
{
    struct machine *m = &c->machine;
    const struct signature *signature = call->signature;
    uint32_t index = c->interface->call_sites.count;
    struct call_site *site = ARRAY_PUSH(c->interface->call_sites);
    regset arguments = signature->flags & (SIGNATURE_UNTYPED | SIGNATURE_VARIADIC)
                           ? ABI_INTEGER_ARGUMENTS
                           : ABI_INTEGER_ARGUMENTS & signature->arguments.registers;

    *site = (struct call_site){
        .location = c->here,
        .symbol = callee->symbol,
        .callee = callee->symbol == NO_INDEX ? callee->function : NO_INDEX,
        .signature = signature == &signature_unknown
                         ? NO_INDEX
                         : (uint32_t)(signature - c->code.certificate->signatures.items),
        .tail = call->kind == TRANSFER_TAIL_CALL};
    note_call_depth(c, index);
    if (call_is_indirect(site) && callee->position.section == NO_INDEX)
        await(c, index, ROLE_TARGET, trail_of(m, m->temporary[0]));
    while (arguments) {
        enum reg reg = regset_take(&arguments);
        struct value value = m->state->reg[reg];

        if (value_may_have_trail(value))
            await(c, index, reg, trail_of(m, value));
    }
}

void note_pointer_store(struct checker *c, const struct access *access)
{
    struct machine *m = &c->machine;
    struct value value = access->stored;
    bool is_number = value.width && !value.base;
    uint32_t trail =
        access->reach.high != ABI_WORD - 1 || is_number ? NO_TRAIL : trail_of(m, value);

    if (!trail)
        return;
    await(c, c->interface->stores.count, ROLE_STORED, trail);
    *ARRAY_PUSH(c->interface->stores) =
        (struct pointer_store){c->here, .place = known_at(m, KNOWN_ADDRESS, access->address)};
}

static struct span short_range_of(struct checker *c, struct value number)
{
    const struct machine *m = &c->machine;
    struct range range =
        number.width < 4 ? RANGE_ALL : range_of_arc(value_arc(m, m->state, number, 4), 4, false);

    if (range_span(range) >= NUMBER_RANGE_LIMIT)
        return (struct span){0, 0};
    *ARRAY_PUSH(c->interface->values) = (struct known_value){.low = range.low,
                                                             .high = range.high,
                                                             .symbol = NO_INDEX,
                                                             .section = NO_INDEX,
                                                             .stride = 1,
                                                             .kind = KNOWN_NUMBER,
                                                             .width = 4};
    return (struct span){c->interface->values.count - 1, 1};
}

void note_system_call(struct checker *c, const struct placed_instruction *at, bool is_reached)
{
    const struct form *form = at->decoded.form;
    struct system_call call = {.location = c->here,
                               .abi = form->classes & CLASS_SYSTEM_CALL ? SYSTEM_CALL_X86_64
                                                                        : SYSTEM_CALL_I386};

    if (form->immediate.size && !at->on_immediate &&
        (uint8_t)at->decoded.immediate != I386_SYSTEM_CALL_VECTOR)
        return;
    if (is_reached) {
        struct value number = c->machine.state->reg[GPR_RAX];
        uint32_t whole = trail_of(&c->machine, number), low_half = trail_narrowed(whole, 4);

        call.numbers = short_range_of(c, number);
        await(c, c->interface->system_calls.count, ROLE_SYSTEM_CALL,
              low_half || call.numbers.count ? low_half : whole);
    }
    *ARRAY_PUSH(c->interface->system_calls) = call;
}

void settle_values(struct checker *c)
{
    struct interface *interface = c->interface;

    FOR_EACH (pending, c->pending_values) {
        ARRAY_RESERVE(interface->values, (size_t)interface->values.count + TRAIL_VALUE_LIMIT);

        struct span found = {interface->values.count, 0};
        struct known_value *values = interface->values.items + found.first;

        found.count = trail_follow(&c->machine, pending->trail, values);
        interface->values.count += found.count;
        if (!found.count)
            continue;
        if (pending->role == ROLE_SYSTEM_CALL) {
            interface->system_calls.items[pending->owner].numbers = found;
        } else if (pending->role == ROLE_STORED) {
            interface->stores.items[pending->owner].values = found;
        } else if (pending->role == ROLE_TARGET) {
            interface->call_sites.items[pending->owner].targets = found;
        } else {
            struct span *arguments = &interface->call_sites.items[pending->owner].arguments;

            *arguments =
                (struct span){found.first - arguments->count, arguments->count + found.count};
            for (uint32_t i = 0; i < found.count; i++)
                values[i].argument = pending->role;
        }
    }
}

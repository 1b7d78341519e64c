#include "verifier/domain/probe.h"

#include "verifier/domain/bounds.h"
#include "verifier/domain/slots.h"
#include "verifier/domain/stack.h"

void probe_assume_unequal(struct machine *m)
{
    struct state *s = m->state;
    struct value rsp = s->reg[GPR_RSP];
    bool is_left = value_alike(s->flags.left, rsp);
    struct value limit = is_left ? s->flags.right : s->flags.left;

    if (s->flags.width != 8 || !(is_left || value_alike(s->flags.right, rsp)) ||
        !stack_area(m, s) || value_region(m, limit) != ATOM_STACK)
        return;
    *ARRAY_PUSH(m->inequalities) = (struct inequality){rsp, limit, 0};
    s->inequality = m->inequalities.count;
}

static bool began_unequal(const struct machine *m, const struct probe *entry, struct value limit)
{
    const struct inequality *known =
        entry->inequality ? &m->inequalities.items[entry->inequality - 1] : NULL;

    return known && value_alike(known->rsp, entry->rsp) && value_alike(known->limit, limit);
}

/* If rsp enters a whole number of steps above the limit, and is compared with it at each of them,
   it never passes the limit. */
void probe_find_floor(struct machine *m, const struct probe *entry, struct value head,
                      uint32_t first_atom)
{
    static const struct state unbounded;
    struct value rsp = m->state->reg[GPR_RSP];

    if (!m->state->inequality || !stack_area(m, m->state) || rsp.base != head.base ||
        head.base < first_atom || entry->rsp.index)
        return;

    struct inequality test = m->inequalities.items[m->state->inequality - 1];
    int64_t step = wrapping_subtract(head.offset, rsp.offset);
    int64_t before_test = wrapping_subtract(head.offset, test.rsp.offset);
    struct value below = value_plus(test.limit, wrapping_subtract(0, entry->rsp.offset));

    below.base = NO_ATOM;

    struct range distance = displacement_range(m, &unbounded, below);

    if (test.rsp.base != head.base || test.limit.base != entry->rsp.base ||
        test.limit.index >= first_atom || step <= 0 || step & (step - 1) ||
        (int64_t)1 << value_own_alignment(m, below) < step ||
        (before_test && before_test != step) || distance.high > 0 ||
        !range_within(distance, FRAME_OFFSETS) ||
        (before_test && !distance.high && !began_unequal(m, entry, test.limit)))
        return;

    struct atom *area = &m->atoms.items[head.base];
    struct range floor = range_add(range_of(distance.low / step * step + before_test),
                                   range_of(wrapping_subtract(entry->rsp.offset, head.offset)));

    if (stack_common_atom(m, entry->rsp.base, area->owner) != area->owner)
        return;
    floor = stack_lift(m, entry->rsp.base, floor, area->owner);
    if (floor.low <= area->range.low)
        return;
    /* If this leaves nothing of the range, the loop is never entered. */
    area->range =
        (struct range){floor.low, floor.low > area->range.high ? floor.low : area->range.high};
    m->inequalities.items[m->state->inequality - 1].margin = step;
}

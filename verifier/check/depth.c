/* Writing down how deep a function's stack goes, and how deep it is at each call. A depth that is
   not measured from the CFA waits for the end of the walk, when the floors of probes are known. */
#include "verifier/check/checker.h"

static uint32_t bytes_down_to(int64_t offset)
{
    if (offset < INT32_MIN)
        return STACK_UNBOUNDED;
    return offset < 0 ? (uint32_t)-offset : 0;
}

static void deepen(struct checker *c, uint32_t bytes, struct position site)
{
    if (bytes > c->stack.bytes)
        c->stack = (struct stack_use){bytes, false, site};
}

void note_stack_lost(struct checker *c)
{
    if (!c->stack.is_lost)
        c->stack = (struct stack_use){STACK_UNBOUNDED, true, c->here.position};
}

void note_stack_used(struct machine *m, uint32_t atom, int64_t offset)
{
    struct checker *c = (struct checker *)m;

    if (atom == ATOM_CFA)
        deepen(c, bytes_down_to(offset), c->here.position);
    else if (atom == NO_ATOM)
        note_stack_lost(c);
    else
        *ARRAY_PUSH(c->pending_depths) =
            (struct pending_depth){c->here.position, offset, atom, m->state->inequality, NO_INDEX};
}

void note_call_depth(struct checker *c, uint32_t call)
{
    struct call_site *site = &c->interface->call_sites.items[call];
    uint32_t area = stack_area(&c->machine, c->machine.state);
    int64_t offset = wrapping_add(c->machine.state->reg[GPR_RSP].offset, site->tail ? ABI_WORD : 0);

    site->depth = area == ATOM_CFA ? bytes_down_to(offset) : STACK_UNBOUNDED;
    if (area == NO_ATOM)
        note_stack_lost(c);
    else if (area != ATOM_CFA)
        *ARRAY_PUSH(c->pending_depths) =
            (struct pending_depth){c->here.position, offset, area, 0, call};
}

void settle_depths(struct checker *c)
{
    FOR_EACH (depth, c->pending_depths) {
        const struct inequality *test =
            depth->inequality ? &c->machine.inequalities.items[depth->inequality - 1] : NULL;
        int64_t margin = test && test->rsp.base == depth->atom ? test->margin : 0;
        struct range offset = range_add(range_of(depth->offset), range_of(margin));
        uint32_t bytes = bytes_down_to(stack_lift(&c->machine, depth->atom, offset, ATOM_CFA).low);

        deepen(c, bytes, depth->site);
        if (depth->call != NO_INDEX)
            c->interface->call_sites.items[depth->call].depth = bytes;
    }
}

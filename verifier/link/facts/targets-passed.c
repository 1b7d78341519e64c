/* Which of its parameters a function calls, itself or by passing them on. */
#include "verifier/link/facts/targets.h"

/* The function `caller` passes its `parameter` on, as the callee's `argument`. */
struct handover {
    uint32_t caller, next; /* `next` is another to the same callee, plus 1 */
    uint8_t parameter, argument;
};

struct passing_on {
    struct targets *targets;
    ARRAY(struct handover) handovers;
    uint32_t *latest;       /* by callee, like `next` */
    ARRAY(uint32_t) gained; /* functions whose callers are yet to be told */
};

static void mark_called(struct passing_on *passing, uint32_t node, enum reg parameter)
{
    regset *called = &passing->targets->called_parameters[node];

    if (!regset_has(*called, parameter))
        *ARRAY_PUSH(passing->gained) = node;
    *called |= REGSET(parameter);
}

static void survey_call(struct passing_on *passing, uint32_t node, const struct unit *unit,
                        const struct call_site *call)
{
    const struct known_value *values = unit->interface.values.items;
    uint32_t callee =
        call->arguments.count ? direct_callee(passing->targets, unit, call) : NO_INDEX;

    for (uint32_t i = call->targets.first; i < call->targets.first + call->targets.count; i++)
        if (values[i].kind == KNOWN_PARAMETER)
            mark_called(passing, node, values[i].parameter);
    for (uint32_t i = 0; callee != NO_INDEX && i < call->arguments.count; i++) {
        const struct known_value *value = &values[call->arguments.first + i];

        if (value->kind != KNOWN_PARAMETER)
            continue;
        *ARRAY_PUSH(passing->handovers) =
            (struct handover){node, passing->latest[callee], value->parameter, value->argument};
        passing->latest[callee] = passing->handovers.count;
    }
}

void find_called_parameters(struct targets *targets)
{
    const struct nodes *nodes = &targets->facts->nodes;
    struct passing_on passing = {.targets = targets,
                                 .latest = xcalloc(targets->node_count, sizeof *passing.latest)};

    FOR_EACH (unit, targets->facts->judge->program->units)
        if (unit->standing == STANDING_CHECKED)
            FOR_EACH (call, unit->interface.call_sites)
                survey_call(&passing, function_node(nodes, unit, call->location.function), unit,
                            call);
    while (passing.gained.count) {
        uint32_t callee = passing.gained.items[--passing.gained.count];

        for (uint32_t next = passing.latest[callee]; next;) {
            const struct handover *handover = &passing.handovers.items[next - 1];

            if (regset_has(targets->called_parameters[callee], handover->argument))
                mark_called(&passing, handover->caller, handover->parameter);
            next = handover->next;
        }
    }
    ARRAY_FREE(passing.handovers);
    ARRAY_FREE(passing.gained);
    free(passing.latest);
}

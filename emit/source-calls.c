/* The unit is judged again as it would be if those calls had been left in it. */
#include "emit/source-calls.h"

#include "verifier/cli/one-unit.h"
#include "verifier/link/judge.h"

#include <string.h>

static struct position position_of_call(const struct source_call *call)
{
    return (struct position){NO_INDEX, call->place + 1};
}

/* The real calls stay first, so that a finding is about one of those if it can be. */
static void restore_calls(struct unit *copy, const struct unit *unit, const source_call_list *calls)
{
    struct interface *interface = &copy->interface;

    FOR_EACH (symbol, unit->object.symbols)
        *ARRAY_PUSH(copy->object.symbols) = *symbol;
    FOR_EACH (reference, unit->interface.references)
        *ARRAY_PUSH(interface->references) = *reference;
    FOR_EACH (call, *calls) {
        uint32_t function = interface_function_at(interface, call->caller);

        if (function == NO_INDEX)
            continue;
        *ARRAY_PUSH(interface->references) =
            (struct reference){.location = {position_of_call(call), function},
                               .symbol = copy->object.symbols.count,
                               .target = {NO_INDEX, 0},
                               .calls = true};
        *ARRAY_PUSH(copy->object.symbols) = (struct symbol){
            .name = call->callee, .section = SECTION_UNDEFINED, .binding = BINDING_GLOBAL};
    }
}

static int compare_places(const void *place, const void *call)
{
    uint32_t left = *(const uint32_t *)place, right = ((const struct source_call *)call)->place;

    return (left > right) - (left < right);
}

/* NULL unless the finding objects to one of them. */
static const struct source_call *call_of(const struct finding *finding,
                                         const source_call_list *calls)
{
    struct position at = finding->site.location.position;
    uint32_t place = source_call_place(at);

    return finding->kind == FINDING_DENIED_CALL && at.section == NO_INDEX
               ? ARRAY_SEARCH(*calls, &place, compare_places)
               : NULL;
}

static bool has_finding(const struct verdict *verdict, const struct finding *wanted)
{
    FOR_EACH (finding, verdict->findings)
        if (finding->kind == wanted->kind && strcmp(finding->message, wanted->message) == 0)
            return true;
    return false;
}

/* A doubt about what was inlined is settled once the call itself is found. */
static void drop_settled_doubts(struct verdict *verdict, const struct verdict *fuller)
{
    struct verdict dropped = {0};
    uint32_t kept = 0;

    FOR_EACH (finding, verdict->findings)
        if (finding->kind == FINDING_UNSEEN_CALLS && !has_finding(fuller, finding))
            *ARRAY_PUSH(dropped.findings) = *finding;
        else
            verdict->findings.items[kept++] = *finding;
    verdict->findings.count = kept;
    verdict_free(&dropped);
}

static void adopt(struct verdict *verdict, const struct unit *unit, struct finding *finding,
                  const struct source_call *call)
{
    finding->site.unit = unit;
    FOR_EACH (note, finding->notes)
        note->site.unit = note->site.unit ? unit : NULL;
    finding_note(finding, NOWHERE, "the object does not show this call, which the compiler %s",
                 call->inlined ? "inlined" : "expanded as a builtin");
    *ARRAY_PUSH(verdict->findings) = *finding;
    *finding = (struct finding){0};
}

void judge_source_calls(const struct policy *policy, const struct unit *unit,
                        const source_call_list *calls, struct verdict *verdict)
{
    if (!calls->count)
        return;

    struct unit copy =
        borrowed_unit(unit->name, &unit->object, &unit->certificate, &unit->interface);
    struct verdict fuller;

    memset(&copy.object.symbols, 0, sizeof copy.object.symbols);
    memset(&copy.interface.references, 0, sizeof copy.interface.references);
    restore_calls(&copy, unit, calls);
    judge_one_unit(policy, &copy, &fuller);
    drop_settled_doubts(verdict, &fuller);
    FOR_EACH (finding, fuller.findings) {
        const struct source_call *call = call_of(finding, calls);

        if (call)
            adopt(verdict, unit, finding, call);
    }
    verdict_free(&fuller);
    ARRAY_FREE(copy.object.symbols);
    ARRAY_FREE(copy.interface.references);
}

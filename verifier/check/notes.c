/* Writing down findings and references. */
#include "verifier/base/iberty.h"
#include "verifier/check/checker.h"

#include <stdarg.h>

/* One fault usually shows at several places, and a hostile object could show it at millions. */
enum {
    FINDINGS_PER_FUNCTION = 16
};

static bool is_repeat(const struct checker *c, enum finding_kind kind, enum severity severity,
                      const char *note)
{
    const struct interface *interface = c->interface;
    unsigned alike = 0;

    for (uint32_t i = c->first_finding; i < interface->findings.count; i++) {
        const struct code_finding *earlier = &interface->findings.items[i];

        if (earlier->kind != kind || earlier->severity != severity)
            continue;
        if (++alike == FINDINGS_PER_FUNCTION ||
            (earlier->location.function == c->here.function &&
             !strcmp(earlier->note ? earlier->note : "", note ? note : "")))
            return true;
    }
    return false;
}

/* Whether the walk still tells where rsp and control are, if the finding is waived. */
static bool spares_stack(enum finding_kind kind)
{
    return kind == FINDING_STACK_MISALIGNED || kind == FINDING_DIRECTION_FLAG ||
           kind == FINDING_X87_STACK || kind == FINDING_GARBAGE_ADDRESS ||
           kind == FINDING_READONLY_STORE || kind == FINDING_OBJECT_BOUNDS;
}

void report(struct checker *c, enum finding_kind kind, enum severity severity, const char *note,
            ...)
{
    va_list arguments;

    va_start(arguments, note);

    char *text = note ? xvasprintf(note, arguments) : NULL;

    va_end(arguments);
    if (severity != SEVERITY_WARNING && !spares_stack(kind))
        note_stack_lost(c);
    if (is_repeat(c, kind, severity, text))
        free(text);
    else
        *ARRAY_PUSH(c->interface->findings) = (struct code_finding){c->here, kind, severity, text};
}

void note_reference(struct checker *c, const struct callee *target, bool calls)
{
    *ARRAY_PUSH(c->interface->references) =
        (struct reference){c->here, target->symbol, target->position, calls, false};
}

/* `mark` says whether the address is taken, or only the data there is used. */
static void note_address(struct checker *c, uint32_t symbol, struct position position,
                         enum mark mark)
{
    if (code_contains(&c->code, position))
        *code_mark(&c->code, position) |= mark;
    note_reference(c, &(struct callee){symbol, position, NO_INDEX}, false);
}

static void note_relocation(struct checker *c, const struct relocation *relocation, int64_t bias,
                            enum mark mark)
{
    const struct object *object = c->code.object;
    uint32_t symbol = relocation->symbol;
    bool is_exact =
        relocation->kind == RELOCATION_ABSOLUTE || relocation->kind == RELOCATION_RELATIVE;
    struct position position =
        symbol_position(object, symbol, is_exact ? wrapping_add(relocation->addend, bias) : 0);

    if (symbol_is_linked(&object->symbols.items[symbol]))
        note_address(c, symbol, position, is_exact ? mark : MARK_TAKEN);
    else if (position.section != NO_INDEX)
        note_address(c, NO_INDEX, position, is_exact ? mark : MARK_TAKEN);
    else
        note_reference(
            c, &(struct callee){NO_INDEX, {object->symbols.items[symbol].section, 0}, NO_INDEX},
            false);
}

void note_addresses(struct checker *c, const struct placed_instruction *at)
{
    const struct form *form = at->decoded.form;
    struct position end = instruction_end(at);
    int64_t nearby = end.offset + at->decoded.displacement;
    enum mark mark = form->outline.loads || form->outline.stores ? MARK_DATA : MARK_TAKEN;
    bool is_direct_transfer = form->control == CONTROL_JUMP || form->control == CONTROL_BRANCH ||
                              form->control == CONTROL_CALL;

    if (at->on_immediate && !is_direct_transfer)
        note_relocation(c, at->on_immediate, 0, MARK_TAKEN);
    if (at->on_displacement)
        note_relocation(c, at->on_displacement,
                        form->memory.rip_relative ? end.offset - at->on_displacement->offset : 0,
                        mark);
    else if (form->memory.rip_relative && nearby >= 0 && nearby <= UINT32_MAX)
        note_address(c, NO_INDEX, (struct position){end.section, (uint32_t)nearby}, mark);
}

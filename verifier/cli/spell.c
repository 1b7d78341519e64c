#include "verifier/cli/spell.h"

#include "verifier/domain/bounds.h"
#include "verifier/domain/stack.h"

#include <inttypes.h>

static void spell_bound(int64_t bound, FILE *output)
{
    if (bound != INT64_MIN && bound != INT64_MAX)
        fprintf(output, "%" PRId64, bound);
}

static void spell_range(struct range range, FILE *output)
{
    fputc('[', output);
    spell_bound(range.low, output);
    fputs("..", output);
    spell_bound(range.high, output);
    fputc(']', output);
}

static void spell_displacement(struct range range, FILE *output)
{
    if (!range_is_exact(range)) {
        fputc('+', output);
        spell_range(range, output);
    } else if (range.low) {
        fprintf(output, "%+" PRId64, range.low);
    }
}

static void spell_stack_address(const struct machine *m, uint32_t atom, struct range offsets,
                                FILE *output)
{
    uint32_t fixed = stack_fixed_area(m, atom);
    enum frame_area area;
    int64_t bias;

    stack_name_area(m, fixed, &area, &bias);
    offsets = stack_lift(m, atom, offsets, fixed);
    fputs(area == AREA_ENTRY ? "frame" : "realigned", output);
    spell_displacement(
        (struct range){offsets.low == INT64_MIN ? INT64_MIN : wrapping_add(offsets.low, bias),
                       offsets.high == INT64_MAX ? INT64_MAX : wrapping_add(offsets.high, bias)},
        output);
}

static void spell_address(const struct machine *m, struct value value, FILE *output)
{
    const struct atom *base = atom_of(m, value.base);
    struct range offsets = displacement_range(m, m->state, value);

    if (base->kind == ATOM_STACK) {
        spell_stack_address(m, value.base, offsets, output);
        return;
    }
    fprintf(output, base->kind == ATOM_GOT_SLOT ? "&GOT(%s)" : "&%s",
            base->kind == ATOM_SECTION ? m->object->sections.items[base->owner].name
                                       : m->object->symbols.items[base->owner].name);
    spell_displacement(offsets, output);
}

static bool is_entry_value(struct value value)
{
    return value_is_saved(value, REGSET_GPRS & ~REGSET(GPR_RSP));
}

static bool says_something(const struct machine *m, struct value value)
{
    return !(value.taint & TAINT_GARBAGE) &&
           (is_entry_value(value) || value_region(m, value) > ATOM_HIDDEN ||
            !range_is_all(value_range(m, m->state, value)));
}

static void spell_value(const struct machine *m, struct value value, FILE *output)
{
    struct range range = value_range(m, m->state, value);

    if (value_region(m, value) > ATOM_HIDDEN)
        spell_address(m, value, output);
    else if (range_is_exact(range))
        fprintf(output, "%" PRId64, range.low);
    else if (!range_is_all(range))
        spell_range(range, output);
    else if (value.base == ATOM_RETURN_ADDRESS)
        fputs("return address", output);
    else
        fprintf(output, "caller's %s", reg_name(value.base - ATOM_ENTRY_REGISTER0));
}

void spell_state(const struct machine *m, FILE *output)
{
    const struct state *s = m->state;
    const char *separator = "";

    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        if (says_something(m, s->reg[reg])) {
            fprintf(output, "%s%s: ", separator, reg_name(reg));
            spell_value(m, s->reg[reg], output);
            separator = ", ";
        }
    for (const struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++)
        if (says_something(m, slot->value)) {
            fprintf(output, "%s*(", separator);
            spell_stack_address(m, slot->area, range_of(slot->offset), output);
            fputs("): ", output);
            spell_value(m, slot->value, output);
            separator = ", ";
        }
}

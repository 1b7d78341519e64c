/* The step function: what one instruction does to the current state. */
#ifndef CERTIFY_DOMAIN_STEP_H
#define CERTIFY_DOMAIN_STEP_H

#include "verifier/domain/machine.h"
#include "verifier/x86/decode.h"

/* An instruction where it lies, with the relocations over its fields. */
struct placed_instruction {
    struct instruction decoded;
    struct position start;
    const struct relocation *on_displacement, *on_immediate; /* or NULL */
};

static inline struct position instruction_end(const struct placed_instruction *instruction)
{
    return (struct position){instruction->start.section,
                             instruction->start.offset + instruction->decoded.length};
}

void step_in_full(struct machine *m, const struct placed_instruction *instruction);

static inline bool knows_nothing_of_inputs(const struct state *s,
                                           const struct placed_instruction *at)
{
    const struct outline *outline = &at->decoded.form->outline;
    uint64_t known = (uint64_t)!outline->is_enough | s->flags.taint |
                     (uintptr_t)at->on_displacement | (uintptr_t)at->on_immediate;

    return !(known | s->reg[outline->inputs[0]].bits * (outline->input_count > 0) |
             s->reg[outline->inputs[1]].bits * (outline->input_count > 1) |
             s->reg[outline->inputs[2]].bits * (outline->input_count > 2));
}

/* Runs the micro-operations. The transfer of control, if any, is the caller's business. */
static inline void step(struct machine *m, const struct placed_instruction *instruction)
{
    const struct outline *outline = &instruction->decoded.form->outline;

    /* A coarse state has no flags, bounds or compared load that the outline would leave stale. */
    if (!m->is_coarse || !knows_nothing_of_inputs(m->state, instruction)) {
        step_in_full(m, instruction);
        return;
    }
    if (outline->passes_on && m->state->reg[outline->inputs[0]].offset) {
        if (outline->copies)
            m->state->reg[outline->output] = m->state->reg[outline->inputs[0]];
        else
            step_in_full(m, instruction);
        return;
    }
    *(outline->output < GPR_COUNT ? &m->state->reg[outline->output] : m->temporary) =
        value_unknown(0);
    if (outline->loads)
        m->observer->unknown_access(m, false);
    if (outline->stores)
        m->observer->unknown_access(m, true);
}

void step_push(struct machine *m, struct value value);

#endif

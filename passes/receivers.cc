/* A call may come back at a nonlocal label, or at the receiver of __builtin_setjmp, with the
   arguments that were pushed for it gone. */
#include "passes/facts.h"
#include "passes/markers.h"
#include "passes/sites.h"

/* The bytes of arguments that are on the stack at an instruction, wherever there are any. */
typedef hash_map<const_rtx, HOST_WIDE_INT> pushed_map;

/* GCC notes the amount only where it changes. True if a label learnt something. */
static bool propagate_pushed_bytes(pushed_map *pushed)
{
    HOST_WIDE_INT bytes = 0;
    bool changed = false;

    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (BARRIER_P(insn)) {
            bytes = 0;
        } else if (LABEL_P(insn) && pushed->get(insn)) {
            bytes = *pushed->get(insn);
        } else if (NONDEBUG_INSN_P(insn)) {
            if (rtx note = find_reg_note(insn, REG_ARGS_SIZE, NULL_RTX))
                bytes = get_args_size(note).to_constant();
            if (bytes && CALL_P(insn))
                pushed->put(insn, bytes);
            else if (bytes && JUMP_P(insn) && JUMP_LABEL(insn))
                changed |= !pushed->put(JUMP_LABEL(insn), bytes);
        }
    }
    return changed;
}

void describe_receivers(label_set *dead_labels)
{
    auto_vec<rtx_insn *> receivers;

    for (rtx_insn_list *link = nonlocal_goto_handler_labels; link; link = link->next())
        add_live_label(&receivers, link->insn(), dead_labels);
    if (receivers.is_empty())
        return;

    pushed_map pushed;

    while (propagate_pushed_bytes(&pushed))
        continue;
    fact_targets(receivers);
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (!is_real_call(insn) || SIBLING_CALL_P(insn) || !can_nonlocal_goto(insn))
            continue;
        fact_begin("receivers");
        fact_marker(mark_end(insn));
        fact_number(pushed.get(insn) ? *pushed.get(insn) : 0);
        fact_end();
    }
}

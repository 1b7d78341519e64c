/* Where indirect jumps go, and which branches are never taken. */
#include "passes/facts.h"
#include "passes/markers.h"
#include "passes/sites.h"

static void describe_table_jump(rtx_insn *jump, rtvec entries, label_set *dead_labels)
{
    auto_vec<rtx_insn *> targets;
    bool all_live = true;

    for (int i = 0; i < GET_NUM_ELEM(entries); i++)
        all_live &= add_live_label(&targets, label_ref_label(RTVEC_ELT(entries, i)), dead_labels);
    fact_targets(targets);
    fact_begin("table-jump");
    fact_marker(mark_end(jump));
    fact_number(GET_NUM_ELEM(entries));
    fact_end();
    if (!all_live)
        fact_site("dead-branch", mark_end(jump));
}

/* In GCC's flow graph, each of them may go to any label whose address is taken. */
static void describe_computed_jumps(const vec<rtx_insn *> &jumps, label_set *dead_labels)
{
    auto_vec<rtx_insn *> targets;

    for (rtx_insn *label : forced_labels)
        add_live_label(&targets, label, dead_labels);
    fact_targets(targets);
    for (rtx_insn *jump : jumps)
        fact_site("computed-jump", mark_end(jump));
}

static bool is_frame_register(const_rtx reg)
{
    return REGNO(reg) == STACK_POINTER_REGNUM || REGNO(reg) == HARD_FRAME_POINTER_REGNUM;
}

static bool moves_stack_by_register(const rtx_insn *insn)
{
    const_rtx set = set_of(stack_pointer_rtx, insn);
    subrtx_iterator::array_type pending;

    if (!set || GET_CODE(set) != SET)
        return false;
    FOR_EACH_SUBRTX(part, pending, SET_SRC(set), NONCONST)
    if (*part && REG_P(*part) && !is_frame_register(*part))
        return true;
    return false;
}

/* The epilogue of __builtin_eh_return differs from the others only in the amount that it pops. */
static bool is_eh_return(const rtx_insn *jump)
{
    if (!crtl->calls_eh_return || !returnjump_p(jump))
        return false;
    for (rtx_insn *insn = PREV_INSN(jump); insn && !BARRIER_P(insn); insn = PREV_INSN(insn)) {
        if (CALL_P(insn) || (NOTE_P(insn) && NOTE_KIND(insn) == NOTE_INSN_PROLOGUE_END))
            return false;
        if (NONJUMP_INSN_P(insn) && moves_stack_by_register(insn))
            return true;
    }
    return false;
}

static bool is_nonlocal(const rtx_insn *jump)
{
    return find_reg_note(jump, REG_NON_LOCAL_GOTO, NULL_RTX) || is_eh_return(jump) ||
           (vec_safe_is_empty(forced_labels) && computed_jump_p(jump));
}

void describe_jumps(label_set *dead_labels)
{
    auto_vec<rtx_insn *> computed;

    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        rtx_jump_table_data *table;

        if (!JUMP_P(insn) || asm_template(insn))
            continue;
        if (tablejump_p(insn, NULL, &table))
            describe_table_jump(insn, table->get_labels(), dead_labels);
        else if (is_nonlocal(insn))
            fact_site("nonlocal-jump", mark_end(insn));
        else if (computed_jump_p(insn))
            computed.safe_push(insn);
        else if (JUMP_LABEL(insn) && LABEL_P(JUMP_LABEL(insn)) &&
                 dead_labels->contains(JUMP_LABEL_AS_INSN(insn)))
            fact_site("dead-branch", mark_end(insn));
    }
    if (!computed.is_empty())
        describe_computed_jumps(computed, dead_labels);
}

/* __builtin_unreachable leaves no instruction: control simply runs into a barrier, or off the end
   of the function or of its hot part. */
#include "passes/facts.h"
#include "passes/markers.h"
#include "passes/sites.h"

static bool is_blank(const char *text)
{
    return text[strspn(text, " \t\n")] == '\0';
}

static bool makes_bytes(rtx_insn *insn)
{
    if (!NONDEBUG_INSN_P(insn))
        return false;
    if (const char **text = asm_template(insn))
        return !is_blank(*text);
    return !NONJUMP_INSN_P(insn) || get_attr_length(insn) != 0;
}

static bool is_trap(const_rtx pattern)
{
    return GET_CODE(pattern) == TRAP_IF ||
           (GET_CODE(pattern) == UNSPEC_VOLATILE && XINT(pattern, 1) == UNSPECV_UD2);
}

static bool falls_through(const rtx_insn *insn)
{
    if (CALL_P(insn))
        return !SIBLING_CALL_P(insn) && !find_reg_note(insn, REG_NORETURN, NULL_RTX);
    if (JUMP_P(insn)) {
        const_rtx set = pc_set(insn);

        return asm_template(insn) || (set && GET_CODE(SET_SRC(set)) == IF_THEN_ELSE);
    }
    return !is_trap(PATTERN(insn));
}

static bool stops_control(const rtx_insn *insn)
{
    return BARRIER_P(insn) || (NOTE_P(insn) && NOTE_KIND(insn) == NOTE_INSN_SWITCH_TEXT_SECTIONS);
}

void describe_dead_ends(label_set *dead_labels)
{
    bool nothing_follows = true;

    for (rtx_insn *insn = get_last_insn(); insn; insn = PREV_INSN(insn)) {
        if (stops_control(insn)) {
            nothing_follows = true;
        } else if (nothing_follows && LABEL_P(insn)) {
            dead_labels->add(insn);
        } else if (nothing_follows && makes_bytes(insn)) {
            if (falls_through(insn))
                fact_site("dead-end", mark_end(insn));
            nothing_follows = false;
        }
    }
    if (nothing_follows) {
        fact_begin("dead-entry");
        fact_end();
    }
}

bool add_live_label(vec<rtx_insn *> *labels, rtx label, label_set *dead_labels)
{
    if (!LABEL_P(label))
        return true;
    if (dead_labels->contains(as_a<rtx_insn *>(label)))
        return false;
    labels->safe_push(as_a<rtx_insn *>(label));
    return true;
}

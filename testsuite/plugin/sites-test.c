/* What the plugin says of jumps, dead ends and asm statements, as the certificate carries it. */
#include "testsuite/lib/unit.h"
#include "testsuite/plugin/compiled.h"

#include <string.h>

static void test_jumps(const struct view *view)
{
    const struct site_claim *table = site_in(view, "switches", SITE_TABLE_JUMP, 0);
    const struct site_claim *first = site_in(view, "interprets", SITE_COMPUTED_JUMP, 0);
    const struct site_claim *second = site_in(view, "interprets", SITE_COMPUTED_JUMP, 1);
    const struct site_claim *receivers = site_in(view, "receives", SITE_RECEIVERS, 0);

    unit_check(table && table->number == 7 && table->targets.count == 6,
               "a table has its entries, and each target once");
    unit_check(first && second && first->targets.count == 3 &&
                   first->targets.first == second->targets.first,
               "computed jumps share their targets");
    unit_check(site_in(view, "jumps_far", SITE_NONLOCAL_JUMP, 0), "__builtin_longjmp is nonlocal");
    unit_check(site_in(view, "unwinds", SITE_NONLOCAL_JUMP, 0), "__builtin_eh_return is nonlocal");
    unit_check(receivers && receivers->targets.count == 1 && receivers->number == 16,
               "a call may resume at a receiver, without its pushed arguments");
}

static void test_dead_ends(const struct view *view)
{
    const struct site_claim *table = site_in(view, "has_dead_entry", SITE_TABLE_JUMP, 0);

    unit_check(table && table->number == 6 && table->targets.count == 5 &&
                   site_in(view, "has_dead_entry", SITE_DEAD_BRANCH, 0),
               "a table's entry that leads to nothing is not a target");
    unit_check(site_in(view, "ends_after_call", SITE_DEAD_END, 0), "a call may be a dead end");
    unit_check(site_in(view, "ends_after_asm", SITE_DEAD_END, 0), "so may an asm statement");
    unit_check(site_in(view, "branches_nowhere", SITE_DEAD_BRANCH, 0),
               "a branch to nothing is never taken");
    unit_check(!site_in(view, "traps", SITE_DEAD_END, 0) &&
                   !site_in(view, "calls_noreturn", SITE_DEAD_END, 0) &&
                   !site_in(view, "naked", SITE_DEAD_END, 0),
               "a trap, a call that never returns and a naked function are not dead ends");
}

static void test_statements(const struct view *view)
{
    const struct asm_claim *full = statement_in(view, "has_asm", 0);
    const struct asm_claim *jump = statement_in(view, "has_asm_goto", 0);
    const struct asm_claim *basic = statement_in(view, "has_basic_asm", 0);

    unit_check(full && full->length == 6 && full->outputs == REGSET(GPR_RAX) &&
                   full->inputs == (REGSET(GPR_RAX) | REGSET(GPR_RCX) | REGSET(GPR_RSI)) &&
                   full->clobbers == REGSET(GPR_RDX) && full->clobbers_memory,
               "an asm statement has its extent and its contract");
    unit_check(!statement_in(view, "has_asm", 1), "a statement with no bytes is left out");
    unit_check(jump && jump->labels.count == 1 && !jump->clobbers_memory,
               "asm goto has its labels");
    unit_check(basic && basic->length == 2, "a statement without operands has its extent");
    unit_check(!statement_in(view, "naked", 0), "a naked function has no statements");
}

static void test_names(const struct compiled *unit)
{
    struct type_names names;
    struct error error;
    bool read = names_read(&unit->certified.object, &names, &error);
    const char *spelling = names_find(&names, signature_of(&unit->certified, "leaf")->type);

    unit_check(read && spelling && strcmp(spelling, "int (int)") == 0, "a type is spelled as in C");
    names_free(&names);
}

static void test_bad_facts(const struct object *object)
{
    static const char *const texts[] = {
        "rumour\n",           "call leaf\n",         "call leaf 0/0/0/0/0(99:8)()\n",
        "object entry 0 8\n", "function 1 0 leaf\n", "signature 0 0/0/0/0/0()()\n",
        "type 1\n",           "table-jump leaf x\n"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct draft draft = {0};
        struct error error;
        char text[64];

        snprintf(text, sizeof text, "%s", texts[i]);
        unit_check(!facts_read(text, object, NULL, &draft, &error), "the facts '%.*s' are refused",
                   (int)strlen(texts[i]) - 1, texts[i]);
        draft_free(&draft);
    }
}

int main(int argc, char **argv)
{
    struct compiled unit;

    if (argc < 2)
        return 1;
    if (compile(argv[1], "constructs.c", "-O2", &unit)) {
        test_jumps(&unit.certified);
        test_dead_ends(&unit.certified);
        unit_check(site_in(&unit.drafted, "empty", SITE_DEAD_END, 0),
                   "an empty function is a dead end at its entry");
        test_statements(&unit.certified);
        test_names(&unit);
        test_bad_facts(&unit.drafted.object);
    }
    compiled_free(&unit);
    return unit_status();
}

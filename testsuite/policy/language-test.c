/* What the policy language builds: expressions, conditions, and contracts from the index. */
#include "testsuite/lib/unit.h"
#include "verifier/cli/front.h"

#include <string.h>

#define LIBRARY_FROM_TEST "../../../lib/certify"
#define HAS(capability) (1U << CAPABILITY_##capability)

static bool read_site(struct policy *policy, const char *text)
{
    *policy = (struct policy){0};
    return read_policies(policy, LIBRARY_FROM_TEST, NULL) &&
           policy_read_text(policy, "site.policy", text, strlen(text));
}

/* The call is f(-1, 5, "rb", UNKNOWN, NULL, 300), with stray bits above its 32-bit arguments. */
static void check_condition(const char *condition, enum truth expected)
{
    static const struct known_argument known[] = {
        {true, 0x1ffffffff, NULL}, {true, 0x700000005, NULL}, {false, 0, "rb"},
        {false, 0, NULL},          {true, 0, NULL},           {true, 300, NULL}};
    char *text = xasprintf("contract int f(int a, unsigned b, const char *string, long flow,"
                           " void (*open)(int), own_t wide) { uses exec when %s; }",
                           condition);
    struct policy policy;
    const struct contract *contract =
        read_site(&policy, text) ? contract_at(&policy, "f", 0) : NULL;

    unit_check(contract &&
                   expression_truth(contract->clauses.items[0].expression, contract->type,
                                    (struct known_arguments){known, COUNT_OF(known)}) == expected,
               "the condition %s", condition);
    policy_free(&policy);
    free(text);
}

/* The compiler gives the answer. */
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#define AS_IN_C(condition) check_condition(#condition, (condition) ? TRUTH_TRUE : TRUTH_FALSE)

static void check_conditions(void)
{
    int a = -1;
    unsigned b = 5;
    const char *string = "rb";

    /* NOLINTBEGIN */
    /* clang-format off */
    AS_IN_C(a == -1); AS_IN_C(a < b); AS_IN_C(a < 5L); AS_IN_C(a == 0xffffffff);
    AS_IN_C(a == 4294967295); AS_IN_C(b-a == 6); AS_IN_C((b)-a == 6); AS_IN_C(b & 6 == 4);
    AS_IN_C(1 + b * 2 << 1 == 22); AS_IN_C(b - 2 - 2 == 1); AS_IN_C(b ^ 1 | 8 & 9);
    AS_IN_C((b ? a ? 1 : 2 : 3) == 1); AS_IN_C((a?b:-1) == 5); AS_IN_C(a >> 1 == -1);
    AS_IN_C(-7 / 2 == -3 && -7 % 2 == -1); AS_IN_C((unsigned char)a == 0377); AS_IN_C(~b >= 10);
    AS_IN_C((size_t)-1 > 0xffffffff); AS_IN_C(sizeof(long) * 2 == 16); AS_IN_C(!a || b <= 4);
    AS_IN_C(*string == 'r' && string[2] == '\0'); AS_IN_C(strlen(string) != 2);
    AS_IN_C('\xff' == a);
    /* clang-format on */
    /* NOLINTEND */
    check_condition("string == \"r\" || string == \"r\\142\"", TRUTH_TRUE);
    check_condition("open != NULL", TRUTH_FALSE);
    check_condition("flow && !b", TRUTH_FALSE);
    check_condition("flow || b", TRUTH_TRUE);

    static const char *const unknown[] = {"flow && b", "flow == \"r\"",  "b / 0",
                                          "b << 32",   "string[3]",      "wide == 300",
                                          "return",    "*(int *)string", "sizeof(FILE)"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        check_condition(unknown[i], TRUTH_UNKNOWN);
}

static void check_shapes(void)
{
    struct policy policy;

    if (!unit_check(read_site(&policy,
                              "contract void (*f(const char *string, struct s *p))(int) also g"
                              "{ flow p->next, string string -> p->out[0..4]; }"),
                    "a contract is read"))
        return;
    const struct contract *contract = contract_at(&policy, "g", 0);
    const struct c_type *type = contract->type, *text = type->parameters.items[0].type;
    const struct contract_clause *flow = contract->clauses.items;

    unit_check(type->parameters.count == 2 && type->target->kind == C_TYPE_POINTER &&
                   type->target->target->kind == C_TYPE_FUNCTION && !text->is_const &&
                   text->target->is_const,
               "a declarator is read inside out");
    unit_check(flow->places.count == 2 && flow->places.items[1].kind == REGION_STRING &&
                   flow->places.items[0].expression->kind == EXPRESSION_MEMBER &&
                   flow->targets.count == 1 && flow->targets.items[0].kind == REGION_RANGE,
               "a flow's arrow is told from a member's");
    policy_free(&policy);
}

static void check_index(void)
{
    struct known_argument opening[] = {{0}, {.text = "r"}}, getpid = {true, 39, NULL};
    struct known_arguments none = {0};
    struct policy policy;
    const char *name;
    uint32_t count = 0, agreeing = 0;

    unit_check(read_site(&policy, "contract socket { } contract abs { uses clock; }"),
               "the standard contracts are read");
    for (; (name = contract_name_at(&policy, count)); count++) {
        const struct contract *contract = contract_at(&policy, name, 0);
        struct policy_place at = contract->name.place;
        agreeing +=
            strncmp(at.file->text + at.offset, name, strlen(name)) == 0 &&
            (contract_uses(&policy, name, none) & ~contract_summary(&policy, name).possibly) == 0;
    }
    unit_check(count > 1000 && agreeing == count, "each one parses again from the index");
    unit_check(contract_uses(&policy, "socket", none) & HAS(NETWORK), "a site takes nothing away");
    unit_check(contract_uses(&policy, "abs", none) == HAS(CLOCK), "a site can add");
    unit_check(contract_uses(&policy, "no_such", none) == ALL_CAPABILITIES,
               "the unknown has it all");
    unit_check(!(contract_uses(&policy, "fopen", (struct known_arguments){opening, 2}) &
                 HAS(FILE_WRITE)) &&
                   contract_uses(&policy, "fopen", none) & HAS(FILE_WRITE),
               "known arguments narrow a call");
    unit_check(
        !(contract_uses(&policy, "syscall", (struct known_arguments){&getpid, 1}) & HAS(EXEC)) &&
            system_call_numbered(&policy, SYSCALL_X86_64, 1ULL << 32 | 39).capabilities ==
                ALL_CAPABILITIES,
        "a system call is known by its number");
    policy_free(&policy);
}

int main(void)
{
    check_conditions();
    check_shapes();
    check_index();
    return unit_status();
}

#include "testsuite/lib/unit.h"
#include "verifier/base/array.h"
#include "verifier/format/signature.h"

#include <string.h>

#define IN(reg, bytes)                                        \
    {                                                         \
        .registers = REGSET(reg), .size = { [reg] = (bytes) } \
    }

static const struct {
    const char *what;
    struct signature call, definition;
    const char *difference; /* NULL if they fit */
} cases[] = {
    {"a surplus argument", {.arguments = IN(GPR_RDI, 8)}, {0}, NULL},
    {"a missing argument",
     {0},
     {.arguments = IN(GPR_RDI, 4)},
     "argument in edi that the call lacks"},
    {"an argument's size",
     {.arguments = IN(GPR_RSI, 4)},
     {.arguments = IN(GPR_RSI, 8)},
     "argument esi is 4 bytes in the call and 8 in the definition"},
    {"an argument's class",
     {.arguments = IN(GPR_RDI, 8)},
     {.arguments = IN(REG_VECTOR0, 8)},
     "xmm0"},
    {"surplus stack bytes", {.stack_bytes = 16}, {.stack_bytes = 8}, NULL},
    {"missing stack bytes", {.stack_bytes = 8}, {.stack_bytes = 16}, "on the stack"},
    {"an ignored result", {0}, {.results = IN(GPR_RAX, 8)}, NULL},
    {"a missing result", {.results = IN(GPR_RAX, 1)}, {0}, "result in al"},
    {"a result's size",
     {.results = IN(GPR_RAX, 8)},
     {.results = IN(GPR_RAX, 4)},
     "result rax is 8"},
    {"an ignored x87 result", {0}, {.x87_results = 1}, "x87"},
    {"fewer clobbers", {.clobbers = ABI_CLOBBERED}, {.clobbers = REGSET(GPR_RAX)}, NULL},
    {"more clobbers", {.clobbers = REGSET(GPR_RAX)}, {.clobbers = ABI_CLOBBERED}, "clobbers rcx"},
    {"a false noreturn", {.flags = SIGNATURE_NORETURN}, {0}, "may return"},
    {"an untyped false noreturn",
     {.flags = SIGNATURE_NORETURN | SIGNATURE_UNTYPED},
     {0},
     "may return"},
    {"results of a noreturn",
     {.results = IN(GPR_RAX, 4), .x87_results = 1},
     {.flags = SIGNATURE_NORETURN},
     NULL},
    {"an unexpected second return", {0}, {.flags = SIGNATURE_RETURNS_TWICE}, "returns twice"},
    {"needless care for a second return", {.flags = SIGNATURE_RETURNS_TWICE}, {0}, NULL},
    {"a fixed call of a variadic", {0}, {.flags = SIGNATURE_VARIADIC}, "variadic"},
    {"an unprototyped call of a variadic",
     {.flags = SIGNATURE_UNPROTOTYPED},
     {.flags = SIGNATURE_VARIADIC},
     NULL},
    {"an untyped call",
     {.flags = SIGNATURE_UNTYPED},
     {.arguments = IN(GPR_RDI, 8), .stack_bytes = 8, .x87_results = 1},
     NULL},
    {"an untyped call's clobbers",
     {.flags = SIGNATURE_UNTYPED},
     {.clobbers = REGSET(GPR_RBX)},
     "rbx"},
    {"an untyped definition", {.results = IN(GPR_RAX, 8)}, {.flags = SIGNATURE_UNTYPED}, NULL},
    {"an untyped definition's x87 stack", {.x87_results = 1}, {.flags = SIGNATURE_UNTYPED}, "x87"},
    {"an unknown x87 depth",
     {.x87_results = 1},
     {.x87_results = X87_RESULTS_UNKNOWN, .flags = SIGNATURE_UNTYPED},
     NULL},
    {"an untyped definition's stack bytes",
     {0},
     {.stack_bytes = 8, .flags = SIGNATURE_UNTYPED},
     "on the stack"},
};

static void test_spelling(struct signature signature, const char *expected)
{
    char *spelling = signature_spell(&signature);

    unit_check(strcmp(spelling, expected) == 0, "spelled as %s", expected);
    free(spelling);
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error difference;
        bool fits = signature_fits(&cases[i].call, &cases[i].definition, &difference);

        unit_check(cases[i].difference ? !fits && strstr(difference.text, cases[i].difference)
                                       : fits,
                   "%s %s", cases[i].what, cases[i].difference ? "does not fit" : "fits");
    }
    test_spelling(signature_unknown, "(untyped)");
    test_spelling((struct signature){.arguments = IN(REG_VECTOR0, 8),
                                     .stack_bytes = 16,
                                     .x87_results = 1,
                                     .flags = SIGNATURE_VARIADIC | SIGNATURE_NORETURN},
                  "(xmm0, 16 stack bytes, ...) -> st0, noreturn");
    return unit_status();
}

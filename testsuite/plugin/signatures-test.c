/* The signatures that the plugin gives to definitions and to calls. */
#include "testsuite/lib/unit.h"
#include "testsuite/plugin/compiled.h"
#include "verifier/base/iberty.h"

#include <string.h>

static const regset vectors = REGSET(REG_MASK0) - REGSET(REG_VECTOR0);

static bool passes_alike(const struct passing *a, const struct passing *b)
{
    return a->registers == b->registers && memcmp(a->size, b->size, sizeof a->size) == 0;
}

static bool agrees(const struct signature *call, const struct signature *definition)
{
    struct error difference;

    return passes_alike(&call->arguments, &definition->arguments) &&
           signature_fits(call, definition, &difference);
}

static void test_agreement(const struct view *view, const char *flags)
{
    static const char prefix[] = "define_";
    unsigned pairs = 0, agreed = 0;

    FOR_EACH (symbol, view->object.symbols) {
        if (strncmp(symbol->name, prefix, strlen(prefix)) != 0)
            continue;

        char *caller = concat("call_", symbol->name + strlen(prefix), NULL);

        pairs++;
        if (agrees(call_in(view, caller), signature_of(view, symbol->name)))
            agreed++;
        else
            unit_check(false, "%s: %s agrees with %s", flags, caller, symbol->name);
        free(caller);
    }
    unit_check(pairs > 100 && agreed == pairs, "%s: calls agree with definitions", flags);
}

static void test_definitions(const struct view *view)
{
    const struct signature *leaf = signature_of(view, "leaf");
    const struct signature *foreign = signature_of(view, "foreign");

    unit_check(leaf->arguments.registers == REGSET(GPR_RDI) && leaf->arguments.size[GPR_RDI] == 4 &&
                   leaf->results.size[GPR_RAX] == 4,
               "a definition has its arguments and result");
    unit_check(signature_of(view, "calls_leaf")->clobbers == ABI_CLOBBERED,
               "a function on which nobody relies has the psABI's clobbers");
    unit_check((leaf->clobbers & REGSET_GPRS) == REGSET(GPR_RAX),
               "a function's clobbers are narrowed to what its caller relied on");
    unit_check(signature_of(view, "found_noreturn")->flags & SIGNATURE_NORETURN,
               "a function that GCC found never to return says so");
    unit_check(signature_of(view, "tail_calls")->stack_bytes == 8, "stack arguments are counted");
    unit_check(signature_of(view, "inner")->arguments.registers == REGSET(GPR_R10),
               "the static chain is an argument");
    unit_check(foreign->arguments.registers == REGSET(GPR_RCX) &&
                   foreign->clobbers == (ABI_CLOBBERED & ~REGSET(GPR_RSI) & ~REGSET(GPR_RDI)),
               "an ms_abi function keeps rsi and rdi, but claims no vector register");
    unit_check(function_named(view, "copied")->inlined && !function_named(view, "leaf")->inlined,
               "a function that was also inlined says so");
    unit_check(!function_named(view, "naked")->from_c &&
                   signature_of(view, "naked")->flags & SIGNATURE_UNTYPED,
               "a naked function is assembly");
}

static void test_calls(const struct view *view)
{
    const struct signature *variadic = call_in(view, "calls_variadic");
    const struct signature *libgcc = call_in(view, "calls_libgcc");
    const struct signature *recursive = signature_of(view, "recursive");

    unit_check(variadic->flags == SIGNATURE_VARIADIC &&
                   variadic->arguments.registers ==
                       (REGSET(GPR_RDI) | REGSET(GPR_RSI) | REGSET(REG_VECTOR0)),
               "a variadic call has its own arguments, without al");
    unit_check(call_in(view, "calls_unprototyped")->flags == SIGNATURE_UNPROTOTYPED,
               "a call without a prototype says so");
    unit_check(call_in(view, "calls_setjmp")->flags == SIGNATURE_RETURNS_TWICE,
               "setjmp returns twice");
    unit_check(call_in(view, "calls_noreturn")->flags == SIGNATURE_NORETURN,
               "a call that never returns says so");
    unit_check(call_in(view, "calls_pointer")->flags == SIGNATURE_ALIGNED &&
                   call_in(view, "calls_pointer")->type == signature_of(view, "leaf")->type,
               "an indirect call is aligned, and has its pointer's type");
    unit_check(call_in(view, "jumps_through_field")->type == signature_of(view, "leaf")->type,
               "so has a tail call through memory");
    unit_check(libgcc->arguments.size[GPR_RCX] == 8 && libgcc->results.size[GPR_RDX] == 8,
               "a call into libgcc has a signature");
    unit_check(call_in(view, "tail_calls")->stack_bytes == 8,
               "a tail call passes no more of the stack than it was given");
    unit_check(call_in(view, "calls_leaf")->clobbers == signature_of(view, "leaf")->clobbers,
               "a call has the clobbers that GCC assumed");
    unit_check(recursive->clobbers != ABI_CLOBBERED &&
                   call_in(view, "recursive")->clobbers == recursive->clobbers,
               "a recursive call keeps what the function's callers rely on");
}

static void test_thread_local(const struct view *view)
{
    const struct signature *call = call_in(view, "reads_thread_local");

    unit_check(call->arguments.registers == REGSET(GPR_RDI) && call->clobbers == ABI_CLOBBERED,
               "__tls_get_addr is an ordinary call");
}

static void test_descriptor(const struct view *view)
{
    unit_check(call_in(view, "reads_thread_local")->clobbers == REGSET(GPR_RAX),
               "a TLS descriptor clobbers only rax");
}

static void test_profiling(const struct view *view)
{
    regset clobbers = call_in(view, "inner")->clobbers;

    unit_check(regset_has(clobbers, GPR_R11) && !(clobbers & ABI_INTEGER_ARGUMENTS),
               "the call of mcount keeps the arguments");
}

static void test_reserved_registers(const struct view *view)
{
    regset expected = ABI_CLOBBERED | REGSET(GPR_R13);

    unit_check(signature_of(view, "calls_pointer")->clobbers == expected &&
                   call_in(view, "calls_pointer")->clobbers == expected,
               "-fcall-used makes a clobber, and -ffixed does not");
    unit_check((signature_of(view, "foreign")->clobbers & vectors) == vectors,
               "vector registers are clobbered under any ABI");
}

static void test_global_register(const struct view *view)
{
    regset more = ABI_CLOBBERED | REGSET(GPR_RBX);

    unit_check(signature_of(view, "writes")->clobbers == more &&
                   call_in(view, "calls_writer")->clobbers == more &&
                   signature_of(view, "calls_writer")->clobbers == more,
               "a global register variable is clobbered by its writers and their callers");
    unit_check(signature_of(view, "reads")->clobbers == ABI_CLOBBERED &&
                   call_in(view, "reads")->clobbers == ABI_CLOBBERED,
               "and by nothing else");
}

static const struct {
    const char *flags;
    void (*test)(const struct view *);
} runs[] = {
    {"-O2", test_definitions},        {"-O2", test_calls},
    {"-O2 -fPIC", test_thread_local}, {"-O2 -fPIC -mtls-dialect=gnu2", test_descriptor},
    {"-O2 -pg", test_profiling},      {"-O2 -ffixed-r12 -fcall-used-r13", test_reserved_registers},
};

int main(int argc, char **argv)
{
    static const char *const flag_sets[] = {"-O0", "-O2 -fno-ipa-icf -mavx512f"};
    struct compiled unit;

    if (argc < 2)
        return 1;
    for (size_t i = 0; i < COUNT_OF(flag_sets); i++) {
        if (compile(argv[1], "agreement.c", flag_sets[i], &unit))
            test_agreement(&unit.drafted, flag_sets[i]);
        compiled_free(&unit);
    }
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        if (compile(argv[1], "constructs.c", runs[i].flags, &unit))
            runs[i].test(&unit.drafted);
        compiled_free(&unit);
    }
    if (compile(argv[1], "global-register.c", "-O0", &unit))
        test_global_register(&unit.drafted);
    compiled_free(&unit);
    return unit_status();
}

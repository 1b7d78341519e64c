#include "verifier/format/signature.h"

#include "verifier/base/array.h"
#include "verifier/base/iberty.h"

#include <stdio.h>
#include <string.h>

const struct signature signature_unknown = {.clobbers = ABI_CLOBBERED, .flags = SIGNATURE_UNTYPED};

const enum reg integer_argument_order[INTEGER_ARGUMENT_COUNT] = {GPR_RDI, GPR_RSI, GPR_RDX,
                                                                 GPR_RCX, GPR_R8,  GPR_R9};

static bool passing_equal(const struct passing *a, const struct passing *b)
{
    return a->registers == b->registers && memcmp(a->size, b->size, sizeof a->size) == 0;
}

bool signature_same_prototype(const struct signature *a, const struct signature *b)
{
    return a->type == b->type && passing_equal(&a->arguments, &b->arguments) &&
           passing_equal(&a->results, &b->results) && a->stack_bytes == b->stack_bytes &&
           a->x87_results == b->x87_results;
}

bool signature_equal(const struct signature *a, const struct signature *b)
{
    return a->flags == b->flags && a->clobbers == b->clobbers && signature_same_prototype(a, b);
}

/* The name of the smallest part of `reg` that holds `size` bytes. */
static const char *part_name(enum reg reg, unsigned size)
{
    static const char *const parts[GPR_COUNT][3] = {
        {"al", "ax", "eax"},      {"cl", "cx", "ecx"},      {"dl", "dx", "edx"},
        {"bl", "bx", "ebx"},      {"spl", "sp", "esp"},     {"bpl", "bp", "ebp"},
        {"sil", "si", "esi"},     {"dil", "di", "edi"},     {"r8b", "r8w", "r8d"},
        {"r9b", "r9w", "r9d"},    {"r10b", "r10w", "r10d"}, {"r11b", "r11w", "r11d"},
        {"r12b", "r12w", "r12d"}, {"r13b", "r13w", "r13d"}, {"r14b", "r14w", "r14d"},
        {"r15b", "r15w", "r15d"}};

    return reg < GPR_COUNT && size <= 4 ? parts[reg][(size > 1) + (size > 2)] : reg_name(reg);
}

static bool differ_in_size(const char *role, enum reg reg, unsigned in_call, unsigned in_definition,
                           struct error *difference)
{
    return fail(difference, "%s %s is %u byte%s in the call and %u in the definition", role,
                part_name(reg, in_call), in_call, in_call == 1 ? "" : "s", in_definition);
}

static bool arguments_fit(const struct passing *passed, const struct passing *wanted,
                          struct error *difference)
{
    for (regset rest = wanted->registers; rest;) {
        enum reg reg = regset_take(&rest);

        if (!passed->size[reg])
            return fail(difference, "the definition takes an argument in %s that the call lacks",
                        part_name(reg, wanted->size[reg]));
        if (passed->size[reg] != wanted->size[reg])
            return differ_in_size("argument", reg, passed->size[reg], wanted->size[reg],
                                  difference);
    }
    return true;
}

static bool results_fit(const struct passing *wanted, const struct passing *given,
                        struct error *difference)
{
    for (regset rest = wanted->registers; rest;) {
        enum reg reg = regset_take(&rest);

        if (!given->size[reg])
            return fail(difference, "the call expects a result in %s that the definition lacks",
                        part_name(reg, wanted->size[reg]));
        if (given->size[reg] != wanted->size[reg])
            return differ_in_size("result", reg, wanted->size[reg], given->size[reg], difference);
    }
    return true;
}

static bool entry_fits(const struct signature *call, const struct signature *definition,
                       struct error *difference)
{
    if (call->flags & SIGNATURE_UNTYPED)
        return true;
    if (!(definition->flags & SIGNATURE_UNTYPED) &&
        !arguments_fit(&call->arguments, &definition->arguments, difference))
        return false;
    if (definition->stack_bytes > call->stack_bytes)
        return fail(
            difference,
            "the definition takes %u bytes of arguments on the stack, and the call passes %u",
            definition->stack_bytes, call->stack_bytes);
    /* Only such calls say in al how many vector registers they use. */
    if (definition->flags & SIGNATURE_VARIADIC &&
        !(call->flags & (SIGNATURE_VARIADIC | SIGNATURE_UNPROTOTYPED)))
        return fail(difference, "the definition is variadic, and the call is not");
    return true;
}

static bool return_fits(const struct signature *call, const struct signature *definition,
                        struct error *difference)
{
    if (call->flags & SIGNATURE_NORETURN)
        return fail(difference, "the call expects no return, but the definition may return");
    if (call->flags & SIGNATURE_UNTYPED)
        return true;
    if (!(definition->flags & SIGNATURE_UNTYPED) &&
        !results_fit(&call->results, &definition->results, difference))
        return false;
    if (call->x87_results != definition->x87_results &&
        definition->x87_results != X87_RESULTS_UNKNOWN)
        return fail(difference,
                    "results on the x87 stack number %u in the call and %u in the definition",
                    call->x87_results, definition->x87_results);
    return true;
}

bool signature_fits(const struct signature *call, const struct signature *definition,
                    struct error *difference)
{
    regset unexpected = definition->clobbers & ~call->clobbers;

    if (!entry_fits(call, definition, difference))
        return false;
    if (!(definition->flags & SIGNATURE_NORETURN) && !return_fits(call, definition, difference))
        return false;
    if (definition->flags & ~call->flags & SIGNATURE_RETURNS_TWICE)
        return fail(difference, "the definition returns twice, which the call does not expect");
    if (unexpected)
        return fail(difference, "the definition clobbers %s, which the call expects to be kept",
                    reg_name(regset_take(&unexpected)));
    return true;
}

bool signature_only_lacks_narrowing(const struct signature *call,
                                    const struct signature *definition)
{
    struct signature narrowed = *call;
    struct error ignored;

    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        if (narrowed.arguments.size[reg] == 8 && definition->arguments.size[reg] == 4)
            narrowed.arguments.size[reg] = 4;
    return call->flags & SIGNATURE_UNPROTOTYPED && signature_fits(&narrowed, definition, &ignored);
}

/* Starts the next item of a list. */
static FILE *separated(FILE *text, unsigned *items)
{
    fputs((*items)++ ? ", " : "", text);
    return text;
}

static void spell_registers(FILE *text, const struct passing *passing, const enum reg *usual_order,
                            size_t usual_count, unsigned *items)
{
    regset rest = passing->registers;

    for (const enum reg *reg = usual_order; usual_count > 0; reg++, usual_count--) {
        if (regset_has(rest, *reg))
            fputs(part_name(*reg, passing->size[*reg]), separated(text, items));
        rest &= ~REGSET(*reg);
    }
    while (rest) {
        enum reg reg = regset_take(&rest);

        fputs(part_name(reg, passing->size[reg]), separated(text, items));
    }
}

static void spell_arguments(FILE *text, const struct signature *signature)
{
    unsigned items = 0;

    fputc('(', text);
    if (signature->flags & SIGNATURE_UNTYPED)
        fputs("untyped", separated(text, &items));
    spell_registers(text, &signature->arguments, integer_argument_order, INTEGER_ARGUMENT_COUNT,
                    &items);
    if (signature->stack_bytes)
        fprintf(separated(text, &items), "%u stack bytes", signature->stack_bytes);
    if (signature->flags & SIGNATURE_VARIADIC)
        fputs("...", separated(text, &items));
    fputc(')', text);
}

static void spell_results(FILE *text, const struct signature *signature)
{
    unsigned x87_results =
        signature->x87_results == X87_RESULTS_UNKNOWN ? 0 : signature->x87_results;
    unsigned items = 0;

    if (signature->results.registers || x87_results)
        fputs(" -> ", text);
    spell_registers(text, &signature->results, NULL, 0, &items);
    for (unsigned i = 0; i < x87_results; i++)
        fprintf(separated(text, &items), "st%u", i);
}

char *signature_spell(const struct signature *signature)
{
    char *spelling = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&spelling, &size);

    if (!text)
        xmalloc_failed(BUFSIZ);
    spell_arguments(text, signature);
    spell_results(text, signature);
    if (signature->flags & SIGNATURE_NORETURN)
        fputs(", noreturn", text);
    if (signature->flags & SIGNATURE_RETURNS_TWICE)
        fputs(", returns twice", text);
    if (signature->flags & SIGNATURE_UNPROTOTYPED)
        fputs(", unprototyped", text);
    if (fclose(text) != 0)
        xmalloc_failed(size);
    return spelling;
}

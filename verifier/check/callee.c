#include "verifier/check/callee.h"

static void aim_at_symbol(const struct code *code, uint32_t symbol, struct callee *callee)
{
    const struct symbol *named = &code->object->symbols.items[symbol];
    struct position definition = symbol_position(code->object, symbol, 0);

    callee->symbol = symbol;
    if (named->binding == BINDING_GLOBAL && named->type != SYMBOL_IFUNC &&
        code_contains(code, definition))
        callee->function = code_function_at(code, definition);
}

static bool aim(const struct code *code, uint32_t symbol, int64_t offset, struct callee *callee)
{
    if (symbol_is_linked(&code->object->symbols.items[symbol])) {
        aim_at_symbol(code, symbol, callee);
        return !offset;
    }
    callee->position = symbol_position(code->object, symbol, offset);
    return code_contains(code, callee->position);
}

bool direct_target(const struct code *code, const struct placed_instruction *at,
                   struct callee *callee)
{
    const struct relocation *relocation = at->on_immediate;
    struct position end = instruction_end(at);

    *callee = COMPUTED_CALLEE;
    if (relocation)
        return relocation->kind == RELOCATION_RELATIVE &&
               aim(code, relocation->symbol,
                   wrapping_add(relocation->addend, end.offset - relocation->offset), callee);

    int64_t target = end.offset + at->decoded.immediate;

    callee->position = (struct position){end.section, (uint32_t)target};
    return target >= 0 && target <= UINT32_MAX && code_contains(code, callee->position);
}

void aim_through_got(const struct code *code, const struct placed_instruction *at,
                     struct callee *callee)
{
    const struct relocation *relocation = at->on_displacement;
    const struct memory_operand *memory = &at->decoded.form->memory;

    if (relocation && relocation->kind == RELOCATION_GOT_SLOT && memory->rip_relative &&
        !memory->segmented &&
        relocation->addend == (int64_t)relocation->offset - instruction_end(at).offset &&
        symbol_is_linked(&code->object->symbols.items[relocation->symbol]))
        aim_at_symbol(code, relocation->symbol, callee);
}

const struct signature *signature_of_call(const struct code *code, struct position site,
                                          const struct claims *claims, const struct callee *callee)
{
    const struct certificate *certificate = code->certificate;
    const struct signature *imported =
        callee->symbol == NO_INDEX ? NULL : code_import(code, site, callee->symbol);

    if (claims->of[SITE_CALL])
        return &certificate->signatures.items[claims->of[SITE_CALL]->signature];
    if (imported)
        return imported;
    if (callee->function == NO_INDEX)
        return &signature_unknown;
    return &certificate->signatures.items[certificate->functions.items[callee->function].signature];
}

/* Obligations and commitments, as the facts of policylang/obligations.def. Nothing is judged here.
   A fact that is dear to find is given only where some rule could use it. */
#include "verifier/link/rules/rules-link.h"

static trait_set when(bool holds, enum trait trait)
{
    return (trait_set)holds << trait;
}

const struct section *binding_section(struct binding binding)
{
    if (!binding.unit || !symbol_in_section(binding.symbol))
        return NULL;
    return &binding.unit->object.sections.items[binding.symbol->section];
}

bool is_unchecked_function(struct binding binding)
{
    const struct section *section = binding_section(binding);

    if (!binding_is_foreign(binding))
        return section && section->code && unit_has_unchecked_code(binding.unit);
    if (section)
        return section->code;
    return binding.symbol->section == SECTION_ABSOLUTE && binding.symbol->type != SYMBOL_DATA;
}

static trait_set expectations(const struct call_obligation *call)
{
    unsigned flags = call->signature->flags & (SIGNATURE_NORETURN | SIGNATURE_RETURNS_TWICE);

    if (!flags && !call->misaligned)
        return 0;
    return when(call->misaligned, TRAIT_MISALIGNED) |
           when(flags & SIGNATURE_NORETURN, TRAIT_EXPECTS_NO_RETURN) |
           when(flags & SIGNATURE_RETURNS_TWICE, TRAIT_EXPECTS_SECOND_RETURN);
}

static trait_set checked_traits(struct judge *judge, const struct call_obligation *call,
                                const struct unit *unit, uint32_t function)
{
    const struct checked_function *callee = &unit->interface.functions.items[function];
    const struct signature *definition = callee->signature;
    trait_set traits = when(true, TRAIT_CHECKED);
    struct signature stopping;
    struct error ignored;

    if (call->misaligned)
        traits |= when(definition->flags & SIGNATURE_ALIGNED, TRAIT_ASSUMES_ALIGNMENT);
    if (definition->stack_bytes > call->stack_bytes)
        traits |= when(true, TRAIT_OVERDRAWS) |
                  when(call->tail && call->signature->flags & SIGNATURE_UNTYPED,
                       TRAIT_PASSES_ARGUMENTS_ON);
    if (call->signature->flags & SIGNATURE_NORETURN) {
        traits |= when(callee->halts, TRAIT_HALTS) | when(definition->flags & SIGNATURE_NORETURN ||
                                                              never_returns(judge, unit, function),
                                                          TRAIT_STOPS);
        /* The rules decide whether it returns. */
        stopping = *definition;
        stopping.flags |= SIGNATURE_NORETURN;
        definition = &stopping;
    }
    return traits | when(!signature_fits(call->signature, definition, &ignored), TRAIT_DISAGREE);
}

static trait_set unchecked_traits(const struct policy *policy, const struct call_obligation *call,
                                  struct binding callee)
{
    unsigned promised = policy_known_flags(callee.name, (void *)policy);
    bool keeps_registers = signature_unknown.clobbers & ~call->signature->clobbers;

    return when(true, TRAIT_UNCHECKED) | when(keeps_registers, TRAIT_EXPECTS_KEPT_REGISTERS) |
           when(callee.unit->standing == STANDING_TOOLCHAIN, TRAIT_TOOLCHAIN) |
           when(callee.unit->standing == STANDING_TRUSTED, TRAIT_TRUSTED) |
           when(promised & SIGNATURE_NORETURN, TRAIT_STOPS) |
           when(promised & SIGNATURE_RETURNS_TWICE, TRAIT_RETURNS_TWICE) |
           when(call->signature->flags & SIGNATURE_NORETURN &&
                    policy_toolchain_has(policy, TOOLCHAIN_STOPPERS, callee.name),
                TRAIT_MAY_STOP);
}

trait_set call_traits(struct judge *judge, const struct call_obligation *call,
                      struct binding callee)
{
    const struct policy *policy = judge->program->policy;
    uint32_t function = binding_function(callee);
    trait_set traits = when(true, TRAIT_CALL) | expectations(call);

    if (!callee.symbol)
        traits |= when(true, TRAIT_MISSING) | when(link_is_partial(judge), TRAIT_YET_TO_COME);
    else if (function != NO_INDEX && callee.symbol->type == SYMBOL_IFUNC)
        traits |= when(true, TRAIT_IFUNC);
    else if (function != NO_INDEX)
        traits |= checked_traits(judge, call, callee.unit, function);
    else if (is_unchecked_function(callee))
        traits |= unchecked_traits(policy, call, callee);
    if (traits & (when(true, TRAIT_MISALIGNED) | when(true, TRAIT_EXPECTS_KEPT_REGISTERS)))
        traits |= when(policy_toolchain_has(policy, TOOLCHAIN_HOOKS, callee.name), TRAIT_HOOK);
    return traits;
}

static bool exceeds(const struct access_obligation *access, const struct symbol *symbol)
{
    bool is_sized_data =
        symbol->size && (symbol->type == SYMBOL_DATA || symbol->section == SECTION_COMMON);

    return is_sized_data && access->size &&
           (access->offset < 0 || (uint64_t)access->offset + access->size > symbol->size);
}

trait_set access_traits(const struct access_obligation *access, struct binding target)
{
    const struct section *section = binding_section(target);
    trait_set traits = when(true, access->writes ? TRAIT_STORE : TRAIT_LOAD);

    if (!target.unit)
        return traits | when(true, target.symbol ? TRAIT_LINKER_MARK : TRAIT_MISSING);
    return traits | when(exceeds(access, target.symbol), TRAIT_EXCEEDS) |
           when(access->writes && section && (section->readonly || section->code), TRAIT_READ_ONLY);
}

/* 0 for a callee of which nothing is known. */
static certify_term callee_term(struct judge *judge, struct unit *unit,
                                const struct reference *call, struct relation *promises)
{
    uint32_t function = interface_function_at(&unit->interface, call->target);

    if (call->symbol != NO_INDEX) {
        struct binding callee = symbols_bind(&judge->symbols, unit, call->symbol);

        if (!callee.unit || callee.symbol->type == SYMBOL_IFUNC)
            return 0;
        if (binding_is_foreign(callee) &&
            policy_known_flags(callee.name, (void *)judge->program->policy) & SIGNATURE_NORETURN) {
            RELATION_ADD(promises, binding_term(judge->facts, callee));
            return binding_term(judge->facts, callee);
        }
        unit = callee.unit;
        function = binding_function(callee);
    }
    return function == NO_INDEX ? 0 : function_term(judge->facts, unit, function);
}

static void list_function(struct judge *judge, struct unit *unit, uint32_t index,
                          struct relation *calls, struct relation *promises)
{
    const struct checked_function *function = &unit->interface.functions.items[index];
    certify_term caller = function_term(judge->facts, unit, index);

    if (function->signature->flags & SIGNATURE_NORETURN)
        RELATION_ADD(promises, caller);
    for (uint32_t i = 0; i < function->references.count; i++) {
        const struct reference *call =
            &unit->interface.references.items[function->references.first + i];
        certify_term callee = call->is_unavoidable ? callee_term(judge, unit, call, promises) : 0;

        if (callee)
            RELATION_ADD(calls, caller, callee);
    }
}

void list_unavoidable_calls(struct judge *judge, struct relation *calls, struct relation *promises)
{
    FOR_EACH (unit, judge->program->units)
        for (uint32_t i = 0;
             unit->standing == STANDING_CHECKED && i < unit->interface.functions.count; i++)
            list_function(judge, unit, i, calls, promises);
}

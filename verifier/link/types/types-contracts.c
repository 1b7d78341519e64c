/* What the contracts of functions with no certificate add to type-safe linking. */
#include "verifier/link/facts/addresses.h"
#include "verifier/link/types/types-callbacks.h"
#include "verifier/link/types/types.h"

/* The bytes of a general register that hold it; 0 for any other type, and for an unknown one. */
static unsigned register_bytes(const struct c_type *type)
{
    return type->kind == C_TYPE_NAMED ? c_type_integer(type).bits / 8 : 8;
}

/* The position of the parameter that is passed in `reg`, or NO_INDEX. */
static uint32_t parameter_in(const struct c_type *function, enum reg reg)
{
    for (uint32_t i = 0; function && i < function->parameters.count && i < INTEGER_ARGUMENT_COUNT &&
                         register_bytes(function->parameters.items[i].type);
         i++)
        if (integer_argument_order[i] == reg)
            return i;
    return NO_INDEX;
}

static void pass_in(struct passing *passing, enum reg reg, unsigned size)
{
    passing->registers |= size ? REGSET(reg) : 0;
    passing->size[reg] = size;
}

bool contract_callback(const struct policy *policy, const char *name, enum reg reg,
                       struct signature *signature)
{
    const struct contract *contract = contract_at(policy, name, 0);
    uint32_t position = contract ? parameter_in(contract->type, reg) : NO_INDEX;
    const struct c_type *type =
        position == NO_INDEX ? NULL : contract->type->parameters.items[position].type;

    if (type && type->kind == C_TYPE_POINTER)
        type = type->target;
    if (!type || type->kind != C_TYPE_FUNCTION || type->variadic ||
        type->parameters.count > INTEGER_ARGUMENT_COUNT)
        return false;
    *signature = (struct signature){.clobbers = ABI_CLOBBERED};
    for (uint32_t i = 0; i < type->parameters.count; i++) {
        unsigned size = register_bytes(type->parameters.items[i].type);

        if (!size)
            return false;
        pass_in(&signature->arguments, integer_argument_order[i], size);
    }
    pass_in(&signature->results, GPR_RAX, register_bytes(type->target));
    return true;
}

static bool writes_through(const struct region *place, uint32_t parameter)
{
    const struct expression *pointer = place->expression;

    if (place->kind == REGION_VALUE && pointer->kind == EXPRESSION_UNARY &&
        *pointer->word.text == '*')
        pointer = pointer->operands.items[0];
    else if (place->kind != REGION_RANGE && place->kind != REGION_POINTEE &&
             place->kind != REGION_STRING)
        return false;
    return pointer->kind == EXPRESSION_NAME && pointer->parameter == parameter;
}

/* A prototype that takes a pointer to const, as getopt's does, invites constants. */
static bool contract_writes(const struct policy *policy, const char *name, enum reg reg)
{
    const struct contract *contract = contract_at(policy, name, 0);
    uint32_t position = contract ? parameter_in(contract->type, reg) : NO_INDEX;

    if (position == NO_INDEX)
        return false;

    const struct c_type *type = contract->type->parameters.items[position].type;

    if (type->target && type->target->is_const)
        return false;
    FOR_EACH (clause, contract->clauses)
        FOR_EACH (place, clause->places)
            if (clause->kind == CLAUSE_WRITES && writes_through(place, position))
                return true;
    return false;
}

/* A string literal is no variable: GCC may give it to a copy of a call that cannot be reached. */
static void check_argument(struct judge *judge, struct unit *unit, const struct call_site *call,
                           const struct known_value *value)
{
    struct address target = address_of_value(judge, unit, value);
    const struct section *section = address_section(target);

    if (!section || !section->readonly || section->code || section->merged)
        return;

    struct binding callee = symbols_bind(&judge->symbols, unit, call->symbol);
    const struct symbol *variable =
        binding_function(callee) == NO_INDEX &&
                contract_writes(judge->program->policy, callee.name, value->argument)
            ? address_variable(target)
            : NULL;

    if (!variable)
        return;

    bool is_certain = interface_argument(&unit->interface, call, value->argument).count == 1;
    struct complaint complaint = {.kind = FINDING_READONLY_STORE,
                                  .severity = is_certain ? SEVERITY_VIOLATED : SEVERITY_WARNING,
                                  .site = {unit, call->location},
                                  .cause = variable};

    finding_note(judge_report(judge, complaint, "the read-only '%s' is given to '%s' to write",
                              variable->name, callee.name),
                 NOWHERE, "%s defines it in %s", target.unit->name, section->name);
}

void check_written_arguments(struct judge *judge, struct unit *unit)
{
    FOR_EACH (call, unit->interface.call_sites) {
        if (call->symbol == NO_INDEX || unit_discards(unit, call->location.position))
            continue;
        for (uint32_t i = 0; i < call->arguments.count; i++) {
            const struct known_value *value =
                &unit->interface.values.items[call->arguments.first + i];

            if (value->kind == KNOWN_ADDRESS)
                check_argument(judge, unit, call, value);
        }
    }
}

/* Looks contracts up. The index's entries and the policy's own contracts are numbered as one list,
   of two sorted runs. */
#include "policylang/contract-index.h"

#include <string.h>
#include <sys/param.h>

const char *contract_name_at(const struct policy *policy, uint32_t index)
{
    uint32_t indexed = contract_index_count(policy->index);

    if (index < indexed)
        return contract_index_name(policy->index, index);
    return index - indexed < policy->contracts.count
               ? policy->contracts.items[index - indexed].name.text
               : NULL;
}

/* The contracts of one name in a sorted run. */
static struct span find(const struct policy *policy, struct span run, const char *name)
{
    uint32_t low = run.first, end = run.first + run.count, count = 0;

    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(contract_name_at(policy, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < end && strcmp(contract_name_at(policy, low + count), name) == 0)
        count++;
    return (struct span){low, count};
}

static struct span find_indexed(const struct policy *policy, const char *name)
{
    return find(policy, (struct span){0, contract_index_count(policy->index)}, name);
}

/* A span of policy->contracts. */
static struct span find_own(const struct policy *policy, const char *name)
{
    uint32_t indexed = contract_index_count(policy->index);
    struct span found = find(policy, (struct span){indexed, policy->contracts.count}, name);

    return (struct span){found.first - indexed, found.count};
}

struct contract_summary summarise_contract(const struct contract *contract)
{
    struct contract_summary summary = {.stack = contract->stack,
                                       .flags = contract->flags,
                                       .known = true,
                                       .standard = contract->name.place.file->standard,
                                       .variable = contract->variable,
                                       .has_prototype = contract->type,
                                       .has_stack = contract->has_stack};

    FOR_EACH (clause, contract->clauses) {
        if (clause->kind == CLAUSE_SYSCALL) {
            summary.always |= 1U << CAPABILITY_SYSCALL;
            summary.possibly = ALL_CAPABILITIES;
        }
        summary.always |= clause->expression ? 0 : clause->capabilities;
        summary.possibly |= clause->capabilities;
    }
    return summary;
}

static struct contract_summary combine(struct contract_summary a, struct contract_summary b)
{
    return (struct contract_summary){.always = a.always | b.always,
                                     .possibly = a.possibly | b.possibly,
                                     .stack = MAX(a.stack, b.stack),
                                     .flags = a.flags | b.flags,
                                     .known = a.known || b.known,
                                     .standard = a.standard || b.standard,
                                     .variable = a.variable || b.variable,
                                     .has_prototype =
                                         a.known ? a.has_prototype && (b.has_prototype || !b.known)
                                                 : b.has_prototype,
                                     .has_stack = a.has_stack || b.has_stack};
}

static struct contract_summary own_summary(const struct policy *policy, const char *name,
                                           bool standard)
{
    struct contract_summary summary = {0};
    struct span own = find_own(policy, name);

    for (uint32_t i = own.first; i < own.first + own.count; i++)
        if (policy->contracts.items[i].name.place.file->standard == standard)
            summary = combine(summary, summarise_contract(&policy->contracts.items[i]));
    return summary;
}

struct contract_summary standard_contract_summary(const struct policy *policy, const char *name)
{
    struct contract_summary summary = own_summary(policy, name, true);
    struct span indexed = find_indexed(policy, name);

    for (uint32_t i = indexed.first; i < indexed.first + indexed.count; i++)
        summary = combine(summary, contract_index_summary(policy->index, i));
    return summary;
}

struct contract_summary site_contract_summary(const struct policy *policy, const char *name)
{
    return own_summary(policy, name, false);
}

struct contract_summary contract_summary(const struct policy *policy, const char *name)
{
    return combine(standard_contract_summary(policy, name), site_contract_summary(policy, name));
}

const struct contract *contract_at(const struct policy *policy, const char *name, uint32_t index)
{
    struct span indexed = find_indexed(policy, name);

    if (index < indexed.count)
        return contract_index_parse(policy->index, indexed.first + index);
    struct span own = find_own(policy, name);
    index -= indexed.count;
    return index < own.count ? &policy->contracts.items[own.first + index] : NULL;
}

struct syscall_contract system_call_numbered(const struct policy *policy, enum syscall_abi abi,
                                             uint64_t number)
{
    return contract_index_system_call(policy->index, abi, MIN(number, UINT32_MAX));
}

static capability_set clause_uses(const struct policy *policy, const struct contract *contract,
                                  const struct contract_clause *clause,
                                  struct known_arguments arguments)
{
    if (clause->kind == CLAUSE_SYSCALL) {
        uint32_t parameter = clause->expression->parameter;
        if (parameter >= arguments.count || !arguments.items[parameter].is_number)
            return ALL_CAPABILITIES;
        return system_call_numbered(policy, SYSCALL_X86_64, arguments.items[parameter].number)
            .capabilities;
    }
    if (clause->kind == CLAUSE_USES && clause->expression &&
        expression_truth(clause->expression, contract->type, arguments) ==
            (clause->unless ? TRUTH_TRUE : TRUTH_FALSE))
        return 0;
    return clause->capabilities;
}

capability_set one_contract_uses(const struct policy *policy, const struct contract *contract,
                                 struct known_arguments arguments)
{
    capability_set used = 0;

    FOR_EACH (clause, contract->clauses)
        used |= clause_uses(policy, contract, clause, arguments);
    return used;
}

capability_set contract_uses(const struct policy *policy, const char *name,
                             struct known_arguments arguments)
{
    struct contract_summary summary = contract_summary(policy, name);
    const struct contract *contract;
    capability_set used = summary.always;

    if (!summary.known)
        return ALL_CAPABILITIES;
    for (uint32_t i = 0; used != summary.possibly && (contract = contract_at(policy, name, i)); i++)
        used |= one_contract_uses(policy, contract, arguments);
    return used;
}

#include "verifier/link/facts/arguments.h"

#include <string.h>

enum {
    CHOICES_LIMIT = 64 /* an argument that may have more values counts as unknown */
};

static const enum reg argument_registers[] = {GPR_RDI, GPR_RSI, GPR_RDX, GPR_RCX, GPR_R8, GPR_R9};

/* The values that one argument may have. With none, nothing is known. */
struct choices {
    struct known_argument items[CHOICES_LIMIT];
    uint32_t count;
};

/* A string that neither the program nor the linker can change, or NULL. */
static const char *constant_string(const struct unit *unit, const struct known_value *value)
{
    if (value->symbol != NO_INDEX || value->section >= unit->object.sections.count)
        return NULL;

    const struct section *section = &unit->object.sections.items[value->section];
    if (!section->readonly || !section->bytes || section->group || value->low < 0 ||
        value->low >= section->size || section->relocations.count ||
        (section->merged && !(section->strings && section->entry_size == 1)))
        return NULL;
    const char *text = (const char *)section->bytes + value->low;
    return memchr(text, 0, section->size - value->low) ? text : NULL;
}

static bool add_choice(struct choices *choices, struct known_argument choice)
{
    for (uint32_t i = 0; choice.is_number && i < choices->count; i++)
        if (choices->items[i].is_number && choices->items[i].number == choice.number)
            return true;
    for (uint32_t i = 0; choice.text && i < choices->count; i++)
        if (choices->items[i].text && strcmp(choices->items[i].text, choice.text) == 0)
            return true;
    if (choices->count == CHOICES_LIMIT || !(choice.is_number || choice.text))
        return false;
    choices->items[choices->count++] = choice;
    return true;
}

/* `size` is the parameter's, in bytes. */
static bool add_choices(struct choices *choices, const struct unit *unit,
                        const struct known_value *value, uint32_t size)
{
    if (value->kind == KNOWN_ADDRESS)
        return add_choice(choices, (struct known_argument){.text = constant_string(unit, value)});
    if (value->kind != KNOWN_NUMBER || value->width < size)
        return false;
    for (uint64_t number = value->low;; number++) {
        if (!add_choice(choices, (struct known_argument){.is_number = true, .number = number}))
            return false;
        if (number == (uint64_t)value->high)
            return true;
    }
}

static struct choices list_choices(struct call_index *index, const struct call_site *call,
                                   enum reg reg, uint32_t size)
{
    struct span values = interface_argument(&index->unit->interface, call, reg);
    struct choices choices = {0};

    find_origins(&index->origins, index->unit, call->location.function, values);
    FOR_EACH (origin, index->origins.found)
        if (!add_choices(&choices, origin->unit, origin->value, size))
            return (struct choices){0};
    return choices;
}

/* In bytes; 0 if there is no such parameter, or if it may not be passed in the next register. */
static uint32_t parameter_size(const struct policy *policy, struct callee_contracts callee,
                               uint32_t position)
{
    const struct contract *contract =
        callee.family ? callee.family : contract_at(policy, callee.name, 0);

    if (!contract || !contract->type || position >= contract->type->parameters.count)
        return 0;
    const struct c_type *type = contract->type->parameters.items[position].type;
    return type->kind == C_TYPE_NAMED ? (c_type_integer(type).bits + 7U) / 8 : sizeof(uint64_t);
}

static capability_set callee_uses(const struct policy *policy, struct callee_contracts callee,
                                  struct known_arguments known)
{
    return callee.family ? one_contract_uses(policy, callee.family, known)
                         : contract_uses(policy, callee.name, known);
}

/* Each argument's values are tried in turn, with the others' where they have but one. Every such
   round bounds what the call uses, so the rounds intersect. */
static capability_set site_uses(struct call_index *index, const struct policy *policy,
                                const struct call_site *call, struct callee_contracts callee)
{
    struct choices choices[COUNT_OF(argument_registers)];
    struct known_argument fixed[COUNT_OF(argument_registers)] = {0};
    struct known_arguments known = {fixed, 0};

    for (uint32_t size; known.count < COUNT_OF(argument_registers) &&
                        (size = parameter_size(policy, callee, known.count));
         known.count++) {
        choices[known.count] = list_choices(index, call, argument_registers[known.count], size);
        if (choices[known.count].count == 1)
            fixed[known.count] = choices[known.count].items[0];
    }

    capability_set uses = callee_uses(policy, callee, known);
    for (uint32_t i = 0; i < known.count; i++) {
        capability_set some = 0;
        if (choices[i].count < 2)
            continue;
        for (uint32_t choice = 0; choice < choices[i].count; choice++) {
            fixed[i] = choices[i].items[choice];
            some |= callee_uses(policy, callee, known);
        }
        fixed[i] = (struct known_argument){0};
        uses &= some;
    }
    return uses;
}

static int compare_locations(const void *a, const void *b)
{
    const struct location *left = a, *right = b;
    int order = position_compare(left->position, right->position);

    return order ? order : (left->function > right->function) - (left->function < right->function);
}

/* In the index. Code that runs in several states may have several. */
static struct span calls_at(struct call_index *index, const struct unit *unit,
                            struct location location)
{
    if (index->unit != unit || index->function != location.function) {
        const struct interface *interface = &unit->interface;
        struct span own = location.function == NO_INDEX
                              ? (struct span){0, 0}
                              : interface->functions.items[location.function].call_sites;

        index->unit = unit;
        index->function = location.function;
        index->calls.count = 0;
        for (uint32_t i = own.first; i < own.first + own.count; i++)
            *ARRAY_PUSH(index->calls) = interface->call_sites.items[i];
        ARRAY_SORT(index->calls, compare_locations);
    }

    const struct call_site *calls = index->calls.items;
    const struct call_site *some = ARRAY_SEARCH(index->calls, &location, compare_locations);
    struct span found = {some ? some - calls : index->calls.count, 0};
    while (found.first && compare_locations(&calls[found.first - 1], &location) == 0)
        found.first--;
    while (found.first + found.count < index->calls.count &&
           compare_locations(&calls[found.first + found.count], &location) == 0)
        found.count++;
    return found;
}

capability_set call_uses(struct call_index *index, const struct policy *policy,
                         const struct unit *unit, struct location location, uint32_t symbol,
                         struct callee_contracts callee)
{
    struct span found = calls_at(index, unit, location);
    capability_set uses = found.count ? 0 : ALL_CAPABILITIES;

    for (uint32_t i = found.first; i < found.first + found.count; i++)
        uses |= index->calls.items[i].symbol == symbol
                    ? site_uses(index, policy, &index->calls.items[i], callee)
                    : ALL_CAPABILITIES;
    return uses;
}

bool call_strings(struct call_index *index, const struct unit *unit, struct location location,
                  enum reg argument, text_list *strings)
{
    struct span found = calls_at(index, unit, location);
    bool complete = found.count;

    for (uint32_t i = found.first; i < found.first + found.count; i++) {
        struct choices choices =
            list_choices(index, &index->calls.items[i], argument, sizeof(uint64_t));
        complete &= choices.count != 0;
        for (uint32_t choice = 0; choice < choices.count; choice++)
            if (choices.items[choice].text)
                *ARRAY_PUSH(*strings) = choices.items[choice].text;
            else
                complete = false;
    }
    return complete;
}

void call_index_free(struct call_index *index)
{
    ARRAY_FREE(index->calls);
    origins_free(&index->origins);
}

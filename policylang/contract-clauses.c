/* Reads a contract: its clauses, and the parameters that their names stand for. */
#include "policylang/reader.h"
#include "verifier/format/signature.h"

#include <string.h>

enum {
    MAX_PARAMETERS = 127 /* what C promises */
};

struct contract_clause *reader_add_clause(struct reader *reader, enum clause_kind kind,
                                          struct policy_place place)
{
    struct contract_clause *clause = READER_PUSH(reader, reader->draft.contract.clauses);

    *clause = (struct contract_clause){.kind = kind, .place = place};
    return clause;
}

void reader_add_uses(struct reader *reader, word_list names, struct expression *condition,
                     bool unless)
{
    struct contract_clause *clause = reader_add_clause(reader, CLAUSE_USES, names.items[0].place);

    clause->expression = condition;
    clause->unless = unless;
    FOR_EACH (name, names)
        clause->capabilities |= strcmp(name->text, "everything") == 0
                                    ? ALL_CAPABILITIES
                                    : reader_capability(reader, *name);
}

void reader_set_contract_stack(struct reader *reader, struct word bytes)
{
    struct contract *contract = &reader->draft.contract;
    uint64_t number = reader_number(reader, bytes)->number;

    if (contract->has_stack)
        reader_mistake(reader, bytes.place, "the contract already has this clause");
    if (number > UINT32_MAX)
        reader_mistake(reader, bytes.place, "a stack takes less than 4 GiB");
    contract->has_stack = true;
    contract->stack = number;
}

static uint32_t parameter_named(const struct c_type *function, const char *name)
{
    FOR_EACH (parameter, function->parameters)
        if (parameter->name.text && strcmp(parameter->name.text, name) == 0)
            return parameter - function->parameters.items;
    return NO_INDEX;
}

static void resolve_name(struct reader *reader, struct expression *name)
{
    const struct c_type *function = reader->draft.contract.type;
    struct nearest nearest = {.wanted = name->word.text};

    name->parameter = parameter_named(function, name->word.text);
    if (name->parameter != NO_INDEX || reader->policy->mistakes.count == POLICY_MAX_MISTAKES)
        return;
    FOR_EACH (parameter, function->parameters)
        if (parameter->name.text)
            nearest_offer(&nearest, parameter->name.text);
    reader_mistake(reader, name->word.place, "'%s' is not a parameter%s", name->word.text,
                   nearest.hint);
}

/* In sizeof(NAME), what is not a parameter is a typedef. */
static void resolve_size(struct reader *reader, struct expression *size)
{
    const struct expression *operand = size->type ? NULL : size->operands.items[0];

    if (operand && operand->kind == EXPRESSION_NAME &&
        parameter_named(reader->draft.contract.type, operand->word.text) == NO_INDEX) {
        size->type = reader_specify(reader, READER_NEW(reader, struct c_type), operand->word);
        size->operands.count = 0;
    }
}

/* `global` is the one name in it that is not a parameter, or NULL. */
static void resolve(struct reader *reader, struct expression *expression,
                    const struct expression *global)
{
    if (!expression || expression == global)
        return;
    if (expression->kind == EXPRESSION_NAME)
        resolve_name(reader, expression);
    else if (expression->kind == EXPRESSION_SIZEOF)
        resolve_size(reader, expression);
    else if (expression->kind == EXPRESSION_CALL &&
             (strcmp(expression->word.text, "strlen") != 0 || expression->operands.count != 1))
        reader_mistake(reader, expression->word.place, "a contract can call only strlen(STRING)");
    FOR_EACH (operand, expression->operands)
        resolve(reader, *operand, global);
}

static void resolve_places(struct reader *reader, region_list places)
{
    FOR_EACH (place, places) {
        bool is_named = place->kind == REGION_GLOBAL || place->kind == REGION_MEMBER;
        if (place->kind == REGION_VARIADIC && !reader->draft.contract.type->variadic)
            reader_mistake(reader, place->where, "the function has no variadic arguments");
        resolve(reader, place->expression, is_named ? expression_root(place->expression) : NULL);
        resolve(reader, place->from, NULL);
        resolve(reader, place->to, NULL);
    }
}

static void check_clauses(struct reader *reader, const struct contract *contract)
{
    FOR_EACH (clause, contract->clauses) {
        if (contract->type) {
            resolve(reader, clause->expression, NULL);
            resolve_places(reader, clause->places);
            resolve_places(reader, clause->targets);
        } else if (clause->kind != CLAUSE_USES || clause->expression) {
            reader_mistake(reader, clause->place, "this clause needs a function's prototype");
        }
    }
}

/* False if the clauses cannot be held to it. */
static bool check_prototype(struct reader *reader, const struct c_type *type, struct word name,
                            struct policy_place start)
{
    if (type->kind != C_TYPE_FUNCTION || !name.text) {
        reader_mistake(reader, start,
                       "expected a function's declaration; data has 'contract variable NAME'");
        return false;
    }
    if (type->parameters.count > MAX_PARAMETERS) {
        reader_mistake(reader, name.place, "a function has at most %d parameters", MAX_PARAMETERS);
        return false;
    }
    FOR_EACH (parameter, type->parameters)
        if (parameter->name.text &&
            &type->parameters.items[parameter_named(type, parameter->name.text)] != parameter)
            reader_mistake(reader, parameter->name.place, "two parameters are called '%s'",
                           parameter->name.text);
    return true;
}

void reader_add_contract(struct reader *reader, struct policy_place start, struct policy_place end)
{
    struct contract *contract = &reader->draft.contract;
    word_list names = reader->draft.statement.subjects;
    struct word first = names.items[0];

    if (contract->type && !check_prototype(reader, contract->type, first, start))
        return;
    check_clauses(reader, contract);
    if (contract->flags == (SIGNATURE_NORETURN | SIGNATURE_RETURNS_TWICE))
        reader_mistake(reader, first.place, "'%s' cannot both return twice and never", first.text);
    if (contract->variable && (contract->flags || contract->has_stack))
        reader_mistake(reader, first.place, "a variable's contract takes only 'uses'");

    contract->start = start;
    contract->length = end.offset + 1 - start.offset;
    contract->block = reader->block;
    FOR_EACH (name, names) {
        contract->name = *name;
        *ARRAY_PUSH(reader->policy->contracts) = *contract;
    }
}

void reader_add_exports(struct reader *reader, struct word list)
{
    struct contract *uses = READER_NEW(reader, struct contract);

    if (!list.place.file->standard || strcmp(list.text, "exports") != 0) {
        reader_mistake(reader, list.place, "a site cannot add to the toolchain");
        return;
    }
    *uses = reader->draft.contract;
    uses->name = list;
    check_clauses(reader, uses);
    FOR_EACH (glob, reader->draft.statement.subjects)
        *ARRAY_PUSH(reader->policy->exports) = (struct export_family){*glob, uses};
}

void reader_add_system_call(struct reader *reader, struct word abi, struct word number,
                            struct word name)
{
    bool is_i386 = strcmp(abi.text, "i386") == 0;
    struct syscall_contract call = {name.text, 1U << CAPABILITY_SYSCALL,
                                    is_i386 ? SYSCALL_I386 : SYSCALL_X86_64,
                                    reader_number(reader, number)->number};

    if (!abi.place.file->standard)
        reader_mistake(reader, abi.place, "a site cannot add to the toolchain");
    else if (!is_i386 && strcmp(abi.text, "x86-64") != 0)
        reader_mistake(reader, abi.place, "expected \"x86-64\" or \"i386\"");
    check_clauses(reader, &reader->draft.contract);
    FOR_EACH (clause, reader->draft.contract.clauses)
        call.capabilities |= clause->capabilities;
    *ARRAY_PUSH(reader->policy->system_calls) = call;
}

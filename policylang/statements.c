/* What the grammar leaves unsaid of each statement: which words exist, and what goes with what. */
#include "policylang/contract-index.h"
#include "policylang/reader.h"
#include "policylang/vocabulary.h"

#include <string.h>

static const struct {
    const char *spelling;
    enum takes takes;
} kinds[STATEMENT_KIND_COUNT] = {
#define STATEMENT(id, spelling, takes, finding) {spelling, takes},
#include "policylang/statements.def"
#undef STATEMENT
};

const char *statement_spelling(enum statement_kind kind)
{
    return kinds[kind].spelling;
}

bool statement_relaxes(const struct statement *statement)
{
    return kinds[statement->kind].takes & RELAXES;
}

void reader_next_statement(struct reader *reader)
{
    reader->draft = (struct draft){.earlier_mistakes = reader->policy->mistakes.count};
}

capability_set reader_capability(struct reader *reader, struct word name)
{
    struct nearest nearest = {.wanted = name.text};
    enum capability capability = capability_named(name.text);

    if (capability < CAPABILITY_COUNT)
        return 1U << capability;
    for (capability = 0; capability < CAPABILITY_COUNT; capability++)
        nearest_offer(&nearest, capability_descriptions[capability].name);
    reader_mistake(reader, name.place, "'%s' is not a capability%s", name.text, nearest.hint);
    return 0;
}

struct argument reader_number_argument(struct reader *reader, struct word digits, bool negative)
{
    uint64_t number = reader_number(reader, digits)->number;

    if (number > INT64_MAX)
        reader_mistake(reader, digits.place, "'%s' is too large for a rule", digits.text);
    return (struct argument){ARGUMENT_NUMBER, digits, (int64_t)(negative ? -number : number)};
}

static bool is_waivable(const char *name)
{
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (finding_is_named(kind, name))
            return !finding_is_named(kind, "policy");
    return false;
}

static void check_subject(struct reader *reader, enum statement_kind kind, struct word subject)
{
    struct nearest nearest = {.wanted = subject.text};
    const char *expected = NULL;

    if (kind == STATEMENT_WAIVE && !is_waivable(subject.text)) {
        expected = "a finding that can be waived";
        offer_finding_names(&nearest);
    } else if (kind == STATEMENT_DENY_OPEN && open_class_named(subject.text) == OPEN_CLASS_COUNT) {
        expected = "a class of open sites";
        offer_open_class_names(&nearest);
    } else if (kind == STATEMENT_DENY_INSTRUCTION &&
               !instruction_set_add(&(struct instruction_set){0}, subject.text)) {
        expected = "an instruction";
        offer_instruction_names(&nearest);
    }
    if (expected)
        reader_mistake(reader, subject.place, "'%s' is not %s%s", subject.text, expected,
                       nearest.distance || kind != STATEMENT_WAIVE ? nearest.hint : "");
}

static void check_subjects(struct reader *reader, struct statement *statement)
{
    enum statement_kind kind = statement->kind;

    if (kind == STATEMENT_PERMIT_ONLY && statement->subjects.count == 1 &&
        strcmp(statement->subjects.items[0].text, "nothing") == 0)
        statement->subjects.count = 0;
    FOR_EACH (subject, statement->subjects) {
        if (reader->policy->mistakes.count == POLICY_MAX_MISTAKES)
            return;
        if (kind == STATEMENT_DENY_CAPABILITY || kind == STATEMENT_PERMIT_ONLY)
            statement->capabilities |= reader_capability(reader, *subject);
        else
            check_subject(reader, kind, *subject);
    }
    FOR_EACH (sink, statement->sinks)
        if (!sink->is_call)
            reader_capability(reader, sink->name);
}

static void refuse_result(struct reader *reader, const struct expression *expression)
{
    if (!expression)
        return;
    if (expression->kind == EXPRESSION_RETURN)
        reader_mistake(reader, expression->word.place, "'return' has a value only at an exit");
    FOR_EACH (operand, expression->operands)
        refuse_result(reader, *operand);
}

static void check_places(struct reader *reader, const struct statement *statement)
{
    enum moment_kind moment = statement->moment.kind;

    if (statement->places.count && moment > MOMENT_CALL)
        reader_mistake(reader, statement->moment.where, "'%s' holds at an entry, an exit or a call",
                       statement_spelling(statement->kind));
    FOR_EACH (place, statement->places) {
        if (moment == MOMENT_ALWAYS && place->kind != REGION_GLOBAL && place->kind != REGION_MEMBER)
            reader_mistake(reader, place->where,
                           "this needs 'at entry FUNCTION' or 'at exit FUNCTION', unless it is "
                           "'global NAME' or 'struct TAG.MEMBER'");
        else if (moment != MOMENT_EXIT)
            refuse_result(reader, place->expression);
    }
}

static void check_conditions(struct reader *reader, const struct statement *statement)
{
    bool at_exit = statement->moment.kind == MOMENT_EXIT;

    if (statement->moment.kind == MOMENT_INSTRUCTION)
        check_subject(reader, STATEMENT_DENY_INSTRUCTION, statement->moment.name);
    FOR_EACH (condition, statement->assumed)
        if (!at_exit)
            refuse_result(reader, *condition);
    FOR_EACH (condition, statement->asserted)
        if (!at_exit && statement->kind != STATEMENT_THEOREM)
            refuse_result(reader, *condition);
}

static void check_theorem(struct reader *reader, const struct statement *theorem)
{
    if (theorem->scopes.count != 1 || !theorem->scopes.items[0].function.text)
        reader_mistake(reader, theorem->name.place, "a theorem is 'in function NAME', just one");
    if (!theorem->asserted.count)
        reader_mistake(reader, theorem->name.place, "a theorem needs an 'ensures'");
}

static void check_whole_objects(struct reader *reader, const struct statement *statement)
{
    FOR_EACH (scope, statement->scopes)
        if (scope->function.text)
            reader_mistake(reader, scope->function.place,
                           "this statement covers whole objects, not functions");
}

void reader_add_statement(struct reader *reader, enum statement_kind kind,
                          struct policy_place place)
{
    struct statement *statement = &reader->draft.statement;

    statement->kind = kind;
    statement->place = place;
    statement->block = reader->block;
    statement->warn = reader->block ? reader->block->warn : NULL;
    check_subjects(reader, statement);
    check_places(reader, statement);
    check_conditions(reader, statement);
    reader_check_clauses(reader, kinds[kind].spelling, kinds[kind].takes);
    if (kind == STATEMENT_TRUST || kind == STATEMENT_ACCEPT_INFERRED ||
        kind == STATEMENT_ACCEPT_INTERFACES)
        check_whole_objects(reader, statement);
    else if (kind == STATEMENT_THEOREM)
        check_theorem(reader, statement);
    else if (kind == STATEMENT_PROTOCOL)
        reader_check_protocol(reader, statement);
    if (statement->finding.text && !place.file->standard)
        reader_mistake(reader, statement->finding.place, "only the standard files may use 'as'");
    *ARRAY_PUSH(reader->policy->statements) = *statement;
}

void reader_add_requirement(struct reader *reader, struct word property, struct policy_place place)
{
    static const char prefix[] = "require ";
    struct nearest nearest = {.wanted = property.text};

    for (enum statement_kind kind = 0; kind < STATEMENT_KIND_COUNT; kind++) {
        if (strncmp(kinds[kind].spelling, prefix, strlen(prefix)) != 0)
            continue;
        const char *name = kinds[kind].spelling + strlen(prefix);
        if (kind != STATEMENT_REQUIRE_STACK && strcmp(name, property.text) == 0) {
            reader_add_statement(reader, kind, place);
            return;
        }
        nearest_offer(&nearest, name);
    }
    reader_mistake(reader, property.place, "'%s' is not a property that can be required%s",
                   property.text, nearest.hint);
}

void reader_add_toolchain(struct reader *reader, struct word list)
{
    static const char *const names[TOOLCHAIN_LIST_COUNT] = {
        "files",       "symbols", "variants",     "probes",  "stoppers",  "hooks",    "tables",
        "replaceable", "leaves",  "instructions", "finders", "installed", "described"};
    word_list words = reader->draft.statement.subjects;

    if (list.place.file->standard && strcmp(list.text, "index") == 0) {
        contract_index_open(reader->policy, words.items[0]);
        return;
    }
    for (unsigned i = 0; i < TOOLCHAIN_LIST_COUNT; i++) {
        if (list.place.file->standard && strcmp(list.text, names[i]) == 0) {
            FOR_EACH (glob, words)
                *ARRAY_PUSH(reader->policy->toolchain[i]) = *glob;
            return;
        }
    }
    reader_mistake(reader, list.place, "a site cannot add to the toolchain; use 'trust object'");
}

void reader_add_example(struct reader *reader, struct word name)
{
    struct example *example = &reader->draft.example;

    example->name = name;
    for (const struct policy_block *block = reader->block; block; block = block->outer)
        if (!example->output.text && block->outputs.count)
            example->output = block->outputs.items[0];
    if (!example->inputs.count)
        reader_mistake(reader, name.place, "an example needs a 'source' or an 'object'");
    if (!example->expected.count)
        reader_mistake(reader, name.place, "an example needs an 'expect'");
    FOR_EACH (expected, example->expected)
        if (strcmp(expected->text, "accepted") == 0 && example->expected.count > 1)
            reader_mistake(reader, expected->place, "what is accepted can have no findings");
    *ARRAY_PUSH(reader->policy->examples) = *example;
}

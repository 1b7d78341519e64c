#include "verifier/link/merged.h"

#include "verifier/link/rollout.h"

#include <string.h>

/* A husk's first symbol. */
#define HUSK_MARK "__gnu_lto_slim"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_name(struct object *object, const char *name)
{
    *ARRAY_PUSH(object->symbols) = (struct symbol){.name = name, .section = SECTION_ABSOLUTE};
}

void program_add_husk(struct program *program, const struct source *archive,
                      const struct source *source, const struct bytecode *bytecode)
{
    struct unit *unit = ARRAY_PUSH(program->units);
    name_list names = {0};

    *unit = (struct unit){.name = archive ? xasprintf("%s(%s)", archive->name, source->name)
                                          : xstrdup(source->name),
                          .path = xstrdup(archive ? archive->name : source->name),
                          .member = archive ? xstrdup(source->name) : NULL,
                          .certificate_status = CERTIFICATE_ABSENT};
    FOR_EACH (name, bytecode->names)
        *ARRAY_PUSH(names) = *name;
    ARRAY_SORT(names, compare_texts);
    add_name(&unit->object, "");
    add_name(&unit->object, HUSK_MARK);
    FOR_EACH (name, names)
        if (name == names.items || strcmp(name[-1], name[0]) != 0)
            add_name(&unit->object, *name);
    ARRAY_FREE(names);
}

static bool is_husk(const struct unit *unit)
{
    return unit->object.sections.count == 0 && unit->object.symbols.count > 1 &&
           strcmp(unit->object.symbols.items[1].name, HUSK_MARK) == 0;
}

static bool defined(const struct unit *husk, const char *function)
{
    size_t length = strcspn(function, ".@");

    FOR_EACH (symbol, husk->object.symbols)
        if (strncmp(symbol->name, function, length) == 0 && strchr(".@", symbol->name[length]))
            return true;
    return false;
}

bool was_merged(const struct program *program, const char *function)
{
    FOR_EACH (unit, program->units)
        if (is_husk(unit) && defined(unit, function))
            return true;
    return false;
}

static bool names(const struct scope *scope, const struct unit *husk)
{
    return scope_admits(scope, husk) &&
           (!scope->function.text || defined(husk, scope->function.text));
}

/* Rules and modules may speak of every object and every call, without naming one. */
static bool sees_everything(const struct statement *statement)
{
    return statement->kind == STATEMENT_DENY_FACT || statement->kind == STATEMENT_MODULE;
}

static bool denies_calls_into(const struct statement *statement, const struct unit *husk)
{
    FOR_EACH (subject, statement->subjects)
        if (statement->kind == STATEMENT_DENY_CALL && defined(husk, subject->text))
            return true;
    return false;
}

bool policy_needs_apart(const struct policy *policy, const struct unit *husk)
{
    FOR_EACH (statement, policy->statements) {
        if (sees_everything(statement) || denies_calls_into(statement, husk))
            return true;
        FOR_EACH (scope, statement->scopes)
            if (names(scope, husk))
                return true;
        FOR_EACH (scope, statement->exceptions)
            if (names(scope, husk))
                return true;
    }
    return false;
}

/* The whole of the linked file is still there, and so is a function that others can call. */
static bool survives(struct judge *judge, const struct scope *scope, const struct unit *husk)
{
    struct unit merged = {.name = "", .path = "", .within = husk->within};

    if (!scope_admits(scope, &merged))
        return false;
    if (!scope->function.text)
        return true;

    struct span found = functions_named(&judge->functions, judge->program, scope->function.text);
    for (uint32_t i = found.first; i < found.first + found.count; i++) {
        const struct named_code *code = &judge->functions.entries.items[i];

        if (code->unit->within == husk->within && unit_is_merged(code->unit) &&
            code->symbol->binding != BINDING_LOCAL && !code->symbol->hidden)
            return true;
    }
    return false;
}

static bool has_lost_its_subject(struct judge *judge, const struct statement *statement,
                                 const struct unit *husk)
{
    FOR_EACH (scope, statement->scopes)
        if (names(scope, husk) && !survives(judge, scope, husk))
            return true;
    return sees_everything(statement) || denies_calls_into(statement, husk);
}

static void report_loss(struct judge *judge, const struct statement *statement,
                        const struct unit *husk)
{
    struct complaint complaint = {
        .kind = unseen_finding(statement), .severity = SEVERITY_UNPROVED, .cause = statement};
    uint32_t earlier = judge->verdict->findings.count;
    struct finding *finding =
        judge_report(judge, complaint,
                     "the statement holds of %s, whose code -flto merged with others'", husk->name);

    if (finding)
        finding->place = statement->place;
    finding_note(finding, NOWHERE, "a link under this policy would have kept it apart");
    soften_findings(judge->verdict, statement, earlier);
}

void check_husks(struct judge *judge)
{
    FOR_EACH (unit, judge->program->units)
        if (is_husk(unit))
            FOR_EACH (statement, judge->program->policy->statements)
                if (statement_restricts(statement) && has_lost_its_subject(judge, statement, unit))
                    report_loss(judge, statement, unit);
}

void warn_of_bytecode(struct judge *judge)
{
    FOR_EACH (unit, judge->program->units) {
        struct complaint complaint = {.kind = FINDING_BYTECODE,
                                      .severity = SEVERITY_WARNING,
                                      .site = whole_unit(unit),
                                      .across_units = true};

        if (unit->object.lto_bytecode)
            judge_report(judge, complaint, "%s", finding_descriptions[complaint.kind].message);
    }
}

/* `waive` and `accept inferred`: what each binds to, what it excuses, and whether it was needed. */
#include "policylang/vocabulary.h"
#include "verifier/link/merged.h"

#include <ctype.h>
#include <string.h>

/* A weak definition that lost to another is not the function of that name. */
static bool is_overridden(const struct judge *judge, const struct named_code *code)
{
    uint32_t index = code->symbol - code->unit->object.symbols.items;

    return symbols_bind(&judge->symbols, code->unit, index).unit != code->unit;
}

/* GCC tells a nested function from its namesakes by a number after the dot; -1 if there is none. */
static long nested_number(const struct named_code *code)
{
    const char *suffix = strchr(code->symbol->name, '.');

    return suffix && isdigit((unsigned char)suffix[1]) ? strtol(suffix + 1, NULL, 10) : -1;
}

/* Aliases, clones and parts are one definition. */
static bool is_one_definition(const struct named_code *a, const struct named_code *b)
{
    return a->unit == b->unit &&
           (a->function == b->function || (strcmp(a->symbol->name, b->symbol->name) != 0 &&
                                           nested_number(a) == nested_number(b)));
}

/* A function in merged code may hold what was inlined from other objects. */
static void select_definition(struct judge *judge, const struct scope *scope,
                              struct selection *selection)
{
    struct span found = functions_named(&judge->functions, judge->program, scope->function.text);
    const struct named_code *chosen = NULL, *fallback = NULL;

    for (uint32_t i = found.first; i < found.first + found.count; i++) {
        const struct named_code *code = &judge->functions.entries.items[i];
        if (code->function == NO_INDEX || !scope_admits(scope, code->unit) ||
            unit_is_merged(code->unit))
            continue;
        if (is_overridden(judge, code)) {
            fallback = code;
        } else if (!chosen || is_one_definition(chosen, code)) {
            chosen = code;
        } else {
            judge_report_policy(judge, FINDING_AMBIGUOUS_NAME, scope->function.place,
                                "'%s' is defined in both %s and %s", scope->function.text,
                                chosen->unit->name, code->unit->name);
            return;
        }
    }

    chosen = chosen ? chosen : fallback;
    for (uint32_t i = found.first; chosen && i < found.first + found.count; i++) {
        const struct named_code *code = &judge->functions.entries.items[i];
        if (code->unit == chosen->unit && code->function != NO_INDEX)
            *ARRAY_PUSH(selection->items) = (struct selected){code->unit, code->function};
    }
}

void select_relaxed(struct judge *judge, const struct scope *scope, struct selection *selection)
{
    if (scope->function.text)
        select_definition(judge, scope, selection);
    else
        select_scope(&judge->functions, judge->program, scope, selection);
}

void bind_relaxations(struct judge *judge)
{
    FOR_EACH (statement, judge->program->policy->statements) {
        if (statement->kind != STATEMENT_WAIVE && statement->kind != STATEMENT_ACCEPT_INFERRED)
            continue;
        struct relaxation relaxation = {.statement = statement};
        FOR_EACH (scope, statement->scopes)
            select_relaxed(judge, scope, &relaxation.selection);
        *ARRAY_PUSH(judge->relaxations) = relaxation;
    }
}

static bool names_kind(const struct statement *statement, enum finding_kind kind)
{
    if (statement->kind == STATEMENT_ACCEPT_INFERRED)
        return kind == FINDING_INFERRED;
    FOR_EACH (subject, statement->subjects)
        if (finding_is_named(kind, subject->text))
            return kind != FINDING_NO_CODE;
    return false;
}

/* Only a function's scope covers the calls to it; one that is not checked is known by name. */
static bool covers_callee(const struct relaxation *relaxation, struct binding callee)
{
    uint32_t function = binding_function(callee);

    if (function != NO_INDEX) {
        FOR_EACH (item, relaxation->selection.items)
            if (item->unit == callee.unit && item->function == function)
                return true;
        return false;
    }
    FOR_EACH (scope, relaxation->statement->scopes)
        if (scope->function.text && strcmp(scope->function.text, callee.name) == 0 &&
            (callee.unit ? scope_admits(scope, callee.unit) : !scope->object.text))
            return true;
    return false;
}

static bool covers(const struct relaxation *relaxation, const struct complaint *complaint)
{
    return relaxation->statement->scopes.count == 0 ||
           selection_covers(&relaxation->selection, complaint->site.unit,
                            complaint->site.location.function) ||
           (complaint->callee.name && covers_callee(relaxation, complaint->callee));
}

bool is_excused(struct judge *judge, const struct complaint *complaint,
                const struct statement **expired)
{
    bool excused = false;

    *expired = NULL;
    FOR_EACH (relaxation, judge->relaxations) {
        if (!names_kind(relaxation->statement, complaint->kind) || !covers(relaxation, complaint))
            continue;
        relaxation->used = true;
        if (statement_expired(relaxation->statement)) {
            *expired = relaxation->statement;
        } else if (!excused) {
            excused = true;
            judge->verdict->tally.waived += relaxation->statement->kind == STATEMENT_WAIVE;
        }
    }
    return excused;
}

static bool would_pass(const struct unit *unit)
{
    FOR_EACH (record, unit->certificate.records)
        if (record->origin == ORIGIN_INFERRED)
            return false;
    return unit->certificate_status == CERTIFICATE_READ && !unit->unreadable &&
           unit->interface.findings.count == 0;
}

static void report_needless_trust(struct judge *judge, const struct statement *trust)
{
    bool names_something = false, needed = false;

    FOR_EACH (unit, judge->program->units) {
        FOR_EACH (scope, trust->scopes) {
            if (!scope_admits(scope, unit))
                continue;
            names_something = true;
            needed |= !would_pass(unit) || policy_restricts(judge->program->policy);
        }
    }
    if (!needed)
        judge_report_policy(judge, FINDING_NEEDLESS, trust->place, "this 'trust' %s",
                            names_something ? "is needless: what it names is certified"
                                            : "names nothing in these files");
}

void report_needless_relaxations(struct judge *judge)
{
    FOR_EACH (statement, judge->program->policy->statements)
        if (statement->kind == STATEMENT_TRUST)
            report_needless_trust(judge, statement);
    FOR_EACH (relaxation, judge->relaxations) {
        const struct statement *statement = relaxation->statement;
        if (!relaxation->used)
            judge_report_policy(judge, FINDING_NEEDLESS, statement->place, "this %s %s",
                                statement->kind == STATEMENT_WAIVE ? "waiver" : "'accept inferred'",
                                statement->scopes.count && !relaxation->selection.items.count
                                    ? "names nothing in these files"
                                    : "is needless: it excuses nothing");
    }
}

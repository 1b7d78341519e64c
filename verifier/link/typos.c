/* A restriction that names nothing would hold of any program, so it is an error. */
#include "verifier/link/host.h"
#include "verifier/link/merged.h"
#include "verifier/link/toolchain.h"

#include <string.h>

static struct certify_relation bodiless_named(struct judge *judge, const char *name)
{
    return certify_rows_of(facts_get(judge->facts, FACT_BODILESS), text_term(judge->facts, name));
}

static bool is_known_function(struct judge *judge, const char *name)
{
    return symbols_find(&judge->symbols, name) ||
           functions_named(&judge->functions, judge->program, name).count ||
           contract_summary(judge->program->policy, name).known ||
           toolchain_defines(judge->program->toolchain, name) || bodiless_named(judge, name).count;
}

/* What a running program lacks, it may load later. */
static bool may_come_later(struct judge *judge)
{
    return judge->program->options.running && may_obtain_other_code(judge->facts);
}

static void report_unknown_function(struct judge *judge, struct word name, bool in_libraries)
{
    struct nearest nearest = {.wanted = name.text};

    /* check_husks says what became of it. */
    if (was_merged(judge->program, name.text))
        return;
    FOR_EACH (unit, judge->program->units)
        FOR_EACH (symbol, unit->object.symbols)
            if (symbol->type != SYMBOL_SECTION && symbol->type != SYMBOL_DATA &&
                (in_libraries || unit->standing == STANDING_CHECKED))
                nearest_offer(&nearest, symbol->name);
    if (in_libraries)
        toolchain_offer_names(judge->program->toolchain, &nearest);
    judge_report_policy(judge, FINDING_UNKNOWN_NAME, name.place,
                        "no function is called '%s' in the program%s%s", name.text,
                        in_libraries ? ", in the toolchain or in a contract" : "", nearest.hint);
    if (may_come_later(judge))
        judge->verdict->findings.items[judge->verdict->findings.count - 1].severity =
            SEVERITY_WARNING;
}

static void report_unknown_object(struct judge *judge, struct word glob)
{
    struct nearest nearest = {.wanted = glob.text};

    if (may_come_later(judge))
        return;
    FOR_EACH (unit, judge->program->units) {
        if (unit->standing == STANDING_TOOLCHAIN)
            continue;
        nearest_offer(&nearest, lbasename(unit->path));
        if (unit->member)
            nearest_offer(&nearest, unit->member);
    }
    judge_report_policy(judge, FINDING_UNKNOWN_NAME, glob.place,
                        "no object in the program matches \"%s\"%s", glob.text, nearest.hint);
}

static void report_unseen(struct judge *judge, const struct statement *statement,
                          const struct word *name, const char *reason)
{
    struct complaint complaint = {
        .kind = unseen_finding(statement), .severity = SEVERITY_UNPROVED, .cause = name};
    struct finding *finding =
        judge_report(judge, complaint, "the statement holds of '%s', %s", name->text, reason);

    if (finding)
        finding->place = name->place;
}

/* Most statements skip trusted code, or judge it by its contracts. */
static void report_foreign(struct judge *judge, const struct statement *statement,
                           const struct word *name, const struct unit *unit)
{
    if (builtin_module_for(statement->kind)->needs & NEEDS_BODIES ||
        unit->standing == STANDING_REFUSED)
        report_unseen(judge, statement, name, "whose code is not checked");
}

static bool was_never_inlined(const struct named_code *code)
{
    const struct function_claim *claim = &code->unit->certificate.functions.items[code->function];

    return claim->from_c && !claim->inlined;
}

/* A clone that was made for some callers says nothing of the copies inlined into others. */
static bool is_whole_body(const struct named_code *code, const char *name)
{
    const char *suffix = code->symbol->name + strlen(name);

    return code->function != NO_INDEX && !strstr(suffix, ".part") && !strstr(suffix, ".cold") &&
           (!strstr(suffix, ".constprop") || was_never_inlined(code));
}

static void add_holders(struct judge *judge, const struct scope *scope, struct relation *some,
                        struct relation *whole)
{
    const char *name = scope->function.text;
    struct span found = functions_named(&judge->functions, judge->program, name);
    struct certify_relation bodiless = bodiless_named(judge, name);

    for (uint32_t i = found.first; i < found.first + found.count; i++) {
        const struct named_code *code = &judge->functions.entries.items[i];
        if (scope_admits(scope, code->unit))
            RELATION_ADD(is_whole_body(code, name) ? whole : some,
                         object_term(judge->facts, code->unit));
    }
    for (uint32_t i = 0; i < bodiless.count; i++)
        if (scope_admits(scope, term_site(judge->facts, certify_row(&bodiless, i)[1]).unit))
            RELATION_ADD(some, certify_row(&bodiless, i)[1]);
}

/* Whether any object has the function. Each may have its own, so each needs a whole body. */
static bool check_bodies(struct judge *judge, const struct statement *statement,
                         const struct scope *scope)
{
    struct relation some = {0}, whole = {0};

    add_holders(judge, scope, &some, &whole);
    relation_finish(&whole, 1);
    FOR_EACH (object, some.terms) {
        if (certify_rows_of(&whole.view, *object).count)
            continue;
        char *reason = xasprintf("which has no whole body in %s; give it `noinline`",
                                 term_text(judge->facts, *object));
        report_unseen(judge, statement, &scope->function, reason);
        free(reason);
        break;
    }

    bool is_found = some.terms.count || whole.terms.count;
    ARRAY_FREE(some.terms);
    ARRAY_FREE(whole.terms);
    return is_found;
}

static void check_function_scope(struct judge *judge, const struct statement *statement,
                                 const struct scope *scope)
{
    const char *name = scope->function.text;
    const struct global *global = symbols_find(&judge->symbols, name);

    if (check_bodies(judge, statement, scope))
        return;
    if (global && binding_is_foreign(global->definition) &&
        scope_admits(scope, global->definition.unit))
        report_foreign(judge, statement, &scope->function, global->definition.unit);
    else if (may_come_later(judge))
        return;
    else if (scope->object.text)
        judge_report_policy(judge, FINDING_UNKNOWN_NAME, scope->function.place,
                            "\"%s\" has no function called '%s'", scope->object.text, name);
    else if (global && !global->definition.symbol && !judge->program->options.running)
        report_unseen(judge, statement, &scope->function, "which these files do not define");
    else
        report_unknown_function(judge, scope->function, false);
}

static bool names_can_be_checked(const struct judge *judge)
{
    return !link_is_partial(judge) && !judge->refused_input;
}

void check_scope_name(struct judge *judge, const struct statement *statement,
                      const struct scope *scope)
{
    struct selection objects = {0};
    const struct unit *foreign = NULL;
    bool is_matched = false;

    if (!names_can_be_checked(judge))
        return;
    if (scope->object.text)
        select_scope(&judge->functions, judge->program, &(struct scope){.object = scope->object},
                     &objects);
    FOR_EACH (item, objects.items) {
        is_matched |= item->unit->standing != STANDING_TOOLCHAIN || scope->function.text;
        if (item->unit->standing == STANDING_REFUSED || item->unit->standing == STANDING_TRUSTED)
            foreign = item->unit;
    }
    if (scope->object.text && !is_matched)
        report_unknown_object(judge, scope->object);
    else if (scope->function.text)
        check_function_scope(judge, statement, scope);
    else if (foreign)
        report_foreign(judge, statement, &scope->object, foreign);
    ARRAY_FREE(objects.items);
}

void check_callee_name(struct judge *judge, struct word name)
{
    if (names_can_be_checked(judge) && !is_known_function(judge, name.text))
        report_unknown_function(judge, name, true);
}

void check_restriction_names(struct judge *judge, const struct statement *statement)
{
    FOR_EACH (scope, statement->scopes)
        check_scope_name(judge, statement, scope);
    FOR_EACH (subject, statement->subjects)
        if (statement->kind == STATEMENT_DENY_CALL)
            check_callee_name(judge, *subject);
}

/* A statement that no module verifies is never a pass. */
#include "verifier/link/judge.h"

static const enum finding_kind findings[STATEMENT_KIND_COUNT] = {
#define STATEMENT(id, spelling, takes, finding) FINDING_##finding,
#include "policylang/statements.def"
#undef STATEMENT
};

static void check_function_names(struct judge *judge, const struct statement *statement)
{
    enum moment_kind moment = statement->moment.kind;

    if (moment == MOMENT_ENTRY || moment == MOMENT_EXIT || moment == MOMENT_CALL)
        check_callee_name(judge, statement->moment.name);
    FOR_EACH (scope, statement->scopes)
        if (scope->function.text)
            check_callee_name(judge, scope->function);
    FOR_EACH (sink, statement->sinks)
        if (sink->is_call)
            check_callee_name(judge, sink->name);
}

void report_unprovable(struct judge *judge, const struct statement *statement)
{
    struct complaint complaint = {
        .kind = findings[statement->kind], .severity = SEVERITY_UNPROVED, .cause = statement};

    /* The link will say so. */
    if (link_kind_of(judge) == LINK_ONE_UNIT)
        return;
    if (!statement_relaxes(statement))
        check_function_names(judge, statement);
    struct finding *finding =
        judge_report(judge, complaint, "this holds: this release has no verifier for '%s'",
                     statement_spelling(statement->kind));
    if (finding)
        finding->place = statement->place;
}

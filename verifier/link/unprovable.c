/* A statement that no module verifies is never a pass. */
#include "verifier/link/judge.h"

static const enum finding_kind findings[STATEMENT_KIND_COUNT] = {
#define STATEMENT(id, spelling, takes, finding) FINDING_##finding,
#include "policylang/statements.def"
#undef STATEMENT
};

void report_unprovable(struct judge *judge, const struct statement *statement)
{
    struct complaint complaint = {
        .kind = findings[statement->kind], .severity = SEVERITY_UNPROVED, .cause = statement};

    /* The link will say so. */
    if (link_kind_of(judge) == LINK_ONE_UNIT)
        return;
    struct finding *finding =
        judge_report(judge, complaint, "this holds: this release has no verifier for '%s'",
                     statement_spelling(statement->kind));
    if (finding)
        finding->place = statement->place;
}

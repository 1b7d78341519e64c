#include "verifier/cli/one-unit.h"

#include "verifier/cli/report.h"

/* Only the gate can hold the finished object to a sha256. */
static bool is_trusted(const struct policy *policy, const struct unit *unit)
{
    FOR_EACH (statement, policy->statements)
        FOR_EACH (scope, statement->scopes)
            if (statement->kind == STATEMENT_TRUST && unit_matches(unit, scope->object.text))
                return true;
    return false;
}

enum exit_status judge_one_unit(const struct policy *policy, bool enforce, const char *name,
                                const struct object *object, const struct certificate *certificate,
                                const struct interface *interface)
{
    const char *main_name = "main";
    struct unit unit = {.name = (char *)name,
                        .path = (char *)name,
                        .object = *object,
                        .certificate = *certificate,
                        .interface = *interface};
    struct program program = {
        .policy = policy,
        .options = {LINK_ONE_UNIT, is_probe(policy, name), .entries = {&main_name, 1, 1}},
        .units = {&unit, 1, 1}};
    struct verdict verdict;

    if (is_trusted(policy, &unit))
        return STATUS_ACCEPTED;
    judge_program(&program, &verdict);
    FOR_EACH (finding, verdict.findings)
        if (!enforce || program.options.probe)
            finding->severity = SEVERITY_WARNING;
    print_findings(&verdict);

    enum exit_status status = verdict_status(&verdict);
    verdict_free(&verdict);
    ARRAY_FREE(unit.link_open);
    return status;
}

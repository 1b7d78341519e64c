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

static void judge_alone(struct unit *unit, const struct policy *policy, struct verdict *verdict)
{
    const char *main_name = "main";
    struct program program = {
        .policy = policy,
        .options = {LINK_ONE_UNIT, is_probe(policy, unit->name), .entries = {&main_name, 1, 1}},
        .units = {unit, 1, 1}};

    *verdict = (struct verdict){0};
    if (!is_trusted(policy, unit))
        judge_program(&program, verdict);
    ARRAY_FREE(unit->link_open);
}

/* It only borrows what it is given. */
static struct unit unit_of(const char *name, const struct object *object,
                           const struct certificate *certificate, const struct interface *interface)
{
    return (struct unit){.name = (char *)name,
                         .path = (char *)name,
                         .object = *object,
                         .certificate = *certificate,
                         .interface = *interface};
}

bool one_unit_has_findings(const struct policy *policy, const char *name,
                           const struct object *object, const struct certificate *certificate,
                           const struct interface *interface)
{
    struct unit unit = unit_of(name, object, certificate, interface);
    struct verdict verdict;

    judge_alone(&unit, policy, &verdict);
    bool any = verdict.findings.count > 0;
    verdict_free(&verdict);
    return any;
}

enum exit_status judge_one_unit(const struct policy *policy, bool enforce, const char *name,
                                const struct object *object, const struct certificate *certificate,
                                const struct interface *interface)
{
    struct unit unit = unit_of(name, object, certificate, interface);
    struct verdict verdict;

    judge_alone(&unit, policy, &verdict);
    FOR_EACH (finding, verdict.findings)
        if (!enforce || is_probe(policy, name))
            finding->severity = SEVERITY_WARNING;
    print_findings(&verdict);

    enum exit_status status = verdict_status(&verdict);
    verdict_free(&verdict);
    return status;
}

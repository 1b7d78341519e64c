#include "verifier/cli/one-unit.h"

#include "verifier/cli/front.h"

/* Only the gate can hold the finished object to a sha256. */
static bool is_trusted(const struct policy *policy, const struct unit *unit)
{
    FOR_EACH (statement, policy->statements)
        FOR_EACH (scope, statement->scopes)
            if (statement->kind == STATEMENT_TRUST && unit_matches(unit, scope->object.text))
                return true;
    return false;
}

void judge_one_unit(const struct policy *policy, struct unit *unit, struct verdict *verdict)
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

struct unit borrowed_unit(const char *name, const struct object *object,
                          const struct certificate *certificate, const struct interface *interface)
{
    return (struct unit){.name = (char *)name,
                         .path = (char *)name,
                         .object = *object,
                         .certificate = *certificate,
                         .interface = *interface};
}

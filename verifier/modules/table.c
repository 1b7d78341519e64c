/* Which module verifies each kind of statement. */
#include "verifier/link/host.h"

extern const struct certify_module denied_calls_module, stack_bound_module,
    denied_instructions_module, denied_open_module, denied_capabilities_module,
    permitted_capabilities_module, rule_module, site_module;

static const struct builtin_module modules[] = {
    {STATEMENT_DENY_CALL, &denied_calls_module, FINDING_UNSEEN_CALLS,
     NEEDS_IMPORTS | NEEDS_CODE | NEEDS_BODIES},
    {STATEMENT_DENY_INSTRUCTION, &denied_instructions_module, FINDING_UNSEEN_INSTRUCTIONS,
     NEEDS_IMPORTS | NEEDS_CODE},
    {STATEMENT_DENY_OPEN, &denied_open_module, FINDING_OPEN_CONTROL, NEEDS_IMPORTS},
    {STATEMENT_DENY_CAPABILITY, &denied_capabilities_module, FINDING_UNSEEN_CAPABILITIES,
     NEEDS_IMPORTS | NEEDS_CODE},
    {STATEMENT_PERMIT_ONLY, &permitted_capabilities_module, FINDING_UNSEEN_CAPABILITIES,
     NEEDS_IMPORTS | NEEDS_CODE},
    {STATEMENT_DENY_FACT, &rule_module, FINDING_UNSEEN_FACTS, 0},
    {STATEMENT_REQUIRE_STACK, &stack_bound_module, FINDING_STACK_UNSEEN, 0},
    {STATEMENT_MODULE, &site_module, FINDING_MODULE_OBJECTS, 0},
};

const struct builtin_module *builtin_module_for(enum statement_kind kind)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (modules[i].kind == kind)
            return &modules[i];
    return NULL;
}

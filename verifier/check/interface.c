#include "verifier/check/interface.h"

uint32_t interface_function_at(const struct interface *interface, struct position entry)
{
    const struct checked_function *found = LAST_STARTING_BY(interface->functions, entry);

    return found && position_equal(found->entry, entry)
               ? (uint32_t)(found - interface->functions.items)
               : NO_INDEX;
}

struct span interface_argument(const struct interface *interface, const struct call_site *call,
                               enum reg reg)
{
    struct span found = {0, 0};

    for (uint32_t i = call->arguments.first; i < call->arguments.first + call->arguments.count; i++)
        if (interface->values.items[i].argument == reg && !found.count++)
            found.first = i;
    return found;
}

void interface_clear(struct interface *interface)
{
    FOR_EACH (finding, interface->findings)
        free(finding->note);
    interface->findings.count = interface->calls.count = interface->accesses.count = 0;
    interface->references.count = interface->instructions.count = interface->open.count = 0;
    interface->call_sites.count = interface->values.count = interface->system_calls.count = 0;
    interface->stores.count = 0;
    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        interface->proved[kind] = 0;
    interface->instruction_count = 0;
}

void interface_free(struct interface *interface)
{
    interface_clear(interface);
    ARRAY_FREE(interface->functions);
    ARRAY_FREE(interface->findings);
    ARRAY_FREE(interface->calls);
    ARRAY_FREE(interface->accesses);
    ARRAY_FREE(interface->call_sites);
    ARRAY_FREE(interface->stores);
    ARRAY_FREE(interface->values);
    ARRAY_FREE(interface->system_calls);
    ARRAY_FREE(interface->references);
    ARRAY_FREE(interface->instructions);
    ARRAY_FREE(interface->open);
}

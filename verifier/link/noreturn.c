#include "verifier/link/noreturn.h"

enum {
    FUNCTION_LIMIT = 64
};

struct search {
    const struct symbol_table *symbols;
    struct visit {
        struct unit *unit;
        uint32_t function;
    } visits[FUNCTION_LIMIT];
    unsigned count;
};

static bool is_promised_not_to_return(const struct search *search, struct binding callee)
{
    return binding_is_foreign(callee) &&
           policy_known_flags(callee.name, (void *)search->symbols->program->policy) &
               SIGNATURE_NORETURN;
}

/* Says whether the callee is known not to return; if not, it may be looked into later. */
static bool follow_call(struct search *search, struct unit *unit, const struct reference *call)
{
    struct visit callee = {unit, interface_function_at(&unit->interface, call->target)};

    if (call->symbol != NO_INDEX) {
        struct binding binding = symbols_bind(search->symbols, unit, call->symbol);

        if (!binding.unit || binding.symbol->type == SYMBOL_IFUNC)
            return false;
        if (is_promised_not_to_return(search, binding))
            return true;
        callee = (struct visit){binding.unit, binding_function(binding)};
    }
    if (callee.function == NO_INDEX)
        return false;
    if (search->count < FUNCTION_LIMIT)
        search->visits[search->count++] = callee;
    return callee.unit->interface.functions.items[callee.function].signature->flags &
           SIGNATURE_NORETURN;
}

bool never_returns(const struct symbol_table *symbols, struct unit *unit, uint32_t function)
{
    struct search search = {symbols, {{unit, function}}, 1};

    for (const struct visit *visit = search.visits; visit < search.visits + search.count; visit++) {
        const struct interface *interface = &visit->unit->interface;
        struct span own = interface->functions.items[visit->function].references;

        /* Such a call comes late in its function. */
        for (uint32_t i = own.count; i && own.count - i < FUNCTION_LIMIT; i--) {
            const struct reference *call = &interface->references.items[own.first + i - 1];

            if (call->is_unavoidable && follow_call(&search, visit->unit, call))
                return true;
        }
    }
    return false;
}

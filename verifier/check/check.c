#include "verifier/check/check.h"

#include "verifier/base/iberty.h"
#include "verifier/check/checker.h"

enum {
    LARGE_CODE_BYTES = 64 << 10
};

static int name_quality(const struct symbol *symbol)
{
    return 2 * (symbol->type == SYMBOL_FUNCTION) + (symbol->binding == BINDING_GLOBAL);
}

static void list_functions(struct checker *c)
{
    const struct object *object = c->code.object;
    const struct certificate *certificate = c->code.certificate;
    struct interface *interface = c->interface;

    FOR_EACH (claim, certificate->functions)
        *ARRAY_PUSH(interface->functions) =
            (struct checked_function){.entry = claim->entry,
                                      .symbol = NO_INDEX,
                                      .signature = &certificate->signatures.items[claim->signature],
                                      .stack = {STACK_UNBOUNDED, true, claim->entry}};
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const struct symbol *symbol = &object->symbols.items[i];
        struct position position = symbol_position(object, i, 0);

        if (symbol->type == SYMBOL_SECTION || !code_contains(&c->code, position))
            continue;

        uint32_t function = code_function_at(&c->code, position);
        uint32_t *best = function == NO_INDEX ? NULL : &interface->functions.items[function].symbol;

        if (best && (*best == NO_INDEX ||
                     name_quality(symbol) > name_quality(&object->symbols.items[*best])))
            *best = i;
    }
}

bool check_function(struct checker *c, uint32_t index)
{
    const struct function_claim *claim = &c->code.certificate->functions.items[index];

    checker_move_to(c, claim->entry, index);
    c->stack = (struct stack_use){STACK_UNBOUNDED, true, claim->entry};
    if (!code_contains(&c->code, claim->entry)) {
        reject(c, FINDING_FALLS_OFF_END);
        return true;
    }
    if (!graph_build(&c->graph, &c->code, &c->unwind, claim->entry, c->budget)) {
        /* No function answers for it, so that no waiver of one can hide all that follow. */
        checker_move_to(c, claim->entry, NO_INDEX);
        report(c, FINDING_BUDGET, SEVERITY_UNPROVED, NULL);
        return false;
    }
    walk_function(c, claim, index);
    return true;
}

static bool has_allocation(const struct checker *c)
{
    FOR_EACH (depth, c->pending_depths)
        if (atom_of(&c->machine, depth->atom)->flags & ATOM_DYNAMIC)
            return true;
    return c->stack.bytes == STACK_UNBOUNDED;
}

/* An allocation's size may have been clamped, divided, or checked before a loop. A second walk
   looks for that, and only its depths are kept, if it finds nothing wrong. */
static void bound_allocations(struct checker *c, uint32_t index)
{
    struct interface *interface = c->interface, scratch = {.instruction_count = 0};
    struct checked_function *function = &interface->functions.items[index];
    uint64_t work = c->graph.work;
    uint32_t first_finding = c->first_finding;

    c->interface = &scratch;
    c->machine.follows_clamps = true;
    walk_function(c, &c->code.certificate->functions.items[index], index);
    c->machine.follows_clamps = false;
    c->interface = interface;
    if (c->stack.bytes < function->stack.bytes &&
        scratch.call_sites.count == function->call_sites.count) {
        function->stack = c->stack;
        for (uint32_t i = 0; i < scratch.call_sites.count; i++)
            interface->call_sites.items[function->call_sites.first + i].depth =
                scratch.call_sites.items[i].depth;
    }
    c->first_finding = first_finding;
    c->graph.work = work;
    interface_free(&scratch);
}

/* Room for what ordinary code yields, which saves copying the lists as they grow. */
static void reserve_lists(struct interface *interface, uint64_t code_size)
{
    ARRAY_RESERVE(interface->open, code_size / 16);
    ARRAY_RESERVE(interface->instructions, code_size / 32);
    ARRAY_RESERVE(interface->references, code_size / 48);
    ARRAY_RESERVE(interface->call_sites, code_size / 64);
    ARRAY_RESERVE(interface->values, code_size / 64);
}

static void check_code(struct checker *c)
{
    if (!check_records(c))
        return;
    if (c->code.size > LARGE_CODE_BYTES)
        reserve_lists(c->interface, c->code.size);
    for (uint32_t i = 0; i < c->code.certificate->functions.count; i++) {
        struct checked_function *function = &c->interface->functions.items[i];

        function->references.first = c->interface->references.count;
        function->call_sites.first = c->interface->call_sites.count;
        if (!check_function(c, i))
            return;
        function->call_sites.count = c->interface->call_sites.count - function->call_sites.first;
        function->stack = c->stack;
        function->references.count = c->interface->references.count - function->references.first;
        function->halts = code_contains(&c->code, function->entry) && graph_halts(&c->graph);
        if (!function->stack.is_lost && has_allocation(c))
            bound_allocations(c, i);
    }
    check_entries(c);
    check_unreached_bytes(c);
}

bool check_object(const struct object *object, const struct certificate *certificate,
                  struct decoder *decoder, struct interface *interface, struct error *error)
{
    struct checker c;

    *interface = (struct interface){.instruction_count = 0};
    if (!checker_init(&c, object, decoder, interface, error))
        return false;
    code_index(&c.code, certificate);
    list_functions(&c);
    check_code(&c);
    checker_free(&c);
    return true;
}

/* Parameters are explored on demand, and then the calls that each meets spread back to those that
   feed it. A parameter keeps few signatures, so it changes few times, and the work is linear. */
#include "verifier/link/types-callbacks.h"

struct handover {
    struct callback *from;
    struct site site;
};

static hashval_t hash_callback(const void *entry)
{
    const struct callback *callback = entry;

    return (htab_hash_pointer(callback->unit ? (const void *)callback->unit : callback->name) +
            callback->function * 0x9e3779b1) *
               REG_VECTOR0 +
           callback->reg;
}

static int callbacks_equal(const void *a, const void *b)
{
    const struct callback *left = a, *right = b;

    return left->unit == right->unit && left->name == right->name &&
           left->function == right->function && left->reg == right->reg;
}

static void free_callback(void *entry)
{
    ARRAY_FREE(((struct callback *)entry)->givers);
    free(entry);
}

static struct callback *find_callback(struct callbacks *callbacks, struct unit *unit,
                                      const struct call_site *call, enum reg reg)
{
    struct callback key = {unit, call->callee, .reg = reg};

    if (call->symbol != NO_INDEX) {
        struct binding callee = symbols_bind(&callbacks->judge->symbols, unit, call->symbol);

        key.function = binding_function(callee);
        if (key.function != NO_INDEX && callee.symbol->type == SYMBOL_IFUNC)
            return NULL;
        key.unit = key.function == NO_INDEX ? NULL : callee.unit;
        key.name = key.unit ? NULL : callee.name;
    } else if (call->callee == NO_INDEX) {
        return NULL;
    }
    if (!callbacks->table)
        callbacks->table = htab_create(0, hash_callback, callbacks_equal, free_callback);

    struct callback **slot = (struct callback **)htab_find_slot(callbacks->table, &key, INSERT);

    if (!*slot)
        *slot = *ARRAY_PUSH(callbacks->unexplored) = xmemdup(&key, sizeof key, sizeof key);
    return *slot;
}

static void queue(struct callbacks *callbacks, struct callback *callback)
{
    if (!callback->is_queued)
        *ARRAY_PUSH(callbacks->changed) = callback;
    callback->is_queued = true;
}

static void let_escape(struct callbacks *callbacks, struct callback *callback)
{
    if (!callback->escapes)
        queue(callbacks, callback);
    callback->escapes = true;
}

static void add_call(struct callbacks *callbacks, struct callback *callback,
                     struct callback_call call)
{
    for (uint32_t i = 0; i < callback->call_count; i++)
        if (signature_equal(callback->calls[i].signature, call.signature))
            return;
    if (callback->call_count == CALLBACK_SIGNATURE_LIMIT) {
        let_escape(callbacks, callback);
        return;
    }
    callback->calls[callback->call_count++] = call;
    queue(callbacks, callback);
}

static void hand_back(struct callbacks *callbacks, const struct callback *taker,
                      const struct handover *handover)
{
    for (uint32_t i = 0; i < taker->call_count; i++)
        add_call(callbacks, handover->from,
                 (struct callback_call){taker->calls[i].signature, handover->site, taker, NULL});
    if (taker->escapes)
        let_escape(callbacks, handover->from);
}

static void explore_call(struct callbacks *callbacks, struct callback *callback,
                         const struct call_site *call)
{
    struct unit *unit = callback->unit;
    const struct known_value *values = unit->interface.values.items;
    struct handover handover = {callback, {unit, call->location}};

    for (uint32_t i = call->targets.first; i < call->targets.first + call->targets.count; i++)
        if (values[i].kind == KNOWN_PARAMETER && values[i].parameter == callback->reg)
            add_call(
                callbacks, callback,
                (struct callback_call){call_site_signature(unit, call), .site = handover.site});
    for (uint32_t i = call->arguments.first; i < call->arguments.first + call->arguments.count;
         i++) {
        if (values[i].kind != KNOWN_PARAMETER || values[i].parameter != callback->reg)
            continue;

        struct callback *taker = find_callback(callbacks, unit, call, values[i].argument);

        if (taker) {
            *ARRAY_PUSH(taker->givers) = handover;
            hand_back(callbacks, taker, &handover);
        } else {
            let_escape(callbacks, callback);
        }
    }
}

static void explore(struct callbacks *callbacks, struct callback *callback)
{
    if (callback->unit) {
        const struct interface *interface = &callback->unit->interface;
        struct span calls = interface->functions.items[callback->function].call_sites;

        for (uint32_t i = 0; i < calls.count; i++)
            explore_call(callbacks, callback, &interface->call_sites.items[calls.first + i]);
    } else if (contract_callback(callbacks->judge->program->policy, callback->name, callback->reg,
                                 &callback->declared)) {
        add_call(callbacks, callback,
                 (struct callback_call){&callback->declared, .library_function = callback->name});
    } else {
        let_escape(callbacks, callback);
    }
}

const struct callback *callback_of(struct callbacks *callbacks, struct unit *unit,
                                   const struct call_site *call, enum reg reg)
{
    const struct callback *found = find_callback(callbacks, unit, call, reg);

    while (callbacks->unexplored.count)
        explore(callbacks, callbacks->unexplored.items[--callbacks->unexplored.count]);
    while (callbacks->changed.count) {
        struct callback *taker = callbacks->changed.items[--callbacks->changed.count];

        taker->is_queued = false;
        FOR_EACH (handover, taker->givers)
            hand_back(callbacks, taker, handover);
    }
    return found;
}

/* Each call was copied from one that was there before it, so this ends. */
const struct callback_call *callback_last_call(const struct callback_call *call)
{
    while (call->next) {
        const struct callback_call *next = call->next->calls;

        while (next->signature != call->signature)
            next++;
        call = next;
    }
    return call;
}

void callbacks_free(struct callbacks *callbacks)
{
    if (callbacks->table)
        htab_delete(callbacks->table);
    ARRAY_FREE(callbacks->unexplored);
    ARRAY_FREE(callbacks->changed);
}

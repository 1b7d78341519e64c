/* Parameters are explored on demand, and then the calls that each meets spread back to those that
   feed it. A parameter keeps few signatures, so it changes few times, and the work is linear. */
#include "verifier/link/types/types-callbacks.h"

#include "verifier/link/facts/addresses.h"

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
           callback->reg + callback->offset;
}

static int callbacks_equal(const void *a, const void *b)
{
    const struct callback *left = a, *right = b;

    return left->unit == right->unit && left->name == right->name &&
           left->function == right->function && left->reg == right->reg &&
           left->offset == right->offset;
}

static void free_callback(void *entry)
{
    ARRAY_FREE(((struct callback *)entry)->givers);
    free(entry);
}

static struct callback *intern(struct callbacks *callbacks, const struct callback *key)
{
    struct callback **slot = (struct callback **)htab_find_slot(callbacks->table, key, INSERT);

    if (!*slot) {
        *slot = xmemdup(key, sizeof *key, sizeof *key);
        if (key->reg != VARIABLE_WORD)
            *ARRAY_PUSH(callbacks->unexplored) = *slot;
    }
    return *slot;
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
    return intern(callbacks, &key);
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

/* It has no unit if the word is not in a checked section. */
static struct callback variable_key(struct callbacks *callbacks, const struct unit *unit,
                                    const struct known_value *place)
{
    struct address address = address_of_value(callbacks->judge, unit, place);

    return (struct callback){address_section(address) ? address.unit : NULL, address.section,
                             .reg = VARIABLE_WORD, .offset = address.offset};
}

static void add_calls_through_variables(struct callbacks *callbacks, struct unit *unit,
                                        const struct call_site *call)
{
    for (uint32_t i = 0; i < call->targets.count; i++) {
        const struct known_value *target = &unit->interface.values.items[call->targets.first + i];

        if (target->kind != KNOWN_LOAD)
            continue;

        struct callback key = variable_key(callbacks, unit, target);

        if (key.unit)
            add_call(callbacks, intern(callbacks, &key),
                     (struct callback_call){call_site_signature(unit, call),
                                            .site = {unit, call->location}});
    }
}

const struct callback *callback_stored(struct callbacks *callbacks, const struct unit *unit,
                                       const struct pointer_store *store)
{
    struct callback key = variable_key(callbacks, unit, &store->place);

    return key.unit && store->location.function != NO_INDEX &&
                   !unit_discards(unit, store->location.position)
               ? htab_find(callbacks->table, &key)
               : NULL;
}

static void hand_back_stored(struct callbacks *callbacks, struct unit *unit,
                             const struct pointer_store *store)
{
    const struct callback *variable = callback_stored(callbacks, unit, store);

    for (uint32_t i = 0; variable && i < store->values.count; i++) {
        const struct known_value *value = &unit->interface.values.items[store->values.first + i];
        struct callback key = {unit, store->location.function, .reg = value->parameter};

        if (value->kind == KNOWN_PARAMETER)
            hand_back(callbacks, variable,
                      &(struct handover){intern(callbacks, &key), {unit, store->location}});
    }
}

void callbacks_open(struct callbacks *callbacks, struct judge *judge)
{
    *callbacks = (struct callbacks){
        judge, .table = htab_create(0, hash_callback, callbacks_equal, free_callback)};
    FOR_EACH (unit, judge->program->units)
        if (unit->interface.values.count)
            FOR_EACH (call, unit->interface.call_sites)
                if (call->targets.count && !unit_discards(unit, call->location.position))
                    add_calls_through_variables(callbacks, unit, call);
    FOR_EACH (unit, judge->program->units)
        FOR_EACH (store, unit->interface.stores)
            hand_back_stored(callbacks, unit, store);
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
    htab_delete(callbacks->table);
    ARRAY_FREE(callbacks->unexplored);
    ARRAY_FREE(callbacks->changed);
}

#include "verifier/link/symbols.h"

#include "verifier/base/heap.h"
#include "verifier/base/parallel.h"
#include "verifier/link/contents.h"
#include "verifier/link/rivals.h"

#include <libiberty/objalloc.h>
#include <string.h>

enum {
    LOOKUP_BATCH = 64,
    UNITS_PER_TASK = 128,
    CACHE_LINE = 64
};

/* A greater strength wins; among equals, the first. */
enum strength {
    STRENGTH_NONE,
    STRENGTH_SHARED,
    STRENGTH_WEAK,
    STRENGTH_COMMON,
    STRENGTH_STRONG
};

/* These stand for whatever the linker defines: of its own accord, and by a script or --defsym. */
static const struct symbol linker_symbol = {
    .name = "", .section = SECTION_ABSOLUTE, .binding = BINDING_GLOBAL};
const struct symbol assigned_symbol = {
    .name = "", .section = SECTION_ABSOLUTE, .binding = BINDING_GLOBAL};

void *symbols_allocate(struct symbol_table *table, size_t size)
{
    void *block = objalloc_alloc(table->storage, size);

    if (!block)
        xmalloc_failed(size);
    return memset(block, 0, size);
}

static const char *copy_prefix(struct symbol_table *table, const char *text, const char *end)
{
    return memcpy(symbols_allocate(table, end - text + 1), text, end - text);
}

static hashval_t hash_global(const void *global)
{
    return ((const struct global *)global)->hash;
}

static int global_has_key(const void *global, const void *key)
{
    return strcmp((const char *)((const struct global *)global + 1), key) == 0;
}

struct global *symbols_find(const struct symbol_table *table, const char *name)
{
    return htab_find_with_hash(table->globals, name, htab_hash_string(name));
}

/* "name@@VERSION" is the default version, and so defines "name"; "name@VERSION" does not.
   The key is copied to just after its global, where a lookup finds it in the same cache line. */
static struct global *intern_hashed(struct symbol_table *table, const char *name, hashval_t hash)
{
    const char *version = strchr(name, '@');
    const char *plain = version ? copy_prefix(table, name, version) : name;
    const char *key = version && version[1] == '@' ? plain : name;

    if (key != name)
        hash = htab_hash_string(key);
    void **slot = htab_find_slot_with_hash(table->globals, key, hash, INSERT);

    if (!*slot) {
        size_t size = strlen(key) + 1;
        struct global *global = *slot = symbols_allocate(table, sizeof *global + size);

        global->key = memcpy(global + 1, key, size);
        global->hash = hash;
        global->definition.name = plain;
    }
    return *slot;
}

static struct global *intern(struct symbol_table *table, const char *name)
{
    return intern_hashed(table, name, htab_hash_string(name));
}

static struct global *intern_prefixed(struct symbol_table *table, const char *prefix,
                                      const char *name)
{
    char *whole = symbols_allocate(table, strlen(prefix) + strlen(name) + 1);

    stpcpy(stpcpy(whole, prefix), name);
    return intern(table, whole);
}

static struct global *as_used(struct global *global)
{
    return global->wrapper ? global->wrapper : global;
}

static enum strength strength_of(const struct unit *unit, const struct symbol *symbol)
{
    if (!symbol || symbol->section == SECTION_UNDEFINED ||
        unit_discards(unit, (struct position){symbol->section, 0}))
        return STRENGTH_NONE;
    if (unit->kind == UNIT_LIBRARY)
        return STRENGTH_SHARED;
    if (symbol->section == SECTION_COMMON)
        return STRENGTH_COMMON;
    return symbol->binding == BINDING_WEAK ? STRENGTH_WEAK : STRENGTH_STRONG;
}

/* Files that are checked together may belong to different programs. */
static bool is_loose(const struct symbol_table *table)
{
    return !table->library && table->program->options.kind == LINK_FILES;
}

static bool replaces(const struct symbol_table *table, const struct unit *unit,
                     const struct symbol *symbol, struct binding old)
{
    bool is_shared = old.symbol && (!old.unit || old.unit->within != table->library);
    enum strength strength = strength_of(unit, symbol);
    enum strength held = is_shared ? STRENGTH_SHARED : strength_of(old.unit, old.symbol);

    if (strength == STRENGTH_NONE || !old.symbol || held == STRENGTH_NONE)
        return strength > held;
    /* ld loads no member for a name that an object defines. */
    if (is_loose(table) && !is_shared && !unit->member != !old.unit->member)
        return !unit->member;
    if (strength == STRENGTH_COMMON && held == STRENGTH_COMMON)
        return symbol->size > old.symbol->size;
    return strength > held;
}

/* The first unit with a COMDAT group keeps it. Which that is, `certify check` cannot know. */
static void discard_copies(struct symbol_table *table, struct unit *unit, htab_t kept_groups)
{
    unit->discarded = symbols_allocate(table, unit->object.sections.count);
    if (is_loose(table))
        return;
    FOR_EACH (section, unit->object.sections)
        if (section->group && htab_find(kept_groups, section->group))
            unit->discarded[section - unit->object.sections.items] = true;
    FOR_EACH (section, unit->object.sections)
        if (section->group)
            *htab_find_slot(kept_groups, section->group, INSERT) = (void *)section->group;
}

static void enter_symbol(struct symbol_table *table, struct unit *unit, uint32_t index,
                         hashval_t hash)
{
    const struct symbol *symbol = &unit->object.symbols.items[index];
    struct global *global = intern_hashed(table, symbol->name, hash);

    if (symbol->section == SECTION_UNDEFINED)
        global = as_used(global);
    unit->globals[index] = global;
    global->known_to |= 1U << unit->standing;
    if (unit->kind == UNIT_LIBRARY) {
        struct binding export = {.name = global->definition.name, .unit = unit, .symbol = symbol};

        if (!global->shared.symbol)
            global->shared = export;
        if (unit->load_time)
            rivals_offer(table, global, (struct rival){.definition = export, .file = unit});
    }
    if (symbol->section != SECTION_UNDEFINED && replaces(table, unit, symbol, global->definition)) {
        global->definition.unit = unit;
        global->definition.symbol = symbol;
        global->definition.likely_function = binding_function(global->definition);
    }
    unit->may_import |= !global->definition.symbol;
}

/* Only reads the table, and leaves a use that would change it to enter_symbol. */
static void find_symbol(struct symbol_table *table, struct unit *unit, uint32_t index,
                        hashval_t hash)
{
    struct global *global =
        htab_find_with_hash(table->globals, unit->object.symbols.items[index].name, hash);

    if (global && global->definition.symbol && !global->wrapper &&
        global->known_to & 1U << unit->standing)
        unit->globals[index] = global;
}

enum round {
    ROUND_DEFINITIONS,
    ROUND_KNOWN_USES,
    ROUND_OTHER_USES
};

static bool is_due(const struct unit *unit, uint32_t index, enum round round)
{
    const struct symbol *symbol = &unit->object.symbols.items[index];

    return !unit->globals[index] && symbol->binding != BINDING_LOCAL &&
           (round != ROUND_DEFINITIONS || symbol->section != SECTION_UNDEFINED);
}

static void **first_slot(const struct symbol_table *table, hashval_t hash)
{
    return &table->globals->entries[hash % (hashval_t)table->globals->size];
}

/* In a large program each lookup would wait for memory twice, for its slot and for its global. A
   batch asks for all of those at once. Yields the index at which the next batch starts. */
static uint32_t enter_batch(struct symbol_table *table, struct unit *unit, uint32_t next,
                            enum round round)
{
    uint32_t indices[LOOKUP_BATCH], count = 0;
    hashval_t hashes[LOOKUP_BATCH];

    for (; count < LOOKUP_BATCH && next < unit->object.symbols.count; next++) {
        if (!is_due(unit, next, round))
            continue;
        hashes[count] = htab_hash_string(unit->object.symbols.items[next].name);
        __builtin_prefetch(first_slot(table, hashes[count]));
        indices[count++] = next;
    }
    for (uint32_t i = 0; i < count; i++) {
        const char *global = *first_slot(table, hashes[i]);

        for (size_t at = 0; global && at <= CACHE_LINE; at += CACHE_LINE)
            __builtin_prefetch(global + offsetof(struct global, definition.symbol) + at);
    }
    for (uint32_t i = 0; i < count; i++)
        (round == ROUND_KNOWN_USES ? find_symbol : enter_symbol)(table, unit, indices[i],
                                                                 hashes[i]);
    return next;
}

static void enter_round(struct symbol_table *table, struct unit *unit, enum round round)
{
    for (uint32_t next = 0; unit->within == table->library && next < unit->object.symbols.count;)
        next = enter_batch(table, unit, next, round);
}

static void enter_definitions(struct symbol_table *table, struct unit *unit)
{
    unit->globals = symbols_allocate(table, unit->object.symbols.count * sizeof(struct global *));
    unit->may_import = false;
    ARRAY_PREFETCH(unit->interface.functions);
    ARRAY_PREFETCH(unit->object.symbols);
    enter_round(table, unit, ROUND_DEFINITIONS);
}

struct lookups {
    struct tasks tasks;
    const struct symbol_table *table;
    struct unit *units;
};

/* Even a search changes a table's statistics, so each thread has a copy of its header. */
static void *find_known_uses(void *argument)
{
    struct lookups *lookups = argument;
    struct symbol_table table = *lookups->table;
    struct htab header = *table.globals;

    table.globals = &header;
    for (uint32_t task; tasks_take(&lookups->tasks, &task);)
        for (uint32_t i = task * UNITS_PER_TASK; i < (task + 1) * UNITS_PER_TASK; i++) {
            ARRAY_PREFETCH(lookups->units[i].object.symbols);
            enter_round(&table, &lookups->units[i], ROUND_KNOWN_USES);
        }
    return NULL;
}

static void enter_uses(struct symbol_table *table, struct span units)
{
    struct lookups lookups = {
        {.count = units.count / UNITS_PER_TASK}, table, table->program->units.items + units.first};

    run_workers(&lookups.tasks, table->program->jobs, find_known_uses, &lookups);
    for (uint32_t i = 0; i < units.count; i++)
        enter_round(table, &lookups.units[i], ROUND_OTHER_USES);
}

/* An assignment may name the result of a later one, so the list is gone through once for each. */
static void apply_assignments(struct symbol_table *table, const assignment_list *assignments)
{
    FOR_EACH (assignment, *assignments)
        intern(table, assignment->name)->definition =
            (struct binding){.name = assignment->name, .symbol = &assigned_symbol};
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (assignment, *assignments) {
            struct binding *own = &intern(table, assignment->name)->definition;
            if (!assignment->target || own->unit)
                continue;
            struct binding target = as_used(intern(table, assignment->target))->definition;
            if (target.unit) {
                *own = target;
                changed = true;
            }
        }
    }
}

/* A use of "name@VERSION" is met by "name" if by nothing else. */
static void complete_undefined(struct symbol_table *table, struct unit *unit)
{
    for (uint32_t i = 0; unit->may_import && i < unit->object.symbols.count; i++) {
        struct global *global = unit->globals[i];
        if (!global || global->definition.symbol)
            continue;
        const struct global *plain = symbols_find(table, global->definition.name);
        if (plain && plain->definition.symbol)
            global->definition = plain->definition;
        else if ((table->library || table->program->options.kind != LINK_ONE_UNIT) &&
                 policy_toolchain_has(table->program->policy, TOOLCHAIN_SYMBOLS, global->key))
            global->definition.symbol = &linker_symbol;
    }
}

static void open_table(struct symbol_table *table, const struct program *program,
                       const struct contents *library, const name_list *wrapped)
{
    size_t slots = 1024;

    for (uint32_t i = 0; !library && i < program->units.count; i++)
        slots += (size_t)4 * program->units.items[i].interface.functions.count;
    heap_expect(slots * sizeof(struct global));
    *table = (struct symbol_table){
        program, library, htab_create(slots, hash_global, global_has_key, NULL), objalloc_create()};
    if (!table->storage)
        xmalloc_failed(sizeof *table->storage);
    FOR_EACH (name, *wrapped) {
        intern(table, *name)->wrapper = intern_prefixed(table, "__wrap_", *name);
        intern_prefixed(table, "__real_", *name)->wrapper = intern(table, *name);
    }
}

void symbols_resolve_library(struct symbol_table *table, struct program *program,
                             const struct contents *library)
{
    htab_t kept_groups = htab_create(0, htab_hash_string, htab_eq_string, NULL);

    open_table(table, program, library, &library->manifest.wrapped);
    for (uint32_t i = 0; i < library->units.count; i++) {
        discard_copies(table, contents_unit(program, library, i), kept_groups);
        enter_definitions(table, contents_unit(program, library, i));
    }
    enter_uses(table, library->units);
    apply_assignments(table, &library->manifest.assignments);
    for (uint32_t i = 0; i < library->units.count; i++)
        complete_undefined(table, contents_unit(program, library, i));
    htab_delete(kept_groups);
}

static struct global *intern_versioned(struct symbol_table *table,
                                       const struct dynamic_symbol *symbol)
{
    char *prefix = concat(symbol->name, "@", NULL);
    struct global *global = intern_prefixed(table, prefix, symbol->version);

    free(prefix);
    return global;
}

static void offer_export(struct global *global, struct binding definition)
{
    if (!global->shared.symbol)
        global->shared = definition;
    if (!global->definition.symbol)
        global->definition = definition;
}

/* The loader takes an earlier library's definition for any version, if that one has none. */
static void enter_export(struct symbol_table *table, const struct dynamic_symbol *symbol,
                         struct binding definition)
{
    struct global *plain = intern(table, symbol->name);
    bool is_replaced = plain->shared.symbol && !plain->shared_has_version;

    if (symbol->version)
        offer_export(intern_versioned(table, symbol), is_replaced ? plain->shared : definition);
    if (symbol->old_version)
        return;
    if (!plain->shared.symbol)
        plain->shared_has_version = symbol->version != NULL;
    offer_export(plain, definition);
}

static void mark_loader_entry(const struct contents *library, const char *name, uint64_t address)
{
    struct global *global = symbols_find(library->symbols, name);

    if (global && address)
        global->run_by_loader = true;
}

/* Only a library's exports are names in the program. */
static void enter_library(struct symbol_table *table, struct program *program,
                          const struct unit *file)
{
    struct contents *library = file->contents;

    library->symbols = symbols_allocate(table, sizeof *library->symbols);
    symbols_resolve_library(library->symbols, program, library);
    mark_loader_entry(library, library->manifest.init, library->file.init);
    mark_loader_entry(library, library->manifest.fini, library->file.fini);
    mark_loader_entry(library, library->manifest.entry, library->file.entry);
    FOR_EACH (name, library->exports) {
        struct global *own = intern(library->symbols, name->key);

        own->exported = true;
        if (!own->definition.symbol)
            own->definition.symbol = &linker_symbol;
        enter_export(table, name->symbol, own->definition);
        if (file->load_time)
            rivals_offer(table, intern(table, name->symbol->name),
                         (struct rival){own->definition, file, name->symbol, NULL});
    }
}

/* The loader looks in the output's exports first, and then in each library in turn. */
static struct binding loader_binding(struct symbol_table *table,
                                     const struct dynamic_symbol *symbol)
{
    const struct global *plain = intern(table, symbol->name);
    const struct global *versioned = symbol->version ? intern_versioned(table, symbol) : plain;
    struct binding own = plain->definition;

    if (plain->exported || (is_loose(table) && own.symbol && !own.symbol->hidden))
        return own;
    return versioned->shared.symbol ? versioned->shared : plain->shared;
}

static void bind_imports(struct symbol_table *table, struct program *program,
                         const struct unit *file)
{
    const struct contents *library = file->contents;

    FOR_EACH (name, library->imports) {
        struct global *own = intern(library->symbols, name->key);
        struct binding bound = loader_binding(table, name->symbol);
        struct global *plain = intern(table, name->symbol->name);

        plain->known_to |= own->known_to;
        if ((is_loose(table) || library->file.is_program) && name->symbol->defined)
            continue;
        rivals_choose(table, program, file, own, plain, name->symbol, &bound);
        if (bound.symbol)
            own->definition = bound;
        else if (!name->symbol->defined)
            own->definition = (struct binding){.name = name->symbol->name};
    }
}

/* An export may replace a function that foreign code calls. */
static void share_foreign_uses(struct symbol_table *table, const struct contents *library)
{
    FOR_EACH (name, library->exports)
        intern(library->symbols, name->key)->known_to |=
            intern(table, name->symbol->name)->known_to;
}

static void resolve_libraries(struct symbol_table *table, struct program *program)
{
    FOR_EACH (name, program->options.exports) {
        struct global *global = symbols_find(table, *name);
        if (global)
            global->exported = global->definition.symbol != NULL;
    }
    FOR_EACH (unit, program->units)
        if (unit_is_checked_library(unit))
            bind_imports(table, program, unit);
    FOR_EACH (unit, program->units)
        if (unit_is_checked_library(unit))
            share_foreign_uses(table, unit->contents);
}

void symbols_resolve(struct symbol_table *table, struct program *program)
{
    htab_t kept_groups = htab_create(0, htab_hash_string, htab_eq_string, NULL);

    open_table(table, program, NULL, &program->options.wrapped);
    FOR_EACH (unit, program->units) {
        if (unit->within && unit->standing != STANDING_UNUSED)
            continue;
        discard_copies(table, unit, kept_groups);
        enter_definitions(table, unit);
        if (unit_is_checked_library(unit))
            enter_library(table, program, unit);
    }
    enter_uses(table, (struct span){0, program->units.count});
    apply_assignments(table, &program->options.assignments);
    FOR_EACH (unit, program->units)
        if (unit->standing == STANDING_CHECKED && !unit->within)
            complete_undefined(table, unit);
    resolve_libraries(table, program);
    htab_delete(kept_groups);
}

static void close_table(struct symbol_table *table)
{
    htab_delete(table->globals);
    objalloc_free(table->storage);
}

void symbols_free(struct symbol_table *table)
{
    FOR_EACH (unit, table->program->units)
        if (!table->library && unit_is_checked_library(unit))
            close_table(unit->contents->symbols);
    close_table(table);
}

struct binding symbols_bind(const struct symbol_table *table, struct unit *unit, uint32_t index)
{
    const struct symbol *symbol = &unit->object.symbols.items[index];
    const struct global *global = unit->globals[index];

    if (!global)
        return (struct binding){.name = symbol->name,
                                .unit = unit,
                                .symbol =
                                    symbol->section == SECTION_UNDEFINED ? &linker_symbol : symbol};
    if (is_loose(table) && !unit->within && strength_of(unit, symbol) == STRENGTH_STRONG)
        return (struct binding){.name = global->definition.name, .unit = unit, .symbol = symbol};
    return global->definition;
}

/* NULL if the guess is out of range. */
static const struct checked_function *likely_function(const struct binding *binding)
{
    return binding->unit && binding->likely_function < binding->unit->interface.functions.count
               ? &binding->unit->interface.functions.items[binding->likely_function]
               : NULL;
}

/* Each pass reads only what the one before it has asked for. */
void symbols_prefetch(const struct unit *unit)
{
    struct global *const *first = unit->globals, *const *end = first + unit->object.symbols.count;
    const struct checked_function *function;

    for (struct global *const *at = first; at < end; at++)
        if (*at) {
            __builtin_prefetch(&(*at)->definition.name);
            __builtin_prefetch(&(*at)->definition.likely_function);
        }
    for (struct global *const *at = first; at < end; at++) {
        if (*at && (*at)->definition.unit) {
            __builtin_prefetch(&(*at)->definition.symbol->value);
            __builtin_prefetch(&(*at)->definition.symbol->binding);
            __builtin_prefetch(&(*at)->definition.unit->standing);
            __builtin_prefetch(&(*at)->definition.unit->interface);
        }
    }
    for (struct global *const *at = first; at < end; at++)
        if (*at && (function = likely_function(&(*at)->definition)))
            __builtin_prefetch(&function->entry);
    for (struct global *const *at = first; at < end; at++) {
        if (*at && (function = likely_function(&(*at)->definition))) {
            __builtin_prefetch(function->signature);
            __builtin_prefetch(&function->signature->flags);
        }
    }
}

uint32_t binding_function(struct binding binding)
{
    if (!binding.unit || binding_is_foreign(binding) || !symbol_in_section(binding.symbol) ||
        binding.symbol->value > UINT32_MAX)
        return NO_INDEX;

    struct position entry = {binding.symbol->section, (uint32_t)binding.symbol->value};
    const struct checked_function *likely = likely_function(&binding);
    return likely && position_equal(likely->entry, entry)
               ? binding.likely_function
               : interface_function_at(&binding.unit->interface, entry);
}

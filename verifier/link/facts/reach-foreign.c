/* Foreign code calls checked code by name: a trusted object calls its imports, and the C library
   calls whatever replaces malloc. */
#include "verifier/link/contents.h"
#include "verifier/link/facts/reach.h"

#include <string.h>

/* The start files call these, and nothing calls the start files. */
static bool is_entry_point(const struct program *program, const char *name)
{
    FOR_EACH (entry, program->options.entries)
        if (strcmp(*entry, name) == 0)
            return true;
    return false;
}

static bool is_checked(struct binding binding)
{
    return binding.unit && !binding_is_foreign(binding);
}

/* A library whose functions have standard contracts binds its own calls, but for a few. */
static bool is_replaceable(const struct policy *policy, const char *name)
{
    return !standard_contract_summary(policy, name).known ||
           policy_toolchain_has(policy, TOOLCHAIN_REPLACEABLE, name);
}

/* A foreign file's symbol table says what it may call. */
static void add_file_edges(struct reach *reach, const struct unit *unit)
{
    const struct program *program = reach->nodes->symbols->program;
    uint32_t inside = function_node(reach->nodes, unit, NO_INDEX);

    FOR_EACH (symbol, unit->object.symbols) {
        const struct global *global = unit->globals[symbol - unit->object.symbols.items];
        if (!global || !global->definition.unit || global->definition.unit == unit)
            continue;
        if (unit->standing == STANDING_TOOLCHAIN && is_entry_point(program, global->key))
            continue;
        if (inside == TOOLCHAIN_NODE && (global->definition.unit->standing == STANDING_TOOLCHAIN ||
                                         (symbol->section != SECTION_UNDEFINED &&
                                          !is_replaceable(program->policy, global->key))))
            continue;
        reach_add_plain_edge(reach, EDGE_CALLBACK, inside,
                             binding_node(reach->nodes, global->definition));
    }
}

/* A static glibc runs all that lies between __start___libc_atexit and its end, for instance. */
static void add_gathered_entries(struct reach *reach, const struct unit *unit)
{
    FOR_EACH (symbol, unit->object.symbols) {
        uint32_t node =
            symbol->section == SECTION_UNDEFINED ? mark_node(reach->nodes, symbol->name) : NO_INDEX;
        if (node == NO_INDEX)
            continue;
        *ARRAY_PUSH(reach->loader_entries) = node;
        reach_add_plain_edge(reach, EDGE_CALLBACK, function_node(reach->nodes, unit, NO_INDEX),
                             node);
    }
}

/* `certify check` is seldom given the C library. */
static void add_absent_toolchain_edges(struct reach *reach)
{
    const struct symbol_table *symbols = reach->nodes->symbols;

    FOR_EACH (name, symbols->program->policy->toolchain[TOOLCHAIN_REPLACEABLE]) {
        const struct global *global = symbols_find(symbols, name->text);
        if (global && is_checked(global->definition) && !global->definition.symbol->hidden)
            reach_add_plain_edge(reach, EDGE_CALLBACK, TOOLCHAIN_NODE,
                                 binding_node(reach->nodes, global->definition));
    }
}

/* A static C library's members call each other by name, so any of those calls may be replaced. */
static void list_replaced_calls(struct nodes *nodes, const struct unit *unit, node_list *replaced)
{
    const struct program *program = nodes->symbols->program;

    for (uint32_t i = 0; i < unit->object.symbols.count; i++) {
        const struct global *global = unit->globals[i];
        if (global && global->definition.unit &&
            global->definition.unit->standing != STANDING_TOOLCHAIN &&
            !is_entry_point(program, global->key) &&
            !policy_toolchain_has(program->policy, TOOLCHAIN_REPLACEABLE, global->key))
            *ARRAY_PUSH(*replaced) = binding_node(nodes, global->definition);
    }
}

/* A leaf runs no allocator and no hook. */
static void join_to_file(struct reach *reach, uint32_t number, const node_list *replaced_calls)
{
    const struct policy *policy = reach->nodes->symbols->program->policy;
    struct binding binding = node_binding(reach->nodes, node_numbered(reach->nodes, number));
    uint32_t inside =
        binding.unit ? function_node(reach->nodes, binding.unit, NO_INDEX) : TOOLCHAIN_NODE;

    if ((binding.unit && binding.unit->standing != STANDING_TOOLCHAIN) ||
        !policy_toolchain_has(policy, TOOLCHAIN_LEAVES, binding.name))
        reach_add_plain_edge(reach, EDGE_PART, number, inside);
    else if (inside != TOOLCHAIN_NODE)
        FOR_EACH (node, *replaced_calls)
            reach_add_plain_edge(reach, EDGE_CALLBACK, number, *node);
}

/* What nothing calls may still be an entry point or a scope, and be judged by its contract. */
static void number_uncalled(struct nodes *nodes)
{
    const struct program *program = nodes->symbols->program;

    FOR_EACH (unit, program->units)
        for (uint32_t i = 0; unit->standing == STANDING_TRUSTED && i < unit->object.symbols.count;
             i++)
            if (unit->globals[i] && unit->globals[i]->definition.unit == unit)
                binding_node(nodes, unit->globals[i]->definition);
    FOR_EACH (statement, program->policy->statements) {
        FOR_EACH (scope, statement->scopes) {
            const struct global *global =
                scope->function.text ? symbols_find(nodes->symbols, scope->function.text) : NULL;
            if (global)
                binding_node(nodes, global->definition);
        }
    }
}

static void add_toolchain_entry(struct reach *reach, struct binding binding)
{
    if (binding.unit && binding.unit->standing == STANDING_TOOLCHAIN)
        *ARRAY_PUSH(reach->toolchain_entries) = binding_node(reach->nodes, binding);
}

/* A start file's entry points only lead to the program's. A member of an archive is not one. */
static void add_named_entry(struct reach *reach, const struct symbol_table *table, const char *name)
{
    const struct global *global = symbols_find(table, name);

    if (global && global->definition.unit &&
        (global->definition.unit->member || strcmp(global->definition.name, name) != 0))
        add_toolchain_entry(reach, global->definition);
}

static void add_aliased_entries(struct reach *reach, const struct symbol_table *table,
                                const assignment_list *assignments)
{
    FOR_EACH (assignment, *assignments) {
        const struct global *global = symbols_find(table, assignment->name);
        if (global->exported || global_known_to_foreign(global))
            add_toolchain_entry(reach, global->definition);
    }
}

/* No code names a function that -e, -init or --defsym=main= starts, so no edge leads to it. */
static void add_toolchain_entries(struct reach *reach)
{
    const struct symbol_table *symbols = reach->nodes->symbols;

    FOR_EACH (name, symbols->program->options.entries)
        add_named_entry(reach, symbols, *name);
    add_aliased_entries(reach, symbols, &symbols->program->options.assignments);
    FOR_EACH (unit, symbols->program->units) {
        if (!unit_is_checked_library(unit))
            continue;
        const struct contents *file = unit->contents;
        add_named_entry(reach, file->symbols, file->manifest.entry);
        add_named_entry(reach, file->symbols, file->manifest.init);
        add_named_entry(reach, file->symbols, file->manifest.fini);
        add_aliased_entries(reach, file->symbols, &file->manifest.assignments);
    }
}

/* The function that a word of a table points to. One with no name goes by the table's. */
static struct binding tabled_function(const struct nodes *nodes, struct unit *unit,
                                      const struct section *table, const struct relocation *word)
{
    const struct symbol *base = &unit->object.symbols.items[word->symbol];
    struct binding binding = {.name = table->name, .unit = unit, .symbol = base};

    if (base->type != SYMBOL_SECTION)
        return symbols_bind(nodes->symbols, unit, word->symbol);
    FOR_EACH (symbol, unit->object.symbols)
        if (symbol->type == SYMBOL_FUNCTION && symbol->section == base->section &&
            symbol->value == (uint64_t)word->addend)
            binding = (struct binding){.name = symbol->name, .unit = unit, .symbol = symbol};
    return binding;
}

void trusted_constructors(struct nodes *nodes, struct unit *unit, node_list *found)
{
    FOR_EACH (section, unit->object.sections) {
        if (!section->called_by_loader || unit->standing != STANDING_TRUSTED)
            continue;
        FOR_EACH (word, section->relocations) {
            uint32_t node = binding_node(nodes, tabled_function(nodes, unit, section, word));
            if (node != NO_INDEX)
                *ARRAY_PUSH(*found) = node;
        }
    }
}

void reach_add_foreign_edges(struct reach *reach)
{
    const struct program *program = reach->nodes->symbols->program;
    node_list replaced_calls = {0};

    number_uncalled(reach->nodes);
    add_toolchain_entries(reach);
    FOR_EACH (unit, program->units) {
        if (unit->standing == STANDING_TOOLCHAIN || unit->standing == STANDING_TRUSTED)
            add_file_edges(reach, unit);
        if (unit->standing != STANDING_CHECKED && unit->kind == UNIT_OBJECT)
            add_gathered_entries(reach, unit);
        if (unit->standing == STANDING_TOOLCHAIN && unit->kind == UNIT_OBJECT)
            list_replaced_calls(reach->nodes, unit, &replaced_calls);
        trusted_constructors(reach->nodes, unit, &reach->loader_entries);
    }
    if (program->options.kind == LINK_FILES)
        add_absent_toolchain_edges(reach);
    for (uint32_t i = 0; i < reach->nodes->all.count; i++)
        if (node_numbered(reach->nodes, i)->kind == NODE_FOREIGN)
            join_to_file(reach, i, &replaced_calls);
    ARRAY_FREE(replaced_calls);
}

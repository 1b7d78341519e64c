/* Foreign code calls checked code by name: a trusted object calls its imports, and the C library
   calls whatever replaces malloc. */
#include "verifier/link/contents.h"
#include "verifier/link/reach.h"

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

static void join_to_file(struct reach *reach, uint32_t number)
{
    const struct policy *policy = reach->nodes->symbols->program->policy;
    struct binding binding = node_binding(reach->nodes, node_numbered(reach->nodes, number));
    uint32_t inside =
        binding.unit ? function_node(reach->nodes, binding.unit, NO_INDEX) : TOOLCHAIN_NODE;

    if (inside != TOOLCHAIN_NODE || !policy_toolchain_has(policy, TOOLCHAIN_LEAVES, binding.name))
        reach_add_plain_edge(reach, EDGE_PART, number, inside);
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

void reach_add_foreign_edges(struct reach *reach)
{
    const struct program *program = reach->nodes->symbols->program;

    number_uncalled(reach->nodes);
    FOR_EACH (unit, program->units)
        if (unit->standing == STANDING_TOOLCHAIN || unit->standing == STANDING_TRUSTED)
            add_file_edges(reach, unit);
    if (program->options.kind == LINK_FILES)
        add_absent_toolchain_edges(reach);
    for (uint32_t i = 0; i < reach->nodes->all.count; i++)
        if (node_numbered(reach->nodes, i)->kind == NODE_FOREIGN)
            join_to_file(reach, i);
}

/* Where a program can be entered. */
#include "verifier/link/contents.h"
#include "verifier/link/facts/facts.h"
#include "verifier/link/facts/reach.h"

/* The toolchain's own entry points only lead to the program's. */
static void add_entry(struct facts *facts, uint32_t number, struct relation *relation)
{
    const struct node *node = number == NO_INDEX ? NULL : node_numbered(&facts->nodes, number);

    if (node &&
        (node->unit ? node->unit->standing != STANDING_TOOLCHAIN : node->kind == NODE_GATHERED))
        RELATION_ADD(relation, code_term(number));
}

static void add_named(struct facts *facts, const name_list *names, struct relation *relation)
{
    FOR_EACH (name, *names) {
        const struct global *global = symbols_find(&facts->judge->symbols, *name);
        if (global && global->definition.unit)
            add_entry(facts, binding_node(&facts->nodes, global->definition), relation);
    }
}

static bool is_way_in(const struct unit *unit, const struct global *global, bool any_global)
{
    return (any_global && (!unit->within || global->exported)) || global->run_by_loader ||
           global_known_to_foreign(global);
}

/* A name that --defsym gives is in no unit's symbols. */
static void add_assigned(struct facts *facts, const struct symbol_table *table,
                         const assignment_list *assignments, bool any_global,
                         struct relation *relation)
{
    FOR_EACH (assignment, *assignments) {
        const struct global *global = symbols_find(table, assignment->name);
        if (global->definition.unit && is_way_in(global->definition.unit, global, any_global))
            add_entry(facts, binding_node(&facts->nodes, global->definition), relation);
    }
}

static void add_globals(struct facts *facts, struct unit *unit, bool any_global,
                        struct relation *relation)
{
    for (uint32_t i = 0; i < unit->object.symbols.count; i++) {
        if (!unit->globals[i] || !is_way_in(unit, unit->globals[i], any_global))
            continue;
        struct binding binding = symbols_bind(&facts->judge->symbols, unit, i);
        if (binding.unit == unit)
            add_entry(facts, binding_node(&facts->nodes, binding), relation);
    }
}

/* `certify check` is seldom given the C library, which runs a trusted object's malloc too. */
static void add_replacements(struct facts *facts, struct relation *relation)
{
    FOR_EACH (name, facts->judge->program->policy->toolchain[TOOLCHAIN_REPLACEABLE]) {
        const struct global *global = symbols_find(&facts->judge->symbols, name->text);
        if (global && global->definition.unit && !global->definition.symbol->hidden)
            add_entry(facts, binding_node(&facts->nodes, global->definition), relation);
    }
}

/* As at its link, a library that a program needs is entered only through what uses it. A
   lookup of any name may use all of it, and the loader does not tell when dlopen names it again. */
static bool offers_exports(const struct reach *reach, const struct unit *unit)
{
    const struct contents *file = unit->within ? unit->within : unit->contents;

    return unit->load_time & LOADED_LATER ||
           (unit->load_time && (reach->has_open_lookup || (file && file->file.is_program)));
}

PROVIDER(TOOLCHAIN_ENTRY)
{
    const struct reach *reach = facts_reach(facts);

    FOR_EACH (node, reach->toolchain_entries)
        RELATION_ADD(relation, code_term(*node));
}

void add_entry_points(struct facts *facts, bool any_global, struct relation *relation)
{
    struct program *program = facts->judge->program;
    const struct reach *reach = facts_reach(facts);

    FOR_EACH (node, reach->loader_entries)
        add_entry(facts, *node, relation);
    FOR_EACH (node, reach->toolchain_entries)
        RELATION_ADD(relation, code_term(*node));
    if (program->options.kind == LINK_FILES)
        add_replacements(facts, relation);
    add_named(facts, &program->options.entries, relation);
    add_named(facts, &program->options.exports, relation);
    add_assigned(facts, &facts->judge->symbols, &program->options.assignments, any_global,
                 relation);
    FOR_EACH (unit, program->units) {
        if (unit_is_checked_library(unit))
            add_assigned(facts, unit->contents->symbols, &unit->contents->manifest.assignments,
                         any_global || offers_exports(reach, unit), relation);
        if (unit->standing == STANDING_CHECKED)
            add_globals(facts, unit, any_global || offers_exports(reach, unit), relation);
    }
}

/* Before the final link any global may be used. */
PROVIDER(ENTRY)
{
    add_entry_points(
        facts, link_kind_of(facts->judge) == LINK_FILES || link_is_partial(facts->judge), relation);
}

/* The names that code and data go by. */
#include "verifier/link/contents.h"
#include "verifier/link/facts/facts.h"
#include "verifier/link/facts/reach.h"
#include "verifier/link/toolchain.h"

#include <string.h>

/* What stands in `name` for the star of `variant`, or NULL. The caller frees it. */
static char *variant_base(const char *name, const char *variant)
{
    size_t before = strcspn(variant, "*"), length = strlen(name);
    size_t after = variant[before] ? strlen(variant + before + 1) : length;

    if (before + after >= length || strncmp(name, variant, before) != 0 ||
        strcmp(name + length - after, variant + before + 1) != 0)
        return NULL;
    return xstrndup(name + before, length - before - after);
}

static bool is_spelling_of(const struct policy *policy, const char *spelling, const char *name)
{
    bool found = strcmp(spelling, name) == 0;

    FOR_EACH (variant, policy->toolchain[TOOLCHAIN_VARIANTS]) {
        char *base = variant_base(spelling, variant->text);
        found |= base && strcmp(base, name) == 0;
        free(base);
    }
    return found;
}

static void add_foreign_names(struct facts *facts, uint32_t node, struct relation *relation)
{
    const char *name = node_name(&facts->nodes, node);

    RELATION_ADD(relation, code_term(node), text_term(facts, name));
    FOR_EACH (variant, facts->judge->program->policy->toolchain[TOOLCHAIN_VARIANTS]) {
        char *base = variant_base(name, variant->text);
        if (base)
            RELATION_ADD(relation, code_term(node), text_term(facts, base));
        free(base);
    }
}

static void add_symbol_names(struct facts *facts, const struct unit *unit,
                             struct relation *relation)
{
    FOR_EACH (symbol, unit->object.symbols) {
        struct position at = position_of(&unit->object, symbol, 0);
        uint32_t node = node_at(&facts->nodes, unit, at);
        if (symbol->type == SYMBOL_SECTION || !symbol->name[0] || node == NO_INDEX ||
            !position_equal(node_site(&facts->nodes, node).location.position, at))
            continue;
        int plain = (int)strcspn(symbol->name, ".@");
        RELATION_ADD(relation, code_term(node), text_term(facts, symbol->name));
        if (plain && symbol->name[plain])
            RELATION_ADD(relation, code_term(node),
                         format_term(facts, "%.*s", plain, symbol->name));
    }
}

PROVIDER(NAMED)
{
    for (uint32_t i = 0, count = facts_reach(facts)->node_count; i < count; i++) {
        enum node_kind kind = node_numbered(&facts->nodes, i)->kind;
        if (kind == NODE_FOREIGN)
            add_foreign_names(facts, i, relation);
        else if (kind == NODE_COMMON)
            RELATION_ADD(relation, code_term(i), text_term(facts, node_name(&facts->nodes, i)));
    }
    FOR_EACH (unit, facts->judge->program->units)
        if (unit->standing == STANDING_CHECKED)
            add_symbol_names(facts, unit, relation);
}

static bool is_same_definition(struct binding a, struct binding b)
{
    return a.unit && a.unit == b.unit && a.symbol->section == b.symbol->section &&
           a.symbol->value == b.symbol->value && a.symbol->section != SECTION_COMMON;
}

static bool is_known_as(const struct judge *judge, struct binding binding, const char *name,
                        const struct global *global)
{
    if (is_spelling_of(judge->program->policy, binding.name, name))
        return true;
    /* A static program's copy of the C library has its names to itself. */
    if (binding.unit && binding.unit->within && binding.unit->within->symbols) {
        const struct global *own = symbols_find(binding.unit->within->symbols, name);
        if (own && is_same_definition(binding, own->definition))
            return true;
    }
    if (global && global->definition.symbol)
        return is_same_definition(binding, global->definition);
    return !binding.symbol && !link_is_partial(judge) &&
           toolchain_aliases(judge->program->toolchain, binding.name, name);
}

static void add_definition(struct facts *facts, const struct global *global,
                           struct relation *relation)
{
    certify_term term = global ? binding_term(facts, global->definition) : 0;

    if (term)
        RELATION_ADD(relation, term);
}

static void add_bound(struct facts *facts, const struct symbol_table *symbols, const char *name,
                      struct relation *relation)
{
    const struct global *global = symbols_find(symbols, name);

    add_definition(facts, global, relation);
    add_definition(facts, global ? global->wrapper : NULL, relation);
}

void add_known_as(struct facts *facts, const char *name, struct relation *relation)
{
    struct judge *judge = facts->judge;
    const struct global *global = symbols_find(&judge->symbols, name);
    struct selection bodies = {0};

    for (uint32_t i = 0, count = facts_reach(facts)->node_count; i < count; i++) {
        const struct node *node = node_numbered(&facts->nodes, i);
        if (node->kind == NODE_FOREIGN &&
            is_known_as(judge, node_binding(&facts->nodes, node), name, global))
            RELATION_ADD(relation, code_term(i));
    }
    select_scope(&judge->functions, judge->program, &(struct scope){.function.text = name},
                 &bodies);
    FOR_EACH (body, bodies.items)
        RELATION_ADD(relation, function_term(facts, body->unit, body->function));
    ARRAY_FREE(bodies.items);
    add_bound(facts, &judge->symbols, name, relation);
    FOR_EACH (unit, judge->program->units)
        if (unit_is_checked_library(unit))
            add_bound(facts, unit->contents->symbols, name, relation);
}

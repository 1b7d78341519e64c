/* The facts about a program's shape: what there is, and what leads to what. */
#include "verifier/format/names-keys.h"
#include "verifier/format/names.h"
#include "verifier/link/facts/facts.h"
#include "verifier/link/facts/reach.h"

#include <string.h>

static bool is_foreign_variable(const struct facts *facts, const struct node *node)
{
    struct binding binding = node_binding(&facts->nodes, node);

    if (binding.symbol)
        return binding.symbol->type == SYMBOL_DATA;
    return contract_summary(facts->judge->program->policy, binding.name).variable;
}

static bool is_function(const struct facts *facts, uint32_t number)
{
    const struct node *node = node_numbered(&facts->nodes, number);

    return node->kind == NODE_FUNCTION ||
           (node->kind == NODE_FOREIGN && !is_foreign_variable(facts, node));
}

PROVIDER(FUNCTION)
{
    for (uint32_t i = 0, count = facts_reach(facts)->node_count; i < count; i++)
        if (is_function(facts, i))
            RELATION_ADD(relation, code_term(i));
}

PROVIDER(VARIABLE)
{
    for (uint32_t i = 0, count = facts_reach(facts)->node_count; i < count; i++)
        if (!is_function(facts, i) && node_name(&facts->nodes, i))
            RELATION_ADD(relation, code_term(i));
}

PROVIDER(FOREIGN)
{
    for (uint32_t i = 0, count = facts_reach(facts)->node_count; i < count; i++)
        if (node_numbered(&facts->nodes, i)->kind == NODE_FOREIGN)
            RELATION_ADD(relation, code_term(i));
}

PROVIDER(DEFINED_IN)
{
    for (uint32_t i = 0, count = facts_reach(facts)->node_count; i < count; i++) {
        const struct node *node = node_numbered(&facts->nodes, i);
        if (node->unit && node->kind != NODE_INSIDE &&
            relation_wants(relation, object_term(facts, node->unit)))
            RELATION_ADD(relation, code_term(i), object_term(facts, node->unit));
    }
}

PROVIDER(INLINED)
{
    FOR_EACH (unit, facts->judge->program->units) {
        FOR_EACH (claim, unit->certificate.functions) {
            uint32_t function =
                claim->inlined ? interface_function_at(&unit->interface, claim->entry) : NO_INDEX;
            if (function != NO_INDEX && unit->standing == STANDING_CHECKED)
                RELATION_ADD(relation, function_term(facts, unit, function),
                             object_term(facts, unit));
        }
    }
}

static void add_bodiless(struct facts *facts, const struct unit *unit, const char *list,
                         struct relation *relation)
{
    for (size_t length; (length = strcspn(list, " ")); list += length + !!list[length])
        RELATION_ADD(relation, format_term(facts, "%.*s", (int)length, list),
                     object_term(facts, unit));
}

PROVIDER(BODILESS)
{
    FOR_EACH (unit, facts->judge->program->units) {
        struct type_names names;
        struct error ignored;

        if (unit->standing != STANDING_CHECKED || !names_read(&unit->object, &names, &ignored))
            continue;
        FOR_EACH (entry, names.entries)
            if (entry->type == NAMES_OF_BODILESS)
                add_bodiless(facts, unit, entry->spelling, relation);
        names_free(&names);
    }
}

static void add_edges(struct facts *facts, struct relation *relation, enum edge_kind kind)
{
    const struct reach *reach = facts_reach(facts);

    FOR_EACH (edge, reach->edges)
        if (edge->kind == kind && relation_wants(relation, code_term(edge->to)))
            RELATION_ADD(
                relation, code_term(edge->from), code_term(edge->to),
                site_term(facts, node_numbered(reach->nodes, edge->from)->unit, edge->location));
}

PROVIDER(CALLS_AT)
{
    add_edges(facts, relation, EDGE_CALL);
}

PROVIDER(REFERS_AT)
{
    add_edges(facts, relation, EDGE_ADDRESS);
}

/* Goes from one function through data, and through foreign files, as far as the next functions. */
struct stroll {
    struct facts *facts;
    uint32_t start;
    uint32_t *last_start; /* for each node: one more than the last start that it was seen from */
    ARRAY(uint32_t) passed;
};

static void follow(struct stroll *stroll, const struct edge *edge, struct relation *relation)
{
    enum node_kind kind = node_numbered(&stroll->facts->nodes, edge->to)->kind;
    bool stops = kind == NODE_FUNCTION || (kind == NODE_FOREIGN && edge->kind != EDGE_CALLBACK);

    if (stroll->last_start[edge->to] == stroll->start + 1)
        return;
    stroll->last_start[edge->to] = stroll->start + 1;
    if (relation && (kind == NODE_DATA_IN_CODE || (stops && is_function(stroll->facts, edge->to))))
        RELATION_ADD(relation, code_term(stroll->start), code_term(edge->to));
    if (!stops)
        *ARRAY_PUSH(stroll->passed) = edge->to;
}

static void stroll_on(struct stroll *stroll, enum edge_kind last_kind, struct relation *relation)
{
    const struct reach *reach = stroll->facts->reach;

    for (uint32_t next = 0; next < stroll->passed.count; next++) {
        struct span edges = reach_edges(reach, stroll->passed.items[next]);
        for (uint32_t i = edges.first; i < edges.first + edges.count; i++)
            if (reach->edges.items[i].kind <= last_kind)
                follow(stroll, &reach->edges.items[i], relation);
    }
}

/* One of the two relations is NULL. */
static void add_calls(struct facts *facts, struct relation *certain, struct relation *possible)
{
    uint32_t count = facts_reach(facts)->node_count;
    struct stroll stroll = {.facts = facts, .last_start = xcalloc(count, sizeof(uint32_t))};

    for (; stroll.start < count; stroll.start++) {
        if (!is_function(facts, stroll.start))
            continue;
        stroll.passed.count = 0;
        *ARRAY_PUSH(stroll.passed) = stroll.start;
        stroll_on(&stroll, EDGE_PART, certain);
        if (possible)
            stroll_on(&stroll, EDGE_CALLBACK, possible);
    }
    free(stroll.last_start);
    ARRAY_FREE(stroll.passed);
}

PROVIDER(CALLS)
{
    add_calls(facts, relation, NULL);
}

PROVIDER(MAY_CALL)
{
    add_calls(facts, NULL, relation);
}

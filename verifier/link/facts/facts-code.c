/* The facts about what code holds, and about code that cannot be seen. */
#include "verifier/link/contents.h"
#include "verifier/link/facts/facts.h"
#include "verifier/link/facts/reach.h"
#include "verifier/link/toolchain.h"
#include "verifier/x86/decode.h"

/* Of the instructions that are in all of `classes`. */
static void add_instructions(struct facts *facts, struct relation *relation, uint8_t classes)
{
    certify_term names[MNEMONIC_LIMIT] = {0};

    FOR_EACH (unit, facts->judge->program->units) {
        FOR_EACH (use, unit->interface.instructions) {
            if (unit->standing != STANDING_CHECKED || (use->classes & classes) != classes)
                continue;
            if (!names[use->mnemonic])
                names[use->mnemonic] = text_term(facts, mnemonic_name(use->mnemonic));
            if (relation_wants(relation, names[use->mnemonic]))
                RELATION_ADD(relation, function_term(facts, unit, use->location.function),
                             names[use->mnemonic], site_term(facts, unit, use->location));
        }
    }
}

PROVIDER(EXECUTES_AT)
{
    add_instructions(facts, relation, 0);
}

PROVIDER(PRIVILEGED_AT)
{
    add_instructions(facts, relation, CLASS_PRIVILEGED);
}

static void add_open_site(struct facts *facts, const struct unit *unit,
                          const struct open_site *site, certify_term kind,
                          struct relation *relation)
{
    uint32_t node =
        relation_wants(relation, kind) ? open_site_node(&facts->nodes, unit, site) : NO_INDEX;

    if (node != NO_INDEX)
        RELATION_ADD(relation, code_term(node), kind, site_term(facts, unit, site->location));
}

PROVIDER(OPEN_AT)
{
    certify_term kinds[OPEN_CLASS_COUNT];

    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        kinds[kind] = text_term(facts, open_descriptions[kind].name);
    FOR_EACH (unit, facts->judge->program->units) {
        if (unit->standing != STANDING_CHECKED)
            continue;
        FOR_EACH (site, unit->interface.open)
            add_open_site(facts, unit, site, kinds[site->kind], relation);
        FOR_EACH (site, unit->link_open)
            add_open_site(facts, unit, site, kinds[site->kind], relation);
    }
}

/* What nothing defines could do anything, unless a contract or the toolchain accounts for it. */
bool binding_is_unseen(const struct judge *judge, struct binding binding)
{
    if (binding.unit)
        return unit_is_unread(binding.unit);
    return !contract_summary(judge->program->policy, binding.name).known &&
           (link_is_partial(judge) || !toolchain_defines(judge->program->toolchain, binding.name));
}

static bool is_unseen_name(const struct facts *facts, const struct node *node)
{
    return node->kind == NODE_FOREIGN &&
           binding_is_unseen(facts->judge, node_binding(&facts->nodes, node));
}

PROVIDER(UNSEEN_AT)
{
    const struct reach *reach = facts_reach(facts);
    bool *unseen = xmalloc(reach->node_count * sizeof *unseen);

    for (uint32_t i = 0; i < reach->node_count; i++)
        unseen[i] = is_unseen_name(facts, node_numbered(reach->nodes, i));
    FOR_EACH (edge, reach->edges) {
        if (!unseen[edge->to] || edge->symbol == NO_INDEX)
            continue;
        const struct unit *unit = node_numbered(reach->nodes, edge->from)->unit;
        bool in_program = link_kind_of(facts->judge) == LINK_EXECUTABLE ||
                          (unit->within && unit->within->file.is_program);
        /* In a running process, a name leads nowhere until its definition has been judged. */
        bool is_null =
            !node_numbered(reach->nodes, edge->to)->unit &&
            (unit->load_time ||
             (in_program && unit->object.symbols.items[edge->symbol].binding == BINDING_WEAK));
        if (!is_null)
            RELATION_ADD(relation, code_term(edge->from), code_term(edge->to),
                         site_term(facts, unit, edge->location));
    }
    free(unseen);
}

PROVIDER(UNSEEN)
{
    const struct certify_relation *uses = facts_get(facts, FACT_UNSEEN_AT);

    for (uint32_t i = 0; i < uses->count; i++)
        RELATION_ADD(relation, certify_row(uses, i)[1]);
    for (uint32_t i = 0; i < facts->reach->node_count; i++) {
        const struct node *node = node_numbered(&facts->nodes, i);
        if (node->kind == NODE_DATA_IN_CODE ||
            (node->unit && node->kind != NODE_DATA && unit_is_unread(node->unit)))
            RELATION_ADD(relation, code_term(i));
    }
}

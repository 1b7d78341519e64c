#include "verifier/link/facts/capability-map.h"

void capability_map_open(struct capability_map *map, struct facts *facts)
{
    search_open(&map->search, facts);
    for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
        map->uses[i] = search_goal(&map->search, "uses_because",
                                   text_term(facts, capability_descriptions[i].name));
    map->imports = search_goal(&map->search, "unseen_at", 0);
    map->data_in_code = search_goal(&map->search, "open_at",
                                    text_term(facts, open_descriptions[OPEN_DATA_IN_CODE].name));
}

void capability_map_close(struct capability_map *map)
{
    search_close(&map->search);
}

/* Prefers a node that has a row of the goal's itself. */
static uint32_t start_among(const struct search *search, const struct goal *goal, struct span nodes,
                            uint32_t best)
{
    for (uint32_t node = nodes.first; node < nodes.first + nodes.count; node++)
        if (goal_is_ahead(search, goal, node) &&
            (best == NO_INDEX || (goal->ways[node] == NO_INDEX && goal->ways[best] != NO_INDEX)))
            best = node;
    return best;
}

/* A node of the term's that leads to the goal, or NO_INDEX. */
static uint32_t start_of(struct capability_map *map, certify_term term, const struct goal *goal)
{
    struct facts *facts = map->search.facts;

    if (term_kind(term) == TERM_CODE)
        return start_among(&map->search, goal, (struct span){term_index(term), 1}, NO_INDEX);
    const struct unit_nodes *own = unit_nodes(&facts->nodes, term_site(facts, term).unit);
    return start_among(&map->search, goal, own->data,
                       start_among(&map->search, goal, own->code, NO_INDEX));
}

capability_set capabilities_reached(struct capability_map *map, certify_term term)
{
    capability_set reached = 0;

    for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
        reached |= (capability_set)(start_of(map, term, map->uses[i]) != NO_INDEX) << i;
    return reached;
}

bool reaches_unseen_code(struct capability_map *map, certify_term term)
{
    return start_of(map, term, map->imports) != NO_INDEX ||
           start_of(map, term, map->data_in_code) != NO_INDEX;
}

capability_set program_capabilities(struct capability_map *map, bool *unseen)
{
    struct facts *facts = map->search.facts;
    const struct certify_relation *entries = facts_get(facts, FACT_ENTRY);
    capability_set all = 0;

    *unseen = false;
    FOR_EACH (unit, facts->judge->program->units) {
        if (unit->kind != UNIT_OBJECT || unit->standing != STANDING_CHECKED)
            continue;
        all |= capabilities_reached(map, object_term(facts, unit));
        *unseen |= reaches_unseen_code(map, object_term(facts, unit));
    }
    for (uint32_t i = 0; i < entries->count; i++) {
        all |= capabilities_reached(map, entries->rows[i]);
        *unseen |= reaches_unseen_code(map, entries->rows[i]);
    }
    return all;
}

struct site note_way_to_capability(struct capability_map *map, certify_term term,
                                   enum capability capability, struct finding *finding)
{
    struct facts *facts = map->search.facts;
    const struct goal *goal = map->uses[capability];
    uint32_t start = start_of(map, term, goal);

    if (start == NO_INDEX)
        return NOWHERE;
    certify_term user = code_term(search_note_way(&map->search, goal, finding, start));
    const certify_term *use = certify_rows_of(&goal->rows.view, user).rows;
    finding_note(finding, term_site(facts, use[2]), "'%s' uses '%s' through '%s'",
                 term_text(facts, user), term_text(facts, use[1]), term_text(facts, use[3]));
    finding_note(finding, NOWHERE, "%s", term_text(facts, use[4]));
    return term_site(facts, use[2]);
}

/* Puts a proof into words, and finds the site of each step. */
#include "verifier/link/facts/reach.h"
#include "verifier/link/rules/rules.h"

#include <string.h>
#include <sys/param.h>

/* A long proof keeps its two ends. */
enum {
    FIRST_NOTES = 24,
    LAST_NOTES = 12,
    MAX_INDENT = 8
};

typedef ARRAY(const struct proof_line *) line_list;

static const char *value_text(struct rules *rules, certify_term term)
{
    return term ? term_text(rules->judge->facts, term) : "_";
}

/* "not name(a, b)". The line of a negated literal has terms only for its named variables. */
static char *spell_line(struct rules *rules, const struct proof_line *line)
{
    const struct meaning *meaning = &rules->set.meanings.items[line->predicate];
    const struct literal *literal = meaning->negated;
    unsigned arity = literal ? literal->arguments.count
                             : rules->set.theory.predicates.items[line->predicate].arity;
    const certify_term *next = line->terms;
    char *text = concat(line->is_absent ? "not " : "", meaning->name.text, "(", NULL);

    for (unsigned column = 0; column < arity; column++) {
        const struct argument *argument = literal ? &literal->arguments.items[column] : NULL;
        bool is_written = argument && !argument_is_named_variable(argument);

        text = reconcat(text, text, column ? ", " : "",
                        is_written ? argument->word.text : value_text(rules, *next++), NULL);
    }
    return reconcat(text, text, ")", NULL);
}

static bool is_plain_data(const struct reach *reach, uint32_t node)
{
    enum node_kind kind = node_numbered(reach->nodes, node)->kind;

    return kind != NODE_FUNCTION && kind != NODE_FOREIGN;
}

/* The edge by which `from` calls `to`, or takes an address that leads to it; or NULL. */
static const struct edge *edge_towards(const struct reach *reach, uint32_t from, uint32_t to)
{
    const struct edge *edges = reach->edges.items, *found = NULL;
    struct span own = reach_edges(reach, from);

    for (uint32_t i = own.first; i < own.first + own.count; i++)
        if (edges[i].to == to && (!found || edges[i].kind < found->kind))
            found = &edges[i];
    if (found || !own.count)
        return found;

    bool *seen = xcalloc(reach->node_count, sizeof *seen);
    ARRAY(uint32_t) pending = {0};
    for (uint32_t i = own.first; !found && i < own.first + own.count; i++) {
        for (*ARRAY_PUSH(pending) = edges[i].to; !found && pending.count;) {
            uint32_t node = pending.items[--pending.count];
            struct span next = reach_edges(reach, node);

            found = node == to ? &edges[i] : NULL;
            if (!next.count || seen[node] || !is_plain_data(reach, node))
                continue;
            seen[node] = true;
            for (uint32_t j = next.first; j < next.first + next.count; j++)
                *ARRAY_PUSH(pending) = edges[j].to;
        }
    }
    ARRAY_FREE(pending);
    free(seen);
    return found;
}

static bool is_unseen(struct facts *facts, certify_term code)
{
    const struct certify_relation *unseen = facts_get(facts, FACT_UNSEEN);

    for (uint32_t i = 0; code && i < unseen->count; i++)
        if (unseen->rows[i] == code)
            return true;
    return !code;
}

static struct answer_note word_call(struct rules *rules, const certify_term *terms)
{
    struct facts *facts = rules->judge->facts;
    const struct edge *edge =
        edge_towards(facts_reach(facts), term_index(terms[0]), term_index(terms[1]));
    const char *verb = !edge || edge->kind > EDGE_PART    ? "may lead to"
                       : edge->to != term_index(terms[1]) ? "takes an address that leads to"
                       : edge->kind == EDGE_CALL          ? "calls"
                                                          : "takes the address of";
    struct answer_note note = {
        xasprintf("'%s' %s '%s'", value_text(rules, terms[0]), verb, value_text(rules, terms[1])),
        0};

    if (edge && edge->location.position.section != NO_INDEX)
        note.site = site_term(facts, term_node(facts, terms[0])->unit, edge->location);
    return note;
}

static certify_term site_of_use(struct facts *facts, const certify_term *terms)
{
    const struct certify_relation *uses = facts_get(facts, FACT_USES_AT);

    for (uint32_t i = 0; i < uses->count; i++)
        if (memcmp(certify_row(uses, i), terms, 2 * sizeof *terms) == 0)
            return certify_row(uses, i)[2];
    return 0;
}

static struct answer_note word_line(struct rules *rules, const struct proof_line *line,
                                    bool is_certain)
{
    struct facts *facts = rules->judge->facts;
    bool is_given = line->predicate < FACT_COUNT && !line->is_absent;
    bool is_supposed = !is_certain && is_given && is_about_a_body(line->predicate) &&
                       is_unseen(facts, line->terms[0]);

    if (is_given && !is_supposed && line->predicate == FACT_CALLS)
        return word_call(rules, line->terms);

    struct answer_note note = {spell_line(rules, line), 0};
    if (is_supposed)
        note.text = reconcat(note.text, note.text, " may hold, since the code of '",
                             value_text(rules, line->terms[0]), "' cannot be seen", NULL);
    else if (!is_certain && line->is_absent)
        note.text = reconcat(note.text, note.text, " may hold", NULL);
    else if (is_given && line->predicate == FACT_USES)
        note.site = site_of_use(facts, line->terms);
    for (unsigned column = 0; is_given && column < LOGIC_MAX_ARITY; column++)
        if (!note.site && term_kind(line->terms[column]) == TERM_SITE)
            note.site = line->terms[column];
    return note;
}

static void add_note(struct rules *rules, const struct proof_line *line, unsigned top,
                     struct answer *answer)
{
    struct answer_note note = word_line(rules, line, answer->is_certain);
    char *indented = xasprintf("%*s%s", 2 * (int)MIN(line->depth - top, MAX_INDENT), "", note.text);

    free(note.text);
    *ARRAY_PUSH(answer->notes) = (struct answer_note){indented, note.site};
    if (!answer->site)
        answer->site = note.site;
}

/* Of the places in a proof, the first in the subject itself tells most. */
static void choose_site(struct facts *facts, struct answer *answer)
{
    struct site subject = term_site(facts, answer->subject);

    FOR_EACH (note, answer->notes) {
        struct site site = term_site(facts, note->site);
        if (site.unit && site.unit == subject.unit &&
            site.location.function == subject.location.function) {
            answer->site = note->site;
            return;
        }
    }
    if (!answer->site && subject.unit)
        answer->site = answer->subject;
}

void word_answer(struct rules *rules, const struct proof *proof, struct answer *answer)
{
    const struct meaning *goal = &rules->set.meanings.items[proof->lines.items[0].predicate];
    line_list lines = {0};

    FOR_EACH (line, proof->lines) {
        if (!line->depth || rules->set.meanings.items[line->predicate].role == ROLE_CONSTANT)
            continue;
        if (line->depth == 1) {
            char *part = spell_line(rules, line);
            answer->text = answer->text ? reconcat(answer->text, answer->text, ", ", part, NULL)
                                        : xstrdup(part);
            free(part);
        }
        /* The answer's own text already names a goal that is one rule. */
        if (line->depth > 1 || goal->goal->count > 1 || line->predicate < FACT_COUNT)
            *ARRAY_PUSH(lines) = line;
    }
    if (!answer->text)
        answer->text = xstrdup("the comparison");
    for (uint32_t i = 0; i < lines.count; i++) {
        if (i == FIRST_NOTES && lines.count > FIRST_NOTES + LAST_NOTES + 1) {
            *ARRAY_PUSH(answer->notes) = (struct answer_note){
                xasprintf("... %u steps are left out", lines.count - LAST_NOTES - i), 0};
            i = lines.count - LAST_NOTES;
        }
        add_note(rules, lines.items[i], lines.items[0]->depth, answer);
    }
    choose_site(rules->judge->facts, answer);
    if (proof->is_cut_short)
        *ARRAY_PUSH(answer->notes) = (struct answer_note){xstrdup("... and the proof goes on"), 0};
    if (answer->others)
        *ARRAY_PUSH(answer->notes) = (struct answer_note){
            xasprintf("up to %u more answers are not shown", answer->others), 0};
    ARRAY_FREE(lines);
}

void answer_free(struct answer *answer)
{
    FOR_EACH (note, answer->notes)
        free(note->text);
    ARRAY_FREE(answer->notes);
    free(answer->text);
}

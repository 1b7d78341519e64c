/* The functions of struct certify_host. A site's module may be wrong, so its terms are checked. */
#include "verifier/link/host.h"

#include "policylang/vocabulary.h"

#include <stdarg.h>
#include <string.h>

static const struct certify_relation no_rows = {.arity = 1};

static struct host *host_of(struct certify_host *public)
{
    return (struct host *)public;
}

struct facts *host_facts(struct certify_host *host)
{
    return host_of(host)->search->facts;
}

const struct statement *host_statement(struct certify_host *host)
{
    return host_of(host)->statement;
}

bool host_is_trial(struct certify_host *host)
{
    return host_of(host)->left_out != NULL;
}

void host_hand_over(struct certify_host *public, const struct certify_module *module)
{
    struct host *host = host_of(public);
    const struct certify_module *caller = host->module;
    struct certify_statement arguments = host->told;

    arguments.subjects++;
    arguments.subject_count--;
    public->statement = &arguments;
    host->module = module;
    module->check(public);
    host->module = caller;
    public->statement = &host->told;
}

/* Yields `is_right`. `function` is the host's, as the header names it. */
static bool expect(struct host *host, bool is_right, const char *function)
{
    if (!is_right && !host->misused)
        judge_report_policy(host->judge, FINDING_MODULE, host->statement->place,
                            "the module '%s' passed a bad argument to '%s'", host->module->name,
                            function);
    host->misused |= !is_right;
    return is_right;
}

static bool is_term(const struct host *host, certify_term term)
{
    return term_is_valid(host->search->facts, term);
}

static bool is_kind(const struct host *host, certify_term term, enum term_kind kind)
{
    return term_kind(term) == kind && is_term(host, term);
}

static struct relation *lend(struct host *host)
{
    return *ARRAY_PUSH(host->lent) = xcalloc(1, sizeof(struct relation));
}

/* Facts */

static const struct certify_relation *get_relation(struct certify_host *public, const char *name)
{
    struct host *host = host_of(public);

    if (!expect(host, name, "relation"))
        return NULL;
    if (fact_named(name) < FACT_COUNT)
        return facts_named(host_facts(public), name);
    struct relation *sorted = lend(host);
    return facts_select(host_facts(public), name, 0, sorted) ? &sorted->view : NULL;
}

static const char *get_text(struct certify_host *public, certify_term term)
{
    struct host *host = host_of(public);

    return expect(host, is_term(host, term), "text") ? term_text(host_facts(public), term) : "";
}

static int64_t get_number(struct certify_host *public, certify_term term)
{
    struct host *host = host_of(public);

    return expect(host, is_kind(host, term, TERM_NUMBER), "number")
               ? term_number(host_facts(public), term)
               : 0;
}

static certify_term get_text_term(struct certify_host *public, const char *text)
{
    return expect(host_of(public), text, "text_term") ? text_term(host_facts(public), text) : 0;
}

static const struct certify_relation *get_known_as(struct certify_host *public, const char *name)
{
    if (!expect(host_of(public), name, "known_as"))
        return &no_rows;
    struct relation *known = lend(host_of(public));
    add_known_as(host_facts(public), name, known);
    return relation_finish(known, 1);
}

/* Reach */

static const struct certify_relation *get_scope(struct certify_host *public)
{
    return host_of(public)->roots;
}

static void consult(struct host *host, certify_term code)
{
    void *entry = (void *)(uintptr_t)code; /* NOLINT(performance-no-int-to-ptr) */

    *htab_find_slot(host->consulted, entry, INSERT) = entry;
}

const struct certify_relation *host_excepted(struct certify_host *public)
{
    struct host *host = host_of(public);
    struct relation *all = lend(host);

    FOR_EACH (exception, host->exceptions) {
        for (uint32_t i = 0; exception != host->left_out && i < exception->nodes.view.count; i++) {
            RELATION_ADD(all, exception->nodes.view.rows[i]);
            consult(host, exception->nodes.view.rows[i]);
        }
    }
    return relation_finish(all, 1);
}

static bool is_excepted(struct certify_host *public, certify_term term)
{
    struct host *host = host_of(public);
    bool excepted = expect(host, is_term(host, term), "is_excepted") &&
                    term_kind(term) == TERM_CODE &&
                    term_index(term) < host->search->reach->node_count &&
                    host->search->blocks[term_index(term)];

    if (excepted)
        consult(host, term);
    return excepted;
}

/* A search for a goal gives the nodes that it reaches the same paths as a whole search. */
static enum certify_reach get_reach(struct certify_host *public, certify_term code)
{
    struct host *host = host_of(public);

    if (!expect(host, is_kind(host, code, TERM_CODE), "reach"))
        return CERTIFY_UNREACHED;
    if (is_excepted(public, code))
        return CERTIFY_EXCEPTED;
    if (host->searched == SEARCHED_NOTHING ||
        (host->searched == SEARCHED_FOR_GOAL && !search_visit(host->search, term_index(code)))) {
        search_run(host->search, host->roots, NULL);
        host->searched = SEARCHED_ALL;
    }
    return search_visit(host->search, term_index(code));
}

static const struct certify_relation *get_reached(struct certify_host *public, const char *name,
                                                  certify_term key)
{
    struct host *host = host_of(public);
    const struct goal *goal = name ? search_goal(host->search, name, key) : NULL;

    if (!expect(host, goal && (!key || is_term(host, key)), "reached"))
        return &no_rows;
    search_run(host->search, host->goal_roots, goal);
    host->searched = SEARCHED_FOR_GOAL;

    struct relation *found = lend(host);
    found->view.arity = goal->rows.view.arity;
    FOR_EACH (node, host->search->reached) {
        if (goal->ways[*node] != NO_INDEX)
            continue;
        struct certify_relation own = certify_rows_of(&goal->rows.view, code_term(*node));
        relation_add(found, own.rows, own.count * own.arity);
        found->view.count += own.count;
    }
    found->view.rows = found->terms.items;
    return &found->view;
}

/* Findings */

static enum finding_kind kind_named(const char *name)
{
    enum finding_kind in_family = FINDING_MODULE_OBJECTS;

    for (unsigned kind = FINDING_KIND_COUNT; name && kind-- > 0;) {
        if (strcmp(finding_name(kind), name) == 0)
            return kind;
        if (finding_is_named(kind, name) && !finding_is_named(FINDING_MODULE_OBJECTS, name))
            in_family = kind;
    }
    return in_family;
}

static struct finding *latest_finding(const struct host *host)
{
    return host->latest == NO_INDEX ? NULL : &host->judge->verdict->findings.items[host->latest];
}

static void close_finding(struct host *host)
{
    struct policy_place place = host->statement->place;
    struct finding *finding = latest_finding(host);

    if (finding && !finding->place.file)
        finding_note(finding, NOWHERE, "the statement is at %s:%u", place.file->path, place.line);
    host->latest = NO_INDEX;
}

/* An objection is known by its site and its path, which make a key that is never a small number. */
static void record_objection(struct host *host, const struct certify_finding *found)
{
    uintptr_t key = ~((uintptr_t)found->site << 32 | found->path);
    void *entry = (void *)key; /* NOLINT(performance-no-int-to-ptr) */

    if (host->left_out)
        host->objected_anew |= !htab_find(host->objections, entry);
    else if (host->exceptions.count)
        *htab_find_slot(host->objections, entry, INSERT) = entry;
}

static bool is_well_formed(const struct host *host, const struct certify_finding *found)
{
    return found && found->severity <= CERTIFY_VIOLATED &&
           (!found->site || is_term(host, found->site)) &&
           (!found->path || is_kind(host, found->path, TERM_CODE));
}

static struct complaint complaint_of(struct host *host, const struct certify_finding *found)
{
    static const enum severity severities[] = {[CERTIFY_WARNING] = SEVERITY_WARNING,
                                               [CERTIFY_UNPROVED] = SEVERITY_UNPROVED,
                                               [CERTIFY_VIOLATED] = SEVERITY_VIOLATED};

    return (struct complaint){.kind = kind_named(found->name),
                              .severity = severities[found->severity],
                              .site = term_site(host->search->facts, found->site),
                              .cause = found->cause ? (const void *)host->statement
                                                    : &host->statement->place,
                              .detail = found->cause ? found->cause : host->reports++,
                              .across_units = true};
}

__attribute__((format(printf, 3, 4))) static bool
report(struct certify_host *public, const struct certify_finding *found, const char *format, ...)
{
    struct host *host = host_of(public);
    va_list arguments;

    close_finding(host);
    if (!expect(host, format && is_well_formed(host, found), "report"))
        return false;
    if (found->severity != CERTIFY_WARNING)
        record_objection(host, found);
    if (host->left_out)
        return false;

    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);
    struct finding *finding = judge_report(host->judge, complaint_of(host, found), "%s", message);
    free(message);
    if (!finding)
        return false;
    host->latest = finding - host->judge->verdict->findings.items;
    if (!finding->site.unit)
        finding->place = host->statement->place;
    if (found->path && get_reach(public, found->path) > CERTIFY_EXCEPTED)
        search_note_path(host->search, finding, term_index(found->path));
    return true;
}

__attribute__((format(printf, 3, 4))) static void note(struct certify_host *public,
                                                       certify_term site, const char *format, ...)
{
    struct host *host = host_of(public);
    va_list arguments;

    if (!expect(host, format && (!site || is_term(host, site)), "note") || !latest_finding(host))
        return;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    finding_note(latest_finding(host), term_site(host_facts(public), site), "%s", text);
    free(text);
}

__attribute__((format(printf, 2, 3))) static void conclude(struct certify_host *public,
                                                           const char *format, ...)
{
    struct host *host = host_of(public);
    va_list arguments;

    if (!expect(host, format, "conclude") || host->left_out)
        return;
    va_start(arguments, format);
    *ARRAY_PUSH(host->judge->verdict->conclusions) = xvasprintf(format, arguments);
    va_end(arguments);
}

static hashval_t hash_key(const void *key)
{
    return iterative_hash(&key, sizeof key, 0);
}

void host_open(struct host *host, struct search *search, const struct statement *statement,
               const struct certify_module *module)
{
    struct judge *judge = search->facts->judge;
    const char **subjects = xcalloc(statement->subjects.count, sizeof *subjects);

    for (uint32_t i = 0; i < statement->subjects.count; i++)
        subjects[i] = statement->subjects.items[i].text;
    *host = (struct host){.public = {.statement = &host->told,
                                     .relation = get_relation,
                                     .text = get_text,
                                     .number = get_number,
                                     .text_term = get_text_term,
                                     .known_as = get_known_as,
                                     .scope = get_scope,
                                     .is_excepted = is_excepted,
                                     .reach = get_reach,
                                     .reached = get_reached,
                                     .report = report,
                                     .note = note,
                                     .conclude = conclude},
                          .told = {.subject_count = statement->subjects.count,
                                   .subjects = subjects,
                                   .limit = statement->limit,
                                   .scoped = statement->scopes.count > 0,
                                   .partial = link_is_partial(judge),
                                   .advising = link_kind_of(judge) == LINK_FILES},
                          .judge = judge,
                          .search = search,
                          .statement = statement,
                          .module = module,
                          .consulted = htab_create(0, hash_key, htab_eq_pointer, NULL),
                          .objections = htab_create(0, hash_key, htab_eq_pointer, NULL),
                          .latest = NO_INDEX};
}

bool host_was_asked_about(const struct host *host, certify_term code)
{
    return htab_find(host->consulted,
                     (void *)(uintptr_t)code); /* NOLINT(performance-no-int-to-ptr) */
}

void host_settle(struct host *host)
{
    close_finding(host);
    FOR_EACH (relation, host->lent) {
        ARRAY_FREE((*relation)->terms);
        free(*relation);
    }
    host->lent.count = 0;
    host->searched = SEARCHED_NOTHING;
}

void host_close(struct host *host)
{
    FOR_EACH (exception, host->exceptions)
        ARRAY_FREE(exception->nodes.terms);
    ARRAY_FREE(host->exceptions);
    ARRAY_FREE(host->lent);
    htab_delete(host->consulted);
    htab_delete(host->objections);
    free((void *)host->told.subjects);
}

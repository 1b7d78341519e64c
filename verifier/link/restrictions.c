/* Runs each restricting statement by the module for its kind, between its scope and exceptions. */
#include "policylang/vocabulary.h"
#include "verifier/link/host.h"
#include "verifier/link/rollout.h"

/* From scopes to nodes */

static void add_span(struct span nodes, struct relation *relation)
{
    for (uint32_t i = 0; i < nodes.count; i++)
        RELATION_ADD(relation, code_term(nodes.first + i));
}

/* The toolchain's files are in no selection, lest "lib*" take in the C library. */
static void add_selection(struct facts *facts, const struct selection *selection,
                          struct relation *relation)
{
    FOR_EACH (item, selection->items) {
        if (item->function != NO_INDEX) {
            RELATION_ADD(relation, function_term(facts, item->unit, item->function));
        } else if (item->unit->standing != STANDING_TOOLCHAIN) {
            add_span(unit_nodes(&facts->nodes, item->unit)->code, relation);
            add_span(unit_nodes(&facts->nodes, item->unit)->data, relation);
        }
    }
}

/* A trusted file is entered by the names that checked code uses, or that have a contract. */
static bool is_way_in(const struct judge *judge, const struct global *global)
{
    return global->known_to & 1U << STANDING_CHECKED ||
           site_contract_summary(judge->program->policy, global->definition.name).known;
}

/* Whether there were any. */
static bool add_foreign_names(struct facts *facts, const struct selection *selection,
                              bool only_ways_in, struct relation *relation)
{
    uint32_t before = relation->terms.count;

    FOR_EACH (item, selection->items) {
        const struct unit *unit = item->unit;
        if (unit->standing != STANDING_TRUSTED && unit->standing != STANDING_REFUSED)
            continue;
        for (uint32_t i = 0; i < unit->object.symbols.count; i++)
            if (unit->globals[i] && unit->globals[i]->definition.unit == unit &&
                (!only_ways_in || is_way_in(facts->judge, unit->globals[i])))
                RELATION_ADD(relation, binding_term(facts, unit->globals[i]->definition));
    }
    return relation->terms.count > before;
}

static void add_constructors(struct facts *facts, const struct selection *selection,
                             struct relation *relation)
{
    node_list constructors = {0};

    FOR_EACH (item, selection->items)
        trusted_constructors(&facts->nodes, item->unit, &constructors);
    FOR_EACH (node, constructors)
        RELATION_ADD(relation, code_term(*node));
    ARRAY_FREE(constructors);
}

static void add_foreign_function(struct facts *facts, const struct scope *scope,
                                 struct relation *relation)
{
    const struct global *global = symbols_find(&facts->judge->symbols, scope->function.text);

    if (global && (global->definition.unit ? binding_is_foreign(global->definition) &&
                                                 scope_admits(scope, global->definition.unit)
                                           : !global->definition.symbol && !scope->object.text))
        RELATION_ADD(relation, binding_term(facts, global->definition));
}

static void add_scope(struct facts *facts, const struct scope *scope, bool relaxes,
                      struct relation *relation)
{
    struct judge *judge = facts->judge;
    struct selection selection = {0};

    if (relaxes)
        select_relaxed(judge, scope, &selection);
    else
        select_scope(&judge->functions, judge->program, scope, &selection);
    add_selection(facts, &selection, relation);
    add_constructors(facts, &selection, relation);
    if (scope->function.text && !(relaxes && selection.items.count))
        add_foreign_function(facts, scope, relation);
    else if (!add_foreign_names(facts, &selection, !relaxes, relation))
        add_foreign_names(facts, &selection, false, relation);
    ARRAY_FREE(selection.items);
}

/* A static function that nothing can enter but by a direct call. */
static bool is_helper(struct search *search, uint32_t number)
{
    const struct node *node = node_numbered(&search->facts->nodes, number);
    uint32_t symbol = node->kind == NODE_FUNCTION
                          ? node->unit->interface.functions.items[node->index].symbol
                          : NO_INDEX;

    if (symbol == NO_INDEX || node->unit->globals[symbol])
        return false;
    struct span arrivals = search_arrivals(search, number);
    for (uint32_t i = arrivals.first; i < arrivals.first + arrivals.count; i++) {
        const struct edge *edge = &search->reach->edges.items[search->arrivals[i]];
        if (edge->kind != EDGE_CALL || edge->symbol != NO_INDEX)
            return false;
    }
    return !certify_rows_of(facts_get(search->facts, FACT_ENTRY), code_term(number)).count;
}

/* An excepted function's helpers are no way into their object. Other callers still reach them. */
static void drop_excepted_helpers(struct host *host, struct relation *roots)
{
    enum {
        UNTRIED,
        KEPT,
        DROPPED
    };
    const struct reach *reach = host->search->reach;
    uint8_t *fates = xcalloc(host->search->facts->nodes.all.count, sizeof *fates);
    node_list callers = {0};
    uint32_t kept = 0;

    FOR_EACH (exception, host->exceptions)
        for (uint32_t i = 0; i < exception->nodes.view.count; i++)
            *ARRAY_PUSH(callers) = term_index(exception->nodes.view.rows[i]);
    while (callers.count) {
        struct span edges = reach_edges(reach, callers.items[--callers.count]);
        for (uint32_t i = edges.first; i < edges.first + edges.count; i++) {
            uint32_t callee = reach->edges.items[i].to;
            if (fates[callee] != UNTRIED || host->search->blocks[callee])
                continue;
            fates[callee] = is_helper(host->search, callee) ? DROPPED : KEPT;
            if (fates[callee] == DROPPED)
                *ARRAY_PUSH(callers) = callee;
        }
    }
    FOR_EACH (root, roots->terms)
        if (fates[term_index(*root)] != DROPPED)
            roots->terms.items[kept++] = *root;
    roots->terms.count = kept;
    ARRAY_FREE(callers);
    free(fates);
}

/* While compiling, a global's only caller may be a function of another unit that is excepted. */
static const struct certify_relation *find_roots(struct host *host, struct relation *own)
{
    const struct statement *statement = host->statement;
    struct facts *facts = host->search->facts;

    if (statement->scopes.count == 0) {
        if (!link_is_partial(facts->judge) || statement->exceptions.count == 0)
            return facts_get(facts, FACT_ENTRY);
        add_entry_points(facts, false, own);
    }
    FOR_EACH (scope, statement->scopes)
        if (!scope->function.text)
            add_scope(facts, scope, false, own);
    if (statement->exceptions.count)
        drop_excepted_helpers(host, own);
    FOR_EACH (scope, statement->scopes)
        if (scope->function.text)
            add_scope(facts, scope, false, own);
    return relation_finish(own, 1);
}

static void block(struct search *search, const struct exception *exception, int change)
{
    for (uint32_t i = 0; i < exception->nodes.view.count; i++)
        if (term_index(exception->nodes.view.rows[i]) < search->reach->node_count)
            search->blocks[term_index(exception->nodes.view.rows[i])] += change;
}

/* Code that cannot be seen */

/* `deny open` reports in the family of the property that its first class leaves unproved. */
enum finding_kind unseen_finding(const struct statement *statement)
{
    if (statement->kind == STATEMENT_DENY_OPEN)
        return open_finding(open_class_named(statement->subjects.items[0].text));
    return builtin_module_for(statement->kind)->unseen;
}

struct run {
    struct host host;
    const struct builtin_module *builtin;
    const struct certify_relation *unread; /* the objects whose code was not read */
};

static struct certify_finding unseen(const struct run *run, certify_term site, certify_term path)
{
    return (struct certify_finding){finding_name(unseen_finding(run->host.statement)),
                                    CERTIFY_UNPROVED, site, path, 0};
}

/* A waiver lets in an object whose code was never read. Only `trust` keeps restrictions out. */
static void review_unread(struct run *run, certify_term object)
{
    struct certify_host *host = &run->host.public;
    struct facts *facts = host_facts(host);
    const struct unit *unit = term_site(facts, object).unit;
    const struct unit_nodes *own = unit_nodes(&facts->nodes, unit);
    bool covered = !host->statement->scoped;

    if (host->is_excepted(host, function_term(facts, unit, NO_INDEX)))
        return;
    for (uint32_t i = 0; !covered && i < own->code.count + own->data.count; i++) {
        uint32_t node =
            i < own->code.count ? own->code.first + i : own->data.first + i - own->code.count;
        covered = host->reach(host, code_term(node)) > CERTIFY_EXCEPTED;
    }
    struct certify_finding finding = unseen(run, object, 0);
    if (covered)
        host->report(host, &finding, "the statement holds of this file, which was not checked");
}

static void review_data_in_code(struct run *run)
{
    struct certify_host *host = &run->host.public;
    const struct open_description *open = &open_descriptions[OPEN_DATA_IN_CODE];
    const struct certify_relation *sites =
        host->reached(host, "open_at", host->text_term(host, open->name));

    for (uint32_t i = 0; i < sites->count; i++) {
        struct certify_finding finding =
            unseen(run, certify_row(sites, i)[2], certify_row(sites, i)[0]);
        host->report(host, &finding, "nothing denied is among the bytes of the %s site",
                     open->name);
        host->note(host, 0, "without the statement, a verdict assumes of it: %s", open->assumption);
    }
}

static void review_imports(struct run *run)
{
    struct certify_host *host = &run->host.public;
    const struct certify_relation *uses = host->reached(host, "unseen_at", 0);

    for (uint32_t i = 0; i < uses->count; i++) {
        const certify_term *row = certify_row(uses, i);
        struct certify_finding finding = unseen(run, row[2], row[0]);
        bool is_refused =
            term_node(host_facts(host), row[1])->unit && run->host.judge->refused_input;
        finding.cause = row[1];
        if (!is_refused && !host->is_excepted(host, row[1]))
            host->report(host, &finding,
                         "the statement holds of '%s', which is not checked here and is used",
                         host->text(host, row[1]));
    }
}

static void run_module(struct run *run)
{
    const struct judge *judge = run->host.judge;

    run->host.module->check(&run->host.public);
    for (uint32_t i = 0; !judge->refused_input && i < run->unread->count; i++)
        review_unread(run, run->unread->rows[i]);
    if (run->builtin->needs & NEEDS_CODE)
        review_data_in_code(run);
    if (run->builtin->needs & NEEDS_IMPORTS && !link_is_partial(judge) &&
        unseen_finding(run->host.statement) != FINDING_OPEN_IMPORT)
        review_imports(run);
    host_settle(&run->host);
}

/* Exceptions */

enum {
    FEW_EXCEPTIONS = 2
};

/* An exception is needless if the statement objects to no more without it. What more it could reach
   lies beyond the places where the exception stopped a search, so the trial starts from those. */
static bool is_needed(struct run *run, const struct exception *exception, const bool *last_stops)
{
    struct host *host = &run->host;
    struct relation stops = {0};
    bool consulted = false, can_matter = !last_stops;

    for (uint32_t i = 0; i < exception->nodes.view.count; i++) {
        certify_term code = exception->nodes.view.rows[i];
        consulted |= host_was_asked_about(host, code);
        if (term_index(code) >= host->search->reach->node_count)
            continue;
        can_matter = can_matter || last_stops[term_index(code)];
        if (host->search->touched[term_index(code)])
            RELATION_ADD(&stops, code);
    }
    if (!consulted && !can_matter) {
        ARRAY_FREE(stops.terms);
        return false;
    }
    host->goal_roots = consulted ? host->roots : relation_finish(&stops, 1);
    host->left_out = exception;
    host->objected_anew = false;

    /* The trial must not seem to have touched the other exceptions. */
    bool *touched = host->search->touched;
    host->search->touched = NULL;
    block(host->search, exception, -1);
    run_module(run);
    block(host->search, exception, 1);
    host->search->touched = touched;
    ARRAY_FREE(stops.terms);
    return host->objected_anew;
}

static void report_needless_exceptions(struct run *run)
{
    const struct host *host = &run->host;
    /* One more search spares the trials of all the exceptions that others stand behind. */
    bool *last_stops = host->exceptions.count > FEW_EXCEPTIONS && !host->search->went_everywhere
                           ? search_last_stops(host->search)
                           : NULL;

    for (uint32_t i = 0; i < host->exceptions.count && !host->misused; i++) {
        bool names_something = host->exceptions.items[i].nodes.view.count > 0;
        if (!names_something || !is_needed(run, &host->exceptions.items[i], last_stops))
            judge_report_policy(host->judge, FINDING_NEEDLESS,
                                scope_place(&host->statement->exceptions.items[i]),
                                "this exception %s",
                                names_something ? "is needless: it excuses nothing"
                                                : "names nothing in these files");
    }
    free(last_stops);
}

static void lift_exceptions(struct host *host)
{
    host->search->sought.count = 0;
    host->search->went_everywhere = false;
    FOR_EACH (exception, host->exceptions) {
        block(host->search, exception, -1);
        for (uint32_t i = 0; i < exception->nodes.view.count; i++)
            if (term_index(exception->nodes.view.rows[i]) < host->search->reach->node_count)
                host->search->touched[term_index(exception->nodes.view.rows[i])] = false;
    }
}

/* Statements */

static void enforce(struct search *search, const struct certify_relation *unread,
                    const struct statement *statement, const struct builtin_module *builtin)
{
    struct run run = {.builtin = builtin, .unread = unread};
    struct host *host = &run.host;
    struct relation scope = {0};

    host_open(host, search, statement, builtin->module);
    check_restriction_names(host->judge, statement);
    FOR_EACH (excepted, statement->exceptions) {
        struct exception *exception = ARRAY_PUSH(host->exceptions);
        *exception = (struct exception){0};
        add_scope(search->facts, excepted, true, &exception->nodes);
        relation_finish(&exception->nodes, 1);
        block(search, exception, 1);
    }
    host->roots = host->goal_roots = find_roots(host, &scope);
    run_module(&run);
    if (link_kind_of(host->judge) == LINK_FILES)
        report_needless_exceptions(&run);
    lift_exceptions(host);
    host_close(host);
    ARRAY_FREE(scope.terms);
}

void enforce_restrictions(struct judge *judge)
{
    struct relation unread = {0};
    struct search search;

    if (!policy_restricts(judge->program->policy))
        return;
    search_open(&search, judge->facts);
    FOR_EACH (unit, judge->program->units)
        if (unit_is_unread(unit))
            RELATION_ADD(&unread, object_term(judge->facts, unit));
    relation_finish(&unread, 1);
    FOR_EACH (statement, judge->program->policy->statements) {
        const struct builtin_module *builtin = builtin_module_for(statement->kind);
        uint32_t earlier = judge->verdict->findings.count;
        if (builtin)
            enforce(&search, &unread.view, statement, builtin);
        else if (statement_restricts(statement))
            report_unprovable(judge, statement);
        soften_findings(judge->verdict, statement, earlier);
    }
    ARRAY_FREE(unread.terms);
    search_close(&search);
}

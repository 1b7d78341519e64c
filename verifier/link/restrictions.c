/* `deny call`, `deny instruction` and `deny open`, over all that their scopes can reach. */
#include "policylang/vocabulary.h"
#include "verifier/link/search.h"
#include "verifier/link/toolchain.h"

#include <string.h>

/* One look at what a search reached. A trial only counts what it would have reported. */
struct review {
    struct search search;
    const struct selection *scope, *exceptions;
    bool trial;
    uint32_t objections;
};

static const enum finding_kind open_findings[OPEN_CLASS_COUNT] = {
    [OPEN_STORE] = FINDING_OPEN_ACCESS,
    [OPEN_LOAD] = FINDING_OPEN_ACCESS,
    [OPEN_DYNAMIC_STACK] = FINDING_OPEN_STACK,
    [OPEN_UNINITIALIZED] = FINDING_OPEN_VALUE,
    [OPEN_X87] = FINDING_OPEN_ABI,
    [OPEN_ASM_CONTRACT] = FINDING_OPEN_ASM,
    [OPEN_IMPORT] = FINDING_OPEN_IMPORT};

/* The other classes are about where control goes. */
static enum finding_kind open_finding(enum open_class kind)
{
    return open_findings[kind] ? open_findings[kind] : FINDING_OPEN_CONTROL;
}

enum finding_kind unseen_finding(const struct statement *statement)
{
    if (statement->kind == STATEMENT_DENY_OPEN)
        return open_finding(open_class_named(statement->subjects.items[0].text));
    return statement->kind == STATEMENT_DENY_CALL ? FINDING_UNSEEN_CALLS
                                                  : FINDING_UNSEEN_INSTRUCTIONS;
}

/* `detail` tells apart the causes in one node. The format takes `name`. */
__attribute__((format(printf, 5, 0))) static struct finding *
object_to(struct review *review, uint32_t node, struct complaint complaint, uint32_t detail,
          const char *format, const char *name)
{
    const struct statement *statement = review->search.statement;

    review->objections++;
    if (review->trial)
        return NULL;
    complaint.site.unit = review->search.reach->nodes.items[node].unit;
    complaint.cause = statement;
    complaint.detail = (uint64_t)node << 32 | detail;

    struct finding *finding = judge_report(review->search.judge, complaint, format, name);
    search_note_path(&review->search, finding, node);
    finding_note(finding, NOWHERE, "the statement is at %s:%u", statement->place.file->path,
                 statement->place.line);
    return finding;
}

static bool is_certain(const struct review *review, uint32_t node)
{
    return review->search.visits[node] == VISIT_CERTAIN;
}

/* deny call */

/* Whether `name` is `variant` with `base` in place of its star. */
static bool is_variant(const char *name, const char *variant, const char *base)
{
    size_t before = strcspn(variant, "*"), length = strlen(base);

    return variant[before] && strncmp(name, variant, before) == 0 &&
           strncmp(name + before, base, length) == 0 &&
           strcmp(name + before + length, variant + before + 1) == 0;
}

static bool is_same_definition(struct binding a, struct binding b)
{
    return a.unit && a.unit == b.unit && a.symbol->section == b.symbol->section &&
           a.symbol->value == b.symbol->value && a.symbol->section != SECTION_COMMON;
}

/* Whether a symbol of the unit's stands for the denied function, by name or by address. */
static bool symbol_is_denied(const struct judge *judge, struct unit *unit, uint32_t symbol,
                             const char *denied, const struct global *known)
{
    struct binding binding = symbols_bind(&judge->symbols, unit, symbol);

    if (strcmp(binding.name, denied) == 0 ||
        strcmp(unit->object.symbols.items[symbol].name, denied) == 0 ||
        (known && is_same_definition(binding, known->definition)))
        return true;
    FOR_EACH (variant, judge->program->policy->toolchain[TOOLCHAIN_VARIANTS])
        if (binding_function(binding) == NO_INDEX &&
            is_variant(binding.name, variant->text, denied))
            return true;
    return !binding.symbol && !link_is_partial(judge) && !(known && known->definition.symbol) &&
           toolchain_aliases(judge->program->toolchain, binding.name, denied);
}

static void object_to_call(struct review *review, const struct edge *edge, uint32_t subject)
{
    const struct unit *unit = review->search.reach->nodes.items[edge->from].unit;
    const char *denied = review->search.statement->subjects.items[subject].text;
    const char *used =
        edge->symbol == NO_INDEX ? denied : unit->object.symbols.items[edge->symbol].name;
    bool certain = is_certain(review, edge->from);
    struct complaint complaint = {.kind = FINDING_DENIED_CALL,
                                  .severity = certain ? SEVERITY_VIOLATED : SEVERITY_UNPROVED,
                                  .site.location = edge->location};
    struct finding *finding =
        object_to(review, edge->from, complaint, subject,
                  !certain                  ? "nothing reaches the use of '%s'"
                  : edge->kind == EDGE_CALL ? "'%s' is denied, but is called"
                                            : "'%s' is denied, but its address is taken",
                  denied);

    if (strcmp(used, denied) != 0)
        finding_note(finding, NOWHERE, "here it goes by the name '%s'", used);
}

/* The compiler leaves no call behind where it inlines a function. */
static void review_inlining(struct review *review, const struct selected *denied, uint32_t subject,
                            const bool *denied_nodes)
{
    const struct unit *unit = denied->unit;
    struct position entry = unit->interface.functions.items[denied->function].entry;
    const struct function_claim *claim =
        bsearch(&entry, unit->certificate.functions.items, unit->certificate.functions.count,
                sizeof *claim, position_order);

    for (uint32_t i = 0; claim && claim->inlined && i < unit->interface.functions.count; i++) {
        uint32_t node = reach_function_node(review->search.reach, unit, i);
        if (denied_nodes[node] || !search_reached(&review->search, node))
            continue;
        struct complaint complaint = {
            .kind = FINDING_UNSEEN_CALLS,
            .severity = SEVERITY_UNPROVED,
            .site.location = {unit->interface.functions.items[i].entry, i}};
        object_to(review, node, complaint, subject, "the denied '%s' was not inlined",
                  review->search.statement->subjects.items[subject].text);
        return;
    }
}

static void review_calls_of(struct review *review, uint32_t subject)
{
    struct judge *judge = review->search.judge;
    const struct reach *reach = review->search.reach;
    struct scope scope = {.function = review->search.statement->subjects.items[subject]};
    const struct global *known = symbols_find(&judge->symbols, scope.function.text);
    bool *denied_nodes = xcalloc(reach->nodes.count, sizeof *denied_nodes);
    struct selection bodies = {0};
    uint32_t earlier = review->objections;

    select_scope(&judge->functions, judge->program, &scope, &bodies);
    FOR_EACH (body, bodies.items)
        denied_nodes[reach_function_node(reach, body->unit, body->function)] = true;
    FOR_EACH (edge, reach->edges) {
        if (edge->kind > EDGE_ADDRESS || denied_nodes[edge->from] ||
            !search_reached(&review->search, edge->from))
            continue;
        if ((edge->to != NO_INDEX && denied_nodes[edge->to]) ||
            (edge->symbol != NO_INDEX &&
             symbol_is_denied(judge, reach->nodes.items[edge->from].unit, edge->symbol,
                              scope.function.text, known)))
            object_to_call(review, edge, subject);
    }
    FOR_EACH (body, bodies.items)
        if (review->objections == earlier)
            review_inlining(review, body, subject, denied_nodes);
    ARRAY_FREE(bodies.items);
    free(denied_nodes);
}

/* deny instruction */

static void review_instructions(struct review *review, const struct unit *unit,
                                const struct instruction_set *denied)
{
    FOR_EACH (use, unit->interface.instructions) {
        uint32_t node = reach_function_node(review->search.reach, unit, use->location.function);
        if (!search_reached(&review->search, node) ||
            !(denied->mnemonics[use->mnemonic] || denied->classes & use->classes))
            continue;
        bool certain = is_certain(review, node);
        struct complaint complaint = {.kind = FINDING_DENIED_INSTRUCTION,
                                      .severity = certain ? SEVERITY_VIOLATED : SEVERITY_UNPROVED,
                                      .site.location = use->location};
        object_to(review, node, complaint, use->mnemonic,
                  !certain                           ? "nothing reaches the denied instruction '%s'"
                  : denied->mnemonics[use->mnemonic] ? "the denied instruction '%s' is used"
                                                     : "the privileged instruction '%s' is used",
                  mnemonic_name(use->mnemonic));
    }
}

/* deny open; and data in code, which could be any call or instruction */

static void review_open_site(struct review *review, const struct unit *unit,
                             const struct open_site *site, const bool *denied)
{
    const struct statement *statement = review->search.statement;
    struct complaint complaint = {.severity = SEVERITY_UNPROVED, .site.location = site->location};

    if (!denied[site->kind])
        return;
    uint32_t node = reach_open_site_node(review->search.reach, unit, site);
    if (!search_reached(&review->search, node))
        return;
    bool is_subject = statement->kind == STATEMENT_DENY_OPEN;
    complaint.kind = is_subject ? open_finding(site->kind) : unseen_finding(statement);
    finding_note(object_to(review, node, complaint, site->kind,
                           is_subject ? "the open %s site is safe"
                                      : "nothing denied is among the bytes of the %s site",
                           open_descriptions[site->kind].name),
                 NOWHERE, "without the statement, a verdict assumes of it: %s",
                 open_descriptions[site->kind].assumption);
}

/* What nothing defines could do anything, unless the toolchain will define it. */
static bool is_unseen_use(const struct judge *judge, struct unit *unit, const struct edge *edge)
{
    struct binding binding = symbols_bind(&judge->symbols, unit, edge->symbol);

    if (binding.unit)
        return !judge->refused_input;
    if (link_kind_of(judge) == LINK_EXECUTABLE &&
        unit->object.symbols.items[edge->symbol].binding == BINDING_WEAK)
        return false;
    return !policy_known_flags(binding.name, (void *)judge->program->policy) &&
           !toolchain_defines(judge->program->toolchain, binding.name);
}

static void review_imports(struct review *review)
{
    const struct reach *reach = review->search.reach;

    FOR_EACH (edge, reach->edges) {
        struct unit *unit = reach->nodes.items[edge->from].unit;
        if (edge->to != NO_INDEX || !search_reached(&review->search, edge->from) ||
            !is_unseen_use(review->search.judge, unit, edge))
            continue;
        struct complaint complaint = {.kind = unseen_finding(review->search.statement),
                                      .severity = SEVERITY_UNPROVED,
                                      .site.location = edge->location};
        object_to(review, edge->from, complaint, ~edge->symbol,
                  "the statement holds of '%s', which is not checked here and is used",
                  unit->object.symbols.items[edge->symbol].name);
    }
}

static bool is_excepted(const struct review *review, const struct unit *unit)
{
    for (uint32_t i = 0; i < review->search.statement->exceptions.count; i++)
        if (selection_covers(&review->exceptions[i], unit, NO_INDEX))
            return true;
    return false;
}

/* A waiver lets in an object whose code was never read. Only `trust` keeps restrictions out. */
static void review_unread(struct review *review, const struct unit *unit)
{
    const struct statement *statement = review->search.statement;
    struct span nodes = reach_unit_nodes(review->search.reach, unit);
    bool covered = !statement->scopes.count || selection_covers(review->scope, unit, NO_INDEX);

    for (uint32_t i = 0; i < nodes.count; i++)
        covered |= search_reached(&review->search, nodes.first + i);
    if (!covered || is_excepted(review, unit))
        return;
    review->objections++;
    struct complaint complaint = {.kind = unseen_finding(statement),
                                  .severity = SEVERITY_UNPROVED,
                                  .site = whole_unit(unit),
                                  .cause = statement};
    if (!review->trial)
        finding_note(judge_report(review->search.judge, complaint,
                                  "the statement holds of this file, which was not checked"),
                     NOWHERE, "the statement is at %s:%u", statement->place.file->path,
                     statement->place.line);
}

static bool is_unread(const struct unit *unit)
{
    return unit->standing == STANDING_REFUSED ||
           (unit->standing == STANDING_CHECKED && unit_has_unchecked_code(unit));
}

static void review_reached(struct review *review)
{
    const struct statement *statement = review->search.statement;
    struct instruction_set instructions = {0};
    bool classes[OPEN_CLASS_COUNT] = {[OPEN_DATA_IN_CODE] = statement->kind != STATEMENT_DENY_OPEN};

    FOR_EACH (subject, statement->subjects) {
        if (statement->kind == STATEMENT_DENY_CALL)
            review_calls_of(review, subject - statement->subjects.items);
        else if (statement->kind == STATEMENT_DENY_INSTRUCTION)
            instruction_set_add(&instructions, subject->text);
        else
            classes[open_class_named(subject->text)] = true;
    }
    FOR_EACH (unit, review->search.judge->program->units) {
        if (is_unread(unit) && !review->search.judge->refused_input)
            review_unread(review, unit);
        if (unit->standing != STANDING_CHECKED)
            continue;
        review_instructions(review, unit, &instructions);
        FOR_EACH (site, unit->interface.open)
            review_open_site(review, unit, site, classes);
        FOR_EACH (site, unit->link_open)
            review_open_site(review, unit, site, classes);
    }
    if (!link_is_partial(review->search.judge) && !classes[OPEN_IMPORT])
        review_imports(review);
}

static uint32_t run_review(struct search search, const struct selection *scope,
                           const struct selection *exceptions, bool trial)
{
    struct review review = {
        .search = search, .scope = scope, .exceptions = exceptions, .trial = trial};

    search_run(&review.search, scope, exceptions);
    review_reached(&review);
    search_free(&review.search);
    return review.objections;
}

/* An exception is needless if the statement objects to no more without it. */
static void report_needless_exceptions(struct search search, const struct selection *scope,
                                       struct selection *exceptions, uint32_t objections)
{
    FOR_EACH (exception, search.statement->exceptions) {
        struct selection *selection = &exceptions[exception - search.statement->exceptions.items];
        uint32_t count = selection->items.count;

        selection->items.count = 0;
        if (count == 0 || run_review(search, scope, exceptions, true) == objections)
            judge_report_policy(
                search.judge, FINDING_NEEDLESS, scope_place(exception), "this exception %s",
                count ? "is needless: it excuses nothing" : "names nothing in these files");
        selection->items.count = count;
    }
}

static void enforce(struct judge *judge, const struct reach *reach,
                    const struct statement *statement)
{
    struct search search = {.judge = judge, .reach = reach, .statement = statement};
    struct selection scope = {0};
    struct selection *exceptions = xcalloc(statement->exceptions.count, sizeof *exceptions);

    check_restriction_names(judge, statement);
    FOR_EACH (named, statement->scopes)
        select_scope(&judge->functions, judge->program, named, &scope);
    for (uint32_t i = 0; i < statement->exceptions.count; i++)
        select_relaxed(judge, &statement->exceptions.items[i], &exceptions[i]);

    uint32_t objections = run_review(search, &scope, exceptions, false);
    if (link_kind_of(judge) == LINK_FILES)
        report_needless_exceptions(search, &scope, exceptions, objections);

    for (uint32_t i = 0; i < statement->exceptions.count; i++)
        ARRAY_FREE(exceptions[i].items);
    free(exceptions);
    ARRAY_FREE(scope.items);
}

void enforce_restrictions(struct judge *judge)
{
    struct reach reach;

    if (!policy_restricts(judge->program->policy))
        return;
    reach_build(&reach, &judge->symbols);
    FOR_EACH (statement, judge->program->policy->statements)
        if (statement_restricts(statement))
            enforce(judge, &reach, statement);
    reach_free(&reach);
}

/* `require stack <= N`: the heaviest path from each function of the scope, or why there is none. */
#include "verifier/base/iberty.h"
#include "verifier/modules/stack-graph.h"

#include <inttypes.h>
#include <string.h>

enum {
    CHAIN_NOTES = 32,
    PATH_NOTES = 12
};

/* By the second column of stack_gap. */
static const struct gap_text {
    const char *kind, *finding, *what, *why;
} gap_texts[] = {
    {"dynamic", "stack-bound.dynamic", "an alloca or a variable-length array",
     "its size has no known bound, or it is repeated in a loop"},
    {"lost", "stack-bound.unseen", "an instruction", "rsp or control cannot be followed there"},
    {"foreign", "stack-bound.foreign", "a call",
     "it is foreign, and no contract gives its `stack`"},
    {"callback", "stack-bound.foreign", "a call", "it is foreign, and calls back"},
    {"no-target", "stack-bound.indirect", "an indirect call",
     "its targets are unknown: no function that fits has its address taken"},
    {"outside-target", "stack-bound.indirect", "an indirect call",
     "its targets are unknown: the pointer may come from outside these files"},
    {"foreign-target", "stack-bound.indirect", "an indirect call",
     "its targets are unknown: code that is trusted, unread or loaded later may give the pointer"},
    {"unread", "stack-bound.unseen", "a call", "its code was not read"}};

struct root {
    uint64_t bytes;
    certify_term code;
    uint32_t vertex;
};

/* How a breadth-first search came to a vertex. */
struct trace {
    uint32_t edge; /* or NO_INDEX, at its start */
    certify_term root;
};

typedef ARRAY(uint32_t) index_list;

struct bounding {
    struct certify_host *host;
    struct stack_graph graph;
    ARRAY(struct root) roots;
    struct trace *from_scope, *round_cycle; /* by vertex */
    bool has_objected;
};

static const struct stack_vertex *vertex_at(const struct bounding *b, uint32_t number)
{
    return &b->graph.vertices.items[number];
}

static const char *name_of(const struct bounding *b, certify_term code)
{
    return b->host->text(b->host, code);
}

static const char *runner(const struct bounding *b, uint32_t vertex)
{
    return name_of(b, vertex_at(b, vertex)->code);
}

/* `callee` is the next run after the edge, which is a step or leaves foreign code. */
static void note_call(const struct bounding *b, const struct stack_edge *edge, uint32_t callee)
{
    b->host->note(b->host, edge->site, "'%s' holds %" PRIu32 " bytes, and %s '%s'",
                  runner(b, edge->from), edge->bytes, edge->to == callee ? "calls" : "may call",
                  runner(b, callee));
}

/* Chains that are too deep */

static void note_chain(const struct bounding *b, uint32_t vertex)
{
    struct certify_host *host = b->host;
    const struct stack_edge *call = NULL;

    for (unsigned notes = 0;;) {
        const struct stack_vertex *own = stack_component(&b->graph, vertex);
        const struct stack_edge *edge =
            own->deepest == NO_INDEX ? NULL : &b->graph.edges.items[own->deepest];
        uint32_t here = edge ? edge->from : own->largest;

        if (here != NO_INDEX && vertex_at(b, here)->code) {
            if (call)
                note_call(b, call, here);
            if (!edge || ++notes == CHAIN_NOTES) {
                host->note(host, 0, "'%s' %s %" PRIu64 " bytes", runner(b, here),
                           edge ? "and what it calls need" : "is said by its contract to need",
                           own->bytes);
                return;
            }
            call = edge;
        }
        if (!edge)
            break;
        vertex = edge->to;
    }
    if (call)
        host->note(host, call->site, "'%s' uses %" PRIu32 " bytes", runner(b, call->from),
                   call->bytes);
}

static void report_excess(struct bounding *b, const struct root *root)
{
    struct certify_finding finding = {.name = "stack-bound.exceeded",
                                      .severity = CERTIFY_VIOLATED,
                                      .site = root->code,
                                      .cause = stack_component(&b->graph, root->vertex)->largest};

    b->has_objected = true;
    if (b->host->report(b->host, &finding,
                        "the stack is limited to %" PRIu64 " bytes, and can reach %" PRIu64,
                        b->host->statement->limit, root->bytes))
        note_chain(b, root->vertex);
}

/* Paths with no bound */

/* Goes on from the vertices in `queue`, and stays in `component` unless that is NO_INDEX. */
static void spread(const struct bounding *b, struct trace *traces, index_list *queue,
                   uint32_t component)
{
    for (uint32_t next = 0; next < queue->count; next++) {
        uint32_t from = queue->items[next];
        struct span edges = vertex_at(b, from)->edges;

        for (uint32_t i = edges.first; i < edges.first + edges.count; i++) {
            uint32_t to = b->graph.edges.items[i].to;

            if (traces[to].root ||
                (component != NO_INDEX && vertex_at(b, to)->component != component))
                continue;
            traces[to] = (struct trace){i, traces[from].root};
            *ARRAY_PUSH(*queue) = to;
        }
    }
}

/* The last calls on the way to a run. */
static void note_path(const struct bounding *b, const struct trace *traces, uint32_t vertex)
{
    const struct stack_edge *calls[PATH_NOTES];
    uint32_t runs[PATH_NOTES + 1] = {vertex};
    unsigned count = 0;

    while (traces[vertex].edge != NO_INDEX && count < PATH_NOTES) {
        calls[count] = &b->graph.edges.items[traces[vertex].edge];
        vertex = calls[count]->from;
        if (vertex_at(b, vertex)->code)
            runs[++count] = vertex;
    }
    if (count == PATH_NOTES && traces[vertex].edge != NO_INDEX)
        b->host->note(b->host, 0, "further calls lead from '%s' to '%s'",
                      name_of(b, traces[vertex].root), runner(b, vertex));
    for (unsigned i = count; i > 0; i--)
        note_call(b, calls[i - 1], runs[i - 1]);
}

static void note_cycle(struct bounding *b, const struct stack_edge *step)
{
    index_list queue = {0};
    uint32_t component = vertex_at(b, step->from)->component, first = step->from;

    b->round_cycle[step->to] = (struct trace){NO_INDEX, vertex_at(b, step->from)->code};
    *ARRAY_PUSH(queue) = step->to;
    spread(b, b->round_cycle, &queue, component);
    for (uint32_t at = first; b->round_cycle[at].edge != NO_INDEX;) {
        at = b->graph.edges.items[b->round_cycle[at].edge].from;
        first = vertex_at(b, at)->code ? at : first;
    }
    note_call(b, step, first);
    note_path(b, b->round_cycle, step->from);
    ARRAY_FREE(queue);
}

static void report_recursion(struct bounding *b, const struct stack_edge *step)
{
    struct certify_finding finding = {.name = "stack-bound.recursion",
                                      .severity = CERTIFY_UNPROVED,
                                      .site = step->site,
                                      .cause = vertex_at(b, step->from)->component};

    b->has_objected = true;
    if (!b->host->report(b->host, &finding, "the stack has a bound past the recursion"))
        return;
    note_path(b, b->from_scope, step->from);
    b->host->note(b->host, 0, "the cycle is:");
    note_cycle(b, step);
}

static const struct gap_text *text_of_gap(const struct bounding *b, uint32_t gap)
{
    const char *kind = name_of(b, vertex_at(b, gap)->gap);
    const struct gap_text *text = gap_texts;

    while (text + 1 < gap_texts + COUNT_OF(gap_texts) && strcmp(text->kind, kind) != 0)
        text++;
    return text;
}

/* `step` leads to the gap; or is NULL, and the root itself does. */
static void report_gap(struct bounding *b, certify_term root, const struct stack_edge *step,
                       uint32_t gap)
{
    struct certify_host *host = b->host;
    const struct gap_text *text = text_of_gap(b, gap);
    certify_term callee = vertex_at(b, gap)->code,
                 caller = step ? vertex_at(b, step->from)->code : root;
    struct certify_finding finding = {.name = text->finding,
                                      .severity = CERTIFY_UNPROVED,
                                      .site = step ? step->site : root,
                                      .cause = (uint64_t)gap << 32 | (callee ? callee : caller)};

    b->has_objected = true;
    if (callee ? !host->report(host, &finding, "the stack has a bound past %s of '%s'", text->what,
                               name_of(b, callee))
               : !host->report(host, &finding, "the stack has a bound past %s", text->what))
        return;
    host->note(host, 0, "%s", text->why);
    if (step)
        note_path(b, b->from_scope, step->from);
    if (step && callee)
        note_call(b, step, gap);
}

/* Each step answers for itself, so that a waiver of one function hides nothing of another. */
static void review_steps(struct bounding *b, uint32_t from)
{
    const struct stack_vertex *own = stack_component(&b->graph, from);
    struct span edges = vertex_at(b, from)->edges;

    for (uint32_t i = edges.first; i < edges.first + edges.count; i++) {
        const struct stack_edge *step = &b->graph.edges.items[i];
        uint32_t gap = stack_gap_beyond(&b->graph, step->to);

        if (step->site && own->grows && own == stack_component(&b->graph, step->to))
            report_recursion(b, step);
        if (step->site && gap != NO_INDEX)
            report_gap(b, b->from_scope[from].root, step, gap);
    }
}

static void report_unbounded(struct bounding *b)
{
    index_list queue = {0};

    b->from_scope = xcalloc(b->graph.vertices.count, sizeof *b->from_scope);
    b->round_cycle = xcalloc(b->graph.vertices.count, sizeof *b->round_cycle);
    FOR_EACH (root, b->roots) {
        uint32_t gap = stack_gap_beyond(&b->graph, root->vertex);

        if (gap != NO_INDEX)
            report_gap(b, root->code, NULL, gap);
        if (!b->from_scope[root->vertex].root)
            *ARRAY_PUSH(queue) = root->vertex;
        b->from_scope[root->vertex] = (struct trace){NO_INDEX, root->code};
    }
    spread(b, b->from_scope, &queue, NO_INDEX);
    FOR_EACH (vertex, queue)
        review_steps(b, *vertex);
    ARRAY_FREE(queue);
    free(b->from_scope);
    free(b->round_cycle);
}

/* The statement */

static int deepest_first(const void *a, const void *b)
{
    const struct root *left = a, *right = b;

    if (left->bytes != right->bytes)
        return left->bytes > right->bytes ? -1 : 1;
    return (left->code > right->code) - (left->code < right->code);
}

static void weigh_roots(struct bounding *b)
{
    struct certify_host *host = b->host;
    const struct certify_relation *scope = host->scope(host);
    const struct certify_relation *starts = host->relation(host, "stack_start");

    for (uint32_t i = 0; i < scope->count; i++) {
        struct certify_relation start = certify_rows_of(starts, scope->rows[i]);

        if (!start.count || host->is_excepted(host, scope->rows[i]))
            continue;

        uint32_t vertex = stack_vertex_number(&b->graph, host, start.rows[1]);

        stack_graph_solve(&b->graph, vertex);
        *ARRAY_PUSH(b->roots) =
            (struct root){stack_component(&b->graph, vertex)->bytes, scope->rows[i], vertex};
    }
    ARRAY_SORT(b->roots, deepest_first);
}

static void check(struct certify_host *host)
{
    struct bounding b = {.host = host};
    uint64_t limit = host->statement->limit;

    stack_graph_read(&b.graph, host);
    weigh_roots(&b);
    FOR_EACH (root, b.roots)
        if (root->bytes > limit)
            report_excess(&b, root);
    if (!host->statement->partial)
        report_unbounded(&b);
    if (!host->statement->partial && !b.has_objected && b.roots.count)
        host->conclude(host, "stack <= %" PRIu64 ": at most %" PRIu64 " bytes, from '%s'", limit,
                       b.roots.items[0].bytes, name_of(&b, b.roots.items[0].code));
    ARRAY_FREE(b.roots);
    stack_graph_free(&b.graph);
}

const struct certify_module stack_bound_module = {CERTIFY_MODULE_VERSION, "stack-bound", check};

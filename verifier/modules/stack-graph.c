#include "verifier/modules/stack-graph.h"

uint32_t stack_vertex_number(struct stack_graph *graph, struct certify_host *host,
                             certify_term term)
{
    uint32_t number = (uint32_t)host->number(host, term);

    while (graph->vertices.count <= number)
        *ARRAY_PUSH(graph->vertices) = (struct stack_vertex){.component = NO_INDEX,
                                                             .nearest_gap = NO_INDEX,
                                                             .deepest = NO_INDEX,
                                                             .largest = NO_INDEX};
    return number;
}

static struct stack_vertex *vertex_of_row(struct stack_graph *graph, struct certify_host *host,
                                          const certify_term *row)
{
    uint32_t number = stack_vertex_number(graph, host, row[0]);

    return &graph->vertices.items[number];
}

static void read_vertices(struct stack_graph *graph, struct certify_host *host)
{
    const struct certify_relation *runs = host->relation(host, "stack_run");
    const struct certify_relation *contracts = host->relation(host, "stack_contract");
    const struct certify_relation *gaps = host->relation(host, "stack_gap");

    for (uint32_t i = 0; i < runs->count; i++) {
        struct stack_vertex *vertex = vertex_of_row(graph, host, certify_row(runs, i));

        vertex->code = certify_row(runs, i)[1];
        vertex->is_excepted = host->is_excepted(host, vertex->code);
    }
    for (uint32_t i = 0; i < contracts->count; i++)
        vertex_of_row(graph, host, certify_row(contracts, i))->contract =
            (uint32_t)host->number(host, certify_row(contracts, i)[1]);
    for (uint32_t i = 0; i < gaps->count; i++)
        vertex_of_row(graph, host, certify_row(gaps, i))->gap = certify_row(gaps, i)[1];
}

/* What foreign code goes on to lies below all of its own bytes. */
static void read_edges(struct stack_graph *graph, struct certify_host *host, const char *name)
{
    const struct certify_relation *relation = host->relation(host, name);

    for (uint32_t i = 0; i < relation->count; i++) {
        const certify_term *row = certify_row(relation, i);
        struct stack_edge edge = {.from = stack_vertex_number(graph, host, row[0]),
                                  .to = stack_vertex_number(graph, host, row[1])};

        edge.bytes = graph->vertices.items[edge.from].contract;
        if (relation->arity > 2) {
            edge.bytes = (uint32_t)host->number(host, row[2]);
            edge.site = row[3];
        }
        if (!graph->vertices.items[edge.to].is_excepted)
            *ARRAY_PUSH(graph->edges) = edge;
    }
}

static void group_edges(struct stack_graph *graph)
{
    __typeof__(graph->edges) grouped = {0};

    ARRAY_RESERVE(grouped, graph->edges.count);
    FOR_EACH (edge, graph->edges)
        graph->vertices.items[edge->from].edges.count++;
    FOR_EACH (vertex, graph->vertices) {
        uint32_t count = vertex->edges.count;

        vertex->edges = (struct span){grouped.count, 0};
        grouped.count += count;
    }
    FOR_EACH (edge, graph->edges) {
        struct span *edges = &graph->vertices.items[edge->from].edges;

        grouped.items[edges->first + edges->count++] = *edge;
    }
    ARRAY_FREE(graph->edges);
    graph->edges = grouped;
}

void stack_graph_read(struct stack_graph *graph, struct certify_host *host)
{
    *graph = (struct stack_graph){.visits = 0};
    read_vertices(graph, host);
    read_edges(graph, host, "stack_step");
    read_edges(graph, host, "stack_choice");
    group_edges(graph);
}

void stack_graph_free(struct stack_graph *graph)
{
    ARRAY_FREE(graph->vertices);
    ARRAY_FREE(graph->edges);
    ARRAY_FREE(graph->path);
    ARRAY_FREE(graph->waiting);
}

uint32_t stack_gap_beyond(const struct stack_graph *graph, uint32_t vertex)
{
    const struct stack_vertex *own = &graph->vertices.items[vertex];

    if (own->gap)
        return vertex;
    return own->edges.count && !graph->edges.items[own->edges.first].site
               ? stack_component(graph, vertex)->nearest_gap
               : NO_INDEX;
}

static void weigh_edge(struct stack_graph *graph, uint32_t index)
{
    const struct stack_edge *edge = &graph->edges.items[index];
    struct stack_vertex *own = stack_component(graph, edge->from);
    const struct stack_vertex *next = stack_component(graph, edge->to);

    if (next == own) {
        own->grows |= edge->bytes > 0;
        return;
    }
    if (!edge->site && own->nearest_gap == NO_INDEX)
        own->nearest_gap = stack_gap_beyond(graph, edge->to);
    if (edge->bytes + next->bytes > own->bytes) {
        own->bytes = edge->bytes + next->bytes;
        own->deepest = index;
        own->largest = edge->bytes > next->largest_bytes ? edge->from : next->largest;
        own->largest_bytes = edge->bytes > next->largest_bytes ? edge->bytes : next->largest_bytes;
    }
}

static void weigh_vertex(struct stack_graph *graph, uint32_t number)
{
    struct stack_vertex *vertex = &graph->vertices.items[number];
    struct stack_vertex *own = stack_component(graph, number);

    if (vertex->contract > own->bytes) {
        own->bytes = vertex->contract;
        own->deepest = NO_INDEX;
        own->largest = number;
        own->largest_bytes = vertex->contract;
    }
    for (uint32_t i = 0; i < vertex->edges.count; i++)
        weigh_edge(graph, vertex->edges.first + i);
}

/* All that the component leads to has been weighed. */
static void close_component(struct stack_graph *graph, uint32_t head)
{
    uint32_t first = graph->waiting.count;

    do
        graph->vertices.items[graph->waiting.items[--first]].component = head;
    while (graph->waiting.items[first] != head);
    for (uint32_t i = first; i < graph->waiting.count; i++)
        weigh_vertex(graph, graph->waiting.items[i]);
    graph->waiting.count = first;
}

static void begin_visit(struct stack_graph *graph, uint32_t vertex)
{
    graph->vertices.items[vertex].number = graph->vertices.items[vertex].low = ++graph->visits;
    *ARRAY_PUSH(graph->path) = (struct span){vertex, 0};
    *ARRAY_PUSH(graph->waiting) = vertex;
}

/* Tarjan's search. An edge is tried again when the visit that it began is over. */
void stack_graph_solve(struct stack_graph *graph, uint32_t root)
{
    if (!graph->vertices.items[root].number)
        begin_visit(graph, root);
    while (graph->path.count) {
        struct span *top = &graph->path.items[graph->path.count - 1];
        struct stack_vertex *vertex = &graph->vertices.items[top->first];

        if (top->count == vertex->edges.count) {
            if (vertex->low == vertex->number)
                close_component(graph, top->first);
            graph->path.count--;
            continue;
        }
        uint32_t to = graph->edges.items[vertex->edges.first + top->count].to;
        const struct stack_vertex *next = &graph->vertices.items[to];

        if (!next->number) {
            begin_visit(graph, to);
            continue;
        }
        if (next->component == NO_INDEX && next->low < vertex->low)
            vertex->low = next->low;
        top->count++;
    }
}

/* Basic blocks, and their reverse postorder. */
#include "verifier/check/graph.h"

/* In a node's `block` and a block's `rank`, until they have their numbers. */
#define LEADER 0
#define ON_PATH (NO_INDEX - 1)

static bool only_falls_through(const struct transfer *transfer, uint32_t node)
{
    return transfer->next == node + 1 && !transfer->edges.count &&
           (transfer->kind == TRANSFER_CALL ||
            (transfer->kind == TRANSFER_LOCAL && !transfer->has_dead_branch));
}

static void cut_blocks(struct graph *graph)
{
    struct node *nodes = graph->nodes.items;
    bool previous_ends = true;

    graph->blocks.count = 0;
    FOR_EACH (edge, graph->edges)
        nodes[edge->node].block = LEADER;
    FOR_EACH (transfer, graph->transfers)
        if (transfer->next != NO_INDEX &&
            (!transfer->next ||
             nodes[transfer->next - 1].transfer != transfer - graph->transfers.items))
            nodes[transfer->next].block = LEADER;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (previous_ends || nodes[i].block == LEADER) {
            nodes[i].block = graph->blocks.count;
            *ARRAY_PUSH(graph->blocks) = (struct block){.nodes.first = i, .rank = NO_INDEX};
        }
        previous_ends = nodes[i].transfer != NO_INDEX &&
                        !only_falls_through(&graph->transfers.items[nodes[i].transfer], i);
    }
}

static void link_blocks(struct graph *graph)
{
    const struct node *nodes = graph->nodes.items;
    uint32_t end = graph->nodes.count;

    FOR_EACH (edge, graph->edges)
        edge->block = nodes[edge->node].block;
    for (uint32_t i = graph->blocks.count; i--;) {
        struct block *block = &graph->blocks.items[i];
        uint32_t transfer = nodes[end - 1].transfer, next = end;

        if (transfer != NO_INDEX) {
            block->edges = graph->transfers.items[transfer].edges;
            next = graph->transfers.items[transfer].next;
        }
        block->next = next == NO_INDEX ? NO_INDEX : nodes[next].block;
        block->nodes.count = end - block->nodes.first;
        end = block->nodes.first;
    }
}

/* The fall-through is tried last, so that it comes straight after its block in the order. */
static uint32_t successor(const struct graph *graph, const struct block *block, uint32_t i)
{
    return i < block->edges.count ? graph->edges.items[block->edges.first + i].block : block->next;
}

void graph_order(struct graph *graph)
{
    cut_blocks(graph);
    link_blocks(graph);

    struct block *blocks = graph->blocks.items;
    uint32_t rank = graph->blocks.count, depth = 0;

    ARRAY_RESERVE(graph->order, graph->blocks.count);
    ARRAY_RESERVE(graph->path, graph->blocks.count);
    graph->order.count = graph->blocks.count;
    graph->has_loops = false;
    graph->path.items[depth++] = (struct span){0, 0};
    blocks[0].rank = ON_PATH;
    while (depth) {
        struct span *top = &graph->path.items[depth - 1];
        struct block *block = &blocks[top->first];

        if (top->count > block->edges.count) {
            block->rank = --rank;
            graph->order.items[rank] = top->first;
            depth--;
            continue;
        }
        uint32_t next = successor(graph, block, top->count++);

        if (next == NO_INDEX)
            continue;
        if (blocks[next].rank == ON_PATH) {
            blocks[next].is_loop_head = graph->has_loops = true;
        } else if (blocks[next].rank == NO_INDEX) {
            blocks[next].rank = ON_PATH;
            graph->path.items[depth++] = (struct span){next, 0};
        }
    }
}

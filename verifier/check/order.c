/* Basic blocks, and searches through them. */
#include "verifier/check/graph.h"

#include "verifier/base/iberty.h"

#include <string.h>

/* In a block's `rank`, until it has one. */
#define ON_PATH (NO_INDEX - 1)

static void mark_leader(uint64_t *leaders, uint32_t node, bool is_leader)
{
    leaders[node / 64] |= (uint64_t)is_leader << node % 64;
}

static void find_leaders(struct graph *graph)
{
    uint32_t words = graph->nodes.count / 64 + 1;

    ARRAY_RESERVE(graph->leaders, words);
    graph->leaders.count = words;

    uint64_t *leaders = memset(graph->leaders.items, 0, words * sizeof *leaders);

    mark_leader(leaders, 0, true);
    FOR_EACH (edge, graph->edges)
        mark_leader(leaders, edge->node, true);
    FOR_EACH (transfer, graph->transfers) {
        bool goes_straight_on = transfer->next == transfer->node + 1;
        bool stays_in_block = goes_straight_on & !transfer->edges.count &
                              !transfer->has_dead_branch & (transfer->kind <= TRANSFER_CALL);

        mark_leader(leaders, transfer->node + 1,
                    !stays_in_block & (transfer->node + 1 < graph->nodes.count));
        mark_leader(leaders, transfer->next == NO_INDEX ? 0 : transfer->next, !goes_straight_on);
    }
}

static void cut_blocks(struct graph *graph)
{
    find_leaders(graph);
    graph->blocks.count = 0;
    for (uint32_t word = 0; word < graph->leaders.count; word++)
        for (uint64_t bits = graph->leaders.items[word]; bits; bits &= bits - 1) {
            uint32_t node = word * 64 + __builtin_ctzll(bits);

            graph->nodes.items[node].block = graph->blocks.count;
            *ARRAY_PUSH(graph->blocks) = (struct block){.nodes.first = node, .rank = NO_INDEX};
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
            blocks[next].back_edges++;
            graph->has_loops = true;
        } else if (blocks[next].rank == NO_INDEX) {
            blocks[next].rank = ON_PATH;
            graph->path.items[depth++] = (struct span){next, 0};
        }
    }
}

static bool has_pause(const struct graph *graph, const struct block *block)
{
    for (uint32_t i = 0; i < block->nodes.count; i++)
        if (graph->nodes.items[block->nodes.first + i].at.decoded.form->control == CONTROL_PAUSE)
            return true;
    return false;
}

static bool may_return(const struct graph *graph, const struct block *block)
{
    uint32_t index = block_last(graph, block)->transfer;

    return index != NO_INDEX && transfer_may_return(&graph->transfers.items[index]);
}

bool graph_halts(const struct graph *graph)
{
    if (!graph->has_pause)
        return false;

    bool *is_reached = xcalloc(graph->blocks.count, sizeof *is_reached), halts = true;
    ARRAY(uint32_t) reached = {0};

    *ARRAY_PUSH(reached) = 0;
    for (uint32_t i = 0; halts && i < reached.count; i++) {
        const struct block *block = &graph->blocks.items[reached.items[i]];

        if (has_pause(graph, block))
            continue;
        halts = !may_return(graph, block);
        for (uint32_t j = 0; j <= block->edges.count; j++) {
            uint32_t next = successor(graph, block, j);

            if (next != NO_INDEX && !is_reached[next]) {
                is_reached[next] = true;
                *ARRAY_PUSH(reached) = next;
            }
        }
    }
    ARRAY_FREE(reached);
    free(is_reached);
    return halts;
}

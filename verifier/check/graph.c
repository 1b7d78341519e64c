#include "verifier/check/graph.h"

#include <string.h>

enum {
    GLANCES_PER_WORK = 64 /* looking at so many items takes as long as checking an instruction */
};

struct builder {
    struct graph *graph;
    struct code *code;
    const struct unwind_table *unwind;
    struct position entry;
    uint64_t budget;
};

/* Stands in where a node has no instruction. */
static const struct form no_form = {.uop_count = 0};

static uint32_t node_at(const struct builder *b, struct position position)
{
    uint32_t number = b->code->sections[position.section].nodes[position.offset];

    return number >= b->graph->first_number ? number - b->graph->first_number : NO_INDEX;
}

static struct transfer *add_transfer(struct graph *graph, struct node *node)
{
    struct transfer *transfer = ARRAY_PUSH(graph->transfers);

    *transfer = (struct transfer){.callee = COMPUTED_CALLEE,
                                  .edges.first = graph->edges.count,
                                  .node = node - graph->nodes.items,
                                  .next = NO_INDEX};
    node->transfer = graph->transfers.count - 1;
    return transfer;
}

static bool can_land_on(const struct code *code, struct position target)
{
    return code_contains(code, target) && !(code->sections[target.section].has_tls_sequences &&
                                            code_is_inside_tls_sequence(code, target));
}

static void add_edge(struct builder *b, struct transfer *transfer, struct position target,
                     enum edge_kind kind, uint32_t popped)
{
    if (!can_land_on(b->code, target)) {
        transfer->kind = TRANSFER_BAD_TARGET;
        return;
    }
    *ARRAY_PUSH(b->graph->edges) = (struct edge){target, NO_INDEX, NO_INDEX, popped, kind};
    transfer->edges.count++;
}

static bool is_over_budget(const struct builder *b)
{
    return b->graph->work + b->graph->nodes.count + b->graph->edges.count > b->budget;
}

static void add_edges(struct builder *b, struct transfer *transfer, struct span targets,
                      enum edge_kind kind, uint32_t popped)
{
    for (uint32_t i = 0; i < targets.count && !is_over_budget(b); i++)
        add_edge(b, transfer, b->code->certificate->targets.items[targets.first + i], kind, popped);
}

/* Each of these says whether control may go on to the next instruction. */

static bool describe_call(struct builder *b, const struct placed_instruction *at,
                          const struct claims *claims, struct transfer *transfer)
{
    struct position end = instruction_end(at), last_byte = {end.section, end.offset - 1};
    const struct site_claim *receivers = claims->of[SITE_RECEIVERS];
    const struct landing_range *landing =
        b->unwind->landings.count ? unwind_landing_at(b->unwind, last_byte) : NULL;

    if (at->decoded.form->control == CONTROL_INDIRECT_CALL) {
        aim_through_got(b->code, at, &transfer->callee);
    } else if (!direct_target(b->code, at, &transfer->callee)) {
        transfer->kind = TRANSFER_BAD_TARGET;
        return false;
    } else if (position_equal(transfer->callee.position, end) &&
               !(*code_mark(b->code, end) & MARK_WALL)) {
        transfer->kind = TRANSFER_PUSH_ADDRESS;
        return true;
    } else if (transfer->callee.symbol == NO_INDEX) {
        transfer->callee.function = code_function_at(b->code, transfer->callee.position);
    }
    transfer->kind = TRANSFER_CALL;
    transfer->signature = signature_of_call(b->code, at->start, claims, &transfer->callee);
    b->graph->resumes |= transfer->signature->flags & SIGNATURE_RETURNS_TWICE;
    if (landing)
        add_edge(b, transfer, landing->pad, EDGE_LANDING, 0);
    if (receivers)
        add_edges(b, transfer, receivers->targets, EDGE_RECEIVER, receivers->number);
    return !(transfer->signature->flags & SIGNATURE_NORETURN);
}

static void describe_direct_jump(struct builder *b, const struct placed_instruction *at,
                                 const struct claims *claims, struct transfer *transfer)
{
    struct callee *callee = &transfer->callee;
    bool is_conditional = at->decoded.form->control == CONTROL_BRANCH;

    if (transfer->has_dead_branch)
        return;
    if (!direct_target(b->code, at, callee)) {
        transfer->kind = TRANSFER_BAD_TARGET;
        return;
    }
    /* A bare label is followed even if it is an entry too, and so is a loop to the start. */
    if (callee->symbol == NO_INDEX && *code_mark(b->code, callee->position) & MARK_WALL &&
        !position_equal(callee->position, b->entry))
        callee->function = code_function_at(b->code, callee->position);
    if (callee->symbol == NO_INDEX && callee->function == NO_INDEX) {
        add_edge(b, transfer, callee->position, is_conditional ? EDGE_BRANCH : EDGE_JUMP, 0);
        return;
    }
    transfer->kind = TRANSFER_TAIL_CALL;
    transfer->signature = signature_of_call(b->code, at->start, claims, callee);
}

static void describe_indirect_jump(struct builder *b, const struct placed_instruction *at,
                                   const struct claims *claims, struct transfer *transfer)
{
    transfer->jump =
        claims->of[SITE_TABLE_JUMP] ? claims->of[SITE_TABLE_JUMP] : claims->of[SITE_COMPUTED_JUMP];
    if (transfer->jump) {
        transfer->kind = TRANSFER_INDIRECT_JUMP;
        if (transfer->jump->kind == SITE_TABLE_JUMP)
            add_edges(b, transfer, transfer->jump->targets, EDGE_JUMP, 0);
    } else if (claims->of[SITE_NONLOCAL_JUMP]) {
        transfer->kind = TRANSFER_NONLOCAL_JUMP;
    } else {
        aim_through_got(b->code, at, &transfer->callee);
        transfer->kind = TRANSFER_TAIL_CALL;
        transfer->signature = signature_of_call(b->code, at->start, claims, &transfer->callee);
    }
}

static bool describe(struct builder *b, const struct placed_instruction *at,
                     const struct claims *claims, struct transfer *transfer)
{
    switch (at->decoded.form->control) {
    case CONTROL_CALL:
    case CONTROL_INDIRECT_CALL:
        return describe_call(b, at, claims, transfer);
    case CONTROL_JUMP:
    case CONTROL_BRANCH:
        describe_direct_jump(b, at, claims, transfer);
        return at->decoded.form->control == CONTROL_BRANCH;
    case CONTROL_INDIRECT_JUMP:
        describe_indirect_jump(b, at, claims, transfer);
        return false;
    case CONTROL_RETURN:
        transfer->kind = claims->of[SITE_NONLOCAL_JUMP] ? TRANSFER_NONLOCAL_JUMP : TRANSFER_RETURN;
        return false;
    case CONTROL_FAR:
        transfer->kind = TRANSFER_FAR;
        return false;
    case CONTROL_PAUSE:
        b->graph->has_pause = true;
        return true;
    case CONTROL_TRAP:
        return false;
    default:
        return true;
    }
}

/* A label of `asm goto` may be reached by patching, with no branch to it in the bytes. */
static void add_asm_labels(struct builder *b, const struct placed_instruction *at,
                           struct transfer *transfer)
{
    const struct asm_claim *statement = code_statement_at(b->code, at->start);

    if (statement && statement->start.offset + statement->length == instruction_end(at).offset &&
        transfer->kind == TRANSFER_LOCAL)
        add_edges(b, transfer, statement->labels, EDGE_JUMP, 0);
}

static struct node *add_empty_node(struct graph *graph, struct position position)
{
    struct node *node = ARRAY_PUSH(graph->nodes);

    *node = (struct node){.at = {.decoded.form = &no_form, .start = position}};
    return node;
}

static bool same_targets(const struct certificate *certificate, struct span a, struct span b)
{
    const struct position *targets = certificate->targets.items;

    return a.count == b.count &&
           (a.first == b.first || !a.count ||
            !memcmp(targets + a.first, targets + b.first, a.count * sizeof *targets));
}

/* The shared node is known by the last byte of the first jump to it, where no instruction of a
   sound function can start. */
static uint32_t dispatch_node(struct builder *b, struct span targets, struct position jump_end)
{
    struct graph *graph = b->graph;

    FOR_EACH (dispatch, graph->dispatches) {
        if (is_over_budget(b))
            break;
        graph->work +=
            dispatch->targets.first == targets.first ? 1 : 1 + targets.count / GLANCES_PER_WORK;
        if (same_targets(b->code->certificate, dispatch->targets, targets))
            return dispatch->node;
    }
    *ARRAY_PUSH(graph->dispatches) = (struct dispatch){targets, graph->nodes.count};

    struct node *node =
        add_empty_node(graph, (struct position){jump_end.section, jump_end.offset - 1});

    add_edges(b, add_transfer(graph, node), targets, EDGE_JUMP, 0);
    return graph->nodes.count - 1;
}

/* Assembly may give one function a second entry, and say so by the size of the first. */
static bool is_inner_entry(struct builder *b, const struct node *node, struct position position)
{
    const struct object *object = b->code->object;
    enum control control = node->at.decoded.form->control;

    if (control == CONTROL_CALL || control == CONTROL_INDIRECT_CALL ||
        !code_contains(b->code, position))
        return false;
    b->graph->work += object->symbols.count / GLANCES_PER_WORK;
    if (is_over_budget(b))
        return false;
    FOR_EACH (symbol, object->symbols)
        if (symbol->type == SYMBOL_FUNCTION && symbol->section == position.section &&
            symbol->value < position.offset && position.offset - symbol->value < symbol->size)
            return true;
    return false;
}

/* Says whether the run goes on with the next instruction. */
static bool end_node(struct builder *b, struct node *node, struct position end)
{
    struct graph *graph = b->graph;
    uint8_t mark = *code_mark(b->code, end);
    struct claims claims =
        mark & MARK_CLAIM ? code_claims_at(b->code, end) : (struct claims){{NULL}};
    struct transfer *transfer = add_transfer(graph, node);
    uint32_t index = node->transfer;

    transfer->has_dead_branch = claims.of[SITE_DEAD_BRANCH];

    bool goes_on = describe(b, &node->at, &claims, transfer);

    if (mark & MARK_CLAIM)
        add_asm_labels(b, &node->at, transfer);
    if (transfer->jump && transfer->jump->kind == SITE_COMPUTED_JUMP) {
        uint32_t shared = dispatch_node(b, transfer->jump->targets, end);

        graph->transfers.items[index].next = shared;
        return false;
    }
    if (!goes_on)
        return false;
    transfer->is_dead_end = claims.of[SITE_DEAD_END];
    transfer->falls_off =
        !transfer->is_dead_end && mark & MARK_WALL && !is_inner_entry(b, node, end);
    if (transfer->is_dead_end || transfer->falls_off)
        return false;
    transfer->next = node_at(b, end);
    if (transfer->next != NO_INDEX)
        return false;
    transfer->next = graph->nodes.count;
    return true;
}

static void add_unreadable(struct builder *b, struct position position, enum read_status status)
{
    struct transfer *transfer = add_transfer(b->graph, add_empty_node(b->graph, position));

    transfer->kind = TRANSFER_UNREADABLE;
    transfer->status = status;
}

/* Reads up to the first instruction that does more than fall into a new one. This is the hottest
   loop of all, so it works on locals. */
static enum read_status read_straight(struct builder *b, struct reader *reader)
{
    struct graph *graph = b->graph;
    uint8_t *marks = b->code->sections[reader->position.section].marks;
    uint32_t *numbers = b->code->sections[reader->position.section].nodes;
    uint32_t first_number = graph->first_number, count = graph->nodes.count;
    uint32_t offset = reader->position.offset;
    enum read_status status;
    int x87_changes = 0;

    for (;;) {
        ARRAY_RESERVE(graph->nodes, (size_t)count + 1);

        struct node *node = &graph->nodes.items[count];

        numbers[offset] = first_number + count;
        status = reader_next(reader, &node->at);
        if (status != READ_OK)
            break;

        const struct form *form = node->at.decoded.form;
        unsigned length = node->at.decoded.length, is_plain = form->control == CONTROL_NEXT;

        count++;
        node->transfer = NO_INDEX;
        x87_changes |= form->x87_change;
        marks[offset] |= length;
        offset += length;
        if (!(is_plain & !(marks[offset] & (MARK_WALL | MARK_CLAIM)) &
              (numbers[offset] < first_number)))
            break;
    }
    graph->nodes.count = count;
    graph->uses_x87 |= x87_changes != 0;
    return status;
}

static void read_run(struct builder *b, struct position start)
{
    struct graph *graph = b->graph;
    struct reader reader = code_reader(b->code, start);
    enum read_status status;

    while ((status = read_straight(b, &reader)) == READ_OK)
        if (!end_node(b, &graph->nodes.items[graph->nodes.count - 1], reader.position))
            return;
    add_unreadable(b, reader.position, status);
}

bool graph_build(struct graph *graph, struct code *code, const struct unwind_table *unwind,
                 struct position entry, uint64_t budget)
{
    struct builder b = {graph, code, unwind, entry, budget};

    graph->first_number += graph->nodes.count + 1;
    graph->nodes.count = graph->transfers.count = graph->edges.count = graph->dispatches.count = 0;
    graph->resumes = graph->has_pause = graph->uses_x87 = false;
    if (graph->work > budget)
        return false;
    if (can_land_on(code, entry))
        read_run(&b, entry);
    else
        add_unreadable(&b, entry, READ_BAD_RELOCATION);
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        struct position target = graph->edges.items[i].target;

        if (is_over_budget(&b))
            break;
        if (node_at(&b, target) == NO_INDEX)
            read_run(&b, target);
        graph->edges.items[i].node = node_at(&b, target);
    }
    graph->work += graph->nodes.count + graph->edges.count;
    if (graph->work > budget)
        return false;
    graph_order(graph);
    return true;
}

void graph_free(struct graph *graph)
{
    ARRAY_FREE(graph->nodes);
    ARRAY_FREE(graph->transfers);
    ARRAY_FREE(graph->edges);
    ARRAY_FREE(graph->blocks);
    ARRAY_FREE(graph->order);
    ARRAY_FREE(graph->dispatches);
    ARRAY_FREE(graph->path);
    ARRAY_FREE(graph->leaders);
}

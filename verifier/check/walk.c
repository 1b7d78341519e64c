/* The walk: each block once, in reverse postorder. States are merged along forward edges, and
   checked against a loop head's along the others. */
#include "verifier/base/iberty.h"
#include "verifier/check/checker.h"
#include "verifier/domain/bounds.h"
#include "verifier/domain/call.h"
#include "verifier/domain/merge.h"
#include "verifier/domain/trail.h"

/* Nodes and edges, for each byte of code. Ordinary code needs about a third of one. */
enum {
    WORK_PER_BYTE = 8,
    LEAST_BUDGET = 1 << 16,
    STATE_LIMIT = 1 << 16 /* of blocks that wait, and of loops that are under way */
};

bool checker_init(struct checker *c, const struct object *object, struct decoder *decoder,
                  struct interface *interface, struct error *error)
{
    *c = (struct checker){.interface = interface};
    if (!unwind_read(object, &c->unwind, error))
        return false;
    machine_init(&c->machine, object, &checker_observer);
    code_init(&c->code, object, decoder);
    c->budget = LEAST_BUDGET + WORK_PER_BYTE * c->code.size;
    if (c->budget > INT32_MAX)
        c->budget = INT32_MAX;
    return true;
}

void checker_free(struct checker *c)
{
    FOR_EACH (state, c->spare_states)
        free(*state);
    ARRAY_FREE(c->spare_states);
    ARRAY_FREE(c->arrivals);
    ARRAY_FREE(c->pins);
    ARRAY_FREE(c->pending_values);
    ARRAY_FREE(c->pending_depths);
    graph_free(&c->graph);
    code_free(&c->code);
    machine_free(&c->machine);
    unwind_free(&c->unwind);
}

static struct state *take_state(struct checker *c)
{
    if (c->spare_states.count)
        return c->spare_states.items[--c->spare_states.count];
    c->state_count++;
    return xmalloc(sizeof(struct state));
}

static bool is_exhausted(const struct checker *c)
{
    return machine_is_exhausted(&c->machine) ||
           c->state_count - c->spare_states.count > STATE_LIMIT;
}

static void give_back(struct checker *c, struct state *state)
{
    *ARRAY_PUSH(c->spare_states) = state;
}

static struct state *copy_of(struct checker *c, const struct state *state)
{
    struct state *copy = take_state(c);

    state_copy(copy, state);
    return copy;
}

static struct position start_of(const struct graph *graph, const struct block *block)
{
    return graph->nodes.items[block->nodes.first].at.start;
}

static bool is_pending(const struct checker *c, const struct block *from, uint32_t to)
{
    return c->graph.blocks.items[to].rank > from->rank && c->arrivals.items[to].state;
}

/* Carries the current state along an edge, and disposes of it. */
static void arrive(struct checker *c, const struct block *from, uint32_t to)
{
    const struct block *block = &c->graph.blocks.items[to];
    struct arrival *arrival = &c->arrivals.items[to];
    struct state *state = c->machine.state;

    if (block->rank <= from->rank) {
        check_back_edge(c, start_of(&c->graph, block), arrival);
        if (block->back_edges == 1)
            probe_find_floor(&c->machine, &arrival->probe, arrival->state->reg[GPR_RSP],
                             arrival->first_atom);
        if (++arrival->back_edges_met == block->back_edges) {
            trails_close(&c->machine, arrival->trails);
            give_back(c, arrival->state);
            arrival->state = NULL;
        }
    } else if (is_pending(c, from, to)) {
        state_merge(&c->machine, arrival->state, state);
    } else {
        arrival->state = state;
        c->waiting++;
        return;
    }
    give_back(c, state);
}

static void assume_branch(struct checker *c, enum condition condition)
{
    if (!c->machine.state->flags.width)
        return;
    assume_condition(&c->machine, condition);
    if (condition == CONDITION_NOT_EQUAL)
        probe_assume_unequal(&c->machine);
    if (condition == CONDITION_EQUAL && c->machine.state->reg[GPR_RSP].base != ATOM_CFA)
        stack_assume_equal(&c->machine);
}

/* With -fipa-ra GCC counts on the whole trip to a receiver sparing some scratch registers. That is
   part of what an open nonlocal jump assumes. */
static void assume_scratch_kept(struct checker *c)
{
    regset kept = ABI_CLOBBERED & REGSET_GPRS & ~c->signature->clobbers;

    leave_open(c, OPEN_NONLOCAL_JUMP);
    while (kept) {
        enum reg reg = regset_take(&kept);

        c->machine.state->reg[reg] = value_tainted(value_of_entry_register(reg), TAINT_UNDEFINED);
    }
}

static void step_edge(struct checker *c, const struct edge *edge, const struct form *form,
                      uint32_t unwound_bytes)
{
    struct machine *m = &c->machine;
    struct value rsp = m->state->reg[GPR_RSP];

    switch (edge->kind) {
    case EDGE_BRANCH:
        assume_branch(c, form->condition);
        break;
    case EDGE_LANDING:
        forget_registers(m, ABI_CLOBBERED, 0);
        stack_set_pointer(m, value_plus(rsp, unwound_bytes));
        m->state->x87_depth = 0;
        break;
    case EDGE_RECEIVER:
        forget_registers(m, ~REGSET(GPR_RBP), 0);
        assume_scratch_kept(c);
        stack_set_pointer(m, value_plus(rsp, edge->popped));
        m->state->x87_depth = 0;
        break;
    case EDGE_JUMP:
        break;
    }
}

static void leave_block(struct checker *c, const struct block *block, uint32_t unwound_bytes)
{
    struct machine *m = &c->machine;
    struct state *state = m->state;
    const struct form *form = block_last(&c->graph, block)->at.decoded.form;

    if (!block->edges.count && block->next == NO_INDEX) {
        give_back(c, state);
        return;
    }
    check_stack_is_known(c);
    for (uint32_t i = 0; i < block->edges.count; i++) {
        if (is_exhausted(c)) {
            give_back(c, state);
            c->has_given_up = true;
            return;
        }
        const struct edge *edge = &c->graph.edges.items[block->edges.first + i];
        bool is_last = i + 1 == block->edges.count && block->next == NO_INDEX;

        /* An edge that adds nothing to the state can merge it without a copy. */
        if (!is_last && edge->kind <= EDGE_BRANCH && !state->flags.width &&
            is_pending(c, block, edge->block)) {
            state_merge(m, c->arrivals.items[edge->block].state, state);
            continue;
        }
        m->state = is_last ? state : copy_of(c, state);
        step_edge(c, edge, form, unwound_bytes);
        arrive(c, block, edge->block);
    }
    if (block->next == NO_INDEX)
        return;
    m->state = state;
    if (form->control == CONTROL_BRANCH && form->condition != CONDITION_TEMPORARY)
        assume_branch(c, form->condition ^ 1);
    arrive(c, block, block->next);
}

static void check_unreadable(struct checker *c, enum read_status status)
{
    if (status == READ_BAD_RELOCATION)
        reject(c, FINDING_BAD_RELOCATION);
    else if (status == (enum read_status)DECODE_AMBIGUOUS)
        reject(c, FINDING_AMBIGUOUS_ENCODING);
    else if (status == (enum read_status)DECODE_TRUNCATED)
        reject(c, FINDING_FALLS_OFF_END);
    else
        report(c, FINDING_UNDECODABLE, SEVERITY_UNPROVED, NULL);
}

/* The rules of a conditional tail call may change the state, which the other path still needs. */
static void check_tail_call_aside(struct checker *c, const struct transfer *transfer)
{
    struct state *state = c->machine.state;

    c->machine.state = copy_of(c, state);
    check_tail_call(c, transfer);
    give_back(c, c->machine.state);
    c->machine.state = state;
}

static bool has_landing_pad(const struct graph *graph, const struct transfer *call)
{
    return call->edges.count && graph->edges.items[call->edges.first].kind == EDGE_LANDING;
}

/* Returns what check_unwinding does. */
static uint32_t check_transfer(struct checker *c, const struct node *node)
{
    const struct transfer *transfer = &c->graph.transfers.items[node->transfer];
    uint32_t unwound_bytes = 0;

    if (node->at.decoded.form->control == CONTROL_BRANCH && c->machine.state->flags.taint)
        leave_open(c, OPEN_UNINITIALIZED);
    switch (transfer->kind) {
    case TRANSFER_PUSH_ADDRESS:
        step_push(&c->machine, value_of_position(&c->machine, instruction_end(&node->at)));
        break;
    case TRANSFER_CALL:
        unwound_bytes = check_unwinding(c, node, has_landing_pad(&c->graph, transfer));
        check_call(c, transfer);
        break;
    case TRANSFER_TAIL_CALL:
        check_tail_call_aside(c, transfer);
        break;
    case TRANSFER_INDIRECT_JUMP:
        check_indirect_jump(c, transfer);
        break;
    case TRANSFER_NONLOCAL_JUMP:
        leave_open(c, OPEN_NONLOCAL_JUMP);
        break;
    case TRANSFER_RETURN:
        check_return(c, node);
        break;
    case TRANSFER_FAR:
        report(c, FINDING_BAD_TARGET, SEVERITY_VIOLATED, "a far transfer cannot be followed");
        break;
    case TRANSFER_BAD_TARGET:
        reject(c, FINDING_BAD_TARGET);
        break;
    case TRANSFER_UNREADABLE:
        check_unreadable(c, transfer->status);
        break;
    default:
        break;
    }
    if (transfer->falls_off)
        reject(c, FINDING_FALLS_OFF_END);
    if (transfer->is_dead_end || (transfer->has_dead_branch && !transfer->jump))
        leave_open(c, OPEN_UNREACHABLE);
    return unwound_bytes;
}

static void enter_instruction_of_unit_with_asm(struct checker *c)
{
    const struct asm_claim *statement = code_statement_at(&c->code, c->here.position);

    c->machine.guards_saves = c->in_c = c->claim->from_c && !statement;
    if (statement && position_equal(statement->start, c->here.position))
        leave_open(c, OPEN_ASM_CONTRACT);
}

static void walk_block(struct checker *c, const struct block *block)
{
    const struct node *node = &c->graph.nodes.items[block->nodes.first];
    const struct node *end = node + block->nodes.count;
    bool has_asm = c->code.certificate->statements.count;
    regset kept_vectors = REGSET_ALL & ~REGSET_GPRS & ~c->signature->clobbers;
    uint32_t unwound_bytes = 0;

    for (; node < end && !machine_is_exhausted(&c->machine); node++) {
        const struct form *form = node->at.decoded.form;

        c->node = node;
        c->here.position = node->at.start;
        if (has_asm)
            enter_instruction_of_unit_with_asm(c);
        if (form->length) {
            note_instruction(c, &node->at, true);
            step(&c->machine, &node->at);
        }
        if (form->writes & kept_vectors)
            check_vectors_kept(c, form->writes);
        if (node->transfer != NO_INDEX)
            unwound_bytes = check_transfer(c, node);
    }
    leave_block(c, block, unwound_bytes);
}

/* Whether some path ends in this block, or leaves the function from it. */
static bool is_exit(const struct graph *graph, const struct block *block)
{
    uint32_t index = block_last(graph, block)->transfer;
    const struct transfer *transfer = index == NO_INDEX ? NULL : &graph->transfers.items[index];

    return transfer && (transfer->kind == TRANSFER_TAIL_CALL || transfer->is_dead_end ||
                        (!block->edges.count && block->next == NO_INDEX));
}

static void begin_function(struct checker *c, const struct function_claim *claim, uint32_t index)
{
    const struct certificate *certificate = c->code.certificate;
    uint32_t blocks = c->graph.blocks.count;

    c->claim = claim;
    c->signature = &certificate->signatures.items[claim->signature];
    c->here = (struct location){claim->entry, index};
    c->first_finding = c->interface->findings.count;
    c->has_given_up = c->has_met_loop = c->has_all_pins = false;
    c->pins.count = c->pending_values.count = c->pending_depths.count = 0;
    c->stack = (struct stack_use){.site = claim->entry};
    c->machine.guards_saves = c->in_c = claim->from_c;
    ARRAY_RESERVE(c->arrivals, blocks);
    c->arrivals.count = blocks;
    for (uint32_t i = 0; i < blocks; i++)
        c->arrivals.items[i].state = NULL;
    c->arrivals.items[0].state = take_state(c);
    c->waiting = 1;
    machine_enter(&c->machine, certificate, claim, c->arrivals.items[0].state);
}

void walk_function(struct checker *c, const struct function_claim *claim, uint32_t index)
{
    struct machine *m = &c->machine;
    bool has_exit = false;

    begin_function(c, claim, index);
    for (uint32_t rank = 0; rank < c->graph.order.count && !c->has_given_up; rank++) {
        const struct block *block = &c->graph.blocks.items[c->graph.order.items[rank]];
        struct arrival *arrival = &c->arrivals.items[c->graph.order.items[rank]];

        m->state = arrival->state;
        arrival->state = NULL;
        c->always_reached = !--c->waiting && !has_exit;
        if (block->back_edges) {
            c->here.position = start_of(&c->graph, block);
            c->has_met_loop = true;
            enter_loop(c, c->here.position, arrival);
            arrival->state = copy_of(c, m->state);
        }
        ADVISE(c, block, block);
        walk_block(c, block);
        c->has_given_up |= is_exhausted(c);
        has_exit = has_exit || is_exit(&c->graph, block);
    }
    if (c->has_given_up)
        FOR_EACH (arrival, c->arrivals)
            if (arrival->state)
                give_back(c, arrival->state);
    c->here.position = claim->entry;
    c->interface->instruction_count += c->graph.nodes.count;
    if (c->has_given_up || c->graph.work > c->budget)
        report(c, FINDING_BUDGET, SEVERITY_UNPROVED, NULL);
    if (!c->has_given_up)
        settle_values(c);
    settle_depths(c);
    if (m->relies_on_alignment && !(c->signature->flags & SIGNATURE_ALIGNED))
        report(c, FINDING_FALSE_CLAIM, SEVERITY_VIOLATED,
               "the function needs an aligned stack, and its signature does not say so");
}

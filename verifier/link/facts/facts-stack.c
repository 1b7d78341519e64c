/* The facts about the stack: each vertex of targets.h, with the steps and choices that leave it.
   One pass makes them all. */
#include "verifier/link/facts/reach.h"
#include "verifier/link/facts/targets.h"

static const char *const gap_kinds[] = {[GAP_DYNAMIC] = "dynamic",
                                        [GAP_LOST] = "lost",
                                        [GAP_UNREAD] = "unread",
                                        [GAP_NO_FIGURE] = "foreign",
                                        [GAP_CALLS_BACK] = "callback",
                                        [GAP_NO_TARGET] = "no-target",
                                        [GAP_OUTSIDE_TARGET] = "outside-target",
                                        [GAP_FOREIGN_TARGET] = "foreign-target"};

/* A call, on behalf of the vertex `from`. */
struct calling {
    struct targets *targets;
    uint32_t from;
    const struct unit *unit;
    const struct call_site *call;
};

static void add_about(struct targets *targets, enum fact fact, uint32_t vertex, certify_term term)
{
    RELATION_ADD(&targets->facts->relations[fact], targets->terms.items[vertex], term);
}

static void add_gap(struct targets *targets, uint32_t vertex, enum gap gap)
{
    add_about(targets, FACT_STACK_GAP, vertex, text_term(targets->facts, gap_kinds[gap]));
}

static void add_step(struct targets *targets, uint32_t from, uint32_t to, uint32_t bytes,
                     struct site site)
{
    struct facts *facts = targets->facts;

    RELATION_ADD(&facts->relations[FACT_STACK_STEP], targets->terms.items[from],
                 targets->terms.items[to], number_term(facts, bytes),
                 site_term(facts, site.unit, site.location));
}

/* A depth with no bound is the function's own gap. What it calls there may still be too deep. */
static void enter(const struct calling *calling, uint32_t to)
{
    const struct call_site *call = calling->call;

    if (to != NOTHING_VERTEX)
        add_step(calling->targets, calling->from, to,
                 call->depth == STACK_UNBOUNDED ? ABI_WORD : call->depth,
                 (struct site){calling->unit, call->location});
}

static uint32_t shape_of_call(const struct calling *calling)
{
    uint32_t signature = calling->call->signature;

    return signature == NO_INDEX
               ? ANY_SHAPE
               : shape_of(calling->targets,
                          &calling->unit->certificate.signatures.items[signature]);
}

/* `pointer` is a vertex, or NO_INDEX for one that may lead anywhere. */
static void call_through(const struct calling *calling, uint32_t pointer)
{
    enter(calling,
          pointer == NO_INDEX ? any_vertex(calling->targets, shape_of_call(calling)) : pointer);
}

static uint32_t passed_vertex(struct targets *targets, uint32_t node, enum reg reg,
                              uint32_t pointer)
{
    struct vertex passed = {.kind = VERTEX_PASSED, .reg = reg, .node = node, .other = pointer};
    uint32_t calls = node_function(node_numbered(&targets->facts->nodes, node))->call_sites.count;

    if (pointer == NOTHING_VERTEX)
        return NOTHING_VERTEX;
    if (!htab_find(targets->index, &passed) && !targets_afford(targets, calls))
        passed.other = NO_INDEX;
    return vertex_number(targets, passed);
}

static void pass_pointers(const struct calling *calling, uint32_t callee)
{
    struct targets *targets = calling->targets;
    const struct interface *interface = &calling->unit->interface;

    for (regset called = targets->called_parameters[callee]; called;) {
        enum reg reg = regset_take(&called);
        struct span values = interface_argument(interface, calling->call, reg);

        if (!values.count)
            enter(calling, passed_vertex(targets, callee, reg, NO_INDEX));
        for (uint32_t i = values.first; i < values.first + values.count; i++)
            if (interface->values.items[i].kind != KNOWN_PARAMETER)
                enter(calling,
                      passed_vertex(targets, callee, reg,
                                    pointer_vertex(targets, calling->unit,
                                                   &interface->values.items[i], ANY_SHAPE)));
    }
}

static void expand_call(const struct calling *calling)
{
    struct targets *targets = calling->targets;
    const struct call_site *call = calling->call;
    uint32_t callee = direct_callee(targets, calling->unit, call);

    if (call->symbol != NO_INDEX)
        enter(calling, loader_vertex(targets, calling->unit, call->symbol));
    if (callee != NO_INDEX) {
        enter(calling, targets->bodies[callee]);
        pass_pointers(calling, callee);
    } else if (call->symbol != NO_INDEX) {
        enter(calling, symbol_vertex(targets, calling->unit, call->symbol));
    } else if (!call->targets.count) {
        call_through(calling, NO_INDEX);
    }
    for (uint32_t i = 0; i < call->targets.count; i++) {
        const struct known_value *value =
            &calling->unit->interface.values.items[call->targets.first + i];

        if (value->kind != KNOWN_PARAMETER)
            call_through(calling,
                         pointer_vertex(targets, calling->unit, value, shape_of_call(calling)));
    }
}

static void expand_call_through_parameter(const struct calling *calling, struct vertex passed)
{
    struct targets *targets = calling->targets;
    const struct call_site *call = calling->call;
    const struct known_value *values = calling->unit->interface.values.items;
    uint32_t callee = direct_callee(targets, calling->unit, call);
    struct span uses = callee == NO_INDEX ? call->targets : call->arguments;

    for (uint32_t i = uses.first; i < uses.first + uses.count; i++) {
        if (values[i].kind != KNOWN_PARAMETER || values[i].parameter != passed.reg)
            continue;
        if (callee == NO_INDEX)
            call_through(calling, passed.other);
        else if (regset_has(targets->called_parameters[callee], values[i].argument))
            enter(calling, passed_vertex(targets, callee, values[i].argument, passed.other));
    }
}

static uint32_t start_vertex(struct targets *targets, uint32_t node)
{
    return vertex_number(targets, (struct vertex){.kind = VERTEX_START, .node = node});
}

static void expand_function(struct targets *targets, uint32_t number)
{
    struct vertex vertex = targets->vertices.items[number];
    struct node node = *node_numbered(&targets->facts->nodes, vertex.node);
    const struct checked_function *function = node_function(&node);
    struct site deepest = {node.unit, {function->stack.site, node.index}};

    add_about(targets, FACT_STACK_RUN, number, code_term(vertex.node));
    if (vertex.kind == VERTEX_PASSED)
        add_choice(targets, start_vertex(targets, vertex.node), number);
    else if (function->stack.bytes != STACK_UNBOUNDED)
        add_step(targets, number, NOTHING_VERTEX, function->stack.bytes, deepest);
    else
        add_step(targets, number,
                 gap_vertex(targets, function->stack.is_lost ? GAP_LOST : GAP_DYNAMIC), ABI_WORD,
                 deepest);
    for (uint32_t i = 0; i < function->call_sites.count; i++) {
        struct calling calling = {
            targets, number, node.unit,
            &node.unit->interface.call_sites.items[function->call_sites.first + i]};

        if (vertex.kind == VERTEX_PASSED)
            expand_call_through_parameter(&calling, vertex);
        else
            expand_call(&calling);
    }
}

static bool calls_back(const struct policy *policy, const char *name)
{
    const struct contract *contract;

    for (uint32_t i = 0; (contract = contract_at(policy, name, i)); i++)
        FOR_EACH (clause, contract->clauses)
            if (clause->kind == CLAUSE_CALLS)
                return true;
    return false;
}

/* Follows the edges by which foreign code leads back to checked code that it knows by name. */
static void add_named_callbacks(struct targets *targets, uint32_t number, uint32_t node)
{
    const struct reach *reach = targets->facts->reach;
    struct span edges = reach_edges(reach, node);

    for (uint32_t i = edges.first; i < edges.first + edges.count; i++) {
        uint32_t to = reach->edges.items[i].to;
        enum node_kind kind = node_numbered(reach->nodes, to)->kind;

        if (kind == NODE_FUNCTION)
            add_choice(targets, number, entered_vertex(targets, to));
        else if (kind == NODE_FOREIGN || kind == NODE_INSIDE)
            add_choice(targets, number,
                       vertex_number(targets, (struct vertex){.kind = VERTEX_INSIDE, .node = to}));
    }
}

static void expand_foreign(struct targets *targets, uint32_t number)
{
    struct vertex vertex = targets->vertices.items[number];
    const struct nodes *nodes = &targets->facts->nodes;
    const struct policy *policy = targets->facts->judge->program->policy;
    struct binding binding = node_binding(nodes, node_numbered(nodes, vertex.node));
    struct contract_summary contract = foreign_contract(policy, binding);

    add_about(targets, FACT_STACK_RUN, number, code_term(vertex.node));
    if (binding.unit && binding.unit->standing != STANDING_TOOLCHAIN &&
        binding.unit->standing != STANDING_TRUSTED)
        add_gap(targets, number, GAP_UNREAD);
    else if (contract.known && calls_back(policy, binding.name))
        add_gap(targets, number, GAP_CALLS_BACK);
    else if (!contract.has_stack)
        add_gap(targets, number, GAP_NO_FIGURE);
    else if (contract.stack) {
        add_about(targets, FACT_STACK_CONTRACT, number,
                  number_term(targets->facts, contract.stack));
        add_named_callbacks(targets, number, vertex.node);
        add_choice(targets, number, vertex.other);
    }
}

static void expand_open(struct targets *targets, uint32_t number)
{
    uint32_t node = targets->vertices.items[number].node;

    add_choice(targets, number, targets->bodies[node]);
    for (regset called = targets->called_parameters[node]; called;)
        add_choice(targets, number, passed_vertex(targets, node, regset_take(&called), NO_INDEX));
}

static uint32_t data_vertex(struct targets *targets, uint32_t node)
{
    return vertex_number(targets, (struct vertex){.kind = VERTEX_DATA, .node = node});
}

static void expand_data(struct targets *targets, uint32_t number)
{
    const struct reach *reach = targets->facts->reach;
    struct span edges = reach_edges(reach, targets->vertices.items[number].node);

    for (uint32_t i = edges.first; i < edges.first + edges.count; i++) {
        uint32_t to = reach->edges.items[i].to;

        if (may_be_function(targets, to))
            add_choice(targets, number, entered_vertex(targets, to));
        else if (node_numbered(reach->nodes, to)->kind == NODE_DATA)
            add_choice(targets, number, data_vertex(targets, to));
    }
}

static void expand(struct targets *targets, uint32_t number)
{
    struct vertex vertex = targets->vertices.items[number];

    switch (vertex.kind) {
    case VERTEX_BODY:
    case VERTEX_PASSED:
        expand_function(targets, number);
        break;
    case VERTEX_FOREIGN:
        expand_foreign(targets, number);
        break;
    case VERTEX_OPEN:
        expand_open(targets, number);
        break;
    case VERTEX_START:
        add_choice(targets, number, targets->bodies[vertex.node]);
        break;
    case VERTEX_DATA:
        expand_data(targets, number);
        break;
    case VERTEX_INSIDE:
        add_named_callbacks(targets, number, vertex.node);
        break;
    case VERTEX_IFUNC:
        expand_ifunc(targets, number);
        break;
    case VERTEX_LAZY:
        add_choice(targets, number, vertex.node);
        add_choice(targets, number, vertex.other);
        break;
    case VERTEX_TABLE:
        expand_table(targets, number);
        break;
    case VERTEX_ANY:
        expand_any(targets, number);
        break;
    case VERTEX_GAP:
        add_gap(targets, number, vertex.other);
        break;
    default:
        break;
    }
}

/* Marks the functions that get no arguments but those of the direct calls to them. */
static bool *find_private_functions(struct targets *targets)
{
    const struct certify_relation *entries = facts_get(targets->facts, FACT_ENTRY);
    bool *is_private = xcalloc(targets->node_count, sizeof *is_private);

    FOR_EACH (edge, targets->facts->reach->edges)
        if (edge->kind == EDGE_CALL && edge->from != edge->to)
            is_private[edge->to] = !targets->is_taken[edge->to];
    for (uint32_t i = 0; i < entries->count; i++)
        if (term_index(entries->rows[i]) < targets->node_count)
            is_private[term_index(entries->rows[i])] = false;
    return is_private;
}

/* The toolchain's start files are not the program's to answer for. */
static uint32_t starting_vertex(struct targets *targets, uint32_t number, bool is_private)
{
    const struct node *node = node_numbered(&targets->facts->nodes, number);
    const struct unit *unit = node->unit;

    switch (node->kind) {
    case NODE_FUNCTION:
        return is_private && targets->called_parameters[number] ? start_vertex(targets, number)
                                                                : entered_vertex(targets, number);
    case NODE_DATA:
        return data_vertex(targets, number);
    case NODE_FOREIGN:
        return may_be_function(targets, number) &&
                       !(unit && unit->standing == STANDING_TOOLCHAIN && unit->kind == UNIT_OBJECT)
                   ? entered_vertex(targets, number)
                   : NOTHING_VERTEX;
    case NODE_REST:
        return unit_has_unchecked_code(unit) ? gap_vertex(targets, GAP_UNREAD) : NOTHING_VERTEX;
    case NODE_INSIDE:
        return unit && (unit->standing == STANDING_TRUSTED || unit->standing == STANDING_REFUSED)
                   ? gap_vertex(targets, GAP_UNREAD)
                   : NOTHING_VERTEX;
    default:
        return NOTHING_VERTEX;
    }
}

PROVIDER(STACK_START)
{
    struct targets targets;

    targets_open(&targets, facts);

    bool *is_private = find_private_functions(&targets);

    for (uint32_t node = 0; node < targets.node_count; node++) {
        uint32_t start = starting_vertex(&targets, node, is_private[node]);

        if (start != NOTHING_VERTEX)
            RELATION_ADD(relation, code_term(node), targets.terms.items[start]);
    }
    for (uint32_t vertex = 0; vertex < targets.vertices.count; vertex++)
        expand(&targets, vertex);
    free(is_private);
    targets_close(&targets);
}

static void take_rows(struct facts *facts, enum fact fact, struct relation *relation)
{
    struct relation *made = &facts->relations[fact];

    facts_get(facts, FACT_STACK_START);
    if (relation != made) {
        *relation = *made;
        *made = (struct relation){.built = false};
    }
}

#define MADE_WITH_THE_STARTS(id)               \
    PROVIDER(id)                               \
    {                                          \
        take_rows(facts, FACT_##id, relation); \
    }

MADE_WITH_THE_STARTS(STACK_RUN)
MADE_WITH_THE_STARTS(STACK_STEP)
MADE_WITH_THE_STARTS(STACK_CHOICE)
MADE_WITH_THE_STARTS(STACK_CONTRACT)
MADE_WITH_THE_STARTS(STACK_GAP)

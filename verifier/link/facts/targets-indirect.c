/* Where a pointer may lead: to one function, to a read-only table's entries, or else to any
   function whose address is taken and whose signature fits, which is what an open call assumes. */
#include "verifier/link/contents.h"
#include "verifier/link/facts/addresses.h"
#include "verifier/link/facts/reach.h"
#include "verifier/link/facts/targets.h"

#include <string.h>

/* Shapes: signatures that differ only in their C types are one. */

struct shape {
    struct signature signature;
    uint32_t number;
};

static hashval_t hash_shape(const void *shape)
{
    const struct signature *signature = shape;

    return iterative_hash_object(signature->arguments.size,
                                 signature->stack_bytes ^ signature->clobbers ^
                                     signature->results.registers << 8 ^ signature->flags << 24);
}

static int shapes_equal(const void *a, const void *b)
{
    return signature_equal(a, b);
}

uint32_t shape_of(struct targets *targets, const struct signature *signature)
{
    struct shape key = {*signature, targets->signatures.count};

    key.signature.type = 0;

    void **slot = htab_find_slot(targets->signature_index, &key, INSERT);

    if (!*slot) {
        *slot = xmemdup(&key, sizeof key, sizeof key);
        *ARRAY_PUSH(targets->signatures) = *slot;
    }
    return ((const struct shape *)*slot)->number;
}

/* Assembly says nothing that can be relied on to tell functions apart, and a nested function gets
   its r10 from a trampoline. */
static bool shape_fits(const struct targets *targets, uint32_t call, uint32_t definition)
{
    const struct signature *const *signatures = targets->signatures.items;
    struct error difference;

    return (signatures[call]->flags | signatures[definition]->flags) & SIGNATURE_UNTYPED ||
           regset_has(signatures[definition]->arguments.registers, GPR_R10) ||
           signature_fits(signatures[call], signatures[definition], &difference);
}

static uint32_t shape_of_node(struct targets *targets, uint32_t number)
{
    const struct node *node = node_numbered(&targets->facts->nodes, number);

    return node->kind == NODE_FUNCTION ? shape_of(targets, node_function(node)->signature)
                                       : ANY_SHAPE;
}

/* Addresses */

static const struct policy *policy_of(const struct targets *targets)
{
    return targets->facts->judge->program->policy;
}

bool may_be_function(const struct targets *targets, uint32_t number)
{
    const struct nodes *nodes = &targets->facts->nodes;
    const struct node *node = number == NO_INDEX ? NULL : node_numbered(nodes, number);

    if (!node || node->kind != NODE_FOREIGN)
        return node && node->kind == NODE_FUNCTION;

    struct binding binding = node_binding(nodes, node);

    return binding.symbol ? binding.symbol->type != SYMBOL_DATA
                          : !contract_summary(policy_of(targets), binding.name).variable;
}

/* An address as a unit names it: an offset from a symbol, or from a section if the symbol is
 * NO_INDEX. */
struct mention {
    const struct unit *unit;
    uint32_t symbol, section;
    int64_t offset;
};

static struct binding binding_of(const struct targets *targets, struct mention address)
{
    return symbols_bind(&targets->facts->judge->symbols, (struct unit *)address.unit,
                        address.symbol);
}

/* A later link may replace a weak definition. */
static struct address locate(const struct targets *targets, struct mention named)
{
    struct judge *judge = targets->facts->judge;
    struct address address =
        address_from(judge, named.unit, named.symbol, named.section, named.offset);

    return address.symbol && address.symbol->binding == BINDING_WEAK && link_is_partial(judge)
               ? (struct address){0}
               : address;
}

static bool is_whole_symbol(struct mention address)
{
    return address.symbol != NO_INDEX && !address.offset;
}

/* NO_INDEX unless a function may start there. */
static uint32_t function_at(struct targets *targets, struct mention address)
{
    struct nodes *nodes = &targets->facts->nodes;

    if (is_whole_symbol(address)) {
        uint32_t node = binding_node(nodes, binding_of(targets, address));

        return may_be_function(targets, node) ? node : NO_INDEX;
    }

    struct address place = locate(targets, address);
    uint32_t function = address_function(place);

    return function == NO_INDEX ? NO_INDEX : function_node(nodes, place.unit, function);
}

/* A symbol's address may be that of its entry in the PLT. */
static uint32_t address_vertex(struct targets *targets, struct mention address, uint32_t node)
{
    if (!is_whole_symbol(address))
        return entered_vertex(targets, node);

    struct vertex lazy = {.kind = VERTEX_LAZY,
                          .node = loader_vertex(targets, address.unit, address.symbol),
                          .other = symbol_vertex(targets, address.unit, address.symbol)};

    return lazy.node == NOTHING_VERTEX ? lazy.other : vertex_number(targets, lazy);
}

static void take_address(struct targets *targets, uint32_t node, uint32_t vertex)
{
    uint32_t shape = shape_of_node(targets, node), known = targets->vertices.count;
    uint32_t alike = vertex_number(targets, (struct vertex){.kind = VERTEX_ALIKE, .other = shape});

    if (alike >= known)
        *ARRAY_PUSH(targets->taken_shapes) = shape;
    if (node < targets->node_count)
        targets->is_taken[node] = true;
    add_choice(targets, alike, vertex);
}

static void take_if_function(struct targets *targets, struct mention address)
{
    uint32_t node = function_at(targets, address);

    if (node != NO_INDEX)
        take_address(targets, node, address_vertex(targets, address, node));
}

/* A call through the GOT names its callee's slot, and keeps no address. */
static bool is_part_of_call(const struct interface *interface, const struct reference *reference)
{
    const struct reference *next = reference + 1;

    return reference->calls ||
           (next < interface->references.items + interface->references.count && next->calls &&
            next->symbol == reference->symbol && next->symbol != NO_INDEX &&
            position_equal(next->location.position, reference->location.position));
}

static void take_from_code(struct targets *targets, const struct unit *unit)
{
    FOR_EACH (reference, unit->interface.references) {
        if (is_part_of_call(&unit->interface, reference))
            continue;
        if (reference->symbol != NO_INDEX)
            take_if_function(targets, (struct mention){unit, reference->symbol, NO_INDEX, 0});
        if (reference->target.section != NO_INDEX &&
            (reference->symbol == NO_INDEX ||
             reference->target.offset != unit->object.symbols.items[reference->symbol].value))
            take_if_function(targets, (struct mention){unit, NO_INDEX, reference->target.section,
                                                       reference->target.offset});
    }
}

/* Only the loader reads its tables of constructors. */
static void take_from_data(struct targets *targets, const struct edge *edge)
{
    const struct node *from = node_numbered(&targets->facts->nodes, edge->from);

    if (edge->kind != EDGE_ADDRESS ||
        (from->kind != NODE_DATA && from->kind != NODE_DATA_IN_CODE) ||
        from->unit->object.sections.items[edge->location.position.section].called_by_loader)
        return;
    if (edge->symbol != NO_INDEX)
        take_if_function(targets, (struct mention){from->unit, edge->symbol, NO_INDEX, 0});
    else if (may_be_function(targets, edge->to))
        take_address(targets, edge->to, entered_vertex(targets, edge->to));
}

/* Such as dlsym. */
static bool returns_loaded_code(const struct policy *policy, const char *name)
{
    const struct contract *contract =
        contract_summary(policy, name).always & 1U << CAPABILITY_DYNAMIC_LOAD
            ? contract_at(policy, name, 0)
            : NULL;

    return contract && (!contract->type || (contract->type->target->kind == C_TYPE_POINTER &&
                                            contract->type->target->target->name &&
                                            !strcmp(contract->type->target->target->name, "void")));
}

bool may_obtain_other_code(struct facts *facts)
{
    const struct reach *reach = facts_reach(facts);
    const struct nodes *nodes = &facts->nodes;

    FOR_EACH (unit, facts->judge->program->units)
        if (unit->standing == STANDING_TRUSTED || unit->standing == STANDING_REFUSED ||
            (unit->standing == STANDING_CHECKED && unit_has_unchecked_code(unit)))
            return true;
    FOR_EACH (edge, reach->edges) {
        const struct node *to = node_numbered(nodes, edge->to);

        if (edge->kind <= EDGE_ADDRESS && to->kind == NODE_FOREIGN &&
            returns_loaded_code(facts->judge->program->policy, node_binding(nodes, to).name))
            return true;
    }
    return false;
}

static bool is_whole_program(const struct judge *judge)
{
    const struct global *main = symbols_find(&judge->symbols, "main");

    FOR_EACH (unit, judge->program->units)
        if (unit->within && unit->within->file.is_program)
            return true;
    return link_kind_of(judge) == LINK_EXECUTABLE ||
           (link_kind_of(judge) == LINK_FILES && main && main->definition.unit);
}

void find_taken_addresses(struct targets *targets)
{
    const struct judge *judge = targets->facts->judge;

    targets->signature_index = htab_create(0, hash_shape, shapes_equal, free);
    shape_of(targets, &signature_unknown);
    FOR_EACH (unit, judge->program->units)
        if (unit->standing == STANDING_CHECKED)
            take_from_code(targets, unit);
    FOR_EACH (edge, targets->facts->reach->edges)
        take_from_data(targets, edge);
    if (!is_whole_program(judge))
        targets->other_code = gap_vertex(targets, GAP_OUTSIDE_TARGET);
    else if (may_obtain_other_code(targets->facts))
        targets->other_code = gap_vertex(targets, GAP_FOREIGN_TARGET);
}

uint32_t any_vertex(struct targets *targets, uint32_t shape)
{
    return vertex_number(targets, (struct vertex){.kind = VERTEX_ANY, .other = shape});
}

void expand_any(struct targets *targets, uint32_t number)
{
    uint32_t call = targets->vertices.items[number].other;
    bool has_target = false;

    if (call != ANY_SHAPE && !targets_afford(targets, targets->taken_shapes.count)) {
        add_choice(targets, number, any_vertex(targets, ANY_SHAPE));
        return;
    }
    FOR_EACH (shape, targets->taken_shapes)
        if (shape_fits(targets, call, *shape)) {
            has_target = true;
            add_choice(
                targets, number,
                vertex_number(targets, (struct vertex){.kind = VERTEX_ALIKE, .other = *shape}));
        }
    if (targets->other_code != NO_INDEX)
        add_choice(targets, number, targets->other_code);
    else if (!has_target)
        add_choice(targets, number, gap_vertex(targets, GAP_NO_TARGET));
}

/* Tables */

/* An index is taken to stay within the symbol that it counts from. GCC biases an address in a
   section out of its own table, so nothing less than the section holds for those. */
static uint32_t table_vertex(struct targets *targets, struct mention table,
                             const struct known_value *load, uint32_t shape)
{
    struct address base = locate(targets, table);
    uint64_t size = base.symbol ? base.symbol->size : 0;

    if (!base.unit || base.offset != (uint32_t)base.offset || size > UINT32_MAX ||
        load->low != (int32_t)load->low || load->high < load->low || load->high > UINT32_MAX)
        return NO_INDEX;

    const struct section *section = &base.unit->object.sections.items[base.section];
    int64_t start = size ? base.offset : 0,
            end = size ? base.offset + (int64_t)size : section->size;
    int64_t first = base.offset + load->low, last = base.offset + load->high;
    bool is_inside = !load->is_unbounded && first >= start && last < end;

    if (load->is_unbounded || first < start)
        first = start + ((first - start) % load->stride + load->stride) % load->stride;
    if (load->is_unbounded || last >= end)
        last = end - 1;
    if (!section->readonly || first > last || last >= section->size)
        return NO_INDEX;
    return vertex_number(
        targets, (struct vertex){.kind = VERTEX_TABLE,
                                 .other = is_inside ? ANY_SHAPE : shape,
                                 .words = {base.unit - targets->facts->judge->program->units.items,
                                           base.section, first, last, load->stride}});
}

void expand_table(struct targets *targets, uint32_t number)
{
    struct vertex table = targets->vertices.items[number];
    const struct unit *unit = &targets->facts->judge->program->units.items[table.words.unit];
    const struct section *section = &unit->object.sections.items[table.words.section];
    uint32_t first = section_relocations_from(section, table.words.first);
    uint32_t end = section_relocations_from(section, table.words.last + 1);
    bool is_readable = targets_afford(targets, end - first), has_target = false;

    for (uint32_t i = first; is_readable && i < end; i++) {
        const struct relocation *entry = &section->relocations.items[i];
        struct mention address = {unit, entry->symbol, NO_INDEX, entry->addend};

        if ((entry->offset - table.words.first) % table.words.stride)
            continue;
        if (entry->size != ABI_WORD || entry->kind != RELOCATION_ABSOLUTE) {
            is_readable = entry->size < ABI_WORD && table.words.first != table.words.last;
            continue;
        }
        uint32_t node = function_at(targets, address);

        if (node != NO_INDEX && shape_fits(targets, table.other, shape_of_node(targets, node))) {
            has_target = true;
            add_choice(targets, number, address_vertex(targets, address, node));
        }
    }
    if (!is_readable || !has_target)
        add_choice(targets, number, any_vertex(targets, table.other));
}

uint32_t pointer_vertex(struct targets *targets, const struct unit *unit,
                        const struct known_value *pointer, uint32_t shape)
{
    struct mention address = {unit, pointer->symbol, pointer->section, 0};

    if (pointer->kind == KNOWN_NUMBER)
        return pointer->width == ABI_WORD && !pointer->high ? NOTHING_VERTEX : NO_INDEX;
    if (pointer->kind == KNOWN_LOAD)
        return table_vertex(targets, address, pointer, shape);
    address.offset = pointer->low;

    uint32_t node = function_at(targets, address);

    return node == NO_INDEX ? NO_INDEX : address_vertex(targets, address, node);
}

/* A resolver that looks at no checked data and calls no checked code can return only the addresses
   that it takes itself. */
void expand_ifunc(struct targets *targets, uint32_t number)
{
    const struct nodes *nodes = &targets->facts->nodes;
    struct node resolver = *node_numbered(nodes, targets->vertices.items[number].node);
    const struct checked_function *function = node_function(&resolver);
    const struct interface *interface = &resolver.unit->interface;
    bool is_plain = !targets->called_parameters[targets->vertices.items[number].node];
    bool has_target = false;

    for (uint32_t i = 0; i < function->references.count; i++) {
        const struct reference *reference =
            &interface->references.items[function->references.first + i];
        struct mention address = {resolver.unit, reference->symbol, reference->target.section,
                                  reference->symbol == NO_INDEX ? reference->target.offset : 0};
        uint32_t node =
            is_part_of_call(interface, reference) ? NO_INDEX : function_at(targets, address);
        struct binding binding = reference->symbol == NO_INDEX
                                     ? (struct binding){.unit = resolver.unit}
                                     : binding_of(targets, address);

        if (node != NO_INDEX) {
            has_target = true;
            add_choice(targets, number, address_vertex(targets, address, node));
        } else {
            is_plain &= (!binding.unit || binding.unit->standing == STANDING_TOOLCHAIN) &&
                        !returns_loaded_code(policy_of(targets), binding.name);
        }
    }
    if (!is_plain || !has_target)
        add_choice(targets, number, any_vertex(targets, ANY_SHAPE));
}

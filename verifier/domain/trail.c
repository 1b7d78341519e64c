#include "verifier/domain/trail.h"

#include "verifier/domain/bounds.h"

/* Past any of these a trail is lost, which is always sound. */
enum {
    NODE_LIMIT = 1 << 20,
    VISIT_LIMIT = 64,
    SHORTCUT_LIMIT = 8
};

static struct trail_node *node_of(const struct machine *m, uint32_t trail)
{
    return &m->trails.items[trail >> TRAIL_SHIFT];
}

static bool leads_to(const struct machine *m, uint32_t trail, enum trail_kind kind)
{
    return !(trail & TRAIL_LITERAL) && node_of(m, trail)->kind == kind;
}

static inline uint32_t add_node(struct machine *m, struct trail_node node, unsigned flags)
{
    if (m->trails.count == NODE_LIMIT)
        return NO_TRAIL;
    *ARRAY_PUSH(m->trails) = node;
    return (m->trails.count - 1) << TRAIL_SHIFT | flags;
}

static uint32_t add_end(struct machine *m, struct known_value end)
{
    if (m->trails.count < NODE_LIMIT)
        *ARRAY_PUSH(m->trail_ends) = end;
    return add_node(m, (struct trail_node){TRAIL_END, m->trail_ends.count - 1, NO_TRAIL},
                    end.kind == KNOWN_NUMBER ? TRAIL_NUMERIC : 0);
}

static uint32_t add_join(struct machine *m, uint32_t first, uint32_t second)
{
    return add_node(m, (struct trail_node){TRAIL_JOIN, first, second},
                    first & second & TRAIL_NUMERIC);
}

static struct known_value known(enum known_kind kind, int64_t number)
{
    return (struct known_value){.low = number,
                                .high = number,
                                .symbol = NO_INDEX,
                                .section = NO_INDEX,
                                .stride = 1,
                                .kind = kind,
                                .width = 8};
}

void trails_init(struct machine *m)
{
    for (unsigned atom = 0; atom < FIXED_ATOM_COUNT; atom++) {
        struct known_value parameter = known(KNOWN_PARAMETER, 0);

        parameter.parameter = atom - ATOM_ENTRY_REGISTER0;
        add_end(m, parameter);
    }
}

struct known_value known_at(const struct machine *m, enum known_kind kind, struct value address)
{
    const struct atom *base = atom_of(m, address.base);
    struct known_value place = known(kind, address.offset);

    *(base->kind == ATOM_SYMBOL ? &place.symbol : &place.section) = base->owner;
    return place;
}

static uint32_t trail_of_number(struct machine *m, uint64_t number)
{
    if (number <= UINT32_MAX >> TRAIL_SHIFT)
        return (uint32_t)number << TRAIL_SHIFT | TRAIL_LITERAL | TRAIL_NUMERIC;
    return add_end(m, known(KNOWN_NUMBER, (int64_t)number));
}

static uint32_t trail_of_whole(struct machine *m, struct value value)
{
    const struct atom *base = atom_of(m, value.base), *index = atom_of(m, value.index);

    if (value.index)
        return index->flags & ATOM_TRAILS_SUM && (uint32_t)index->witness == value.base &&
                       value.scale == 1 && !value.offset
                   ? index->owner
                   : NO_TRAIL;
    if (!value.base)
        return trail_of_number(m, value.offset & width_mask(value.width));
    if (base->kind == ATOM_SYMBOL || base->kind == ATOM_SECTION)
        return add_end(m, known_at(m, KNOWN_ADDRESS, value));
    if (value.offset)
        return NO_TRAIL;
    if (value.base < FIXED_ATOM_COUNT)
        return trail_of_entry_register(value.base - ATOM_ENTRY_REGISTER0);
    if (base->kind == ATOM_TABLE_ENTRY)
        return m->table_reads.items[base->owner].trail;
    return base->kind == ATOM_NUMBER && !(base->flags & ATOM_TRAILS_SUM) ? base->owner : NO_TRAIL;
}

uint32_t trail_of_form(struct machine *m, struct value value)
{
    return trail_narrowed(trail_of_whole(m, value), value.width);
}

uint32_t trail_of_load(struct machine *m, struct value address)
{
    struct known_value load = known_at(m, KNOWN_LOAD, address);

    if (!address.index)
        return add_end(m, load);

    struct range offsets = displacement_range(m, m->state, address);
    unsigned stride = (unsigned)abs(address.scale)
                      << least_alignment(atom_of(m, address.index)->alignment, 8);

    load.is_unbounded = range_span(offsets) > INT32_MAX;
    /* An index that is not scaled may be the difference of two pointers, and lead anywhere. */
    if (load.is_unbounded && (abs(address.scale) == 1 && stride < ABI_WORD))
        return NO_TRAIL;
    if (!load.is_unbounded) {
        load.low = offsets.low;
        load.high = offsets.high;
    }
    if (wrapping_subtract(load.low, address.offset) % (int64_t)stride == 0)
        load.stride = stride;
    return add_end(m, load);
}

/* Skips the joins of loops that turned out to change nothing. */
static inline uint32_t shorten(const struct machine *m, uint32_t trail)
{
    for (unsigned i = 0; i < SHORTCUT_LIMIT && leads_to(m, trail, TRAIL_SAME); i++)
        trail = trail_narrowed(node_of(m, trail)->first, trail & TRAIL_NARROW ? 4 : 8);
    return trail;
}

static bool has_branch(const struct machine *m, uint32_t trail, uint32_t branch)
{
    return leads_to(m, trail, TRAIL_JOIN) &&
           (node_of(m, trail)->first == branch || node_of(m, trail)->second == branch);
}

uint32_t trail_join_fully(struct machine *m, struct value a, struct value b)
{
    uint32_t first = shorten(m, trail_of(m, a));
    uint32_t second = first ? shorten(m, trail_of(m, b)) : NO_TRAIL;

    if (!second || first == second || has_branch(m, second, first))
        return second;
    return has_branch(m, first, second) ? first : add_join(m, first, second);
}

/* Its second branch is the node itself until something is added. */
uint32_t trail_open(struct machine *m, uint32_t entering)
{
    entering = shorten(m, entering);
    if (!entering)
        return NO_TRAIL;

    uint32_t self = m->trails.count << TRAIL_SHIFT | (entering & (TRAIL_NUMERIC | TRAIL_NARROW));

    return add_join(m, entering, self) ? self : NO_TRAIL;
}

void trail_add(struct machine *m, uint32_t open, struct value found)
{
    uint32_t added = shorten(m, trail_of(m, found)), earlier = node_of(m, open)->second;

    if (added == open || added == earlier || !earlier)
        return;
    if (added && earlier != open)
        added = add_join(m, earlier, added);
    node_of(m, open)->second = added;
}

void trails_close(struct machine *m, struct span nodes)
{
    for (uint32_t i = nodes.first; i < nodes.first + nodes.count; i++) {
        struct trail_node *node = &m->trails.items[i];

        if (node->kind != TRAIL_JOIN)
            continue;
        if (!node->second)
            node->first = NO_TRAIL;
        if (!node->second ||
            node->second == (i << TRAIL_SHIFT | (node->first & (TRAIL_NUMERIC | TRAIL_NARROW))))
            node->kind = TRAIL_SAME;
    }
}

static bool same_value(const struct known_value *a, const struct known_value *b)
{
    return a->low == b->low && a->high == b->high && a->symbol == b->symbol &&
           a->section == b->section && a->stride == b->stride && a->kind == b->kind &&
           a->parameter == b->parameter && a->width == b->width &&
           a->is_unbounded == b->is_unbounded;
}

static bool is_end(const struct machine *m, uint32_t trail)
{
    return trail & TRAIL_LITERAL || leads_to(m, trail, TRAIL_END);
}

static inline struct known_value end_of(const struct machine *m, uint32_t trail)
{
    struct known_value end = trail & TRAIL_LITERAL ? known(KNOWN_NUMBER, trail >> TRAIL_SHIFT)
                                                   : m->trail_ends.items[node_of(m, trail)->first];

    if (trail & TRAIL_NARROW) {
        end.low = end.high = (uint32_t)end.low;
        end.width = 4;
    }
    return end;
}

static bool list_end(const struct machine *m, uint32_t trail, struct known_value *values,
                     unsigned *count)
{
    struct known_value end = end_of(m, trail);

    for (unsigned i = 0; i < *count; i++)
        if (same_value(&values[i], &end))
            return true;
    if (*count == TRAIL_VALUE_LIMIT)
        return false;
    values[(*count)++] = end;
    return true;
}

static bool visit(uint32_t trail, uint32_t *visited, unsigned *count)
{
    for (unsigned i = 0; i < *count; i++)
        if (visited[i] == trail)
            return true;
    if (!trail || *count == VISIT_LIMIT)
        return false;
    visited[(*count)++] = trail;
    return true;
}

unsigned trail_follow(const struct machine *m, uint32_t trail,
                      struct known_value values[TRAIL_VALUE_LIMIT])
{
    uint32_t visited[VISIT_LIMIT];
    unsigned visits = 0, count = 0;

    if (trail && is_end(m, trail)) {
        values[0] = end_of(m, trail);
        return 1;
    }
    bool is_known = visit(trail, visited, &visits);

    for (unsigned next = 0; is_known && next < visits; next++) {
        uint32_t here = visited[next];
        unsigned bytes = here & TRAIL_NARROW ? 4 : 8;

        if (is_end(m, here))
            is_known = list_end(m, here, values, &count);
        else
            is_known = visit(trail_narrowed(node_of(m, here)->first, bytes), visited, &visits) &&
                       (leads_to(m, here, TRAIL_SAME) ||
                        visit(trail_narrowed(node_of(m, here)->second, bytes), visited, &visits));
    }
    return is_known ? count : 0;
}

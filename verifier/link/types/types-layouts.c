/* Compares structures by where their members lie, whatever they are called and however they are
   grouped: the C library's own headers vary both with the feature macros. */
#include "verifier/link/types/types-compare.h"

#include <inttypes.h>

enum {
    NESTING_LIMIT = 16,
    OPENED_LIMIT = 1 << 12 /* members of members, in one structure */
};

struct layouts {
    struct comparer *comparer;
    const struct type_pair *pair;
    const struct type_node *types[SIDES];
    uint32_t next[SIDES]; /* among the leaves */
    uint32_t opened;
};

static const struct type_member *member_of(const struct layouts *layouts, enum side side,
                                           const struct type_node *owner, uint32_t index)
{
    return &layouts->comparer->sides[side]->table.members.items[owner->members.first + index];
}

/* Below `depth` levels a structure stays a leaf, and is compared in its own turn. */
static void add_leaves(struct layouts *layouts, enum side side, const struct type_node *owner,
                       uint64_t offset, unsigned depth)
{
    struct comparer *comparer = layouts->comparer;

    comparer->steps += owner->members.count;
    for (uint32_t i = 0; i < owner->members.count; i++) {
        struct leaf leaf = {*member_of(layouts, side, owner, i), owner, owner->label + 1 + i};
        const struct type_node *type = side_type(comparer, side, leaf.member.type);

        leaf.member.offset += offset;
        if (type->kind == SORT_STRUCT && depth &&
            layouts->opened + type->members.count <= OPENED_LIMIT) {
            layouts->opened += type->members.count;
            add_leaves(layouts, side, type, leaf.member.offset, depth - 1);
        } else if (leaf.member.width || i + 1 == owner->members.count) {
            *ARRAY_PUSH(comparer->leaves[side]) = leaf;
        }
    }
}

static void list_leaves(struct layouts *layouts, enum side side, unsigned depth)
{
    const struct type_node *type = layouts->types[side];

    layouts->comparer->leaves[side].count = layouts->opened = 0;
    if (type->kind == SORT_STRUCT)
        add_leaves(layouts, side, type, 0, depth);
    else
        *ARRAY_PUSH(layouts->comparer->leaves[side]) =
            (struct leaf){{0, 8 * type->size, layouts->pair->types[side]}, NULL, NO_INDEX};
}

static const struct leaf *next_leaf(const struct layouts *layouts, enum side side)
{
    return layouts->next[side] < layouts->comparer->leaves[side].count
               ? &layouts->comparer->leaves[side].items[layouts->next[side]]
               : NULL;
}

static struct type_context context_at(const struct layouts *layouts)
{
    struct type_context context = layouts->pair->context;

    for (enum side side = USER; side < SIDES; side++) {
        const struct leaf *leaf = next_leaf(layouts, side);

        if (layouts->types[side]->kind < SORT_STRUCT)
            continue;
        context.owner[side] =
            leaf && leaf->owner ? leaf->owner->label : layouts->types[side]->label;
        context.member[side] = leaf ? leaf->label : NO_INDEX;
    }
    return context;
}

static bool lie_alike(const struct type_member *a, const struct type_member *b)
{
    return a->offset == b->offset && a->width == b->width;
}

static bool members_lie_alike(const struct layouts *layouts)
{
    const struct type_node *used = layouts->types[USER], *defined = layouts->types[DEFINER];

    if (used->kind != defined->kind || used->members.count != defined->members.count ||
        used->size != defined->size)
        return false;
    for (uint32_t i = 0; i < used->members.count; i++)
        if (!lie_alike(member_of(layouts, USER, used, i), member_of(layouts, DEFINER, defined, i)))
            return false;
    return true;
}

/* Whether the difference in size can do harm. Behind a pointer it takes a side that allocates,
   copies or indexes by the smaller size. */
static void compare_sizes(struct layouts *layouts, enum side smaller)
{
    const struct type_node *used = layouts->types[USER], *defined = layouts->types[DEFINER];
    const struct type_node *small = layouts->types[smaller];
    enum relation_of_types relation = layouts->pair->relation;
    bool is_unsized =
        relation == AS_POINTEES && small->kind >= SORT_STRUCT && !small->relies_on_size;
    enum severity severity = is_unsized ? SEVERITY_WARNING : SEVERITY_VIOLATED;

    layouts->comparer->identical = false;
    if (smaller == USER && (is_unsized || relation == AS_VARIABLES))
        return;
    if (used->size == defined->size)
        comparer_differ(layouts->comparer, severity, context_at(layouts), "it has more members %s",
                        smaller == USER ? "in the definition" : "here");
    else
        comparer_differ(layouts->comparer, severity, context_at(layouts),
                        "its size is %" PRIu64 " here, and %" PRIu64 " in the definition",
                        used->size, defined->size);
}

/* The size of the integers that a leaf is an array of, or 0. */
static uint64_t filler_size(const struct layouts *layouts, enum side side, const struct leaf *leaf)
{
    const struct type_node *type = side_type(layouts->comparer, side, leaf->member.type);
    const struct type_node *element = side_type(layouts->comparer, side, type->target);

    return type->kind == SORT_ARRAY && element->kind == SORT_INTEGER ? element->size : 0;
}

/* A union may hold anything, and nothing is known of an opaque member but its size. */
static bool holds_anything(const struct type_node *type)
{
    return type->kind == SORT_UNION || type->kind == SORT_OPAQUE;
}

/* A header may stand in for a private structure with a union, or with bytes or words enough. */
static bool is_storage(const struct layouts *layouts, enum side side)
{
    const struct leaf *leaf = next_leaf(layouts, side);

    if (layouts->comparer->leaves[side].count != 1 || layouts->comparer->leaves[!side].count < 2)
        return false;

    uint64_t filler = filler_size(layouts, side, leaf);

    return filler == 1 || filler == 8 ||
           side_type(layouts->comparer, side, leaf->member.type)->kind == SORT_UNION;
}

/* Passes over the members that the other side has made out of a reserved array, or a union. */
static bool skip_filler(struct layouts *layouts, enum side side)
{
    const struct leaf *filler = next_leaf(layouts, side), *leaf = next_leaf(layouts, !side);
    const struct leaf *last =
        &layouts->comparer->leaves[!side].items[layouts->comparer->leaves[!side].count - 1];
    const struct leaf *first = leaf;
    uint64_t end = filler->member.offset + filler->member.width;
    bool is_open = holds_anything(side_type(layouts->comparer, side, filler->member.type));

    if (!(is_open || filler_size(layouts, side, filler)) ||
        leaf->member.offset != filler->member.offset)
        return false;
    while (leaf < last && leaf[1].member.offset < end)
        leaf++;
    if (leaf == first || leaf->member.offset + leaf->member.width > end ||
        (!is_open && leaf->member.offset + leaf->member.width != end))
        return false;
    if (!is_open)
        comparer_differ(layouts->comparer, SEVERITY_WARNING, context_at(layouts),
                        "an array %s is several members %s",
                        side == USER ? "here" : "in the definition",
                        side == USER ? "in the definition" : "here");
    layouts->next[side]++;
    layouts->next[!side] += leaf + 1 - first;
    return true;
}

/* `T tail[]`, `T tail[0]` and `T tail[1]` all stand for any number. */
static bool have_flexible_tails(const struct layouts *layouts)
{
    bool is_flexible = false;

    for (enum side side = USER; side < SIDES; side++) {
        const struct type_node *type =
            side_type(layouts->comparer, side, next_leaf(layouts, side)->member.type);

        if (type->kind != SORT_ARRAY ||
            layouts->next[side] + 1 != layouts->comparer->leaves[side].count)
            return false;
        is_flexible |= type->size <= side_type(layouts->comparer, side, type->target)->size;
    }
    return is_flexible &&
           next_leaf(layouts, USER)->member.offset == next_leaf(layouts, DEFINER)->member.offset;
}

static void differ_in_place(struct layouts *layouts, const struct type_member *used,
                            const struct type_member *defined)
{
    unsigned unit = (used->offset | used->width | defined->offset | defined->width) % 8 ? 1 : 8;

    comparer_differ(layouts->comparer, SEVERITY_VIOLATED, context_at(layouts),
                    "a member has offset %" PRIu64 " and size %" PRIu64 " here, and offset %" PRIu64
                    " and size %" PRIu64 " in the definition%s",
                    used->offset / unit, used->width / unit, defined->offset / unit,
                    defined->width / unit, unit == 1 ? ", in bits" : "");
}

static bool are_reordered(const struct type_node *used, const struct type_node *defined)
{
    return used && defined && used->members.count == defined->members.count &&
           used->name_set == defined->name_set && used->name_order != defined->name_order;
}

static void compare_leaves(struct layouts *layouts, const struct leaf *used,
                           const struct leaf *defined)
{
    struct comparer *comparer = layouts->comparer;
    struct type_pair pair = {
        {used->member.type, defined->member.type}, AS_VALUES, context_at(layouts)};
    const struct type_node *ours = side_type(comparer, USER, pair.types[USER]);
    const struct type_node *theirs = side_type(comparer, DEFINER, pair.types[DEFINER]);

    /* The width of a bit-field is all that counts. Bytes and unions may hold anything. */
    if (ours->kind == SORT_INTEGER && theirs->kind == SORT_INTEGER)
        return;
    if (ours->kind != theirs->kind &&
        (holds_anything(ours) || holds_anything(theirs) || filler_size(layouts, USER, used) == 1 ||
         filler_size(layouts, DEFINER, defined) == 1))
        comparer->identical = false;
    else
        comparer_add(comparer, pair);
}

/* False if they differ, or if their sizes say nothing. */
static bool compare_common_leaves(struct layouts *layouts)
{
    const struct leaf *used, *defined;

    while ((used = next_leaf(layouts, USER)) && (defined = next_leaf(layouts, DEFINER))) {
        if (are_reordered(used->owner, defined->owner)) {
            struct type_context context = context_at(layouts);

            context.member[USER] = context.member[DEFINER] = NO_INDEX;
            comparer_differ(layouts->comparer, SEVERITY_VIOLATED, context,
                            "the same members are in another order");
            return false;
        }
        if (lie_alike(&used->member, &defined->member)) {
            compare_leaves(layouts, used, defined);
            layouts->next[USER]++;
            layouts->next[DEFINER]++;
        } else if (have_flexible_tails(layouts)) {
            struct type_pair tails = {
                {used->member.type, defined->member.type}, AS_VARIABLES, context_at(layouts)};

            comparer_add(layouts->comparer, tails);
            return layouts->pair->relation == AS_VALUES;
        } else if (!skip_filler(layouts, USER) && !skip_filler(layouts, DEFINER)) {
            differ_in_place(layouts, &used->member, &defined->member);
            return false;
        }
    }
    return true;
}

/* Either side may know alternatives that the other does not, so only the same ones are compared. */
static void compare_unions(struct layouts *layouts)
{
    const struct type_node *used = layouts->types[USER], *defined = layouts->types[DEFINER];

    if (used->size != defined->size) {
        compare_sizes(layouts, used->size < defined->size ? USER : DEFINER);
    } else if (used->members.count != defined->members.count ||
               used->name_order != defined->name_order) {
        layouts->comparer->identical = false;
    } else {
        add_leaves(layouts, USER, used, 0, 0);
        add_leaves(layouts, DEFINER, defined, 0, 0);
        layouts->comparer->identical &= members_lie_alike(layouts);
        compare_common_leaves(layouts);
    }
}

static void compare_structures(struct layouts *layouts)
{
    const struct type_node *used = layouts->types[USER], *defined = layouts->types[DEFINER];
    bool is_alike = members_lie_alike(layouts);

    layouts->comparer->identical &=
        is_alike && used->name_set == defined->name_set && used->name_order == defined->name_order;
    list_leaves(layouts, USER, is_alike ? 0 : NESTING_LIMIT);
    list_leaves(layouts, DEFINER, is_alike ? 0 : NESTING_LIMIT);
    for (enum side side = USER; side < SIDES; side++) {
        if (!is_storage(layouts, side))
            continue;
        if (layouts->types[side]->size < layouts->types[!side]->size ||
            (layouts->pair->relation == AS_VALUES && used->size != defined->size))
            compare_sizes(layouts, used->size < defined->size ? USER : DEFINER);
        return;
    }
    if (!compare_common_leaves(layouts))
        return;
    if (used->size != defined->size)
        compare_sizes(layouts, used->size < defined->size ? USER : DEFINER);
    for (enum side side = USER; side < SIDES && used->size == defined->size; side++)
        if (next_leaf(layouts, side) && next_leaf(layouts, side)->member.width)
            compare_sizes(layouts, !side);
}

void compare_layouts(struct comparer *comparer, const struct type_pair *pair)
{
    struct layouts layouts = {comparer, pair,
                              .types = {side_type(comparer, USER, pair->types[USER]),
                                        side_type(comparer, DEFINER, pair->types[DEFINER])}};

    comparer->leaves[USER].count = comparer->leaves[DEFINER].count = 0;
    if (layouts.types[USER]->kind == SORT_UNION && layouts.types[DEFINER]->kind == SORT_UNION)
        compare_unions(&layouts);
    else
        compare_structures(&layouts);
}

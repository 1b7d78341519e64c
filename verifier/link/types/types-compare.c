/* Walks two graphs of types side by side, breadth first. A pair that is met again is taken to
   agree, which ends cycles. Agreement is not transitive, since `void *` agrees with anything, so
   only types that prove identical are merged, and are then never walked again. */
#include "verifier/link/types/types-compare.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    DIMENSION_LIMIT = 64
};

struct meeting {
    uint64_t types[SIDES];
    uint64_t relation;
    uint64_t walk; /* in which they met; no part of the key */
};

static hashval_t hash_meeting(const void *entry)
{
    const struct meeting *meeting = entry;

    return (meeting->types[USER] * 0x9e3779b1 + meeting->types[DEFINER]) * 0x85ebca6b;
}

static int meetings_equal(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct meeting, walk)) == 0;
}

void comparer_open(struct comparer *comparer, uint64_t type_count)
{
    comparer->same_as = xcalloc(type_count, sizeof *comparer->same_as);
    comparer->met = htab_create(0, hash_meeting, meetings_equal, free);
}

void comparer_close(struct comparer *comparer)
{
    free(comparer->same_as);
    htab_delete(comparer->met);
    ARRAY_FREE(comparer->pairs);
    ARRAY_FREE(comparer->leaves[USER]);
    ARRAY_FREE(comparer->leaves[DEFINER]);
}

void comparer_set_user(struct comparer *comparer, const struct numbered_types *user)
{
    htab_empty(comparer->met);
    comparer->sides[USER] = user;
    comparer->steps = 0;
}

/* Every table starts with the same scalars, so those share their numbers. */
static uint64_t number_of(const struct comparer *comparer, enum side side, uint32_t type)
{
    return type < 2 * SCALAR_COUNT ? type : comparer->sides[side]->first + type;
}

/* A root holds 0, the number of `void`, which nothing else is identical to. */
static uint64_t root_of_number(struct comparer *comparer, uint64_t number)
{
    uint64_t *same_as = comparer->same_as;

    for (; same_as[number]; number = same_as[number])
        if (same_as[same_as[number]])
            same_as[number] = same_as[same_as[number]];
    return number;
}

static uint64_t root_of(struct comparer *comparer, enum side side, uint32_t type)
{
    return root_of_number(comparer, number_of(comparer, side, type));
}

bool types_known_identical(struct comparer *comparer, uint32_t used, uint64_t number)
{
    return root_of(comparer, USER, used) == root_of_number(comparer, number);
}

static struct meeting meeting_of(const struct comparer *comparer, const struct type_pair *pair)
{
    return (struct meeting){{number_of(comparer, USER, pair->types[USER]),
                             number_of(comparer, DEFINER, pair->types[DEFINER])},
                            pair->relation,
                            comparer->walks};
}

void comparer_add(struct comparer *comparer, struct type_pair pair)
{
    comparer->steps++;
    if (root_of(comparer, USER, pair.types[USER]) ==
        root_of(comparer, DEFINER, pair.types[DEFINER]))
        return;

    struct meeting key = meeting_of(comparer, &pair);
    struct meeting **slot = (struct meeting **)htab_find_slot(comparer->met, &key, INSERT);

    if (*slot) {
        comparer->identical &= (*slot)->walk == comparer->walks;
    } else {
        *slot = xmemdup(&key, sizeof key, sizeof key);
        *ARRAY_PUSH(comparer->pairs) = pair;
    }
}

void comparer_differ(struct comparer *comparer, enum severity severity, struct type_context context,
                     const char *format, ...)
{
    struct type_difference *difference = comparer->difference;
    va_list arguments;

    comparer->identical = false;
    if (comparer->differ &&
        (difference->severity != SEVERITY_WARNING || severity == SEVERITY_WARNING))
        return;
    comparer->differ = true;
    difference->severity = severity;
    difference->context = context;
    va_start(arguments, format);
    vsnprintf(difference->what.text, sizeof difference->what.text, format, arguments);
    va_end(arguments);
}

uint32_t innermost_element(const struct type_table *table, uint32_t type)
{
    for (unsigned i = 0; i < DIMENSION_LIMIT && table->types.items[type].kind == SORT_ARRAY; i++)
        type = table->types.items[type].target;
    return type;
}

static const char *describe(const struct type_node *type, struct error *room)
{
    static const char *const sorts[] = {[SORT_VOID] = "void",
                                        [SORT_INTEGER] = "an integer",
                                        [SORT_FLOAT] = "a floating-point number",
                                        [SORT_X87] = "a long double",
                                        [SORT_POINTER] = "a pointer",
                                        [SORT_ARRAY] = "an array",
                                        [SORT_FUNCTION] = "a function",
                                        [SORT_OPAQUE] = "a structure",
                                        [SORT_STRUCT] = "a structure",
                                        [SORT_UNION] = "a union"};

    if (!type->size || type->kind == SORT_POINTER)
        return sorts[type->kind];
    fail(room, "%s of %" PRIu64 " byte%s", sorts[type->kind], type->size,
         type->size == 1 ? "" : "s");
    return room->text;
}

static void differ_outright(struct comparer *comparer, const struct type_pair *pair,
                            enum severity severity)
{
    struct error rooms[SIDES];

    comparer_differ(comparer, severity, pair->context, "%s %s here, and %s in the definition",
                    pair->relation == AS_POINTEES ? "it points to" : "it is",
                    describe(side_type(comparer, USER, pair->types[USER]), &rooms[USER]),
                    describe(side_type(comparer, DEFINER, pair->types[DEFINER]), &rooms[DEFINER]));
}

static void add_related(struct comparer *comparer, const struct type_pair *pair, uint32_t used,
                        uint32_t defined, enum relation_of_types relation)
{
    comparer_add(comparer, (struct type_pair){{used, defined}, relation, pair->context});
}

static void compare_parameters(struct comparer *comparer, struct type_pair pair,
                               const struct type_node *used, const struct type_node *defined)
{
    const struct type_member *given = comparer->sides[USER]->table.members.items;
    const struct type_member *taken = comparer->sides[DEFINER]->table.members.items;
    uint32_t passes = used->members.count, takes = defined->members.count;
    bool is_call = pair.relation >= AS_CALL;

    comparer->identical &= passes == takes;
    if (defined->is_variadic != used->is_variadic)
        comparer_differ(comparer,
                        used->is_variadic && is_call ? SEVERITY_WARNING : SEVERITY_VIOLATED,
                        pair.context, "the function is variadic %s",
                        used->is_variadic ? "here, and not in the definition"
                                          : "in the definition, and not here");
    else if (passes != takes && !(is_call && (passes > takes || used->is_variadic)))
        comparer_differ(comparer, SEVERITY_VIOLATED, pair.context,
                        "the function has %u parameter%s here, and %u in the definition", passes,
                        passes == 1 ? "" : "s", takes);
    for (uint32_t i = 0; i < passes && i < takes; i++) {
        pair.context.parameter = is_call ? i + 1 : pair.context.parameter;
        add_related(comparer, &pair, given[used->members.first + i].type,
                    taken[defined->members.first + i].type, AS_VALUES);
    }
}

/* A structure may be returned through a pointer that the caller has to pass. */
static bool is_in_registers(const struct type_node *result)
{
    return result->kind < SORT_STRUCT || result->size <= 16;
}

static void compare_functions(struct comparer *comparer, struct type_pair pair,
                              const struct type_node *used, const struct type_node *defined)
{
    bool is_call = pair.relation >= AS_CALL;
    const struct type_node *result = side_type(comparer, USER, used->target);
    const struct type_node *given = side_type(comparer, DEFINER, defined->target);
    bool is_ignored = (pair.relation == AS_STATEMENT || (is_call && result->kind == SORT_VOID)) &&
                      is_in_registers(result) && is_in_registers(given);

    if (!is_call && (type_is_any_function(used) || type_is_any_function(defined))) {
        comparer->identical &= used->members.count == defined->members.count &&
                               used->is_unprototyped == defined->is_unprototyped &&
                               used->target == SCALAR_VOID && defined->target == SCALAR_VOID;
        return;
    }
    if (used->is_unprototyped || defined->is_unprototyped)
        comparer->identical = false;
    else
        compare_parameters(comparer, pair, used, defined);
    pair.context.parameter = is_call ? 0 : pair.context.parameter;
    if (is_ignored && (result->kind != given->kind || result->size != given->size))
        comparer->identical = false;
    else
        add_related(comparer, &pair, used->target, defined->target, AS_VALUES);
}

static void compare_arrays(struct comparer *comparer, const struct type_pair *pair,
                           const struct type_node *used, const struct type_node *defined)
{
    comparer->identical &= used->size == defined->size;
    if (used->size != defined->size && used->size && defined->size &&
        pair->relation != AS_VARIABLES)
        differ_outright(comparer, pair, SEVERITY_VIOLATED);
    else
        add_related(comparer, pair, used->target, defined->target, AS_VALUES);
}

/* An array lies where its first element does. */
static void compare_with_elements(struct comparer *comparer, const struct type_pair *pair,
                                  const struct type_node *used)
{
    bool has_stride = used->kind == SORT_ARRAY && pair->relation == AS_VARIABLES;

    add_related(comparer, pair, innermost_element(&comparer->sides[USER]->table, pair->types[USER]),
                innermost_element(&comparer->sides[DEFINER]->table, pair->types[DEFINER]),
                has_stride ? AS_VALUES : pair->relation);
}

static bool is_aggregate(const struct type_node *type)
{
    return type->kind >= SORT_OPAQUE;
}

static void compare_unlike(struct comparer *comparer, const struct type_pair *pair,
                           const struct type_node *used, const struct type_node *defined)
{
    bool has_array = used->kind == SORT_ARRAY || defined->kind == SORT_ARRAY;
    bool has_function = used->kind == SORT_FUNCTION || defined->kind == SORT_FUNCTION;

    comparer->identical = false;
    if (used->kind == SORT_OPAQUE || defined->kind == SORT_OPAQUE) {
        if (!is_aggregate(used) || !is_aggregate(defined))
            differ_outright(comparer, pair, SEVERITY_WARNING);
    } else if (has_array && pair->relation != AS_VALUES) {
        compare_with_elements(comparer, pair, used);
    } else if ((is_aggregate(used) || is_aggregate(defined)) && !has_function) {
        compare_layouts(comparer, pair);
    } else {
        differ_outright(comparer, pair, SEVERITY_VIOLATED);
    }
}

static void compare_pair(struct comparer *comparer, struct type_pair pair)
{
    const struct type_node *used = side_type(comparer, USER, pair.types[USER]);
    const struct type_node *defined = side_type(comparer, DEFINER, pair.types[DEFINER]);

    if (is_aggregate(used) && is_aggregate(defined) && used->tag != defined->tag) {
        comparer->identical = false;
        if (used->tag && defined->tag &&
            (used->kind == SORT_OPAQUE || defined->kind == SORT_OPAQUE))
            comparer_differ(comparer, SEVERITY_WARNING,
                            (struct type_context){pair.context.parameter,
                                                  {used->label, defined->label},
                                                  {NO_INDEX, NO_INDEX}},
                            "the structures have different tags");
    }
    if (pair.relation == AS_POINTEES && (type_is_bytes(used) || type_is_bytes(defined)))
        comparer->identical &= used->kind == defined->kind && used->size == defined->size;
    else if (used->kind != defined->kind)
        compare_unlike(comparer, &pair, used, defined);
    else if (used->kind == SORT_POINTER)
        add_related(comparer, &pair, used->target, defined->target, AS_POINTEES);
    else if (used->kind == SORT_ARRAY)
        compare_arrays(comparer, &pair, used, defined);
    else if (used->kind == SORT_FUNCTION)
        compare_functions(comparer, pair, used, defined);
    else if (used->kind >= SORT_STRUCT)
        compare_layouts(comparer, &pair);
    else if (used->size != defined->size)
        differ_outright(comparer, &pair, SEVERITY_VIOLATED);
}

/* A walk that failed proves nothing of its pairs, and one that was merged needs them no more. */
static void settle(struct comparer *comparer)
{
    if (!comparer->differ && !comparer->identical)
        return;
    FOR_EACH (pair, comparer->pairs) {
        struct meeting meeting = meeting_of(comparer, pair);
        uint64_t used = root_of(comparer, USER, pair->types[USER]);
        uint64_t defined = root_of(comparer, DEFINER, pair->types[DEFINER]);

        htab_remove_elt(comparer->met, &meeting);
        if (comparer->identical && used != defined)
            comparer->same_as[used > defined ? used : defined] = used > defined ? defined : used;
    }
}

bool types_agree(struct comparer *comparer, uint32_t used, const struct numbered_types *definer,
                 uint32_t defined, enum relation_of_types relation,
                 struct type_difference *difference)
{
    comparer->sides[DEFINER] = definer;
    comparer->difference = difference;
    comparer->differ = false;
    comparer->identical = true;
    comparer->pairs.count = 0;
    comparer->walks++;
    comparer_add(comparer, (struct type_pair){{used, defined}, relation, WHOLE_DECLARATION});
    for (uint32_t i = 0; i < comparer->pairs.count; i++) {
        if (comparer->steps > COMPARISON_STEP_LIMIT)
            comparer_differ(comparer, SEVERITY_UNPROVED, WHOLE_DECLARATION,
                            "comparing the unit's types takes more than %d steps",
                            COMPARISON_STEP_LIMIT);
        if (comparer->differ && difference->severity != SEVERITY_WARNING)
            break;
        compare_pair(comparer, comparer->pairs.items[i]);
    }
    settle(comparer);
    return !comparer->differ;
}

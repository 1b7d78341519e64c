#include "testsuite/format/sample.h"

struct pair {
    const struct certificate *a, *b;
};

static bool same_signature(struct pair pair, uint32_t a, uint32_t b)
{
    return signature_equal(&pair.a->signatures.items[a], &pair.b->signatures.items[b]);
}

/* Whether `same` holds of each pair of items in two spans of the array `field`. */
#define SAME_SPANS(pair, field, left, right, same)                       \
    __extension__({                                                      \
        bool equal = (left).count == (right).count;                      \
        for (uint32_t i = 0; equal && i < (left).count; i++)             \
            equal = same(pair, &(pair).a->field.items[(left).first + i], \
                         &(pair).b->field.items[(right).first + i]);     \
        equal;                                                           \
    })

#define SAME_ARRAYS(pair, field, same)                                 \
    SAME_SPANS(pair, field, ((struct span){0, (pair).a->field.count}), \
               ((struct span){0, (pair).b->field.count}), same)

static bool same_target(struct pair pair, const struct position *a, const struct position *b)
{
    (void)pair;
    return position_equal(*a, *b);
}

static bool same_place(struct pair pair, const struct typed_place *a, const struct typed_place *b)
{
    (void)pair;
    return a->low == b->low && a->high == b->high && a->offset == b->offset && a->kind == b->kind &&
           a->area == b->area && a->type == b->type && a->alignment == b->alignment &&
           a->width == b->width && a->undefined == b->undefined;
}

static bool same_object(struct pair pair, const struct frame_object *a,
                        const struct frame_object *b)
{
    (void)pair;
    return a->offset == b->offset && a->size == b->size && a->area == b->area;
}

static bool same_record(struct pair pair, const struct record *a, const struct record *b)
{
    (void)pair;
    return position_equal(a->start, b->start) && a->length == b->length && a->origin == b->origin;
}

static bool same_label(struct pair pair, const struct label_type *a, const struct label_type *b)
{
    return position_equal(a->head, b->head) && a->changed == b->changed &&
           a->undefined == b->undefined && a->flags == b->flags &&
           SAME_SPANS(pair, places, a->places, b->places, same_place);
}

static bool same_function(struct pair pair, const struct function_claim *a,
                          const struct function_claim *b)
{
    return position_equal(a->entry, b->entry) && same_signature(pair, a->signature, b->signature) &&
           a->from_c == b->from_c && a->inlined == b->inlined && a->coarse == b->coarse &&
           SAME_SPANS(pair, objects, a->objects, b->objects, same_object) &&
           SAME_SPANS(pair, labels, a->labels, b->labels, same_label);
}

static bool same_site(struct pair pair, const struct site_claim *a, const struct site_claim *b)
{
    return position_equal(a->end, b->end) && a->kind == b->kind && a->number == b->number &&
           (a->kind != SITE_CALL || same_signature(pair, a->signature, b->signature)) &&
           SAME_SPANS(pair, targets, a->targets, b->targets, same_target);
}

static bool same_import(struct pair pair, const struct import_claim *a,
                        const struct import_claim *b)
{
    return position_equal(a->relocation, b->relocation) &&
           same_signature(pair, a->signature, b->signature);
}

static bool same_statement(struct pair pair, const struct asm_claim *a, const struct asm_claim *b)
{
    return position_equal(a->start, b->start) && a->length == b->length && a->inputs == b->inputs &&
           a->outputs == b->outputs && a->clobbers == b->clobbers &&
           a->clobbers_memory == b->clobbers_memory &&
           SAME_SPANS(pair, targets, a->labels, b->labels, same_target);
}

bool same_claims(const struct certificate *a, const struct certificate *b)
{
    struct pair pair = {a, b};

    return SAME_ARRAYS(pair, records, same_record) && SAME_ARRAYS(pair, functions, same_function) &&
           SAME_ARRAYS(pair, sites, same_site) && SAME_ARRAYS(pair, imports, same_import) &&
           SAME_ARRAYS(pair, statements, same_statement);
}

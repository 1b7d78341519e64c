#include "verifier/link/facts/facts.h"

#include "verifier/link/facts/reach.h"

#include <libiberty/objalloc.h>
#include <stdarg.h>
#include <string.h>

static const struct {
    const char *name;
    uint32_t arity;
    void (*provide)(struct facts *, struct relation *);
} vocabulary[FACT_COUNT] = {
#define FACT(id, name, columns, meaning) {name, sizeof(columns) - 1, provide_##id},
#include "policylang/facts.def"
#undef FACT
};

/* Relations */

void relation_add(struct relation *relation, const certify_term *row, uint32_t arity)
{
    ARRAY_RESERVE(relation->terms, (size_t)relation->terms.count + arity);
    memcpy(relation->terms.items + relation->terms.count, row, arity * sizeof *row);
    relation->terms.count += arity;
}

static int compare_rows(const void *a, const void *b, void *arity)
{
    const certify_term *left = a, *right = b;

    for (uint32_t i = 0; i < *(const uint32_t *)arity; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

const struct certify_relation *relation_finish(struct relation *relation, uint32_t arity)
{
    certify_term *rows = relation->terms.items;
    size_t count = relation->terms.count / arity, kept = 0;

    if (count > 1)
        qsort_r(rows, count, arity * sizeof *rows, compare_rows, &arity);
    for (size_t i = 0; i < count; i++)
        if (!kept || compare_rows(rows + (kept - 1) * arity, rows + i * arity, &arity) != 0)
            memmove(rows + kept++ * arity, rows + i * arity, arity * sizeof *rows);
    relation->terms.count = kept * arity;
    relation->view = (struct certify_relation){arity, kept, rows};
    relation->built = true;
    return &relation->view;
}

const struct certify_relation *facts_get(struct facts *facts, enum fact fact)
{
    struct relation *relation = &facts->relations[fact];

    if (!relation->built) {
        vocabulary[fact].provide(facts, relation);
        relation_finish(relation, vocabulary[fact].arity);
    }
    return &relation->view;
}

enum fact fact_named(const char *name)
{
    enum fact fact = 0;

    while (fact < FACT_COUNT && strcmp(vocabulary[fact].name, name) != 0)
        fact++;
    return fact;
}

const struct certify_relation *facts_named(struct facts *facts, const char *name)
{
    enum fact fact = fact_named(name);

    if (fact < FACT_COUNT)
        return facts_get(facts, fact);
    return facts->derive ? facts->derive(facts->derive_context, name) : NULL;
}

bool facts_select(struct facts *facts, const char *name, certify_term key, struct relation *rows)
{
    enum fact fact = fact_named(name);

    if (fact < FACT_COUNT && key && !facts->relations[fact].built) {
        rows->key = key;
        vocabulary[fact].provide(facts, rows);
        relation_finish(rows, vocabulary[fact].arity);
        if (rows->is_filtered)
            return true;
        facts->relations[fact] = *rows;
        *rows = (struct relation){0};
    }

    const struct certify_relation *all = facts_named(facts, name);
    for (uint32_t i = 0; all && all->arity && i < all->count; i++)
        if (!key || (all->arity > 1 && certify_row(all, i)[1] == key))
            relation_add(rows, certify_row(all, i), all->arity);
    if (all && all->arity)
        relation_finish(rows, all->arity);
    return all && all->arity;
}

const struct reach *facts_reach(struct facts *facts)
{
    if (!facts->reach) {
        facts->reach = xmalloc(sizeof *facts->reach);
        reach_build(facts->reach, &facts->nodes);
    }
    return facts->reach;
}

/* Sites, texts and numbers are all interned as runs of bytes. */

struct interned_value {
    uint32_t index, size;
    const void *bytes;
};

struct packed_site {
    uint32_t unit;
    struct location location;
};

static hashval_t hash_value(const void *value)
{
    const struct interned_value *own = value;

    return iterative_hash(own->bytes, own->size, 0);
}

static int values_equal(const void *a, const void *b)
{
    const struct interned_value *left = a, *right = b;

    return left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
}

static uint32_t intern(struct facts *facts, struct interned *set, const void *bytes, uint32_t size)
{
    struct interned_value key = {set->values.count, size, bytes};

    if (!set->table)
        set->table = htab_create(0, hash_value, values_equal, NULL);
    void **slot = htab_find_slot(set->table, &key, INSERT);
    if (!*slot) {
        struct interned_value *value = objalloc_alloc(facts->storage, sizeof *value + size);
        if (!value)
            xmalloc_failed(size);
        *value = (struct interned_value){key.index, size, memcpy(value + 1, bytes, size)};
        *slot = *ARRAY_PUSH(set->values) = value;
    }
    return ((const struct interned_value *)*slot)->index;
}

static const void *interned_bytes(const struct interned *set, certify_term term)
{
    return set->values.items[term_index(term)]->bytes;
}

static void interned_free(struct interned *set)
{
    if (set->table)
        htab_delete(set->table);
    ARRAY_FREE(set->values);
}

/* Making terms */

certify_term function_term(struct facts *facts, const struct unit *unit, uint32_t function)
{
    return code_term(function_node(&facts->nodes, unit, function));
}

certify_term binding_term(struct facts *facts, struct binding binding)
{
    return code_term(binding_node(&facts->nodes, binding));
}

certify_term object_term(struct facts *facts, const struct unit *unit)
{
    return make_term(TERM_OBJECT, unit - facts->judge->program->units.items);
}

certify_term site_term(struct facts *facts, const struct unit *unit, struct location location)
{
    struct packed_site site = {term_index(object_term(facts, unit)), location};

    return make_term(TERM_SITE, intern(facts, &facts->sites, &site, sizeof site));
}

certify_term text_term(struct facts *facts, const char *text)
{
    return make_term(TERM_TEXT, intern(facts, &facts->texts, text, strlen(text) + 1));
}

static certify_term take_text(struct facts *facts, char *text)
{
    certify_term term = text_term(facts, text);

    free(text);
    return term;
}

certify_term format_term(struct facts *facts, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return take_text(facts, text);
}

certify_term number_term(struct facts *facts, int64_t number)
{
    return make_term(TERM_NUMBER, intern(facts, &facts->numbers, &number, sizeof number));
}

/* Reading terms */

bool term_is_valid(const struct facts *facts, certify_term term)
{
    const uint32_t counts[TERM_KIND_COUNT] = {[TERM_CODE] = facts->nodes.all.count,
                                              [TERM_OBJECT] = facts->judge->program->units.count,
                                              [TERM_SITE] = facts->sites.values.count,
                                              [TERM_TEXT] = facts->texts.values.count,
                                              [TERM_NUMBER] = facts->numbers.values.count};

    return term_kind(term) < TERM_KIND_COUNT && term_index(term) < counts[term_kind(term)];
}

int64_t term_number(const struct facts *facts, certify_term number)
{
    return *(const int64_t *)interned_bytes(&facts->numbers, number);
}

const struct node *term_node(const struct facts *facts, certify_term code)
{
    return node_numbered(&facts->nodes, term_index(code));
}

struct site term_site(const struct facts *facts, certify_term term)
{
    const struct unit *units = facts->judge->program->units.items;

    if (term_kind(term) == TERM_CODE)
        return node_site(&facts->nodes, term_index(term));
    if (term_kind(term) == TERM_OBJECT)
        return whole_unit(&units[term_index(term)]);
    if (term_kind(term) != TERM_SITE)
        return NOWHERE;

    const struct packed_site *site = interned_bytes(&facts->sites, term);
    return (struct site){&units[site->unit], site->location};
}

static char *describe_site(struct site site)
{
    struct position at = site.location.position;

    if (at.section >= site.unit->object.sections.count)
        return xstrdup(site.unit->name);
    return xasprintf("%s:%s+%#x", site.unit->name,
                     site.unit->object.sections.items[at.section].name, at.offset);
}

const char *term_text(struct facts *facts, certify_term term)
{
    if (term_kind(term) == TERM_CODE)
        term = take_text(facts, node_describe(&facts->nodes, term_index(term), false));
    else if (term_kind(term) == TERM_NUMBER)
        term = format_term(facts, "%lld", (long long)term_number(facts, term));
    else if (term_kind(term) == TERM_OBJECT || term_kind(term) == TERM_SITE)
        term = take_text(facts, describe_site(term_site(facts, term)));
    return interned_bytes(&facts->texts, term);
}

struct facts *facts_create(struct judge *judge)
{
    struct facts *facts = xcalloc(1, sizeof *facts);

    facts->judge = judge;
    facts->storage = objalloc_create();
    if (!facts->storage)
        xmalloc_failed(sizeof *facts->storage);
    nodes_open(&facts->nodes, &judge->symbols);
    return facts;
}

void facts_free(struct facts *facts)
{
    for (unsigned fact = 0; fact < FACT_COUNT; fact++)
        ARRAY_FREE(facts->relations[fact].terms);
    if (facts->reach)
        reach_free(facts->reach);
    free(facts->reach);
    nodes_close(&facts->nodes);
    interned_free(&facts->sites);
    interned_free(&facts->texts);
    interned_free(&facts->numbers);
    objalloc_free(facts->storage);
    free(facts);
}

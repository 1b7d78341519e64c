/* A program as terms and relations, for rules and modules. Nothing is made until it is asked for.
 */
#ifndef CERTIFY_LINK_FACTS_FACTS_H
#define CERTIFY_LINK_FACTS_FACTS_H

#include "verifier/link/facts/nodes.h"
#include "verifier/link/judge.h"
#include "verifier/link/module.h"

enum term_kind {
    TERM_NONE, /* only the term 0 */
    TERM_CODE, /* a node: code or data, checked or foreign */
    TERM_OBJECT,
    TERM_SITE,
    TERM_TEXT,
    TERM_NUMBER,
    TERM_KIND_COUNT
};

enum {
    TERM_INDEX_BITS = 29
};

static inline enum term_kind term_kind(certify_term term)
{
    return term >> TERM_INDEX_BITS;
}

/* The terms of one kind are numbered densely from 0. */
static inline uint32_t term_index(certify_term term)
{
    return term & ((1U << TERM_INDEX_BITS) - 1);
}

static inline certify_term make_term(enum term_kind kind, uint32_t index)
{
    return index == NO_INDEX ? 0 : (uint32_t)kind << TERM_INDEX_BITS | index;
}

static inline certify_term code_term(uint32_t node)
{
    return make_term(TERM_CODE, node);
}

/* A provider adds the rows in any order, and repeats are dropped afterwards. */
struct relation {
    struct certify_relation view; /* once it is finished */
    ARRAY(certify_term) terms;
    bool built;
    certify_term key; /* if not 0, only the rows with this in their second column are wanted */
    bool is_filtered; /* and the provider asked */
};

/* A provider that has many rows, which are quick to go through, may ask before it makes each. */
static inline bool relation_wants(struct relation *relation, certify_term second)
{
    relation->is_filtered = relation->key != 0;
    return !relation->key || relation->key == second;
}

void relation_add(struct relation *relation, const certify_term *row, uint32_t arity);
#define RELATION_ADD(relation, ...)                             \
    relation_add(relation, (const certify_term[]){__VA_ARGS__}, \
                 COUNT_OF(((const certify_term[]){__VA_ARGS__})))
/* Sorts the rows by their terms, drops repeats, and fills in the view. */
const struct certify_relation *relation_finish(struct relation *relation, uint32_t arity);

enum fact {
#define FACT(id, name, columns, meaning) FACT_##id,
#include "policylang/facts.def"
#undef FACT
    FACT_COUNT
};

struct interned {
    htab_t table;
    ARRAY(struct interned_value *) values;
};

struct facts {
    struct judge *judge;
    struct nodes nodes;
    struct reach *reach; /* NULL until facts_reach */
    struct interned sites, texts, numbers;
    struct objalloc *storage;
    struct relation relations[FACT_COUNT];

    /* Answers for a name that is not in the vocabulary; may be NULL, and may yield NULL. */
    const struct certify_relation *(*derive)(void *context, const char *name);
    void *derive_context;
};

/* Each entry of facts.def has one: PROVIDER(CALLS) { RELATION_ADD(relation, ...); } */
#define PROVIDER(id) void provide_##id(struct facts *facts, struct relation *relation)
#define FACT(id, name, columns, meaning) PROVIDER(id);
#include "policylang/facts.def"
#undef FACT

/* The judge's symbols must be resolved. */
struct facts *facts_create(struct judge *judge);
void facts_free(struct facts *facts);

/* A provider may ask for other facts. Relations last as long as `facts`. */
const struct certify_relation *facts_get(struct facts *facts, enum fact fact);
/* FACT_COUNT if it is not in the vocabulary. */
enum fact fact_named(const char *name);
/* NULL if it is neither in the vocabulary nor derived. */
const struct certify_relation *facts_named(struct facts *facts, const char *name);
/* Fills an empty relation with the rows that have `key` in their second column, or with all if it
   is 0. False if there is no such relation. */
bool facts_select(struct facts *facts, const char *name, certify_term key, struct relation *rows);
/* Builds the graph of verifier/link/facts/reach.h, if that has not been done. */
const struct reach *facts_reach(struct facts *facts);

/* Making terms. None of these builds the graph. */

/* Of a checked unit; NO_INDEX is its code that belongs to no function. */
certify_term function_term(struct facts *facts, const struct unit *unit, uint32_t function);
/* A function or a variable, checked, foreign or missing. 0 for a mark of the linker's, or for a
   label inside a function. */
certify_term binding_term(struct facts *facts, struct binding binding);
certify_term object_term(struct facts *facts, const struct unit *unit);
certify_term site_term(struct facts *facts, const struct unit *unit, struct location location);
certify_term text_term(struct facts *facts, const char *text); /* it keeps a copy */
__attribute__((format(printf, 2, 3))) certify_term format_term(struct facts *facts,
                                                               const char *format, ...);
certify_term number_term(struct facts *facts, int64_t number);
/* Adds a row for each function that a policy means by `name`: its aliases, GCC's clones of it, its
   wrapper, and spellings such as __sprintf_chk. This does build the graph. */
void add_known_as(struct facts *facts, const char *name, struct relation *relation);
/* So does this. With `any_global`, every global symbol is one. */
void add_entry_points(struct facts *facts, bool any_global, struct relation *relation);

/* Whether some code is not checked, or uses dlopen, dlsym or their kin. This builds the graph. */
bool may_obtain_other_code(struct facts *facts);

/* Whether foreign code of this name could do anything: it is missing, or was not read. */
bool binding_is_unseen(const struct judge *judge, struct binding binding);

/* Reading terms. All but the first need a valid term. */

bool term_is_valid(const struct facts *facts, certify_term term);
/* A text itself, or how people know any other term, with no quotes. It lasts as long as `facts`. */
const char *term_text(struct facts *facts, certify_term term);
int64_t term_number(const struct facts *facts, certify_term number);
/* The pointer lasts until another term is made. */
const struct node *term_node(const struct facts *facts, certify_term code);
/* A site itself, the start of code or data, or a whole object; otherwise NOWHERE. Its `unit` is the
   unit of any of those. */
struct site term_site(const struct facts *facts, certify_term term);

#endif

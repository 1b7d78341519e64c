/* Facts as rows of terms, with hashed indexes. */
#ifndef CERTIFY_LOGIC_TABLE_H
#define CERTIFY_LOGIC_TABLE_H

#include "verifier/logic/logic.h"

/* Chains of the rows whose terms in `columns` hash alike. libiberty's tables would need an
   allocation for each row. */
struct index {
    column_set columns;
    ARRAY(uint32_t) buckets;
    ARRAY(uint32_t) next; /* for each row that is indexed */
};

struct table {
    uint32_t predicate;
    unsigned arity;
    struct rows rows;
    ARRAY(struct index *) indexes;

    /* Of a derived table only. */
    ARRAY(uint32_t) storage;
    struct index key;          /* rows that agree in its columns count as one */
    ARRAY(uint32_t) witnesses; /* for each row, where its own starts in the solver's */
    struct span fresh;         /* the rows that the last round added */
};

struct table *table_create(uint32_t predicate, unsigned arity, column_set key);
void table_free(struct table *table);

/* False if it has a row with that key. */
bool table_add(struct table *table, const uint32_t *terms);

/* An index sees only the rows that there were when it was last updated. */
struct index *table_index(struct table *table, column_set columns);
void index_update(struct index *index, const struct table *table, uint32_t row_count);

/* The first row of the chain that holds those which agree with `terms`, or NO_INDEX. */
uint32_t index_first(const struct index *index, const uint32_t *terms);

static inline const uint32_t *table_row(const struct table *table, uint32_t row)
{
    return table->rows.terms + (size_t)row * table->arity;
}

#endif

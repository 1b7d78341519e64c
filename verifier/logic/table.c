#include "verifier/logic/table.h"

#include "verifier/base/iberty.h"

#include <string.h>

struct table *table_create(uint32_t predicate, unsigned arity, column_set key)
{
    struct table *table = xmalloc(sizeof *table);

    *table = (struct table){.predicate = predicate, .arity = arity, .key.columns = key};
    return table;
}

static void index_clear(struct index *index)
{
    ARRAY_FREE(index->buckets);
    ARRAY_FREE(index->next);
}

void table_free(struct table *table)
{
    FOR_EACH (index, table->indexes) {
        index_clear(*index);
        free(*index);
    }
    index_clear(&table->key);
    ARRAY_FREE(table->indexes);
    ARRAY_FREE(table->storage);
    ARRAY_FREE(table->witnesses);
    free(table);
}

static uint32_t *bucket_of(const struct index *index, const uint32_t *terms)
{
    uint64_t hash = 0;

    for (column_set rest = index->columns; rest; rest &= rest - 1)
        hash = ((hash ^ hash >> 29) + terms[__builtin_ctz(rest)]) * 0x9e3779b97f4a7c15;
    return &index->buckets.items[(hash >> 32) * index->buckets.count >> 32];
}

uint32_t index_first(const struct index *index, const uint32_t *terms)
{
    return index->buckets.count ? *bucket_of(index, terms) : NO_INDEX;
}

void index_update(struct index *index, const struct table *table, uint32_t row_count)
{
    if (row_count > index->buckets.count) {
        uint32_t size = index->buckets.count ? 4 * (row_count / 2 + 1) : row_count + 8;

        ARRAY_FREE(index->buckets);
        ARRAY_RESERVE(index->buckets, size);
        index->buckets.count = size;
        memset(index->buckets.items, 0xff, size * sizeof *index->buckets.items);
        index->next.count = 0;
    }
    ARRAY_RESERVE(index->next, row_count);

    /* Backwards, so that a chain keeps the order in which facts were given. */
    for (uint32_t row = row_count; row-- > index->next.count;) {
        uint32_t *bucket = bucket_of(index, table_row(table, row));
        index->next.items[row] = *bucket;
        *bucket = row;
    }
    index->next.count = row_count;
}

struct index *table_index(struct table *table, column_set columns)
{
    FOR_EACH (index, table->indexes)
        if ((*index)->columns == columns)
            return *index;
    struct index *index = xmalloc(sizeof *index);
    *index = (struct index){.columns = columns};
    return *ARRAY_PUSH(table->indexes) = index;
}

static bool rows_agree(const uint32_t *a, const uint32_t *b, column_set columns)
{
    for (; columns; columns &= columns - 1)
        if (a[__builtin_ctz(columns)] != b[__builtin_ctz(columns)])
            return false;
    return true;
}

bool table_add(struct table *table, const uint32_t *terms)
{
    struct index *key = &table->key;

    for (uint32_t row = index_first(key, terms); row != NO_INDEX; row = key->next.items[row])
        if (rows_agree(table_row(table, row), terms, key->columns))
            return false;
    ARRAY_RESERVE(table->storage, table->storage.count + table->arity);
    memcpy(table->storage.items + table->storage.count, terms, table->arity * sizeof *terms);
    table->storage.count += table->arity;
    table->rows = (struct rows){table->storage.items, table->rows.count + 1};
    index_update(key, table, table->rows.count);
    return true;
}

/* Each item takes at least a byte and nothing recurses, so time and memory follow the size. */
#include "verifier/format/types.h"

#include "verifier/base/iberty.h"
#include "verifier/object/cursor.h"

#include <string.h>

#define UNPLACED_MEMBER UINT64_MAX

/* A node takes two places in `types`: its own, and then that of a pointer to it. */
enum {
    SCALAR_TYPES = 2 * SCALAR_COUNT,
    POINTER_SIZE = 8
};

struct hashed_symbol {
    uint32_t hash, symbol;
};

struct types_reader {
    struct type_table *table;
    struct cursor bytes;
    ARRAY(struct hashed_symbol) symbols; /* by hash */
    uint32_t labels;
    uint32_t first_type, node_count; /* of the block */
    uint64_t next_node;
};

static uint64_t below(struct types_reader *reader, uint64_t number, uint64_t limit)
{
    return number < limit ? number : cursor_fail(&reader->bytes);
}

static uint64_t read_below(struct types_reader *reader, uint64_t limit)
{
    return below(reader, cursor_uleb(&reader->bytes), limit);
}

static bool has_more(const struct types_reader *reader, uint64_t *count)
{
    return (*count)-- && !reader->bytes.failed;
}

static uint32_t resolve(struct types_reader *reader, uint64_t reference)
{
    reference = below(reader, reference, SCALAR_TYPES + 2 * (uint64_t)reader->node_count);
    return reference < SCALAR_TYPES ? reference : reference - SCALAR_TYPES + reader->first_type;
}

static uint32_t read_reference(struct types_reader *reader)
{
    return resolve(reader, cursor_uleb(&reader->bytes));
}

static void add_node(struct type_table *table, struct type_node type)
{
    struct type_node pointer = {
        .kind = SORT_POINTER, .size = POINTER_SIZE, .target = table->types.count};

    *ARRAY_PUSH(table->types) = type;
    *ARRAY_PUSH(table->types) = pointer;
}

static void add_scalars(struct type_table *table)
{
    add_node(table, (struct type_node){.kind = SORT_VOID});
    for (unsigned i = SCALAR_SIGNED; i < SCALAR_FLOAT; i++) {
        bool is_signed = i < SCALAR_UNSIGNED;
        uint64_t size = 1U << (i - (is_signed ? SCALAR_SIGNED : SCALAR_UNSIGNED));

        add_node(table,
                 (struct type_node){.kind = SORT_INTEGER, .size = size, .is_signed = is_signed});
    }
    for (unsigned i = SCALAR_FLOAT; i < SCALAR_X87; i++)
        add_node(table, (struct type_node){.kind = SORT_FLOAT, .size = 2U << (i - SCALAR_FLOAT)});
    add_node(table, (struct type_node){.kind = SORT_X87, .size = 16});
}

static struct span read_members(struct types_reader *reader, uint64_t count)
{
    struct type_table *table = reader->table;
    uint32_t first = table->members.count;

    while (has_more(reader, &count)) {
        struct type_member member = {.offset = UNPLACED_MEMBER, .type = read_reference(reader)};

        if (member.type == MEMBER_IS_PLACED) {
            member.offset = read_below(reader, 8 * TYPE_SIZE_LIMIT);
            member.width = read_below(reader, 8 * TYPE_SIZE_LIMIT);
            member.type = read_reference(reader);
        }
        *ARRAY_PUSH(table->members) = member;
    }
    return (struct span){first, table->members.count - first};
}

static struct type_node read_aggregate(struct types_reader *reader, enum type_sort kind,
                                       uint64_t count)
{
    uint64_t size = read_below(reader, 2 * TYPE_SIZE_LIMIT);
    struct type_node type = {
        .kind = kind, .size = size >> 1, .relies_on_size = size & 1, .label = reader->labels};

    type.tag = cursor_byte(&reader->bytes);
    if (count > 1) {
        type.name_set = cursor_fixed(&reader->bytes, sizeof type.name_set);
        type.name_order = cursor_fixed(&reader->bytes, sizeof type.name_order);
    }
    type.members = read_members(reader, count);
    reader->labels += 1 + type.members.count;
    return type;
}

static struct type_node read_node(struct types_reader *reader)
{
    uint64_t head = cursor_uleb(&reader->bytes), number = head >> FORM_BITS;
    enum node_form kind = head & ((1 << FORM_BITS) - 1);
    struct type_node type = {.kind = SORT_FUNCTION,
                             .is_variadic = kind == FORM_VARIADIC,
                             .is_unprototyped = kind == FORM_UNPROTOTYPED};

    switch (kind) {
    case FORM_POINTER:
        return (struct type_node){
            .kind = SORT_POINTER, .size = POINTER_SIZE, .target = resolve(reader, number)};
    case FORM_ARRAY:
        type =
            (struct type_node){.kind = SORT_ARRAY, .size = below(reader, number, TYPE_SIZE_LIMIT)};
        type.target = read_reference(reader);
        return type;
    case FORM_OPAQUE:
        return (struct type_node){
            .kind = SORT_OPAQUE, .tag = below(reader, number, 256), .label = reader->labels++};
    case FORM_STRUCT:
    case FORM_UNION:
        return read_aggregate(reader, kind == FORM_STRUCT ? SORT_STRUCT : SORT_UNION, number);
    default:
        type.target = read_reference(reader);
        type.members = read_members(reader, number);
        return type;
    }
}

/* A member's type may come later in the block, so this waits for the block's end. */
static void place_members(struct types_reader *reader, const struct type_node *owner)
{
    const struct type_node *types = reader->table->types.items;
    uint64_t end = 0;

    for (uint32_t i = 0; i < owner->members.count; i++) {
        struct type_member *member = &reader->table->members.items[owner->members.first + i];
        const struct type_node *type = &types[member->type];
        uint64_t grain = type->kind == SORT_ARRAY ? types[type->target].size : type->size;

        if (member->offset == UNPLACED_MEMBER) {
            member->offset = below(reader, usual_member_offset(end, grain), 8 * TYPE_SIZE_LIMIT);
            member->width = 8 * type->size;
        }
        end = owner->kind == SORT_STRUCT ? member->offset + member->width : 0;
    }
}

static int hash_order(const void *a, const void *b)
{
    const struct hashed_symbol *left = a, *right = b;

    return (left->hash > right->hash) - (left->hash < right->hash);
}

/* Symbols that share a hash are left without declarations, since those could be either's. */
static void index_symbols(struct types_reader *reader, const struct object *object)
{
    FOR_EACH (symbol, object->symbols) {
        if (symbol->binding == BINDING_LOCAL)
            continue;
        uint32_t hash = types_hash(symbol->name, strcspn(symbol->name, "@"));
        *ARRAY_PUSH(reader->symbols) =
            (struct hashed_symbol){hash >> DECLARATION_FLAG_BITS, symbol - object->symbols.items};
    }
    ARRAY_SORT(reader->symbols, hash_order);
    FOR_EACH (entry, reader->symbols)
        if (entry > reader->symbols.items && entry->hash == entry[-1].hash)
            entry->symbol = entry[-1].symbol = NO_INDEX;
}

static void read_declaration(struct types_reader *reader)
{
    uint32_t word = cursor_fixed(&reader->bytes, sizeof word);
    uint64_t reference =
        word & DECLARATION_NEXT_NODE ? reader->next_node : cursor_uleb(&reader->bytes);
    uint32_t type = resolve(reader, reference), label = reader->labels++;
    const struct hashed_symbol key = {.hash = word >> DECLARATION_FLAG_BITS};
    const struct hashed_symbol *found = ARRAY_SEARCH(reader->symbols, &key, hash_order);

    reader->next_node = next_node_after(reader->next_node, reference);
    if (found && found->symbol != NO_INDEX)
        *ARRAY_PUSH(reader->table->declarations) =
            (struct declaration){found->symbol, type, label, word & (DECLARATION_NEXT_NODE - 1)};
}

static void read_block(struct types_reader *reader)
{
    struct type_table *table = reader->table;
    struct type_block block = {reader->bytes.next, .size = cursor_left(&reader->bytes)};

    reader->next_node = SCALAR_TYPES;
    reader->first_type = table->types.count;
    reader->node_count = read_below(reader, cursor_left(&reader->bytes));
    for (uint64_t count = reader->node_count; has_more(reader, &count);)
        add_node(table, read_node(reader));
    for (uint32_t i = reader->first_type; i < table->types.count && !reader->bytes.failed; i++)
        place_members(reader, &table->types.items[i]);
    while (cursor_left(&reader->bytes))
        read_declaration(reader);
    block.end_label = reader->labels;
    *ARRAY_PUSH(table->blocks) = block;
}

static bool read_section(struct types_reader *reader, const struct section *section,
                         struct error *error)
{
    for (struct cursor rest = cursor_over(section->bytes, section->size); cursor_left(&rest);) {
        unsigned version = cursor_byte(&rest);

        if (version != TYPES_VERSION)
            return fail(error, TYPES_SECTION " has version %u, and this certify reads %d", version,
                        TYPES_VERSION);
        reader->bytes = cursor_take(&rest, cursor_uleb(&rest));
        read_block(reader);
        if (reader->bytes.failed)
            return fail(error, TYPES_SECTION " is cut short, or has a value that is out of range");
    }
    return true;
}

static int weakness(const struct declaration *declaration)
{
    return declaration->flags & DECLARATION_DEFINES ? !!(declaration->flags & DECLARATION_YIELDS)
                                                    : 2;
}

static int symbol_order(const void *a, const void *b)
{
    const struct declaration *left = a, *right = b;

    return (left->symbol > right->symbol) - (left->symbol < right->symbol);
}

static int declaration_order(const void *a, const void *b)
{
    const struct declaration *left = a, *right = b;

    if (left->symbol != right->symbol)
        return symbol_order(a, b);
    if (weakness(left) != weakness(right))
        return weakness(left) - weakness(right);
    return (left->label > right->label) - (left->label < right->label);
}

bool types_read(const struct object *object, struct type_table *table, struct error *error)
{
    struct types_reader reader = {.table = table};
    uint64_t size = 0;
    bool read = true;

    *table = (struct type_table){0};
    FOR_EACH (section, object->sections) {
        if (!read || !section->bytes || strcmp(section->name, TYPES_SECTION) != 0)
            continue;
        if (!table->types.count) {
            add_scalars(table);
            index_symbols(&reader, object);
        }
        size += section->size;
        read = size <= TYPES_SIZE_LIMIT
                   ? read_section(&reader, section, error)
                   : fail(error, TYPES_SECTION " is past the limit of %d bytes", TYPES_SIZE_LIMIT);
    }
    ARRAY_FREE(reader.symbols);
    if (!read)
        types_free(table);
    ARRAY_SORT(table->declarations, declaration_order);
    return read;
}

void types_free(struct type_table *table)
{
    ARRAY_FREE(table->types);
    ARRAY_FREE(table->members);
    ARRAY_FREE(table->declarations);
    ARRAY_FREE(table->blocks);
}

const struct declaration *types_find(const struct type_table *table, uint32_t symbol)
{
    const struct declaration *likely = types_likely(table, symbol);
    uint32_t low = 0, high = table->declarations.count;

    if (likely && likely->symbol == symbol &&
        (likely == table->declarations.items || likely[-1].symbol != symbol))
        return likely;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (table->declarations.items[middle].symbol < symbol)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->declarations.count && table->declarations.items[low].symbol == symbol
               ? &table->declarations.items[low]
               : NULL;
}

/* An array is its count and its items as they lie in memory. One function codes in both directions,
   so the two cannot differ. */
#include "verifier/cache/encoding.h"

#include "verifier/base/iberty.h"

#include <string.h>

/* Every member, in order. LIST names the function that codes the pointers in one item. */

#define CERTIFICATE_MEMBERS(LIST, VALUE) \
    LIST(records, no_pointers)           \
    LIST(signatures, no_pointers)        \
    LIST(functions, no_pointers)         \
    LIST(sites, no_pointers)             \
    LIST(imports, no_pointers)           \
    LIST(statements, no_pointers)        \
    LIST(objects, no_pointers)           \
    LIST(labels, no_pointers)            \
    LIST(places, no_pointers)            \
    LIST(targets, no_pointers)

#define TYPE_TABLE_MEMBERS(LIST, VALUE) \
    LIST(types, no_pointers)            \
    LIST(members, no_pointers)          \
    LIST(declarations, no_pointers)

#define INTERFACE_MEMBERS(LIST, VALUE) \
    LIST(functions, code_function)     \
    LIST(findings, code_finding)       \
    LIST(calls, code_call)             \
    LIST(accesses, no_pointers)        \
    LIST(call_sites, no_pointers)      \
    LIST(stores, no_pointers)          \
    LIST(values, no_pointers)          \
    LIST(references, no_pointers)      \
    LIST(instructions, no_pointers)    \
    LIST(system_calls, no_pointers)    \
    LIST(open, no_pointers)            \
    VALUE(proved)                      \
    VALUE(instruction_count)

#define OBJECT_MEMBERS(LIST, VALUE) \
    LIST(sections, code_section)    \
    LIST(symbols, code_symbol)      \
    VALUE(lto_bytecode)             \
    VALUE(executable_stack)

struct coder {
    byte_list *out; /* NULL when decoding */
    struct cursor in;
    bool failed;
    const struct input *file;
    struct cursor names; /* those that have not been handed out */
    const struct certificate *certificate;
};

/* Yields NULL on failure. */
static uint8_t *append(struct coder *coder, size_t size)
{
    byte_list *out = coder->out;

    coder->failed |= size > ENCODING_SIZE_LIMIT - out->count;
    if (coder->failed)
        return NULL;
    ARRAY_RESERVE(*out, out->count + size);
    out->count += size;
    return out->items + out->count - size;
}

static void put(struct coder *coder, const void *bytes, size_t size)
{
    uint8_t *room = append(coder, size);

    if (room && size)
        memcpy(room, bytes, size);
}

/* Yields NULL on failure. */
static const uint8_t *take(struct coder *coder, size_t size)
{
    const uint8_t *bytes = cursor_take(&coder->in, size).next;

    coder->failed |= coder->in.failed;
    return coder->failed ? NULL : bytes;
}

static void code_value(struct coder *coder, void *value, size_t size)
{
    const uint8_t *bytes = coder->out ? NULL : take(coder, size);

    if (coder->out)
        put(coder, value, size);
    else if (bytes)
        memcpy(value, bytes, size);
}

/* Pads to where an array may start. */
static void code_padding(struct coder *coder)
{
    static const uint8_t zeros[ENCODING_ALIGNMENT];

    if (coder->out)
        put(coder, zeros, -coder->out->count % ENCODING_ALIGNMENT);
    else
        take(coder, -(uintptr_t)coder->in.next % ENCODING_ALIGNMENT);
}

/* NULL if there are none. */
static void *take_items(struct coder *coder, uint32_t *count, size_t item_size)
{
    const uint8_t *bytes = take(coder, *count * item_size);

    if (!bytes)
        *count = 0;
    return *count ? (void *)bytes : NULL;
}

/* Only the linter and the fuzzers are built with clang. */
#ifdef __clang__
#define __builtin_clear_padding(item) /* NOLINT(bugprone-reserved-identifier) */
#endif

/* What `code_pointers` appends comes after all the items. */
#define CODE_ARRAY(array, code_pointers)                                             \
    do {                                                                             \
        __typeof__(*(array).items) item;                                             \
        uint32_t count = coder->out ? (array).count : 0;                             \
        code_value(coder, &count, sizeof count);                                     \
        code_padding(coder);                                                         \
        if (!coder->out) {                                                           \
            (array).items = take_items(coder, &count, sizeof item);                  \
            (array).count = (array).capacity = count;                                \
            for (uint32_t i = 0; i < count; i++)                                     \
                code_pointers(coder, &(array).items[i]);                             \
            break;                                                                   \
        }                                                                            \
        size_t first = coder->out->count;                                            \
        append(coder, count * sizeof item);                                          \
        for (uint32_t i = 0; i < count && !coder->failed; i++) {                     \
            item = (array).items[i];                                                 \
            code_pointers(coder, &item);                                             \
            __builtin_clear_padding(&item);                                          \
            memcpy(coder->out->items + first + i * sizeof item, &item, sizeof item); \
        }                                                                            \
    } while (0)

#define CODE_LIST(member, code_pointers) CODE_ARRAY(whole->member, code_pointers);
#define CODE_VALUE(member) code_value(coder, &whole->member, sizeof whole->member);

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a declarator. */
#define DECLARE(member, ...) __typeof__(whole->member) member;
#define REQUIRE_ALL_LISTED(members, ...)                                                    \
    _Static_assert(sizeof *whole == sizeof(struct {members(DECLARE, DECLARE) __VA_ARGS__}), \
                   "add the new member to " #members)
/* NOLINTEND(bugprone-macro-parentheses) */

static void no_pointers(struct coder *coder, const void *item)
{
    (void)coder;
    (void)item;
}

/* In an encoded item a pointer's field holds a number, which is 0 for NULL. */
static void *as_pointer(uintptr_t number)
{
    return (void *)number; /* NOLINT(performance-no-int-to-ptr) */
}

static void code_signature(struct coder *coder, const struct signature **signature)
{
    const struct signature *first = coder->certificate->signatures.items;
    uintptr_t count = coder->certificate->signatures.count, number = (uintptr_t)*signature;

    if (coder->out) {
        number =
            *signature == &signature_unknown ? count : (number - (uintptr_t)first) / sizeof *first;
        coder->failed |= number >= count && *signature != &signature_unknown;
        *signature = as_pointer(number);
    } else {
        coder->failed |= number > count;
        *signature = number < count ? &first[number] : &signature_unknown;
    }
}

static void code_function(struct coder *coder, struct checked_function *function)
{
    code_signature(coder, &function->signature);
}

static void code_call(struct coder *coder, struct call_obligation *call)
{
    code_signature(coder, &call->signature);
}

static void code_finding(struct coder *coder, struct code_finding *finding)
{
    if (!finding->note)
        return;
    if (coder->out) {
        size_t size = strlen(finding->note) + 1;

        put(coder, finding->note, size);
        finding->note = as_pointer(size);
    } else {
        size_t size = (uintptr_t)finding->note;

        finding->note = (char *)take(coder, size);
        coder->failed |= finding->note && strnlen(finding->note, size) != size - 1;
    }
}

static void code_type_table(struct coder *coder, struct type_table *whole)
{
    REQUIRE_ALL_LISTED(TYPE_TABLE_MEMBERS, DECLARE(blocks));
    TYPE_TABLE_MEMBERS(CODE_LIST, CODE_VALUE)
}

static void code_certificate(struct coder *coder, struct certificate *whole)
{
    REQUIRE_ALL_LISTED(CERTIFICATE_MEMBERS, DECLARE(types));
    CERTIFICATE_MEMBERS(CODE_LIST, CODE_VALUE)
    code_type_table(coder, &whole->types);
    coder->certificate = whole;
}

static void code_interface(struct coder *coder, struct interface *whole)
{
    REQUIRE_ALL_LISTED(INTERFACE_MEMBERS);
    INTERFACE_MEMBERS(CODE_LIST, CODE_VALUE)
}

bool encode_interface(const struct certificate *certificate, const struct interface *interface,
                      byte_list *encoded)
{
    struct coder coder = {.out = encoded};

    code_certificate(&coder, (struct certificate *)certificate);
    code_interface(&coder, (struct interface *)interface);
    return !coder.failed;
}

bool decode_interface(struct cursor *encoded, struct certificate *certificate,
                      struct interface *interface)
{
    struct coder coder = {.in = *encoded};

    *certificate = (struct certificate){0};
    *interface = (struct interface){0};
    code_certificate(&coder, certificate);
    code_interface(&coder, interface);
    *encoded = coder.in;
    if (coder.failed) {
        *certificate = (struct certificate){0};
        *interface = (struct interface){0};
    }
    return !coder.failed;
}

/* An object's names come first, in one block, in the order in which its items use them. */
static void put_names(struct coder *coder, const struct object *object)
{
    size_t start = coder->out->count;
    uint32_t size = 0;

    put(coder, &size, sizeof size);
    FOR_EACH (section, object->sections) {
        put(coder, section->name, strlen(section->name) + 1);
        if (section->group)
            put(coder, section->group, strlen(section->group) + 1);
    }
    FOR_EACH (symbol, object->symbols)
        if (!coder->failed)
            put(coder, symbol->name, strlen(symbol->name) + 1);
    size = coder->out->count - start - sizeof size;
    if (!coder->failed)
        memcpy(coder->out->items + start, &size, sizeof size);
}

static void code_name(struct coder *coder, const char **name)
{
    if (coder->out) {
        *name = as_pointer(strlen(*name) + 1);
        return;
    }
    struct cursor text = cursor_take(&coder->names, (uintptr_t)*name);

    coder->failed |= !cursor_left(&text) || text.end[-1] != '\0';
    *name = coder->failed ? "" : (const char *)text.next;
}

static void code_section_bytes(struct coder *coder, struct section *section)
{
    const struct input *file = coder->file;

    if (!file) {
        put(coder, section->bytes, section->size);
        section->bytes = as_pointer(1);
    } else if (coder->out) {
        section->bytes = as_pointer(section->bytes - file->bytes + 1);
    } else {
        uintptr_t offset = (uintptr_t)section->bytes - 1;

        coder->failed |= offset > file->size || section->size > file->size - offset;
        section->bytes = coder->failed ? NULL : file->bytes + offset;
    }
}

static void code_section(struct coder *coder, struct section *section)
{
    code_name(coder, &section->name);
    if (section->group)
        code_name(coder, &section->group);
    if (section->bytes)
        code_section_bytes(coder, section);
    CODE_ARRAY(section->relocations, no_pointers);
    if (coder->out)
        memset(&section->relocations, 0, sizeof section->relocations);
}

static void code_symbol(struct coder *coder, struct symbol *symbol)
{
    code_name(coder, &symbol->name);
}

static void code_object(struct coder *coder, struct object *whole)
{
    REQUIRE_ALL_LISTED(OBJECT_MEMBERS, DECLARE(storage));
    OBJECT_MEMBERS(CODE_LIST, CODE_VALUE)
}

bool encode_object(const struct object *object, const struct input *file, byte_list *encoded)
{
    struct coder coder = {.out = encoded, .file = file};

    put_names(&coder, object);
    code_object(&coder, (struct object *)object);
    return !coder.failed;
}

bool decode_object(struct cursor *encoded, const struct input *file, struct object *object)
{
    struct coder coder = {.in = *encoded, .file = file};
    uint32_t size = 0;

    code_value(&coder, &size, sizeof size);
    coder.names = cursor_take(&coder.in, size);
    object_restore(object, file);
    code_object(&coder, object);
    *encoded = coder.in;
    if (coder.failed)
        object_free(object);
    return !coder.failed;
}

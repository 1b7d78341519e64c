/* Builds C's types from declarations, and knows the widths of the integer ones. */
#include "policylang/reader.h"

#include <string.h>

enum {
    MAX_SPECIFIERS_LENGTH = 64 /* before the last word of a type's name */
};

struct c_type *reader_specify(struct reader *reader, struct c_type *type, struct word specifier)
{
    if (!type->name) {
        type->name = specifier.text;
    } else if (strlen(type->name) > MAX_SPECIFIERS_LENGTH) {
        reader_mistake(reader, specifier.place, "the type has too many words");
    } else {
        char *name =
            policy_allocate(reader->policy, strlen(type->name) + strlen(specifier.text) + 2);
        stpcpy(stpcpy(stpcpy(name, type->name), " "), specifier.text);
        type->name = name;
    }
    return type;
}

struct c_type *c_type_qualify(struct c_type *type, struct word qualifier)
{
    type->is_const |= strcmp(qualifier.text, "const") == 0;
    return type;
}

static bool is_lone_void(c_parameter_list parameters)
{
    return parameters.count == 1 && parameters.items[0].type->kind == C_TYPE_NAMED &&
           strcmp(parameters.items[0].type->name, "void") == 0;
}

struct declarator reader_derive(struct reader *reader, struct declarator declarator,
                                enum c_type_kind kind, struct c_type *derivation)
{
    if (++declarator.depth > EXPRESSION_MAX_DEPTH) {
        reader_mistake(reader, reader->draft.statement.place,
                       "a type nests too deeply: the limit is %d", EXPRESSION_MAX_DEPTH);
        return declarator;
    }
    derivation->kind = kind;
    if (is_lone_void(derivation->parameters))
        derivation->parameters.count = 0;
    if (declarator.last)
        declarator.last->target = derivation;
    else
        declarator.type = derivation;
    declarator.last = derivation;
    return declarator;
}

struct c_parameter declarator_finish(struct declarator declarator, const struct c_type *base)
{
    if (declarator.last)
        declarator.last->target = base;
    return (struct c_parameter){declarator.name, declarator.last ? declarator.type : base};
}

/* The typedefs that ISO C and the psABI fix. */
static const struct {
    const char *name;
    struct c_integer integer;
} typedefs[] = {{"size_t", {64, true}},    {"ssize_t", {64, false}},  {"ptrdiff_t", {64, false}},
                {"uintptr_t", {64, true}}, {"intptr_t", {64, false}}, {"uintmax_t", {64, true}},
                {"intmax_t", {64, false}}, {"wchar_t", {32, false}},  {"uint8_t", {8, true}},
                {"int8_t", {8, false}},    {"uint16_t", {16, true}},  {"int16_t", {16, false}},
                {"uint32_t", {32, true}},  {"int32_t", {32, false}},  {"uint64_t", {64, true}},
                {"int64_t", {64, false}}};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

struct c_integer c_type_integer(const struct c_type *type)
{
    struct c_integer integer = {32, false};

    if (type->kind != C_TYPE_NAMED)
        return (struct c_integer){0};
    for (size_t i = 0; i < COUNT_OF(typedefs); i++)
        if (strcmp(type->name, typedefs[i].name) == 0)
            return typedefs[i].integer;
    for (const char *word = type->name; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (is_word(word, length, "unsigned"))
            integer.is_unsigned = true;
        else if (is_word(word, length, "char"))
            integer.bits = 8;
        else if (is_word(word, length, "short"))
            integer.bits = 16;
        else if (is_word(word, length, "long"))
            integer.bits = 64;
        else if (!is_word(word, length, "int") && !is_word(word, length, "signed"))
            return (struct c_integer){0};
        word += length;
    }
    return integer;
}

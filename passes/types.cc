/* A type is hashed as text: its C spelling without typedefs, and then the layout of each structure
   that it passes by value. Behind a pointer a structure is only its tag, since another unit may
   know no more. The text has a fixed size, and that bounds the work on deep types. */
#include "passes/types.h"

#include "passes/facts.h"

#include <md5.h>

enum {
    SPELLING_LIMIT = 512,
    TEXT_LIMIT = 2048,
    DEPTH_LIMIT = 24
};

struct text {
    char bytes[TEXT_LIMIT + 1];
    size_t length, limit;
    unsigned depth;
    bool for_people; /* and not to be hashed */
};

static hash_map<int_hash<int, -1>, uint64_t> hash_by_uid;
static hash_set<int_hash<uint64_t, 0>> spelled;

static void append(text *out, const char *piece)
{
    size_t length = MIN(strlen(piece), out->limit - out->length);

    memcpy(out->bytes + out->length, piece, length);
    out->length += length;
    out->bytes[out->length] = '\0';
}

static void append_number(text *out, HOST_WIDE_INT number)
{
    char digits[24];

    snprintf(digits, sizeof digits, HOST_WIDE_INT_PRINT_DEC, number);
    append(out, digits);
}

static void append_word(text *out, const char *word)
{
    if (out->length && (ISIDNUM(out->bytes[out->length - 1]) || out->bytes[out->length - 1] == ')'))
        append(out, " ");
    append(out, word);
}

static bool is_full(const text *out)
{
    return out->length == out->limit || out->depth >= DEPTH_LIMIT;
}

static const char *name_of(tree type)
{
    tree name = TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(type));

    return name ? IDENTIFIER_POINTER(name) : NULL;
}

static void spell(text *out, tree type);

static void spell_qualifiers(text *out, tree type)
{
    if (FUNC_OR_METHOD_TYPE_P(type))
        return;
    if (TYPE_READONLY(type))
        append_word(out, "const");
    if (TYPE_VOLATILE(type))
        append_word(out, "volatile");
    if (TYPE_ATOMIC(type))
        append_word(out, "_Atomic");
}

/* An enumeration is compatible with the integer type that holds it. */
static tree standard_integer(tree type)
{
    for (int kind = itk_signed_char; kind <= itk_unsigned_long; kind++)
        if (TYPE_PRECISION(integer_types[kind]) == TYPE_PRECISION(type) &&
            TYPE_UNSIGNED(integer_types[kind]) == TYPE_UNSIGNED(type))
            return integer_types[kind];
    return type;
}

static void spell_specifier(text *out, tree type)
{
    spell_qualifiers(out, type);
    if (TREE_CODE(type) == ENUMERAL_TYPE && !(out->for_people && name_of(type)))
        type = standard_integer(type);
    if (TREE_CODE(type) == ENUMERAL_TYPE && name_of(type)) {
        append_word(out, "enum");
        append_word(out, name_of(type));
    } else if (out->for_people && !name_of(type) && TYPE_IDENTIFIER(type)) {
        append_word(out, IDENTIFIER_POINTER(TYPE_IDENTIFIER(type)));
    } else if (RECORD_OR_UNION_TYPE_P(type)) {
        append_word(out, TREE_CODE(type) == RECORD_TYPE ? "struct" : "union");
        append_word(out, name_of(type) ? name_of(type) : "{...}");
    } else if (TREE_CODE(type) == COMPLEX_TYPE) {
        append_word(out, "_Complex");
        spell_specifier(out, TREE_TYPE(type));
    } else if (VECTOR_TYPE_P(type)) {
        spell_specifier(out, TYPE_MAIN_VARIANT(TREE_TYPE(type)));
        append_word(out, "__attribute__((vector_size(");
        append_number(out, int_size_in_bytes(type));
        append(out, ")))");
    } else {
        append_word(out, name_of(type) ? name_of(type) : GET_MODE_NAME(TYPE_MODE(type)));
    }
}

static bool has_suffix(tree type)
{
    return TREE_CODE(type) == ARRAY_TYPE || FUNC_OR_METHOD_TYPE_P(type);
}

/* The part of a declaration that comes before the name. */
static void spell_prefix(text *out, tree type)
{
    if (is_full(out)) {
        append_word(out, "...");
        return;
    }
    out->depth++;
    if (POINTER_TYPE_P(type)) {
        spell_prefix(out, TREE_TYPE(type));
        append_word(out, has_suffix(TREE_TYPE(type)) ? "(*" : "*");
        spell_qualifiers(out, type);
    } else if (has_suffix(type)) {
        spell_prefix(out, TREE_TYPE(type));
    } else {
        spell_specifier(out, type);
    }
    out->depth--;
}

static void spell_parameters(text *out, const vec<tree> &parameters, const char *if_none,
                             bool variadic)
{
    append(out, "(");
    for (unsigned i = 0; i < parameters.length() && !is_full(out); i++) {
        append(out, i ? ", " : "");
        spell(out, TYPE_MAIN_VARIANT(parameters[i]));
    }
    append(out, parameters.is_empty() ? if_none : "");
    append(out, variadic ? ", ...)" : ")");
}

void list_parameters(tree function, vec<tree> *parameters)
{
    if (!TYPE_P(function)) {
        for (tree link = DECL_ARGUMENTS(function); link; link = DECL_CHAIN(link))
            parameters->safe_push(DECL_ARG_TYPE(link));
        return;
    }
    for (tree link = TYPE_ARG_TYPES(function); link; link = TREE_CHAIN(link))
        if (!VOID_TYPE_P(TREE_VALUE(link)))
            parameters->safe_push(TREE_VALUE(link));
}

/* The part after the name. An array's bound is not hashed, since a declaration may omit it. */
static void spell_suffix(text *out, tree type)
{
    if (is_full(out) || !(POINTER_TYPE_P(type) || has_suffix(type)))
        return;
    out->depth++;
    if (POINTER_TYPE_P(type)) {
        append(out, has_suffix(TREE_TYPE(type)) ? ")" : "");
    } else if (TREE_CODE(type) == ARRAY_TYPE) {
        HOST_WIDE_INT size = int_size_in_bytes(type), each = int_size_in_bytes(TREE_TYPE(type));

        append(out, "[");
        if (out->for_people && size > 0 && each > 0)
            append_number(out, size / each);
        append(out, "]");
    } else {
        auto_vec<tree, 8> parameters;

        list_parameters(type, &parameters);
        spell_parameters(out, parameters, prototype_p(type) ? "void" : "", stdarg_p(type));
    }
    spell_suffix(out, TREE_TYPE(type));
    out->depth--;
}

static void spell(text *out, tree type)
{
    spell_prefix(out, type);
    spell_suffix(out, type);
}

const char *spell_declaration(tree type, const char *name)
{
    static text out;

    out.length = out.depth = 0;
    out.limit = SPELLING_LIMIT;
    out.for_people = true;
    spell_prefix(&out, type);
    if (*name)
        append_word(&out, name);
    spell_suffix(&out, type);
    return out.bytes;
}

static void describe_layout(text *out, tree type)
{
    type = strip_array_types(type);
    if (!RECORD_OR_UNION_TYPE_P(type))
        return;
    out->depth++;
    append(out, "{");
    for (tree field = TYPE_FIELDS(type); field && !is_full(out); field = DECL_CHAIN(field)) {
        if (TREE_CODE(field) != FIELD_DECL)
            continue;
        spell(out, DECL_BIT_FIELD_TYPE(field) ? DECL_BIT_FIELD_TYPE(field) : TREE_TYPE(field));
        describe_layout(out, TREE_TYPE(field));
        append(out, ":");
        append_number(out, tree_fits_shwi_p(DECL_SIZE(field)) ? tree_to_shwi(DECL_SIZE(field)) : 0);
        append(out, ";");
    }
    append(out, "}");
    append_number(out, int_size_in_bytes(type));
    out->depth--;
}

static uint64_t hash_text(const text *text)
{
    uint64_t digest[2];

    md5_buffer(text->bytes, text->length, digest);
    return digest[0] ? digest[0] : 1;
}

static uint64_t hash_function(tree type, const vec<tree> &parameters, bool parameters_known)
{
    tree result = TYPE_MAIN_VARIANT(TREE_TYPE(type));
    text out;

    out.length = out.depth = 0;
    out.limit = SPELLING_LIMIT;
    out.for_people = false;
    spell_prefix(&out, result);
    append_word(&out, "");
    spell_parameters(&out, parameters, parameters_known ? "void" : "", stdarg_p(type));
    spell_suffix(&out, result);

    int spelling_length = out.length;

    out.limit = TEXT_LIMIT;
    describe_layout(&out, result);
    for (tree parameter : parameters)
        describe_layout(&out, parameter);

    uint64_t hash = hash_text(&out);

    if (!spelled.add(hash))
        fact_type(hash, out.bytes, spelling_length);
    return hash;
}

uint64_t function_type_hash(tree type)
{
    bool existed;
    uint64_t &hash = hash_by_uid.get_or_insert(TYPE_UID(type), &existed);

    if (!existed) {
        auto_vec<tree, 8> parameters;

        list_parameters(type, &parameters);
        hash = hash_function(type, parameters, prototype_p(type));
    }
    return hash;
}

uint64_t definition_type_hash(tree function)
{
    auto_vec<tree, 8> parameters;

    if (prototype_p(TREE_TYPE(function)))
        return function_type_hash(TREE_TYPE(function));
    list_parameters(function, &parameters);
    return hash_function(TREE_TYPE(function), parameters, true);
}

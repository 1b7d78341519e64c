/* A type gets its number when it is first mentioned and is written in its turn, so nothing here
   recurses, however deep the types are. */
#include "passes/layouts.h"

#include "passes/facts.h"
#include "passes/layouts-uses.h"
#include "passes/types.h"
#include "verifier/format/types-layout.h"

/* Small types are described whole. In large ones, what the unit does not use is not worth its
 * bytes. */
enum {
    GENEROUS_BYTES = 64,  /* of the block, for the structures that parameters point to */
    GENEROUS_MEMBERS = 6, /* of a structure, for what its members hold */
    SMALL_STRUCTURE = 16  /* bytes */
};

typedef auto_vec<char> byte_list;

struct node {
    tree type; /* or a function that is defined in the old style */
    bool is_opaque;
};

struct writer {
    auto_vec<node> nodes;
    hash_map<int_hash<uintptr_t, 0>, unsigned> numbers;
    byte_list bytes, labels;
    uint64_t next_node = SCALAR_COUNT << 1;
    bool is_thrifty = false; /* in the node that is being written */
};

static void put_bytes(byte_list *out, const void *bytes, size_t size)
{
    unsigned length = out->length();

    out->safe_grow(length + size);
    memcpy(out->address() + length, bytes, size);
}

static void put_text(byte_list *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

static void put_number(byte_list *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        out->safe_push(number | 0x80);
    out->safe_push(number);
}

static uint64_t hash_name(const char *name)
{
    return types_hash(name, strcspn(name, "@"));
}

static const char *name_of(tree declaration)
{
    return DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration)) : "";
}

/* Labels. The caller has written the first field. */

static const char own_name[] = {LABEL_OWN_NAME, '\0'};

static void finish_label(writer *out, tree type, const char *name, tree declaration)
{
    expanded_location place =
        expand_location(declaration ? DECL_SOURCE_LOCATION(declaration) : UNKNOWN_LOCATION);

    out->labels.safe_push(LABEL_FIELD_SEPARATOR);
    put_text(&out->labels, spell_declaration(type, name));
    if (place.file && place.line) {
        char line[16];

        out->labels.safe_push(LABEL_FIELD_SEPARATOR);
        for (const char *next = lbasename(place.file); *next; next++)
            out->labels.safe_push(ISCNTRL(*next) ? '?' : *next);
        put_bytes(&out->labels, line, snprintf(line, sizeof line, ":%d", place.line));
    }
    out->labels.safe_push(LABEL_SEPARATOR);
}

/* Returns the hash of the tag. */
static uint8_t label_aggregate(writer *out, tree type)
{
    tree tag = TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(type));

    put_text(&out->labels, tag ? IDENTIFIER_POINTER(tag) : "");
    finish_label(out, type, "", TYPE_STUB_DECL(TYPE_MAIN_VARIANT(type)));
    return tag ? hash_name(IDENTIFIER_POINTER(tag)) % 255 + 1 : 0;
}

/* References */

static uint64_t size_of(tree type)
{
    uint64_t size = FUNC_OR_METHOD_TYPE_P(type) ? 0 : int_size_in_bytes(type);

    return size < TYPE_SIZE_LIMIT ? size : 0;
}

static bool has_elements(tree type)
{
    return TREE_CODE(type) == ARRAY_TYPE || TREE_CODE(type) == COMPLEX_TYPE || VECTOR_TYPE_P(type);
}

static scalar scalar_of(tree type)
{
    int order = exact_log2(size_of(type));

    if (INTEGRAL_TYPE_P(type) && IN_RANGE(order, 0, 4))
        return scalar((TYPE_UNSIGNED(type) ? SCALAR_UNSIGNED : SCALAR_SIGNED) + order);
    if (SCALAR_FLOAT_TYPE_P(type) && IN_RANGE(order, 1, 4))
        return TYPE_MODE(type) == XFmode ? SCALAR_X87 : scalar(SCALAR_FLOAT + order - 1);
    return SCALAR_VOID;
}

static uintptr_t key_of(node named)
{
    tree type = TYPE_P(named.type) ? TYPE_MAIN_VARIANT(named.type) : named.type;

    return (uintptr_t)type | named.is_opaque;
}

static uint64_t node_reference(writer *out, node wanted)
{
    bool existed;
    unsigned &number = out->numbers.get_or_insert(key_of(wanted), &existed);

    if (!existed) {
        number = SCALAR_COUNT + out->nodes.length();
        out->nodes.safe_push(wanted);
    }
    return (uint64_t)number << 1;
}

static uint64_t plain_reference(writer *out, tree type)
{
    if (RECORD_OR_UNION_TYPE_P(type))
        return node_reference(out, {type, !COMPLETE_TYPE_P(type)});
    if (POINTER_TYPE_P(type) || has_elements(type) || FUNC_OR_METHOD_TYPE_P(type))
        return node_reference(out, {type, false});
    return scalar_of(type) << 1;
}

/* One member that nothing uses is how a header fills in a type that it means to hide. */
static bool is_as_good_as_opaque(writer *out, tree type)
{
    if (!RECORD_OR_UNION_TYPE_P(type) || layout_is_used(type))
        return false;
    if (!TYPE_FIELDS(type) || !DECL_CHAIN(TYPE_FIELDS(type)))
        return !layout_size_is_used(type);
    return out->is_thrifty && !out->numbers.get(key_of({type, false}));
}

static uint64_t reference(writer *out, tree type)
{
    if (!POINTER_TYPE_P(type))
        return plain_reference(out, type);
    type = TREE_TYPE(type);
    return 1 | (is_as_good_as_opaque(out, type) ? node_reference(out, {type, true})
                                                : plain_reference(out, type));
}

/* Nodes */

static void put_head(writer *out, node_form kind, uint64_t number)
{
    put_number(&out->bytes, number << FORM_BITS | kind);
}

/* A transparent union stands for any of its members. */
static tree passed_as(tree type)
{
    if (!RECORD_OR_UNION_TYPE_P(type) || !TYPE_TRANSPARENT_AGGR(type))
        return type;
    type = TREE_TYPE(first_field(type));
    return POINTER_TYPE_P(type) ? ptr_type_node : type;
}

static void write_function(writer *out, tree function)
{
    tree type = TYPE_P(function) ? function : TREE_TYPE(function);
    bool is_known = !TYPE_P(function) || prototype_p(type);
    auto_vec<tree, 8> parameters;

    list_parameters(function, &parameters);
    put_head(out,
             !is_known        ? FORM_UNPROTOTYPED
             : stdarg_p(type) ? FORM_VARIADIC
                              : FORM_FUNCTION,
             parameters.length());
    put_number(&out->bytes, reference(out, TREE_TYPE(type)));
    for (tree parameter : parameters) {
        uint64_t passed = reference(out, passed_as(parameter));

        put_number(&out->bytes, passed ? passed : SCALAR_UNSIGNED << 1);
    }
}

static uint64_t member_reference(writer *out, tree field, tree type, uint64_t *known_size)
{
    if (out->is_thrifty && !layout_member_is_used(field)) {
        if (POINTER_TYPE_P(type))
            return reference(out, ptr_type_node);
        if (RECORD_OR_UNION_TYPE_P(type) && size_of(type) > SMALL_STRUCTURE) {
            *known_size = 0;
            return node_reference(out, {type, true});
        }
    }
    return reference(out, type);
}

/* Returns where it ends. */
static uint64_t write_member(writer *out, tree field, uint64_t previous_end)
{
    tree type = DECL_BIT_FIELD_TYPE(field) ? DECL_BIT_FIELD_TYPE(field) : TREE_TYPE(field);
    uint64_t offset = int_bit_position(field), size = size_of(type);
    uint64_t member = member_reference(out, field, type, &size);
    uint64_t width = tree_fits_uhwi_p(DECL_SIZE(field)) ? tree_to_uhwi(DECL_SIZE(field)) : 0;
    uint64_t grain = size_of(has_elements(type) ? TREE_TYPE(type) : type);

    if (offset != usual_member_offset(previous_end, grain) || width != 8 * size ||
        member == MEMBER_IS_PLACED) {
        put_number(&out->bytes, MEMBER_IS_PLACED);
        put_number(&out->bytes, offset);
        put_number(&out->bytes, width);
    }
    put_number(&out->bytes, member);
    put_text(&out->labels, name_of(field));
    finish_label(out, type, DECL_NAME(field) ? own_name : "", NULL_TREE);
    return offset + width;
}

static void write_aggregate(writer *out, tree type)
{
    bool is_struct = TREE_CODE(type) == RECORD_TYPE;
    auto_vec<tree, 32> fields;
    uint64_t set = 0, order = 0, end = 0;

    /* A bit-field with no name is padding. A type with no size has no fixed offsets. */
    for (tree field = TYPE_FIELDS(type); field && size_of(type); field = DECL_CHAIN(field)) {
        if (TREE_CODE(field) != FIELD_DECL || (DECL_BIT_FIELD_TYPE(field) && !DECL_NAME(field)))
            continue;
        fields.safe_push(field);
        set += hash_name(name_of(field));
        order += set;
    }
    put_head(out, is_struct ? FORM_STRUCT : FORM_UNION, fields.length());
    put_number(&out->bytes, size_of(type) << 1 | layout_size_is_used(type));
    out->bytes.safe_push(label_aggregate(out, type));
    if (fields.length() > 1) {
        put_bytes(&out->bytes, &set, sizeof(uint16_t));
        put_bytes(&out->bytes, &order, sizeof(uint16_t));
    }
    out->is_thrifty = fields.length() > GENEROUS_MEMBERS;
    for (tree field : fields)
        end = write_member(out, field, is_struct ? end : 0);
}

static void write_node(writer *out, node next)
{
    tree type = next.type;

    out->is_thrifty = out->bytes.length() >= GENEROUS_BYTES;
    if (next.is_opaque) {
        put_head(out, FORM_OPAQUE, label_aggregate(out, type));
    } else if (POINTER_TYPE_P(type)) {
        put_head(out, FORM_POINTER, reference(out, type) & ~1);
    } else if (has_elements(type)) {
        put_head(out, FORM_ARRAY, size_of(type));
        put_number(&out->bytes, reference(out, TREE_TYPE(type)));
    } else if (RECORD_OR_UNION_TYPE_P(type)) {
        write_aggregate(out, type);
    } else {
        write_function(out, type);
    }
}

/* Declarations */

static bool defines(const symtab_node *symbol)
{
    return symbol->definition && !DECL_EXTERNAL(symbol->decl);
}

/* GCC has itself held a built-in function's declaration to the standard's. And the variables that
   it declares for itself are no mistake of the programmer's, though __cpu_model is too large. */
static bool is_worth_describing(symtab_node *symbol)
{
    tree declaration = symbol->decl;
    cgraph_node *function = dyn_cast<cgraph_node *>(symbol);

    if (!TREE_PUBLIC(declaration) || DECL_ARTIFICIAL(declaration) ||
        (function && function->inlined_to) || (!function && DECL_HARD_REGISTER(declaration)))
        return false;
    if (defines(symbol))
        return true;
    if (DECL_SOURCE_LOCATION(declaration) <= BUILTINS_LOCATION)
        return false;
    return function
               ? !fndecl_built_in_p(declaration) && (function->callers || symbol->referred_to_p())
               : symbol->referred_to_p();
}

static bool is_assigned(symtab_node *symbol)
{
    ipa_ref *use;

    for (unsigned i = 0; symbol->iterate_referring(i, use); i++)
        if (use->use == IPA_REF_STORE)
            return true;
    return false;
}

static uint64_t declared_type(writer *out, const symtab_node *symbol)
{
    tree type = TREE_TYPE(symbol->decl);

    if (FUNC_OR_METHOD_TYPE_P(type) && !prototype_p(type) && defines(symbol) && !symbol->alias)
        return node_reference(out, {symbol->decl, false});
    return reference(out, type);
}

static void write_declaration(writer *out, symtab_node *symbol)
{
    tree declaration = symbol->decl;
    const char *name = name_of(declaration);
    const char *link_name = targetm.strip_name_encoding(symbol->asm_name());
    uint32_t word = hash_name(link_name);
    uint64_t type = declared_type(out, symbol);
    bool is_variable = VAR_P(declaration);

    word &= -1U << DECLARATION_FLAG_BITS;
    if (defines(symbol))
        word |= DECLARATION_DEFINES;
    if (defines(symbol) && (DECL_WEAK(declaration) || (is_variable && DECL_COMMON(declaration))))
        word |= DECLARATION_YIELDS;
    if (!defines(symbol) && is_assigned(symbol))
        word |= DECLARATION_WRITES;
    if (is_variable && DECL_THREAD_LOCAL_P(declaration))
        word |= DECLARATION_THREAD_LOCAL;
    if (type == out->next_node)
        word |= DECLARATION_NEXT_NODE;
    put_bytes(&out->bytes, &word, sizeof word);
    if (type != out->next_node)
        put_number(&out->bytes, type);
    out->next_node = next_node_after(out->next_node, type);
    for (tree parameter = !is_variable && defines(symbol) ? DECL_ARGUMENTS(declaration) : NULL_TREE;
         parameter; parameter = DECL_CHAIN(parameter)) {
        put_text(&out->labels, name_of(parameter));
        put_text(&out->labels, DECL_CHAIN(parameter) ? " " : "");
    }
    finish_label(out, TREE_TYPE(declaration), strcmp(name, link_name) ? name : own_name,
                 declaration);
}

static void put_hexadecimal(const byte_list &bytes)
{
    for (unsigned char byte : bytes) {
        putc("0123456789abcdef"[byte >> 4], facts_file);
        putc("0123456789abcdef"[byte & 15], facts_file);
    }
}

static void write_facts(const writer *out)
{
    byte_list head, body;

    put_number(&body, out->nodes.length());
    body.safe_splice(out->bytes);
    head.safe_push(TYPES_VERSION);
    put_number(&head, body.length());
    fact_begin("types ");
    put_hexadecimal(head);
    put_hexadecimal(body);
    fact_end();
    fact_type(types_hash(body.address(), body.length()), out->labels.address(),
              out->labels.length());
}

void layouts_describe(void)
{
    auto_vec<symtab_node *> symbols;
    symtab_node *symbol;
    writer out;

    FOR_EACH_SYMBOL(symbol)
    {
        if (VAR_P(symbol->decl) && defines(symbol))
            layout_uses_add_variable(symbol->decl);
        if (is_worth_describing(symbol))
            symbols.safe_push(symbol);
    }
    for (symtab_node *described : symbols)
        declared_type(&out, described);
    for (unsigned i = 0; i < out.nodes.length(); i++)
        write_node(&out, out.nodes[i]);
    for (symtab_node *described : symbols)
        write_declaration(&out, described);
    if (!symbols.is_empty())
        write_facts(&out);
}

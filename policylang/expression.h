/* C's types and expressions, as a policy writes them, and the places in memory that they name.
   No tree is deeper than EXPRESSION_MAX_DEPTH, so recursion over one is safe. */
#ifndef CERTIFY_POLICYLANG_EXPRESSION_H
#define CERTIFY_POLICYLANG_EXPRESSION_H

#include "policylang/word.h"

enum {
    EXPRESSION_MAX_DEPTH = 256
};

enum c_type_kind {
    C_TYPE_NAMED,
    C_TYPE_POINTER,
    C_TYPE_ARRAY,
    C_TYPE_FUNCTION
};

struct c_parameter {
    struct word name; /* may be left out */
    const struct c_type *type;
};

typedef ARRAY(struct c_parameter) c_parameter_list;

struct c_type {
    enum c_type_kind kind;
    bool is_const, variadic;
    const char *name;                /* as written: "unsigned long", "struct stat", "size_t" */
    const struct c_type *target;     /* what it points to, holds or returns */
    const struct expression *length; /* of an array; may be NULL */
    c_parameter_list parameters;     /* none for `(void)` */
};

/* An integer type of LP64. `bits` is 0 for any other type, and for an unknown one. */
struct c_integer {
    uint8_t bits;
    bool is_unsigned;
};

enum expression_kind {
    EXPRESSION_NUMBER,      /* also a character constant, or NULL */
    EXPRESSION_STRING,      /* `word`, with its escapes undone */
    EXPRESSION_NAME,        /* `word` */
    EXPRESSION_RETURN,      /* the function's result */
    EXPRESSION_UNARY,       /* `word` is the operator: + - ~ ! * & */
    EXPRESSION_BINARY,      /* `word` is the operator */
    EXPRESSION_CONDITIONAL, /* three operands */
    EXPRESSION_INDEX,       /* operands[0][operands[1]] */
    EXPRESSION_MEMBER,      /* operands[0].word; `p->m` is `(*p).m` */
    EXPRESSION_CALL,        /* word(operands...), such as strlen or popcount */
    EXPRESSION_CAST,        /* (type)operands[0] */
    EXPRESSION_SIZEOF       /* of `type`, or else of operands[0] */
};

struct expression {
    enum expression_kind kind;
    struct word word;
    ARRAY(struct expression *) operands;
    const struct c_type *type;
    uint64_t number;
    struct c_integer number_type;
    uint32_t parameter; /* in a contract, the one that a name stands for; otherwise NO_INDEX */
    uint32_t depth;
};

enum region_kind {
    REGION_VALUE,    /* EXPR */
    REGION_RANGE,    /* EXPR[from..to] */
    REGION_POINTEE,  /* EXPR[..] */
    REGION_STRING,   /* string EXPR */
    REGION_VARIADIC, /* ... */
    REGION_GLOBAL,   /* global EXPR, which starts with a global's name; it may have a range too */
    REGION_MEMBER    /* struct TAG.MEMBER: `expression` is written as if the tag were a variable */
};

struct region {
    enum region_kind kind;
    struct policy_place where;
    struct expression *expression, *from, *to;
};

typedef ARRAY(struct region) region_list;

struct c_integer c_type_integer(const struct c_type *type);

/* What is known of an argument at a call. Zeroed, nothing is. */
struct known_argument {
    bool is_number;
    uint64_t number;  /* the whole register; the parameter's type narrows it */
    const char *text; /* the constant string that it points to, or NULL */
};

struct known_arguments {
    const struct known_argument *items; /* by the parameters' positions */
    uint32_t count;
};

enum truth {
    TRUTH_FALSE,
    TRUTH_TRUE,
    TRUTH_UNKNOWN
};

/* `function` is the type whose parameters the expression names. */
enum truth expression_truth(const struct expression *expression, const struct c_type *function,
                            struct known_arguments arguments);

#endif

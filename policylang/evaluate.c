/* Evaluates a contract's condition from what is known at a call, with C's conversions. Whatever is
   unknown, undefined in C or of an unknown type makes the result unknown. */
#include "policylang/expression.h"

#include <string.h>

/* A number if its type has bits, a constant string if `text` is set, and otherwise unknown. */
struct value {
    struct c_integer type;
    uint64_t number; /* extended from its type to 64 bits */
    const char *text;
};

struct call {
    const struct c_type *function;
    struct known_arguments arguments;
};

#define UNKNOWN ((struct value){0})
#define INT ((struct c_integer){32, false})
#define SIZE ((struct c_integer){64, true})

/* Converts, and then promotes what is narrower than an int. */
static struct value integer(struct c_integer type, uint64_t number)
{
    if (!type.bits)
        return UNKNOWN;
    unsigned unused = 64 - type.bits;
    number = type.is_unsigned ? number << unused >> unused
                              : (uint64_t)((int64_t)(number << unused) >> unused);
    return (struct value){.type = type.bits < 32 ? INT : type, .number = number};
}

static enum truth truth_of(struct value value)
{
    if (!value.text && !value.type.bits)
        return TRUTH_UNKNOWN;
    return value.text || value.number ? TRUTH_TRUE : TRUTH_FALSE;
}

static struct value convert(const struct c_type *type, struct value value)
{
    if (type->kind != C_TYPE_NAMED)
        return value.text || !value.type.bits ? value : integer(SIZE, value.number);
    if (!value.type.bits)
        return UNKNOWN;
    if (c_type_integer(type).bits)
        return integer(c_type_integer(type), value.number);

    /* Every integer type agrees on these, but for _Bool, whose arguments are 0 or 1 anyway. */
    bool is_floating = strstr(type->name, "double") || strstr(type->name, "loat");
    return value.number <= INT8_MAX && !is_floating ? integer(INT, value.number) : UNKNOWN;
}

static struct value argument(const struct call *call, uint32_t parameter)
{
    if (parameter >= call->arguments.count)
        return UNKNOWN;
    const struct known_argument *known = &call->arguments.items[parameter];
    struct value value = known->is_number ? integer(SIZE, known->number) : UNKNOWN;
    if (known->text)
        value = (struct value){.text = known->text};
    return convert(call->function->parameters.items[parameter].type, value);
}

static struct c_integer common_type(struct value a, struct value b)
{
    if (a.type.bits != b.type.bits)
        return a.type.bits > b.type.bits ? a.type : b.type;
    return (struct c_integer){a.type.bits, a.type.is_unsigned || b.type.is_unsigned};
}

static struct value shift(char direction, struct value a, uint64_t count)
{
    if (count >= a.type.bits)
        return UNKNOWN;
    if (direction == '<')
        return integer(a.type, a.number << count);
    return integer(a.type,
                   a.type.is_unsigned ? a.number >> count : (uint64_t)((int64_t)a.number >> count));
}

static struct value divide(bool remainder, struct c_integer type, uint64_t a, uint64_t b)
{
    if (b == 0 || (!type.is_unsigned && b == UINT64_MAX))
        return UNKNOWN;
    if (type.is_unsigned)
        return integer(type, remainder ? a % b : a / b);
    return integer(type, remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
}

static struct value arithmetic(const char *sign, struct value left, struct value right)
{
    struct c_integer type = common_type(left, right);
    uint64_t a = integer(type, left.number).number, b = integer(type, right.number).number;
    bool less = type.is_unsigned ? a < b : (int64_t)a < (int64_t)b;

    switch (sign[0]) {
    case '+':
        return integer(type, a + b);
    case '-':
        return integer(type, a - b);
    case '*':
        return integer(type, a * b);
    case '&':
        return integer(type, a & b);
    case '|':
        return integer(type, a | b);
    case '^':
        return integer(type, a ^ b);
    case '/':
    case '%':
        return divide(sign[0] == '%', type, a, b);
    case '=':
    case '!':
        return integer(INT, (a == b) == (sign[0] == '='));
    default:
        if (sign[1] == sign[0])
            return shift(sign[0], left, right.number);
        return integer(INT, a == b ? sign[1] == '=' : less == (sign[0] == '<'));
    }
}

/* `decisive` settles the result from either side: true for ||, false for &&. */
static struct value logical(enum truth decisive, enum truth a, enum truth b)
{
    if (a == decisive || b == decisive)
        return integer(INT, decisive);
    return a == TRUTH_UNKNOWN || b == TRUTH_UNKNOWN ? UNKNOWN : integer(INT, !decisive);
}

/* Only a literal is compared by its text. A string is also known not to be null. */
static struct value compare_strings(const struct expression *expression, struct value a,
                                    struct value b)
{
    bool wants_equal = expression->word.text[0] == '=';
    bool has_literal = expression->operands.items[0]->kind == EXPRESSION_STRING ||
                       expression->operands.items[1]->kind == EXPRESSION_STRING;

    if (a.text && b.text && has_literal)
        return integer(INT, (strcmp(a.text, b.text) == 0) == wants_equal);
    if (truth_of(a) == TRUTH_FALSE || truth_of(b) == TRUTH_FALSE)
        return integer(INT, !wants_equal);
    return UNKNOWN;
}

static struct value binary(const struct expression *expression, struct value a, struct value b)
{
    const char *sign = expression->word.text;

    if (strcmp(sign, "||") == 0 || strcmp(sign, "&&") == 0)
        return logical(sign[0] == '|' ? TRUTH_TRUE : TRUTH_FALSE, truth_of(a), truth_of(b));
    if ((a.text || b.text) && (sign[0] == '=' || sign[0] == '!'))
        return compare_strings(expression, a, b);
    return a.type.bits && b.type.bits ? arithmetic(sign, a, b) : UNKNOWN;
}

/* A string is known as bytes, so only a pointer to plain char can be read through. */
static bool is_char_pointer(const struct call *call, const struct expression *pointer)
{
    if (pointer->parameter == NO_INDEX)
        return pointer->kind == EXPRESSION_STRING;
    const struct c_type *target = call->function->parameters.items[pointer->parameter].type->target;
    return target && target->kind == C_TYPE_NAMED && strcmp(target->name, "char") == 0;
}

static struct value element(const struct call *call, const struct expression *expression,
                            struct value string, struct value index)
{
    if (!string.text || !is_char_pointer(call, expression->operands.items[0]) || !index.type.bits ||
        index.number > strlen(string.text))
        return UNKNOWN;
    return integer((struct c_integer){8, false}, (unsigned char)string.text[index.number]);
}

static struct value unary(const struct call *call, const struct expression *expression,
                          struct value a)
{
    switch (expression->word.text[0]) {
    case '!':
        return truth_of(a) == TRUTH_UNKNOWN ? UNKNOWN : integer(INT, truth_of(a) == TRUTH_FALSE);
    case '*':
        return element(call, expression, a, integer(INT, 0));
    case '+':
        return integer(a.type, a.number);
    case '-':
        return integer(a.type, -a.number);
    case '~':
        return integer(a.type, ~a.number);
    default:
        return UNKNOWN;
    }
}

/* Both arms give the result its type, so both must be known. */
static struct value choose(enum truth condition, struct value a, struct value b)
{
    if (condition == TRUTH_UNKNOWN || !a.type.bits || !b.type.bits)
        return UNKNOWN;
    return integer(common_type(a, b), condition == TRUTH_TRUE ? a.number : b.number);
}

static struct value size_of(const struct c_type *type)
{
    if (type && type->kind == C_TYPE_POINTER)
        return integer(SIZE, sizeof(uint64_t));
    return type && c_type_integer(type).bits ? integer(SIZE, c_type_integer(type).bits / 8)
                                             : UNKNOWN;
}

static struct value evaluate(const struct call *call, const struct expression *expression)
{
    struct value operands[3] = {0};

    for (uint32_t i = 0; i < expression->operands.count && i < COUNT_OF(operands); i++)
        operands[i] = evaluate(call, expression->operands.items[i]);
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        return integer(expression->number_type, expression->number);
    case EXPRESSION_STRING:
        return (struct value){.text = expression->word.text};
    case EXPRESSION_NAME:
        return argument(call, expression->parameter);
    case EXPRESSION_UNARY:
        return unary(call, expression, operands[0]);
    case EXPRESSION_BINARY:
        return binary(expression, operands[0], operands[1]);
    case EXPRESSION_CONDITIONAL:
        return choose(truth_of(operands[0]), operands[1], operands[2]);
    case EXPRESSION_INDEX:
        return element(call, expression, operands[0], operands[1]);
    case EXPRESSION_CALL:
        return operands[0].text && strcmp(expression->word.text, "strlen") == 0
                   ? integer(SIZE, strlen(operands[0].text))
                   : UNKNOWN;
    case EXPRESSION_CAST:
        return strcasestr(expression->type->name ? expression->type->name : "", "bool")
                   ? UNKNOWN
                   : convert(expression->type, operands[0]);
    case EXPRESSION_SIZEOF:
        return size_of(expression->type);
    default:
        return UNKNOWN;
    }
}

enum truth expression_truth(const struct expression *expression, const struct c_type *function,
                            struct known_arguments arguments)
{
    return truth_of(evaluate(&(struct call){function, arguments}, expression));
}

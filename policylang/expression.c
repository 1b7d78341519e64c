/* Builds expressions and places, and reads C's constants. */
#include "policylang/reader.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* An operand that would make the tree too deep is left out, and the policy is then unsound. */
struct expression *reader_add_operand(struct reader *reader, struct expression *expression,
                                      struct expression *operand)
{
    if (operand->depth >= EXPRESSION_MAX_DEPTH) {
        reader_mistake(reader, reader->draft.statement.place,
                       "an expression nests too deeply: the limit is %d operators",
                       EXPRESSION_MAX_DEPTH);
        operand = reader_expression(reader, EXPRESSION_NUMBER, operand->word, NULL, NULL);
    }
    *READER_PUSH(reader, expression->operands) = operand;
    expression->depth = MAX(expression->depth, operand->depth + 1);
    return expression;
}

struct expression *reader_expression(struct reader *reader, enum expression_kind kind,
                                     struct word word, struct expression *first,
                                     struct expression *second)
{
    struct expression *expression = READER_NEW(reader, struct expression);

    *expression = (struct expression){
        .kind = kind, .word = word, .number_type = {32, false}, .parameter = NO_INDEX};
    if (first)
        reader_add_operand(reader, expression, first);
    if (second)
        reader_add_operand(reader, expression, second);
    return expression;
}

struct expression *reader_name(struct reader *reader, struct word name)
{
    bool is_null = strcmp(name.text, "NULL") == 0;

    return reader_expression(reader, is_null ? EXPRESSION_NUMBER : EXPRESSION_NAME, name, NULL,
                             NULL);
}

static bool is_integer_suffix(const char *suffix)
{
    static const char *const suffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu"};

    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcasecmp(suffix, suffixes[i]) == 0)
            return true;
    return false;
}

struct expression *reader_number(struct reader *reader, struct word digits)
{
    struct expression *constant = reader_expression(reader, EXPRESSION_NUMBER, digits, NULL, NULL);
    bool binary = strncasecmp(digits.text, "0b", 2) == 0 && isdigit((unsigned char)digits.text[2]);
    char *suffix;

    errno = 0;
    uint64_t number = strtoull(digits.text + (binary ? 2 : 0), &suffix, binary ? 2 : 0);
    if (errno)
        reader_mistake(reader, digits.place, "this number does not fit in 64 bits");
    else if (!is_integer_suffix(suffix))
        reader_mistake(reader, digits.place, "'%s' is not a number", digits.text);

    /* The first of int, unsigned and long that holds it; a decimal is unsigned only if it says so.
     */
    bool says_unsigned = strpbrk(suffix, "uU");
    uint64_t narrow_limit = says_unsigned || digits.text[0] == '0' ? UINT32_MAX : INT32_MAX;
    bool wide = strpbrk(suffix, "lL") || number > narrow_limit;
    constant->number = number;
    constant->number_type = (struct c_integer){
        wide ? 64 : 32, says_unsigned || number > (wide ? INT64_MAX : INT32_MAX)};
    return constant;
}

/* Reads one character of a constant, which may be an escape. */
static char read_character(const char **text)
{
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    char first = *(*text)++;

    if (first != '\\')
        return first;
    bool hexadecimal = **text == 'x';
    const char *digits = *text + hexadecimal;
    size_t count = hexadecimal ? MIN(strspn(digits, "0123456789abcdefABCDEF"), 2)
                               : MIN(strspn(digits, "01234567"), 3);
    if (count) {
        char number[4] = "";
        *text = digits + count;
        return (char)strtoul(memcpy(number, digits, count), NULL, hexadecimal ? 16 : 8);
    }
    const char *letter = strchr(letters, **text);
    first = *(*text)++;
    if (letter)
        first = meanings[letter - letters];
    return first;
}

struct expression *reader_character(struct reader *reader, struct word quoted)
{
    struct expression *constant = reader_expression(reader, EXPRESSION_NUMBER, quoted, NULL, NULL);
    const char *text = quoted.text + 1;

    constant->number = (uint64_t)(signed char)read_character(&text);
    if (strcmp(text, "'") != 0)
        reader_mistake(reader, quoted.place, "%s is not one character", quoted.text);
    return constant;
}

/* The lexer keeps backslashes for globs, so this reads the file's own text again. */
struct expression *reader_string(struct reader *reader, struct word string)
{
    char *decoded = policy_allocate(reader->policy, strlen(string.text) + 1), *end = decoded;

    for (const char *text = string.place.file->text + string.place.offset + 1; *text != '"';)
        *end++ = read_character(&text);
    string.text = decoded;
    return reader_expression(reader, EXPRESSION_STRING, string, NULL, NULL);
}

struct expression *expression_root(struct expression *expression)
{
    while (expression->kind == EXPRESSION_MEMBER || expression->kind == EXPRESSION_INDEX ||
           (expression->kind == EXPRESSION_UNARY && expression->word.text[0] == '*'))
        expression = expression->operands.items[0];
    return expression->kind == EXPRESSION_NAME ? expression : NULL;
}

struct region reader_qualify_region(struct reader *reader, enum region_kind kind,
                                    struct region place)
{
    const struct expression *root = expression_root(place.expression);

    if (!root || (kind == REGION_MEMBER && root == place.expression))
        reader_mistake(reader, place.where, "expected %s",
                       kind == REGION_GLOBAL ? "a global's name" : "TAG.MEMBER");
    place.kind = kind;
    return place;
}

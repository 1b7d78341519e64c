/* A subject that needs no package: recursion, a jump table, indirect and tail calls, variable
   arguments, arguments on the stack, arrays in the frame, and alloca. */
#include <stdarg.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))

struct parser {
    const char *next;
    long variables[4];
};

static long sum_terms(struct parser *parser);

SEPARATE static long total(int count, ...)
{
    va_list arguments;
    long sum = 0;

    va_start(arguments, count);
    while (count--)
        sum += va_arg(arguments, long);
    va_end(arguments);
    return sum;
}

SEPARATE long weigh(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return total(3, a + 2 * b, 3 * c + 4 * d, 5 * e + 6 * f) + 7 * g + 8 * h;
}

SEPARATE static long reverse_digits(long number, int count)
{
    char *digits = __builtin_alloca(count);
    long reversed = 0;

    for (int i = 0; i < count; i++, number /= 10)
        digits[i] = number % 10;
    for (int i = 0; i < count; i++)
        reversed = 10 * reversed + digits[i];
    return reversed;
}

SEPARATE static long factor(struct parser *parser)
{
    char first = *parser->next++;
    long value;

    switch (first) {
    case '(':
        value = sum_terms(parser);
        parser->next++;
        return value;
    case '-':
        return -factor(parser);
    case '#':
        return reverse_digits(factor(parser), parser->variables[2]);
    case '$':
        return parser->variables[*parser->next++ & 3];
    case '%':
        value = factor(parser);
        return weigh(value, 1, value, 2, value, 3, value, 4);
    case '&':
        return factor(parser) & 0xff;
    default:
        return first - '0';
    }
}

SEPARATE static long sum_terms(struct parser *parser)
{
    long sum = 0, product = factor(parser);

    while (*parser->next == '+' || *parser->next == '*') {
        if (*parser->next++ == '+') {
            sum += product;
            product = 1;
        }
        product *= factor(parser);
    }
    return sum + product;
}

long evaluate(const char *text, size_t size)
{
    char copy[64];
    struct parser parser = {memcpy(copy, text, size), {5, 7, 3, 11}};

    return sum_terms(&parser);
}

void merge_sort(int *items, size_t count, int (*before)(int, int))
{
    int merged[32];
    size_t half = count / 2, left = 0, right = half;

    if (count < 2)
        return;
    merge_sort(items, half, before);
    merge_sort(items + half, count - half, before);
    for (size_t i = 0; i < count; i++) {
        int take_right = left == half || (right < count && before(items[right], items[left]));

        merged[i] = items[take_right ? right++ : left++];
    }
    memcpy(items, merged, count * sizeof *items);
}

#include "verifier/link/script.h"

#include "verifier/base/iberty.h"

#include <ctype.h>
#include <string.h>

static bool is_listing_command(const char *word, size_t length)
{
    static const char *const commands[] = {"INPUT",  "GROUP",       "SEARCH_DIR",
                                           "EXTERN", "OUTPUT_ARCH", "OUTPUT_FORMAT"};

    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strlen(commands[i]) == length && memcmp(commands[i], word, length) == 0)
            return true;
    return false;
}

static bool is_name_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter & 0x80 ||
           (letter && strchr("_./-+:~$", letter));
}

static bool starts_comment(const char *at, const char *end)
{
    return end - at >= 2 && memcmp(at, "/*", 2) == 0;
}

/* Where the text goes on after `closer`, or NULL. */
static const char *after(const char *at, const char *end, const char *closer)
{
    const char *found = memmem(at, end - at, closer, strlen(closer));

    return found ? found + strlen(closer) : NULL;
}

bool script_only_names_inputs(const char *text, size_t size)
{
    const char *at = text, *end = text + size;
    size_t depth = 0;

    while (at && at < end) {
        if (starts_comment(at, end)) {
            at = after(at + 2, end, "*/");
        } else if (*at == '"' && depth) {
            at = after(at + 1, end, "\"");
        } else if (is_name_letter(*at)) {
            /* A name takes in the slash of a comment that touches it, and the star is refused. */
            const char *word = at;
            while (at < end && is_name_letter(*at))
                at++;
            if (depth == 0 && !is_listing_command(word, at - word))
                return false;
        } else if (*at == '(' || (*at == ')' && depth)) {
            depth = *at++ == '(' ? depth + 1 : depth - 1;
        } else if (isspace((unsigned char)*at) || *at == ',' || *at == ';') {
            at++;
        } else {
            return false;
        }
    }
    return at && depth == 0;
}

/* Assignments */

/* A word, a quoted name with its quotes, or one other character. It is empty at the end. */
struct token {
    const char *text;
    size_t length;
};

struct scanner {
    const char *at, *end;
};

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter & 0x80 || (letter && strchr("_.$", letter));
}

static struct token next_token(struct scanner *scanner)
{
    const char *at = scanner->at, *end = scanner->end;

    while (at && at < end && (isspace((unsigned char)*at) || *at == '#' || starts_comment(at, end)))
        at = *at == '/' ? after(at + 2, end, "*/") : *at == '#' ? after(at, end, "\n") : at + 1;
    if (!at || at == end)
        return (struct token){scanner->at = end, 0};

    const char *next = *at == '"' ? after(at + 1, end, "\"") : at + 1;
    while (is_word_letter(*at) && next < end && is_word_letter(*next))
        next++;
    /* In a pattern such as "lib/" followed by a star, no comment starts. */
    if (next && end - next >= 3 && memcmp(next, "/*", 2) == 0 && strchr(".(", next[2]))
        next++;
    scanner->at = next ? next : end;
    return (struct token){at, scanner->at - at};
}

static bool token_is(struct token token, const char *text)
{
    return strlen(text) == token.length && memcmp(text, token.text, token.length) == 0;
}

static bool token_is_one_of(struct token token, const char *characters)
{
    return token.length == 1 && strchr(characters, token.text[0]);
}

static bool is_name(struct token token)
{
    return token.length && !token_is(token, ".") && !isdigit((unsigned char)token.text[0]) &&
           (is_word_letter(token.text[0]) || (token.text[0] == '"' && token.length > 2));
}

static char *name_of(struct token token)
{
    size_t quote = token.text[0] == '"';

    return xstrndup(token.text + quote, token.length - 2 * quote);
}

/* Goes past "DEFINED(name) ? ... :", which is how scripts said PROVIDE before ld had it. */
static bool skip_test_of_definition(struct scanner *scanner, const char *name)
{
    const char *const expected[] = {"DEFINED", "(", name, ")", "?", name, ":"};
    struct scanner ahead = *scanner;

    for (size_t i = 0; i < COUNT_OF(expected); i++)
        if (!token_is(next_token(&ahead), expected[i]))
            return false;
    *scanner = ahead;
    return true;
}

static void read_expression(struct scanner *scanner, struct script_assignment *assignment)
{
    struct token token, operand = {0};
    size_t depth = 0, names = 0, others = 0;

    while ((token = next_token(scanner)).length && !token_is_one_of(token, depth ? ";}" : ";,)}")) {
        if (token_is_one_of(token, "()")) {
            depth = token.text[0] == '(' ? depth + 1 : depth - 1;
        } else if (!is_name(token) && !token_is(token, ".")) {
            others++;
        } else if (!token_is(token, "ABSOLUTE")) {
            operand = token;
            names++;
        }
    }
    if (names == 1 && is_name(operand)) {
        assignment->operand = name_of(operand);
        assignment->is_alias = others == 0;
    }
}

/* `recent` has the tokens before the equals sign, the nearest first. */
static void read_assignment(struct scanner *scanner, const struct token *recent,
                            script_assignment_list *assignments)
{
    bool is_compound = token_is_one_of(recent[0], "+-*/&|");
    struct token name = recent[is_compound];

    if (!is_name(name))
        return;

    struct script_assignment assignment = {.name = name_of(name)};
    if (is_compound) {
        assignment.operand = name_of(name);
    } else {
        assignment.is_fallback = token_is(recent[2], "PROVIDE") ||
                                 token_is(recent[2], "PROVIDE_HIDDEN") ||
                                 skip_test_of_definition(scanner, assignment.name);
        read_expression(scanner, &assignment);
    }
    *ARRAY_PUSH(*assignments) = assignment;
}

/* After "> REGION" or ":SEGMENT", an equals sign gives a section's padding. */
static bool starts_statement(const struct token *recent)
{
    struct token before = recent[1 + token_is_one_of(recent[0], "+-*/&|")];

    return !token_is_one_of(before, ">:");
}

void script_read_assignments(const char *text, size_t size, script_assignment_list *assignments)
{
    struct scanner scanner = {text, text + size};
    struct token recent[3] = {{"", 0}, {"", 0}, {"", 0}}, token;

    while ((token = next_token(&scanner)).length) {
        if (token_is(token, "=") && !(scanner.at < scanner.end && *scanner.at == '=') &&
            starts_statement(recent))
            read_assignment(&scanner, recent, assignments);
        memmove(recent + 1, recent, sizeof recent - sizeof *recent);
        recent[0] = token;
    }
}

void script_assignments_free(script_assignment_list *assignments)
{
    FOR_EACH (assignment, *assignments) {
        free(assignment->name);
        free(assignment->operand);
    }
    ARRAY_FREE(*assignments);
}

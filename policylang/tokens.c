/* Which token a word is, given what the parser expects there, and what to say when none fits. */
#include "policylang/parser.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_PUNCTUATION = TOKEN_SEMICOLON,
    FIRST_KEYWORD = TOKEN_ABOVE,
    LAST_KEYWORD = TOKEN_WRITES
};

/* The words of C's declarations, sorted. */
static const struct c_word {
    const char *spelling;
    int token;
} c_words[] = {{"_Atomic", TOKEN_QUALIFIER},
               {"_Bool", TOKEN_BASIC_TYPE},
               {"_Complex", TOKEN_BASIC_TYPE},
               {"_Float128", TOKEN_BASIC_TYPE},
               {"_Float16", TOKEN_BASIC_TYPE},
               {"_Float32", TOKEN_BASIC_TYPE},
               {"_Float32x", TOKEN_BASIC_TYPE},
               {"_Float64", TOKEN_BASIC_TYPE},
               {"_Float64x", TOKEN_BASIC_TYPE},
               {"_Nonnull", TOKEN_QUALIFIER},
               {"_Noreturn", TOKEN_QUALIFIER},
               {"_Nullable", TOKEN_QUALIFIER},
               {"__float128", TOKEN_BASIC_TYPE},
               {"__float80", TOKEN_BASIC_TYPE},
               {"__int128", TOKEN_BASIC_TYPE},
               {"__restrict", TOKEN_QUALIFIER},
               {"char", TOKEN_BASIC_TYPE},
               {"complex", TOKEN_BASIC_TYPE},
               {"const", TOKEN_QUALIFIER},
               {"double", TOKEN_BASIC_TYPE},
               {"enum", TOKEN_TAG},
               {"extern", TOKEN_QUALIFIER},
               {"float", TOKEN_BASIC_TYPE},
               {"inline", TOKEN_QUALIFIER},
               {"int", TOKEN_BASIC_TYPE},
               {"long", TOKEN_BASIC_TYPE},
               {"restrict", TOKEN_QUALIFIER},
               {"short", TOKEN_BASIC_TYPE},
               {"signed", TOKEN_BASIC_TYPE},
               {"static", TOKEN_QUALIFIER},
               {"struct", TOKEN_TAG},
               {"union", TOKEN_TAG},
               {"unsigned", TOKEN_BASIC_TYPE},
               {"void", TOKEN_BASIC_TYPE},
               {"volatile", TOKEN_QUALIFIER}};

static int compare_spellings(const char *a, const char *b)
{
    return *a != *b ? *a - *b : strcmp(a, b);
}

static int compare_to_c_word(const void *name, const void *word)
{
    return compare_spellings(name, ((const struct c_word *)word)->spelling);
}

static int keyword_spelt(const char *name)
{
    for (int low = FIRST_KEYWORD, high = LAST_KEYWORD + 1; low < high;) {
        int middle = (low + high) / 2, order = compare_spellings(name, token_spelling(middle));
        if (order == 0)
            return middle;
        if (order > 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct c_word *word =
        bsearch(name, c_words, COUNT_OF(c_words), sizeof *word, compare_to_c_word);
    return word ? word->token : TOKEN_POLICY_YYUNDEF;
}

static bool is_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$';
}

static const char *skip_blanks(const char *text)
{
    for (text += strspn(text, " \t\r\n\f\v"); *text == '#'; text += strspn(text, " \t\r\n\f\v"))
        text += strcspn(text, "\r\n");
    return text;
}

/* What follows the word that starts the text, or NULL if it starts otherwise. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);

    return strncmp(text, word, length) == 0 && !is_letter(text[length]) ? skip_blanks(text + length)
                                                                        : NULL;
}

static const char *upcoming(const struct reader *reader)
{
    return skip_blanks(reader->next.file->text + reader->next.offset);
}

static bool follows(const struct reader *reader, const char *text)
{
    return reader->previous.text && strcmp(reader->previous.text, text) == 0;
}

static bool starts_operand(const char *text)
{
    if (after_word(text, "at"))
        return false;
    return is_letter(*text) || (*text && strchr("(~\"'", *text)) ||
           (*text == '!' && text[1] != '=');
}

/* A policy declares no typedefs, so `(NAME` starts a cast if nothing else would make sense. */
static bool names_type(const struct reader *reader, const char *name)
{
    const char *next = upcoming(reader);
    size_t length = strlen(name);
    bool is_pointer = *next == '*';

    if (follows(reader, "contract"))
        return *next == '(' ? *skip_blanks(next + 1) == '*' : *next != ',' && *next != '{';
    if (after_word(next, "const"))
        return true;
    while (*next == '*')
        next = skip_blanks(next + 1);
    if (*next != ')')
        return after_word(next, "const");
    return is_pointer || starts_operand(skip_blanks(next + 1)) ||
           (length > 2 && strcmp(name + length - 2, "_t") == 0);
}

/* Where the grammar would take either a keyword or a name, what comes next tells which it is. */
static bool is_used_as_name(const struct reader *reader, int keyword)
{
    const char *next = upcoming(reader);

    if (keyword == TOKEN_STRING_AT || keyword == TOKEN_GLOBAL)
        return *next != '*' && !starts_operand(next);
    if (keyword == TOKEN_START)
        return *next == '-';
    return *next == '(' && follows(reader, "deny");
}

int reader_name_token(const struct reader *reader, const char *name)
{
    int token = keyword_spelt(name);

    if (token != TOKEN_POLICY_YYUNDEF && reader_expects(reader, token) &&
        !(reader_expects(reader, TOKEN_NAME) && is_used_as_name(reader, token)))
        return token;
    if (reader_expects(reader, TOKEN_TYPEDEF_NAME) &&
        (!reader_expects(reader, TOKEN_NAME) || names_type(reader, name)))
        return TOKEN_TYPEDEF_NAME;
    return TOKEN_NAME;
}

/* In `flow p->next -> q` a member's arrow has no space after it, and is not the last one. */
static bool is_member_arrow(const struct reader *reader)
{
    const char *next = reader->next.file->text + reader->next.offset;

    if (!reader_expects(reader, TOKEN_MEMBER_ARROW))
        return false;
    if (!reader_expects(reader, TOKEN_ARROW))
        return true;
    if (!is_letter(*next))
        return false;
    while (*next && *next != ';' && strncmp(next, "->", 2) != 0)
        next++;
    return *next == '-';
}

int reader_punctuation_token(const struct reader *reader, const char *text)
{
    for (int token = FIRST_PUNCTUATION; token < FIRST_KEYWORD; token++)
        if (compare_spellings(text, token_spelling(token)) == 0)
            return token == TOKEN_ARROW && is_member_arrow(reader) ? TOKEN_MEMBER_ARROW : token;
    return TOKEN_POLICY_YYUNDEF;
}

/* Syntax errors */

int reader_opening_token(const struct reader *reader, int token)
{
    static const int openers[] = {
        TOKEN_ACCEPT,   TOKEN_ASSERT,  TOKEN_ASSUME,  TOKEN_CONTRACT, TOKEN_DENY,   TOKEN_EXAMPLE,
        TOKEN_FOR,      TOKEN_INCLUDE, TOKEN_MARK,    TOKEN_MODULE,   TOKEN_PERMIT, TOKEN_PROTOCOL,
        TOKEN_READONLY, TOKEN_RELEASE, TOKEN_REQUIRE, TOKEN_RULE,     TOKEN_SECRET, TOKEN_THEOREM,
        TOKEN_TRUST,    TOKEN_WAIVE,   TOKEN_WARN};

    if (token == TOKEN_NAME && reader->token.place.line > reader->previous.place.line)
        for (size_t i = 0; i < COUNT_OF(openers); i++)
            if (strcmp(reader->token.text, token_spelling(openers[i])) == 0)
                return openers[i];
    return 0;
}

/* Where one of these is expected, its description stands for all that is. The first counts. */
static const struct {
    int token;
    const char *description;
} summaries[] = {{TOKEN_DENY, "a statement"},
                 {TOKEN_USES, "a contract's clause"},
                 {TOKEN_SIZEOF, "an expression"},
                 {TOKEN_COMPOUND, "a name"},
                 {TOKEN_TYPEDEF_NAME, "a type"}};

static bool is_worth_listing(int token, bool after_operand)
{
    if (token == TOKEN_MEMBER_ARROW || token == TOKEN_BASIC_TYPE || token == TOKEN_QUALIFIER)
        return false;
    return !after_operand ||
           !((token >= TOKEN_QUESTION && token < FIRST_KEYWORD) || token == TOKEN_DOT ||
             token == TOKEN_OPEN_BRACKET || token == TOKEN_OPEN_PARENTHESIS);
}

/* "'in', 'except' or ';'". The caller frees it. */
static char *describe_expected(const struct reader *reader, const int *expected, int count)
{
    bool after_operand = false;
    int listed[LAST_KEYWORD + 1], listed_count = 0;

    for (size_t i = 0; i < COUNT_OF(summaries); i++)
        for (int j = 0; j < count; j++)
            if (expected[j] == summaries[i].token)
                return concat(summaries[i].description,
                              i == 0 && reader->block != reader->next.file->block ? " or '}'" : "",
                              NULL);
    for (int i = 0; i < count; i++)
        after_operand |= expected[i] == TOKEN_PERCENT;
    for (int i = 0; i < count; i++)
        if (is_worth_listing(expected[i], after_operand))
            listed[listed_count++] = expected[i];

    char *text = xstrdup(after_operand ? "an operator" : "");
    for (int i = 0; i < listed_count; i++) {
        const char *quote = listed[i] >= FIRST_PUNCTUATION ? "'" : "";
        const char *separator = !*text ? "" : i == listed_count - 1 ? " or " : ", ";
        text = reconcat(text, text, separator, quote, token_spelling(listed[i]), quote, NULL);
    }
    return text;
}

/* In `deny instrction rdtsc` the misspelt keyword passes for a name, and the next word is wrong. */
static bool report_misspelt_keyword(struct reader *reader)
{
    static const char *const openers[][9] = {
        {"deny", "call", "instruction", "open", "flow", "explicit", "trigger", "channel"},
        {"require", "stack"}};
    struct nearest nearest = {.wanted = reader->previous.text};

    for (size_t i = 0; nearest.wanted && i < COUNT_OF(openers); i++) {
        const char *text = reader->next.file->text;
        const char *second = after_word(text + reader->draft.statement.place.offset, openers[i][0]);
        if (second != text + reader->previous.place.offset)
            continue;
        for (const char *const *keyword = &openers[i][1]; *keyword; keyword++)
            nearest_offer(&nearest, *keyword);
    }
    if (!nearest.hint[0] || !nearest.distance || nearest.distance > 2)
        return false;
    reader_mistake(reader, reader->previous.place, "'%s' is not in the policy language%s",
                   nearest.wanted, nearest.hint);
    return true;
}

void reader_report_syntax_error(struct reader *reader, int token, const int *expected, int count)
{
    char *wanted = describe_expected(reader, expected, count);
    struct nearest nearest = {.wanted = reader->token.text};

    reader->lost = true;
    if (token == TOKEN_YYEOF) {
        reader_mistake(reader, reader->after_previous, "expected %s before the end of the file",
                       wanted);
    } else if (reader_opening_token(reader, token) && count && expected[0] == TOKEN_SEMICOLON) {
        reader_mistake(reader, reader->after_previous, "expected ';' at the end of the statement");
    } else if (!report_misspelt_keyword(reader)) {
        for (int i = 0; i < count; i++)
            if (expected[i] >= FIRST_KEYWORD && token == TOKEN_NAME)
                nearest_offer(&nearest, token_spelling(expected[i]));
        reader_mistake(reader, reader->token.place, "expected %s before '%.*s'%s", wanted,
                       NEAREST_MAX_LENGTH, nearest.wanted, nearest.hint);
    }
    free(wanted);
}

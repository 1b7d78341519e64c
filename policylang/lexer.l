/* The policy language's tokens, and the loop that hands them to the parser. What the parser expects
   decides how a word is cut: `a-b` is one name in `deny a-b`, and a subtraction in `assert a-b`. */
%option reentrant prefix="policy_yy" extra-type="struct reader *"
%option noyywrap nounput noinput nodefault never-interactive warn 8bit full ecs
%x IN_COMPOUND IN_QUANTITY

%{
#include "policylang/parser.h"

#include <string.h>

#define YY_USER_ACTION                    \
    yyextra->token.place = yyextra->next; \
    yyextra->next.offset += yyleng;

#define TOKEN(kind)                                                 \
    do {                                                            \
        BEGIN(INITIAL);                                             \
        yyextra->token.text = reader_copy(yyextra, yytext, yyleng); \
        return kind;                                                \
    } while (0)

#define KEEP_ONLY(length)                          \
    do {                                           \
        yyextra->next.offset -= yyleng - (length); \
        yyless(length);                            \
    } while (0)

#define MATCH_AGAIN(condition) \
    do {                       \
        KEEP_ONLY(0);          \
        BEGIN(condition);      \
    } while (0)

#define EXPECTS(token) reader_expects(yyextra, TOKEN_##token)

/* A backslash before anything but a quote or another backslash stays, for globs. */
static char *unquote(struct reader *reader, const char *quoted, size_t length)
{
    char *text = reader_copy(reader, quoted + 1, length - 2), *end = text;

    for (const char *at = text; *at; at++) {
        if (at[0] == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        *end++ = *at;
    }
    *end = '\0';
    return text;
}

static int refuse(struct reader *reader, const char *message)
{
    if (!reader->lost)
        reader_mistake(reader, reader->token.place, "%s", message);
    reader->lost = true;
    return TOKEN_POLICY_YYerror;
}

static void count_lines(struct reader *reader, const char *text)
{
    for (; *text; text++)
        reader->next.line += *text == '\n' || (*text == '\r' && text[1] != '\n');
}
%}

NO_BREAK_SPACE  \xc2\xa0
BYTE_ORDER_MARK \xef\xbb\xbf
CURLY_QUOTE     \xe2\x80[\x98\x99\x9c\x9d]
NAME            [A-Za-z_$][A-Za-z0-9_$]*
LETTER          [A-Za-z0-9_$.@]
QUOTED          \"([^"\\\r\n]|\\[^\r\n])*
TRIPLE_QUOTED   \"\"\"(\"?\"?[^"])*

%%

\r\n|\r|\n      yyextra->next.line++;
[ \t\f\v]+|{NO_BREAK_SPACE}|{BYTE_ORDER_MARK}|#[^\r\n]* ;

{NAME} {
    char next = yyextra->next.file->text[yyextra->next.offset];
    if ((next == '-' || next == '.' || next == '@') && EXPECTS(COMPOUND))
        MATCH_AGAIN(IN_COMPOUND);
    else
        TOKEN(reader_name_token(yyextra, yytext));
}
[0-9][A-Za-z0-9_]* {
    if (EXPECTS(QUANTITY))
        MATCH_AGAIN(IN_QUANTITY);
    else if (EXPECTS(COMPOUND) && !EXPECTS(NUMBER))
        MATCH_AGAIN(IN_COMPOUND);
    else
        TOKEN(TOKEN_NUMBER);
}
[.@] {
    if (EXPECTS(COMPOUND))
        MATCH_AGAIN(IN_COMPOUND);
    else
        TOKEN(reader_punctuation_token(yyextra, yytext));
}
<IN_COMPOUND>{NAME}                 TOKEN(reader_name_token(yyextra, yytext));
<IN_COMPOUND>{LETTER}+(-{LETTER}+)* TOKEN(TOKEN_COMPOUND);
<IN_QUANTITY>[0-9]+(\.[0-9]+)?      TOKEN(TOKEN_QUANTITY);

'([^'\\\r\n]|\\[^\r\n][0-9a-fA-F]{0,2})' TOKEN(TOKEN_CHARACTER);

{TRIPLE_QUOTED}\"\"\" {
    count_lines(yyextra, yytext);
    yyextra->token.text = reader_copy(yyextra, yytext + 3, yyleng - 6);
    return TOKEN_TEXT;
}
{TRIPLE_QUOTED} {
    count_lines(yyextra, yytext);
    return refuse(yyextra, "the text in triple quotes does not end");
}
{QUOTED}\" {
    yyextra->token.text = unquote(yyextra, yytext, yyleng);
    return TOKEN_STRING;
}
{QUOTED}\\? return refuse(yyextra, "the string does not end on this line");
{CURLY_QUOTE}([^;\r\n]*{CURLY_QUOTE})? {
    return refuse(yyextra, "a string needs straight double quotes");
}

":-" {
    if (!EXPECTS(IF))
        KEEP_ONLY(1);
    TOKEN(reader_punctuation_token(yyextra, yytext));
}
".."|"..."|"->"|"||"|"&&"|[=!<>]=|"<<"|">>"|[\x80-\xff]+|. {
    TOKEN(reader_punctuation_token(yyextra, yytext));
}
<*>.|\n TOKEN(TOKEN_POLICY_YYUNDEF);

%%

static int next_token(struct reader *reader, yyscan_t scanner)
{
    reader->previous = reader->token;
    reader->after_previous = reader->next;
    return yylex(scanner);
}

static bool push(struct reader *reader, int token)
{
    POLICY_YYSTYPE value = {.word = reader->token};

    if (!reader->draft.statement.place.file)
        reader->draft.statement.place = reader->token.place;
    return policy_yypush_parse(reader->parser, token, &value, &value.word.place, reader) ==
           YYPUSH_MORE;
}

static uint32_t block_depth(const struct policy_block *block)
{
    return block ? block->depth : 0;
}

/* After a syntax error the parser sees nothing until the statement's `;` or closing brace, or
   until a line that starts another statement. */
static void feed_parser(struct reader *reader, yyscan_t scanner)
{
    uint32_t around_file = block_depth(reader->block), braces = around_file;

    for (;;) {
        int token = next_token(reader, scanner);
        bool sent = !reader->lost || token == TOKEN_POLICY_YYerror;
        bool closes_block = token == TOKEN_CLOSE_BRACE && braces == block_depth(reader->block);

        if ((sent && !push(reader, token)) || token == TOKEN_YYEOF)
            return;
        braces += token == TOKEN_OPEN_BRACE;
        braces -= token == TOKEN_CLOSE_BRACE && braces > around_file;
        if (!reader->lost || braces > block_depth(reader->block))
            continue;
        int opener = reader_opening_token(reader, token);
        if (!opener && token != TOKEN_SEMICOLON && token != TOKEN_CLOSE_BRACE)
            continue;
        reader->lost = false;
        if (!push(reader, TOKEN_RESUME) || (opener && !push(reader, opener)))
            return;
        if (closes_block && block_depth(reader->block) > around_file && !push(reader, token))
            return;
    }
}

void reader_parse(struct reader *reader, uint32_t length)
{
    yyscan_t scanner;

    reader->parser = policy_yypstate_new();
    if (!reader->parser || yylex_init_extra(reader, &scanner) != 0)
        xmalloc_failed(sizeof(struct yyguts_t));
    yy_scan_bytes(reader->next.file->text + reader->next.offset, (int)length, scanner);
    reader_next_statement(reader);
    feed_parser(reader, scanner);
    yylex_destroy(scanner);
    policy_yypstate_delete(reader->parser);
}

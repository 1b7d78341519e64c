/* The policy language's tokens. Each carries its own text, since a keyword can also be a name. */
%option reentrant bison-bridge bison-locations prefix="policy_yy" extra-type="struct reader *"
%option noyywrap nounput noinput nodefault never-interactive warn 8bit

%{
#include "policylang/parser.h"

#define YYSTYPE POLICY_YYSTYPE
#define YYLTYPE POLICY_YYLTYPE

#define YY_USER_ACTION       \
    *yylloc = yyextra->next; \
    yyextra->next.offset += yyleng;

#define TOKEN(kind) \
    return token(yyextra, yylval, reader_copy(yyextra, yytext, yyleng), *yylloc, kind)

static int token(struct reader *reader, struct word *value, const char *text,
                 struct policy_place place, int kind)
{
    *value = (struct word){text, place};
    reader->after_token = reader->next;
    return kind;
}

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
%}

NO_BREAK_SPACE  \xc2\xa0
BYTE_ORDER_MARK \xef\xbb\xbf
CURLY_QUOTE     \xe2\x80[\x98\x99\x9c\x9d]
LETTER          [A-Za-z0-9_$.@]
QUOTED          \"([^"\\\r\n]|\\[^\r\n])*

%%

\r\n|\r|\n      yyextra->next.line++;
[ \t\f\v]+|{NO_BREAK_SPACE}|{BYTE_ORDER_MARK}|#[^\r\n]* ;

accept          TOKEN(ACCEPT);
because         TOKEN(BECAUSE);
call            TOKEN(CALL);
contract        TOKEN(CONTRACT);
deny            TOKEN(DENY);
except          TOKEN(EXCEPT);
function        TOKEN(FUNCTION);
in              TOKEN(IN);
include         TOKEN(INCLUDE);
inferred        TOKEN(INFERRED);
instruction     TOKEN(INSTRUCTION);
object          TOKEN(OBJECT);
of              TOKEN(OF);
open            TOKEN(OPEN);
sha256          TOKEN(SHA256);
toolchain       TOKEN(TOOLCHAIN);
trust           TOKEN(TRUST);
until           TOKEN(UNTIL);
waive           TOKEN(WAIVE);

{LETTER}+(-{LETTER}+)* TOKEN(WORD);

{QUOTED}\" return token(yyextra, yylval, unquote(yyextra, yytext, yyleng), *yylloc, STRING);
{QUOTED}\\? {
    reader_mistake(yyextra, *yylloc, "the string does not end on this line");
    return POLICY_YYerror;
}
{CURLY_QUOTE}([^;\r\n]*{CURLY_QUOTE})? {
    reader_mistake(yyextra, *yylloc, "a string needs straight double quotes");
    return POLICY_YYerror;
}

[;,{}(*]        TOKEN(yytext[0]);
[\x80-\xff]+|.  TOKEN(OTHER);

%%

void reader_parse(struct reader *reader)
{
    const struct policy_file *file = reader->next.file;
    yyscan_t scanner;

    if (yylex_init_extra(reader, &scanner) != 0)
        xmalloc_failed(sizeof(struct yyguts_t));
    yy_scan_bytes(file->text, (int)file->size, scanner);
    policy_yyparse(scanner, reader);
    yylex_destroy(scanner);
}

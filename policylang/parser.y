/* The policy language's grammar. Actions fill in reader->statement; statements.c judges it. */
%require "3.8"
%expect 0
%define api.pure full
%define api.prefix {policy_yy}
%define api.value.type {struct word}
%define api.location.type {struct policy_place}
%define parse.error custom
%define parse.lac full
%locations
%param {void *scanner}
%parse-param {struct reader *reader}

%code requires {
#include "policylang/reader.h"
}

%code {
#include "policylang/nearest.h"

#include <stdio.h>
#include <string.h>

#define YYMAXDEPTH 200
#define YYLLOC_DEFAULT(result, parts, count) ((result) = YYRHSLOC(parts, (count) ? 1 : 0))

#define STATEMENT (reader->statement)
#define NO_WORD ((struct word){0})

int policy_yylex(YYSTYPE *value, YYLTYPE *place, void *scanner);
char *policy_yyget_text(void *scanner);
static void yyerror(YYLTYPE *place, void *scanner, struct reader *reader, const char *message);

static void add_scope(struct reader *reader, struct word function, struct word object)
{
    *ARRAY_PUSH(*reader->scopes) = (struct scope){function, object};
}
}

%token ACCEPT "accept" BECAUSE "because" CALL "call" CONTRACT "contract" DENY "deny"
%token EXCEPT "except" FUNCTION "function" IN "in" INCLUDE "include" INFERRED "inferred"
%token INSTRUCTION "instruction" OBJECT "object" OF "of" OPEN "open" SHA256 "sha256"
%token TOOLCHAIN "toolchain" TRUST "trust" UNTIL "until" WAIVE "waive"
%token WORD "a name" STRING "a string" OTHER

%%

policy
    : %empty
    | policy statement {
        if (reader->policy->mistakes.count == POLICY_MAX_MISTAKES)
            YYABORT;
        reader_next_statement(reader);
    }
    ;

statement
    : "include" STRING ';' { reader_include(reader, $2); }
    | "trust" scopes clauses ';' { reader_add_statement(reader, STATEMENT_TRUST, @1); }
    | "accept" "inferred" clauses ';' {
        reader_add_statement(reader, STATEMENT_ACCEPT_INFERRED, @1);
    }
    | "waive" subjects clauses ';' { reader_add_statement(reader, STATEMENT_WAIVE, @1); }
    | "deny" "call" subjects clauses ';' { reader_add_statement(reader, STATEMENT_DENY_CALL, @1); }
    | "deny" "instruction" subjects clauses ';' {
        reader_add_statement(reader, STATEMENT_DENY_INSTRUCTION, @1);
    }
    | "deny" "open" subjects clauses ';' { reader_add_statement(reader, STATEMENT_DENY_OPEN, @1); }
    | "contract" declarator '(' tokens '{' contract_clauses '}' { reader_add_contract(reader, $2); }
    | "toolchain" WORD subjects ';' { reader_add_toolchain(reader, $2); }
    | ';'

    /* The rest of the language is recognised only far enough to say what it is. */
    | WORD { reader_refuse_statement(reader, $1); } remainder
    | "accept" WORD { reader_refuse_acceptance(reader, $2); } remainder
    | "deny" WORD tokens ';' {
        reader_refuse_denial(reader, $2, $3.text && strcmp($3.text, "(") == 0);
    }

    | error ';' { yyerrok; }
    | error '}' { yyerrok; }
    ;

subjects
    : subject
    | subjects ',' subject
    ;

subject
    : name { *ARRAY_PUSH(STATEMENT.subjects) = $1; }
    | STRING { *ARRAY_PUSH(STATEMENT.subjects) = $1; }
    ;

clauses
    : %empty
    | clauses "in" scopes
    | clauses "except" { reader->scopes = &STATEMENT.exceptions; } scopes
    | clauses "because" STRING { reader_set_clause(reader, &STATEMENT.because, $3); }
    | clauses "until" STRING { reader_set_clause(reader, &STATEMENT.until, $3); }
    | clauses "sha256" STRING { reader_set_clause(reader, &STATEMENT.sha256, $3); }
    ;

/* After a comma, `function` and `object` may be left out. */
scopes
    : scope_list { reader->scopes = &STATEMENT.scopes; }
    ;

scope_list
    : scope
    | scope_list ',' scope
    | scope_list ',' plain_name owner { add_scope(reader, $3, $4); }
    | scope_list ',' STRING { add_scope(reader, NO_WORD, $3); }
    ;

scope
    : "function" name owner { add_scope(reader, $2, $3); }
    | "function" STRING owner { add_scope(reader, $2, $3); }
    | "object" STRING { add_scope(reader, NO_WORD, $2); }
    ;

owner
    : %empty { $$ = NO_WORD; }
    | "of" STRING { $$ = $2; }
    ;

/* A C declaration up to its parameters. Its value is the last name. */
declarator
    : name
    | declarator name { $$ = $2; }
    | declarator '*'
    ;

contract_clauses
    : %empty
    | contract_clauses name ';' { reader_add_contract_clause(reader, $2, NO_WORD); }
    | contract_clauses name token tokens ';' {
        reader_add_contract_clause(reader, $2, $4.text ? (struct word){"", @4} : $3);
    }
    ;

remainder
    : tokens ';'
    | tokens '{' block '}'
    ;

block
    : %empty
    | block token
    | block ';'
    | block '{' block '}'
    ;

/* Its value is the first token. */
tokens
    : %empty { $$ = NO_WORD; }
    | tokens token { $$ = $1.text ? $1 : $2; }
    ;

token
    : name | STRING | OTHER | ',' | '(' | '*'
    ;

name
    : plain_name | "function" | "object"
    ;

plain_name
    : WORD | "accept" | "because" | "call" | "contract" | "deny" | "except" | "in" | "include"
    | "inferred" | "instruction" | "of" | "open" | "sha256" | "toolchain" | "trust" | "until"
    | "waive"
    ;

%%

/* Only a full stack comes here. */
static void yyerror(YYLTYPE *place, void *scanner, struct reader *reader, const char *message)
{
    (void)scanner;
    (void)message;
    reader_mistake(reader, *place, "blocks nest too deeply");
}

static bool is_keyword(yysymbol_kind_t symbol)
{
    return symbol >= YYSYMBOL_ACCEPT && symbol <= YYSYMBOL_WAIVE;
}

static bool is_among(yysymbol_kind_t symbol, const yysymbol_kind_t *symbols, int count)
{
    for (int i = 0; i < count; i++)
        if (symbols[i] == symbol)
            return true;
    return false;
}

/* Writes "'in', 'except' or ';'", and offers the keywords among them. */
static void list_symbols(FILE *list, const yysymbol_kind_t *symbols, int count,
                         struct nearest *nearest)
{
    for (int i = 0; i < count; i++) {
        const char *name = yysymbol_name(symbols[i]);
        fputs(i == 0 ? "" : i == count - 1 ? " or " : ", ", list);
        fprintf(list, is_keyword(symbols[i]) ? "'%s'" : "%s", name);
        if (is_keyword(symbols[i]))
            nearest_offer(nearest, name);
    }
}

static int yyreport_syntax_error(const yypcontext_t *context, void *scanner, struct reader *reader)
{
    yysymbol_kind_t expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, expected, YYNTOKENS);
    bool at_end = yypcontext_token(context) == YYSYMBOL_YYEOF;
    struct nearest nearest = {.wanted = at_end ? "" : policy_yyget_text(scanner)};
    struct policy_place place = *yypcontext_location(context);
    char wanted[256] = "";

    if (is_among(YYSYMBOL_YYEOF, expected, count)) {
        strcpy(wanted, "a statement");
    } else if (is_among(YYSYMBOL_OTHER, expected, count)) {
        strcpy(wanted, "the rest of the statement");
    } else if (is_among(YYSYMBOL_WORD, expected, count) && is_among(YYSYMBOL_OF, expected, count)) {
        strcpy(wanted, "a name");
    } else {
        FILE *list = fmemopen(wanted, sizeof wanted, "w");
        if (!list)
            return YYENOMEM;
        list_symbols(list, expected, count, &nearest);
        fclose(list);
    }

    if (at_end)
        reader_mistake(reader, reader->after_token, "expected %s before the end of the file",
                       wanted);
    else
        reader_mistake(reader, place, "expected %s before '%s'%s", wanted, nearest.wanted,
                       nearest.hint);
    return 0;
}

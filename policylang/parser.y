/* The policy language's grammar. Actions fill in reader->draft, and other files judge it.
   A keyword is one only where the grammar expects it; elsewhere tokens.c makes it a NAME. */
%require "3.8"
%expect 0
%define api.pure full
%define api.push-pull push
%define api.prefix {policy_yy}
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.location.type {struct policy_place}
%define parse.error custom
%define parse.lac full
%locations
%parse-param {struct reader *reader}

%code requires {
#include "policylang/reader.h"
}

%code {
#include "verifier/format/signature.h"

#include <ctype.h>
#include <string.h>

#define YYMAXDEPTH (4 * EXPRESSION_MAX_DEPTH)
#define YYLLOC_DEFAULT(result, parts, count) ((result) = YYRHSLOC(parts, (count) ? 1 : 0))

#define DRAFT (reader->draft.statement)
#define CONTRACT (reader->draft.contract)
#define EXAMPLE (reader->draft.example)
#define PROTOCOL (*DRAFT.protocol)
#define PUSH(array, ...) (*READER_PUSH(reader, array) = __VA_ARGS__)
#define LAST(array) ((array).items[(array).count - 1])
#define ADD(kind, place) reader_add_statement(reader, STATEMENT_##kind, place)
#define CLAUSE(kind, place) reader_add_clause(reader, CLAUSE_##kind, place)
#define NODE(kind, word, a, b) reader_expression(reader, EXPRESSION_##kind, word, a, b)
#define DERIVE(declarator, kind, type) reader_derive(reader, declarator, C_TYPE_##kind, type)
#define NO_DECLARATOR ((struct declarator){0})

static void yyerror(YYLTYPE *place, struct reader *reader, const char *message);
}

%union {
    struct word word;
    word_list words;
    struct argument argument;
    struct literal literal;
    struct expression *expression;
    struct region place;
    region_list places;
    struct c_type *type;
    struct declarator declarator;
    struct c_parameter parameter;
    int kind;
}

/* tokens.c counts on the order of these groups: classes, punctuation, and sorted keywords. */
%token <word> NAME "a name" COMPOUND "a word" TYPEDEF_NAME "a type" BASIC_TYPE "a basic type"
%token <word> QUALIFIER "a qualifier" TAG "a tag" NUMBER "a number" QUANTITY "a quantity"
%token <word> CHARACTER "a character" STRING "a string" TEXT "a text in triple quotes"
%token <word> MEMBER_ARROW "a member" RESUME "the next statement"

%token <word> SEMICOLON ";" COMMA "," OPEN_BRACE "{" CLOSE_BRACE "}" OPEN_PARENTHESIS "("
%token <word> CLOSE_PARENTHESIS ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" DOT "." RANGE ".."
%token <word> ELLIPSIS "..." ARROW "->" IF ":-" COLON ":" QUESTION "?" OR "||" AND "&&" BAR "|"
%token <word> CARET "^" AMPERSAND "&" EQUAL "==" UNEQUAL "!=" LESS "<" AT_MOST "<=" GREATER ">"
%token <word> AT_LEAST ">=" LEFT "<<" RIGHT ">>" PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%"
%token <word> TILDE "~" BANG "!"

%token <word> ABOVE "above" ACCEPT "accept" ALLOCATES "allocates" ALSO "also" AS "as"
%token <word> ASSERT "assert" ASSUME "assume" AT "at" BECAUSE "because" BY "by" CALL "call"
%token <word> CALLS "calls" CARRIES "carries" CHANNEL "channel" CONTRACT "contract" DENY "deny"
%token <word> ENSURES "ensures"
%token <word> ENTRY "entry" EVENT "event" EXAMPLE "example" EXCEPT "except" EXIT "exit"
%token <word> EXPECT "expect" EXPLICIT "explicit" FLOW "flow" FOR "for" FORMAT "format"
%token <word> FREES "frees" FUNCTION "function" GLOBAL "global" GRAPH "graph" IN "in"
%token <word> INCLUDE "include" INFERRED "inferred" INSTANCES "instances" INSTRUCTION "instruction"
%token <word> INTERFACES "interfaces"
%token <word> LEAKS "leaks" MARK "mark" MODULE "module" NORETURN "noreturn" NOT "not"
%token <word> OBJECT "object" OF "of" ONLY "only" OPEN "open" OPTIONS "options" OUTPUT "output"
%token <word> PERMIT "permit" PRINTF "printf" PROTOCOL "protocol" READONLY "readonly" READS "reads"
%token <word> RELEASE "release" REQUIRE "require" REQUIRES "requires" RETAINS "retains"
%token <word> RETURN "return" RETURNS "returns" RULE "rule" SCANF "scanf" SCENARIO "scenario"
%token <word> SECRET "secret" SHA256 "sha256" SIZEOF "sizeof" SOURCE "source" STACK "stack"
%token <word> START "start" STORE "store" STRING_AT "string" SYSCALL "syscall" TAKES "takes"
%token <word> THEOREM "theorem" TOOLCHAIN "toolchain" TRIGGER "trigger" TRUST "trust" TWICE "twice"
%token <word> UNLESS "unless" UNTIL "until" USES "uses" VARIABLE "variable" VIA "via" WAIVE "waive"
%token <word> WARN "warn" WHEN "when" WRITE "write" WRITES "writes"

%type <word> word subject owner comparison unary_operator rate_unit
%type <words> words strings
%type <argument> argument
%type <literal> literal signed_atom atom arguments
%type <expression> expression binary cast unary postfix primary call parameter_name
%type <place> place plain_place
%type <places> places
%type <type> specifiers basic_specifiers named_specifiers qualifiers parameters parameter_list
%type <type> array
%type <declarator> declarator direct_declarator
%type <parameter> declaration
%type <kind> effect function_moment

%left "||"
%left "&&"
%left "|"
%left "^"
%left "&"
%left "==" "!="
%left "<" "<=" ">" ">="
%left "<<" ">>"
%left "+" "-"
%left "*" "/" "%"

%%

statements
    : %empty
    | statements statement {
        if (reader->policy->mistakes.count == POLICY_MAX_MISTAKES)
            YYABORT;
        reader_next_statement(reader);
    }
    ;

statement
    : "include" STRING ";" { reader_include(reader, $2); }
    | block_head "{" { if (!reader_open_block(reader, @1)) YYABORT; }
      statements "}" { reader->block = reader->block->outer; }
    | relaxation ";"
    | restriction ";"
    | data_statement ";"
    | rule ";"
    | contract
    | theorem
    | protocol
    | example
    | "toolchain" word subjects ";" { reader_add_toolchain(reader, $2); }
    | "toolchain" word subjects export_parameters "{" contract_clauses "}" {
        reader_add_exports(reader, $2);
    }
    | ";"
    | error RESUME { yyerrok; }
    ;

block_head
    : "for" strings { DRAFT.subjects = $2; }
    | "warn" clauses
    ;

relaxation
    : "trust" scopes clauses { ADD(TRUST, @1); }
    | "accept" "inferred" clauses { ADD(ACCEPT_INFERRED, @1); }
    | "accept" "interfaces" signed "by" STRING clauses {
        PUSH(DRAFT.subjects, $5);
        ADD(ACCEPT_INTERFACES, @1);
    }
    | "accept" "release" clauses { ADD(ACCEPT_RELEASE, @1); }
    | "waive" subjects clauses { ADD(WAIVE, @1); }
    ;

/* It is a word of C's too, so it cannot be a keyword. */
signed
    : %empty { reader_mistake(reader, reader->token.place, "expected 'signed by'"); }
    | BASIC_TYPE {
        if (strcmp($1.text, "signed") != 0)
            reader_mistake(reader, $1.place, "expected 'signed by'");
    }
    ;

restriction
    : "deny" subjects clauses { ADD(DENY_CAPABILITY, @1); }
    | "permit" "only" subjects clauses { ADD(PERMIT_ONLY, @1); }
    | "deny" "call" subjects clauses { ADD(DENY_CALL, @1); }
    | "deny" "instruction" subjects clauses { ADD(DENY_INSTRUCTION, @1); }
    | "deny" "open" subjects clauses { ADD(DENY_OPEN, @1); }
    | "deny" denied_facts finding_name clauses { ADD(DENY_FACT, @1); }
    | "deny" explicitness "flow" subjects "->" sinks clauses { ADD(DENY_FLOW, @1); }
    | "deny" "trigger" subjects "->" sinks clauses { ADD(DENY_TRIGGER, @1); }
    | "deny" "channel" word "->" word "in" "protocol" word "above" QUANTITY rate_unit {
        PUSH(DRAFT.subjects, $3);
        PUSH(DRAFT.subjects, $5);
        DRAFT.name = $8;
        reader_set_quantity(reader, &DRAFT.rate, DIMENSION_RATE, $10, $11);
        ADD(DENY_CHANNEL, @1);
    }
    | "require" "stack" "<=" NUMBER clauses {
        DRAFT.limit = reader_number(reader, $4)->number;
        ADD(REQUIRE_STACK, @1);
    }
    | "require" word clauses { reader_add_requirement(reader, $2, @1); }
    | "module" strings clauses { DRAFT.subjects = $2; ADD(MODULE, @1); }
    ;

explicitness: %empty | "explicit" { DRAFT.explicit_only = true; } ;

sinks: sink | sinks "," sink ;

sink
    : word { PUSH(DRAFT.sinks, (struct sink){$1, false}); }
    | "call" subject { PUSH(DRAFT.sinks, (struct sink){$2, true}); }
    ;

data_statement
    : "secret" marked clauses { ADD(SECRET, @1); }
    | "release" marked clauses { ADD(RELEASE, @1); }
    | "mark" word ":" marked clauses { DRAFT.name = $2; ADD(MARK, @1); }
    | "readonly" marked clauses { ADD(READONLY, @1); }
    | "assume" expression moment clauses { PUSH(DRAFT.assumed, $2); ADD(ASSUME, @1); }
    | "assert" expression moment clauses { PUSH(DRAFT.asserted, $2); ADD(ASSERT, @1); }
    ;

marked
    : places { DRAFT.places = $1; }
    | places moment { DRAFT.places = $1; }
    ;

moment
    : "at" function_moment subject owner {
        DRAFT.moment = (struct moment){$2, @2, .name = $3, .object = $4};
    }
    | "at" "instruction" subject {
        DRAFT.moment = (struct moment){MOMENT_INSTRUCTION, @2, .name = $3};
    }
    | "at" "write" word { DRAFT.moment = (struct moment){MOMENT_WRITE, @2, .name = $3}; }
    | "at" "store" place { DRAFT.moment = (struct moment){MOMENT_STORE, @2, .store = $3}; }
    ;

function_moment
    : "entry" { $$ = MOMENT_ENTRY; }
    | "exit" { $$ = MOMENT_EXIT; }
    | "call" { $$ = MOMENT_CALL; }
    ;

theorem: "theorem" word clauses "{" conditions "}" { DRAFT.name = $2; ADD(THEOREM, @1); } ;

conditions
    : %empty
    | conditions "requires" expression ";" { PUSH(DRAFT.assumed, $3); }
    | conditions "ensures" expression ";" { PUSH(DRAFT.asserted, $3); }
    ;

/* Names, clauses and scopes */

word: NAME | COMPOUND ;
subject: word | STRING ;

words
    : word { $$ = (word_list){0}; PUSH($$, $1); }
    | words "," word { $$ = $1; PUSH($$, $3); }
    ;

strings
    : STRING { $$ = (word_list){0}; PUSH($$, $1); }
    | strings STRING { $$ = $1; PUSH($$, $2); }
    | strings "," STRING { $$ = $1; PUSH($$, $3); }
    ;

subjects
    : subject { PUSH(DRAFT.subjects, $1); }
    | subjects "," subject { PUSH(DRAFT.subjects, $3); }
    ;

clauses
    : %empty
    | clauses "in" scopes
    | clauses "except" { reader_open_exception(reader); } scopes {
        reader->draft.in_exception = false;
    }
    | clauses "because" STRING { reader_set_clause(reader, &DRAFT.because, $3); }
    | clauses "until" STRING { reader_set_clause(reader, &DRAFT.until, $3); }
    | clauses "sha256" STRING { reader_set_clause(reader, &DRAFT.sha256, $3); }
    ;

/* After a comma, `function` and `object` may be left out. */
scopes
    : scope
    | scopes "," scope
    | scopes "," word owner { reader_add_scope(reader, $3, $4); }
    | scopes "," STRING { reader_add_scope(reader, NO_WORD, $3); }
    ;

scope
    : "function" subject owner { reader_add_scope(reader, $2, $3); }
    | "object" STRING { reader_add_scope(reader, NO_WORD, $2); }
    ;

owner: %empty { $$ = NO_WORD; } | "of" STRING { $$ = $2; } ;

/* Rules */

rule
    : "rule" atom rule_body {
        *ARRAY_PUSH(reader->policy->rules) =
            (struct rule){.head = $2, .body = DRAFT.facts, .block = reader->block};
    }
    ;

rule_body: %empty | ":-" literals ;

literals
    : literal { PUSH(DRAFT.facts, $1); }
    | literals "," literal { PUSH(DRAFT.facts, $3); }
    ;

denied_facts
    : signed_atom { PUSH(DRAFT.facts, $1); }
    | denied_facts "," literal { PUSH(DRAFT.facts, $3); }
    ;

finding_name: %empty | "as" subject { DRAFT.finding = $2; } ;

literal
    : signed_atom
    | argument comparison argument {
        $$ = (struct literal){.predicate = $2};
        PUSH($$.arguments, $1);
        PUSH($$.arguments, $3);
    }
    ;

comparison: "==" | "!=" | "<" | "<=" | ">" | ">=" ;

signed_atom: atom | "not" atom { $$ = $2; $$.negated = true; } ;

atom
    : word "(" ")" { $$ = (struct literal){.predicate = $1}; }
    | word "(" arguments ")" { $$ = $3; $$.predicate = $1; }
    ;

arguments
    : argument { $$ = (struct literal){0}; PUSH($$.arguments, $1); }
    | arguments "," argument { $$ = $1; PUSH($$.arguments, $3); }
    ;

argument
    : word {
        bool varies = isupper((unsigned char)$1.text[0]) || strcmp($1.text, "_") == 0;
        $$ = (struct argument){varies ? ARGUMENT_VARIABLE : ARGUMENT_TEXT, $1, 0};
    }
    | STRING { $$ = (struct argument){ARGUMENT_TEXT, $1, 0}; }
    | NUMBER { $$ = reader_number_argument(reader, $1, false); }
    | "-" NUMBER { $$ = reader_number_argument(reader, $2, true); }
    ;

/* Contracts */

contract
    : "contract" contract_head "{" contract_clauses "}" { reader_add_contract(reader, @1, @5); }
    | "toolchain" "syscall" STRING NUMBER word "{" contract_clauses "}" {
        reader_add_system_call(reader, $3, $4, $5);
    }
    ;

contract_head
    : prototype
    | prototype "also" subjects
    | subjects
    | "variable" subjects { CONTRACT.variable = true; }
    ;

prototype
    : specifiers declarator {
        CONTRACT.type = declarator_finish($2, $1).type;
        PUSH(DRAFT.subjects, $2.name);
    }
    | NAME bare_parameters { PUSH(DRAFT.subjects, $1); }
    ;

bare_parameters
    : "(" parameters ")" {
        static const struct c_type implicit = {.name = "int"};
        CONTRACT.type = declarator_finish(DERIVE(NO_DECLARATOR, FUNCTION, $2), &implicit).type;
    }
    ;

export_parameters: %empty | bare_parameters ;

contract_clauses: %empty | contract_clauses contract_clause ";" ;

contract_clause
    : "uses" words { reader_add_uses(reader, $2, NULL, false); }
    | "uses" words "when" expression { reader_add_uses(reader, $2, $4, false); }
    | "uses" words "unless" expression { reader_add_uses(reader, $2, $4, true); }
    | effect places { reader_add_clause(reader, $1, @1)->places = $2; }
    | "flow" places "->" places {
        CLAUSE(FLOW, @1)->places = $2;
        LAST(CONTRACT.clauses).targets = $4;
    }
    | "syscall" parameter_name { CLAUSE(SYSCALL, @1)->expression = $2; }
    | "format" "printf" parameter_name { CLAUSE(PRINTF, @1)->expression = $3; }
    | "format" "scanf" parameter_name { CLAUSE(SCANF, @1)->expression = $3; }
    | "returns" expression { CLAUSE(RETURNS, @1)->expression = $2; }
    | "returns" "twice" { CONTRACT.flags |= SIGNATURE_RETURNS_TWICE; }
    | "noreturn" { CONTRACT.flags |= SIGNATURE_NORETURN; }
    | "stack" NUMBER { reader_set_contract_stack(reader, $2); }
    ;

effect
    : "reads" { $$ = CLAUSE_READS; }
    | "writes" { $$ = CLAUSE_WRITES; }
    | "calls" { $$ = CLAUSE_CALLS; }
    | "retains" { $$ = CLAUSE_RETAINS; }
    | "leaks" { $$ = CLAUSE_LEAKS; }
    | "allocates" { $$ = CLAUSE_ALLOCATES; }
    | "frees" { $$ = CLAUSE_FREES; }
    ;

parameter_name: NAME { $$ = NODE(NAME, $1, NULL, NULL); } ;

/* C's declarations */

declaration
    : specifiers { $$ = declarator_finish(NO_DECLARATOR, $1); }
    | specifiers declarator { $$ = declarator_finish($2, $1); }
    ;

specifiers: basic_specifiers | named_specifiers ;

basic_specifiers
    : qualifiers BASIC_TYPE { $$ = reader_specify(reader, $1, $2); }
    | basic_specifiers BASIC_TYPE { $$ = reader_specify(reader, $1, $2); }
    | basic_specifiers QUALIFIER { $$ = c_type_qualify($1, $2); }
    ;

named_specifiers
    : qualifiers TYPEDEF_NAME { $$ = reader_specify(reader, $1, $2); }
    | qualifiers TAG NAME { $$ = reader_specify(reader, reader_specify(reader, $1, $2), $3); }
    | named_specifiers QUALIFIER { $$ = c_type_qualify($1, $2); }
    ;

qualifiers
    : %empty { $$ = READER_NEW(reader, struct c_type); }
    | qualifiers QUALIFIER { $$ = c_type_qualify($1, $2); }
    ;

declarator
    : direct_declarator
    | "*" qualifiers { $$ = DERIVE(NO_DECLARATOR, POINTER, $2); }
    | "*" qualifiers declarator { $$ = DERIVE($3, POINTER, $2); }
    ;

direct_declarator
    : NAME { $$ = (struct declarator){.name = $1}; }
    | "(" declarator ")" { $$ = $2; }
    | array { $$ = DERIVE(NO_DECLARATOR, ARRAY, $1); }
    | direct_declarator array { $$ = DERIVE($1, ARRAY, $2); }
    | direct_declarator "(" parameters ")" { $$ = DERIVE($1, FUNCTION, $3); }
    ;

array
    : "[" qualifiers "]" { $$ = $2; }
    | "[" qualifiers expression "]" { $$ = $2; $$->length = $3; }
    ;

parameters
    : %empty { $$ = READER_NEW(reader, struct c_type); }
    | "..." { $$ = READER_NEW(reader, struct c_type); $$->variadic = true; }
    | parameter_list
    | parameter_list "," "..." { $$ = $1; $$->variadic = true; }
    ;

parameter_list
    : declaration { $$ = READER_NEW(reader, struct c_type); PUSH($$->parameters, $1); }
    | parameter_list "," declaration { $$ = $1; PUSH($$->parameters, $3); }
    ;

/* Places, and C's expressions */

places
    : place { $$ = (region_list){0}; PUSH($$, $1); }
    | places "," place { $$ = $1; PUSH($$, $3); }
    ;

place
    : plain_place
    | "string" expression { $$ = (struct region){REGION_STRING, @1, .expression = $2}; }
    | "global" plain_place { $$ = reader_qualify_region(reader, REGION_GLOBAL, $2); }
    | TAG plain_place { $$ = reader_qualify_region(reader, REGION_MEMBER, $2); }
    | "..." { $$ = (struct region){REGION_VARIADIC, .where = @1}; }
    ;

plain_place
    : expression { $$ = (struct region){REGION_VALUE, @1, .expression = $1}; }
    | postfix "[" ".." "]" { $$ = (struct region){REGION_POINTEE, @1, .expression = $1}; }
    | postfix "[" expression ".." expression "]" {
        $$ = (struct region){REGION_RANGE, @1, $1, $3, $5};
    }
    ;

expression
    : binary
    | binary "?" expression ":" expression {
        $$ = reader_add_operand(reader, NODE(CONDITIONAL, $2, $1, $3), $5);
    }
    ;

binary
    : cast
    | binary "||" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "&&" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "|" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "^" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "&" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "==" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "!=" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "<" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "<=" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary ">" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary ">=" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "<<" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary ">>" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "+" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "-" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "*" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "/" binary { $$ = NODE(BINARY, $2, $1, $3); }
    | binary "%" binary { $$ = NODE(BINARY, $2, $1, $3); }
    ;

cast
    : unary
    | "(" declaration ")" cast { $$ = NODE(CAST, $1, $4, NULL); $$->type = $2.type; }
    ;

unary
    : postfix
    | unary_operator cast { $$ = NODE(UNARY, $1, $2, NULL); }
    | "sizeof" unary { $$ = NODE(SIZEOF, $1, $2, NULL); }
    | "sizeof" "(" declaration ")" { $$ = NODE(SIZEOF, $1, NULL, NULL); $$->type = $3.type; }
    ;

unary_operator: "+" | "-" | "~" | "!" | "*" | "&" ;

postfix
    : primary
    | postfix "[" expression "]" { $$ = NODE(INDEX, $2, $1, $3); }
    | postfix "." NAME { $$ = NODE(MEMBER, $3, $1, NULL); }
    | postfix MEMBER_ARROW NAME {
        $$ = NODE(MEMBER, $3, NODE(UNARY, ((struct word){"*", @2}), $1, NULL), NULL);
    }
    ;

primary
    : NAME { $$ = reader_name(reader, $1); }
    | "return" { $$ = NODE(RETURN, $1, NULL, NULL); }
    | NUMBER { $$ = reader_number(reader, $1); }
    | CHARACTER { $$ = reader_character(reader, $1); }
    | STRING { $$ = reader_string(reader, $1); }
    | "(" expression ")" { $$ = $2; }
    | call ")"
    ;

call
    : NAME "(" expression { $$ = NODE(CALL, $1, $3, NULL); }
    | call "," expression { $$ = reader_add_operand(reader, $1, $3); }
    ;

/* Protocols */

protocol
    : "protocol" word "{" { DRAFT.protocol = READER_NEW(reader, struct protocol); }
      protocol_parts "}" { DRAFT.name = $2; ADD(PROTOCOL, @1); }
    ;

protocol_parts
    : %empty
    | protocol_parts "instances" words ";" {
        FOR_EACH (instance, $3)
            PUSH(PROTOCOL.instances, *instance);
    }
    | protocol_parts "event" "takes" QUANTITY NAME ";" {
        reader_set_quantity(reader, &PROTOCOL.event_takes, DIMENSION_TIME, $4, $5);
    }
    | protocol_parts "scenario" word { PUSH(PROTOCOL.scenarios, (struct scenario){.name = $3}); }
      "{" messages "}"
    | protocol_parts "graph" "{" graph_parts "}"
    | protocol_parts ";"
    ;

messages: %empty | messages message ";" ;

message
    : word "->" word ":" word {
        PUSH(LAST(PROTOCOL.scenarios).messages,
             (struct scenario_message){.sender = $1, .receiver = $3, .name = $5});
    }
    | message "takes" QUANTITY NAME {
        reader_set_quantity(reader, &LAST(LAST(PROTOCOL.scenarios).messages).takes, DIMENSION_TIME,
                            $3, $4);
    }
    | message "carries" QUANTITY NAME {
        reader_set_quantity(reader, &LAST(LAST(PROTOCOL.scenarios).messages).carries,
                            DIMENSION_COUNT_OF_VALUES, $3, $4);
    }
    ;

graph_parts
    : %empty
    | graph_parts "start" word ";" { reader_set_clause(reader, &PROTOCOL.start, $3); }
    | graph_parts word "->" word "via" word ";" {
        PUSH(PROTOCOL.transitions, (struct transition){$2, $4, $6});
    }
    ;

rate_unit
    : NAME "/" NAME {
        char *unit = concat($1.text, "/", $3.text, NULL);
        $$ = (struct word){reader_copy(reader, unit, strlen(unit)), @1};
        free(unit);
    }
    ;

/* Examples */

example: "example" STRING "{" example_parts "}" { reader_add_example(reader, $2); } ;

example_parts: %empty | example_parts example_part ";" ;

example_part
    : "source" STRING { PUSH(EXAMPLE.inputs, (struct example_input){.path = $2}); }
    | "source" STRING STRING { PUSH(EXAMPLE.inputs, (struct example_input){$2, $3, false}); }
    | "source" STRING TEXT { PUSH(EXAMPLE.inputs, (struct example_input){$2, $3, false}); }
    | "object" STRING { PUSH(EXAMPLE.inputs, (struct example_input){$2, NO_WORD, true}); }
    | "output" STRING { reader_set_clause(reader, &EXAMPLE.output, $2); }
    | "options" strings { FOR_EACH (option, $2) PUSH(EXAMPLE.options, *option); }
    | "expect" words { FOR_EACH (name, $2) PUSH(EXAMPLE.expected, *name); }
    ;

%%

/* Only a full stack comes here. */
static void yyerror(YYLTYPE *place, struct reader *reader, const char *message)
{
    (void)message;
    reader_mistake(reader, *place, "this nests too deeply");
}

static int yyreport_syntax_error(const yypcontext_t *context, struct reader *reader)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    int expected[YYNTOKENS], count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);

    for (int i = 0; i < count; i++)
        expected[i] = symbols[i];
    reader_report_syntax_error(reader, yypcontext_token(context), expected, count);
    return 0;
}

/* yypstate_expected_tokens would try every token, and this is asked for every word. */
bool reader_expects(const struct reader *reader, int token)
{
    yypstate *parser = reader->parser;

    return yy_lac(parser->yyesa, &parser->yyes, &parser->yyes_capacity, parser->yyssp, token) == 0;
}

const char *token_spelling(int token)
{
    return token < YYNTOKENS ? yysymbol_name(token) : NULL;
}

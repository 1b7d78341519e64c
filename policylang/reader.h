/* The state of reading one file, and what the lexer and the parser may do with it. All that they
   build lives in the policy's storage, so a statement that is abandoned needs no freeing. */
#ifndef CERTIFY_POLICYLANG_READER_H
#define CERTIFY_POLICYLANG_READER_H

#include "policylang/nearest.h"
#include "policylang/policy.h"

/* The statement being parsed. */
struct draft {
    struct statement statement;
    struct contract contract;
    struct example example;
    bool in_exception;
    uint32_t reasoned_exceptions; /* how many already have their `because` */
    uint32_t earlier_mistakes;    /* how many there were when it began */
};

struct reader {
    struct policy *policy;
    unsigned depth;              /* of includes */
    struct policy_place next;    /* where the lexer is */
    struct word token, previous; /* the last token, and the one before it */
    struct policy_place after_previous;
    struct policy_yypstate *parser;
    bool lost; /* there was a syntax error, and the statement's end is yet to be found */
    const struct policy_block *block;
    struct draft draft;
};

/* A declarator is read from its name outwards, so each derivation is the target of the last. */
struct declarator {
    struct word name;
    struct c_type *type, *last;
    uint32_t depth;
};

#define NO_WORD ((struct word){0})

#define READER_NEW(reader, type) ((type *)policy_allocate((reader)->policy, sizeof(type)))

/* ARRAY_PUSH, for an array in the policy's storage. The new item is zeroed. */
#define READER_PUSH(reader, array)                                                        \
    ((array).items = reader_grow(reader, (array).items, (array).count, &(array).capacity, \
                                 sizeof(__typeof__(*(array).items))),                     \
     &(array).items[(array).count++])

#define reader_mistake(reader, ...) policy_mistake((reader)->policy, __VA_ARGS__)

/* policy.c */
void *policy_allocate(struct policy *policy, size_t size);
void *reader_grow(struct reader *reader, void *items, uint32_t count, uint32_t *capacity,
                  size_t item_size);
char *reader_copy(struct reader *reader, const char *text, size_t length);

/* files.c. For a first file, `outer` reads none, and `from` is zeroed. */
void reader_read_file(struct reader *outer, struct policy_place from, const char *path,
                      bool standard);
void reader_read_bytes(struct reader *outer, struct policy_place from, struct policy_file identity,
                       const char *bytes, size_t size);
void reader_include(struct reader *reader, struct word path);

/* lexer.l: reads `length` bytes, from reader->next on. */
void reader_parse(struct reader *reader, uint32_t length);

/* parser.y */
bool reader_expects(const struct reader *reader, int token);
const char *token_spelling(int token);

/* tokens.c. These return the kind of the token that was just matched. */
int reader_name_token(const struct reader *reader, const char *name);
int reader_punctuation_token(const struct reader *reader, const char *text);
/* The keyword of a statement that this token seems to begin, on a new line; otherwise 0. */
int reader_opening_token(const struct reader *reader, int token);
void reader_report_syntax_error(struct reader *reader, int token, const int *expected, int count);

/* statements.c */
void reader_next_statement(struct reader *reader);
void reader_add_statement(struct reader *reader, enum statement_kind kind,
                          struct policy_place place);
void reader_add_requirement(struct reader *reader, struct word property, struct policy_place place);
void reader_add_toolchain(struct reader *reader, struct word list);
void reader_add_exports(struct reader *reader, struct word list);
void reader_add_example(struct reader *reader, struct word name);
capability_set reader_capability(struct reader *reader, struct word name);
struct argument reader_number_argument(struct reader *reader, struct word digits, bool negative);

/* clauses.c */
void reader_add_scope(struct reader *reader, struct word function, struct word object);
void reader_open_exception(struct reader *reader);
void reader_set_clause(struct reader *reader, struct word *clause, struct word value);
enum takes {
    TAKES_SCOPES = 1,
    TAKES_EXCEPTIONS = 2,
    TAKES_SHA256 = 4,
    RELAXES = 8, /* it needs `because`, and takes `until` */
    RESTRICTS = TAKES_SCOPES | TAKES_EXCEPTIONS
};
void reader_check_clauses(struct reader *reader, const char *spelling, enum takes takes);

/* blocks.c. Opening fails past the limit of nesting. */
bool reader_open_block(struct reader *reader, struct policy_place place);
/* Leaves only what is in force, for the policy's purpose and today. True if a definition went. */
bool policy_settle_blocks(struct policy *policy);

/* expression.c */
struct expression *reader_expression(struct reader *reader, enum expression_kind kind,
                                     struct word word, struct expression *first,
                                     struct expression *second);
struct expression *reader_add_operand(struct reader *reader, struct expression *expression,
                                      struct expression *operand);
struct expression *reader_number(struct reader *reader, struct word digits);
struct expression *reader_character(struct reader *reader, struct word quoted);
struct expression *reader_string(struct reader *reader, struct word string);
struct expression *reader_name(struct reader *reader, struct word name);
struct region reader_qualify_region(struct reader *reader, enum region_kind kind,
                                    struct region place);
/* The name that a place starts with, as `a` in `a.b[1]`; NULL if it starts otherwise. */
struct expression *expression_root(struct expression *expression);

/* c-types.c. Specifiers are joined into a type's name. */
struct c_type *reader_specify(struct reader *reader, struct c_type *type, struct word specifier);
struct c_type *c_type_qualify(struct c_type *type, struct word qualifier);
struct declarator reader_derive(struct reader *reader, struct declarator declarator,
                                enum c_type_kind kind, struct c_type *derivation);
struct c_parameter declarator_finish(struct declarator declarator, const struct c_type *base);

/* contract-clauses.c */
struct contract_clause *reader_add_clause(struct reader *reader, enum clause_kind kind,
                                          struct policy_place place);
void reader_add_uses(struct reader *reader, word_list names, struct expression *condition,
                     bool unless);
void reader_set_contract_stack(struct reader *reader, struct word bytes);
/* Its names are the draft's subjects. `end` is its closing brace. */
void reader_add_contract(struct reader *reader, struct policy_place start, struct policy_place end);
void reader_add_system_call(struct reader *reader, struct word abi, struct word number,
                            struct word name);

/* protocol.c */
enum dimension {
    DIMENSION_TIME,
    DIMENSION_RATE,
    DIMENSION_COUNT_OF_VALUES
};
void reader_set_quantity(struct reader *reader, struct quantity *quantity, enum dimension dimension,
                         struct word number, struct word unit);
void reader_check_protocol(struct reader *reader, const struct statement *statement);

/* names.c: what needs the whole policy. */
void policy_resolve_names(struct policy *policy);

void words_sort(word_list *words);
/* Unless the word is among the sorted ones, says "'WORD' is not WHAT", and offers the nearest. */
void policy_require_among(struct policy *policy, word_list sorted, struct word word,
                          const char *what);

#endif

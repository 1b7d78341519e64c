/* The state of reading one file, and what the lexer and the parser may do with it. */
#ifndef CERTIFY_POLICYLANG_READER_H
#define CERTIFY_POLICYLANG_READER_H

#include "policylang/policy.h"

struct reader {
    struct policy *policy;
    unsigned depth;                  /* of includes */
    struct policy_place next;        /* where the lexer is */
    struct policy_place after_token; /* the end of the last token */
    struct statement statement;      /* the one being parsed */
    scope_list *scopes;              /* the list in it that the next scope joins */
    unsigned contract_flags;
    uint32_t earlier_mistakes; /* how many there were when the statement began */
};

/* lexer.l */
void reader_parse(struct reader *reader);

/* policy.c */
__attribute__((format(printf, 3, 4))) void
reader_mistake(struct reader *reader, struct policy_place place, const char *format, ...);
char *reader_copy(struct reader *reader, const char *text, size_t length);
void reader_include(struct reader *reader, struct word path);
void statement_free(struct statement *statement);

/* statements.c */
void reader_next_statement(struct reader *reader);
void reader_add_statement(struct reader *reader, enum statement_kind kind,
                          struct policy_place place);
void reader_set_clause(struct reader *reader, struct word *clause, struct word value);
void reader_add_contract_clause(struct reader *reader, struct word first, struct word second);
void reader_add_contract(struct reader *reader, struct word name);
void reader_add_toolchain(struct reader *reader, struct word list);
void reader_refuse_statement(struct reader *reader, struct word keyword);
void reader_refuse_denial(struct reader *reader, struct word subject, bool has_arguments);
void reader_refuse_acceptance(struct reader *reader, struct word subject);

#endif

/* A site's policy, with the standard contracts, as plain data. Its statements have no order. */
#ifndef CERTIFY_POLICYLANG_POLICY_H
#define CERTIFY_POLICYLANG_POLICY_H

#include "verifier/base/array.h"
#include "verifier/base/iberty.h"

#include <stdbool.h>

enum {
    POLICY_MAX_BYTES = 1 << 20, /* of all its files together */
    POLICY_MAX_INCLUDE_DEPTH = 32,
    POLICY_MAX_MISTAKES = 50
};

/* The text has no byte order mark, and ends in a zero byte. */
struct policy_file {
    const char *path;
    const char *text;
    uint32_t size;
};

struct policy_place {
    const struct policy_file *file; /* NULL if the mistake is that there is no such file */
    uint32_t line;
    uint32_t offset;
};

/* A name or a string, as the policy spells it. `text` is NULL for one that was left out. */
struct word {
    const char *text;
    struct policy_place place;
};

/* `function NAME [of "GLOB"]` or `object "GLOB"`. */
struct scope {
    struct word function;
    struct word object;
};

enum statement_kind {
    STATEMENT_TRUST,
    STATEMENT_ACCEPT_INFERRED,
    STATEMENT_WAIVE,
    STATEMENT_DENY_CALL,
    STATEMENT_DENY_INSTRUCTION,
    STATEMENT_DENY_OPEN
};

typedef ARRAY(struct word) word_list;
typedef ARRAY(struct scope) scope_list;

struct statement {
    enum statement_kind kind;
    struct policy_place place;
    word_list subjects; /* the families, functions, instructions or open classes */
    scope_list scopes;  /* none is the whole program */
    scope_list exceptions;
    struct word because;
    struct word until;  /* YYYY-MM-DD: the last day on which a waiver holds */
    struct word sha256; /* 64 hexadecimal digits */
};

struct policy_mistake {
    struct policy_place place;
    char *message;
};

struct policy {
    ARRAY(struct statement) statements;
    ARRAY(struct policy_mistake) mistakes;
    htab_t contracts;
    ARRAY(struct policy_file *) files;
    struct objalloc *storage;
};

/* Adds a file, and those that it includes, to a policy that starts zeroed. False if the policy now
   has mistakes, and must not be used to judge. */
bool policy_read(struct policy *policy, const char *path);
/* The same for text that is in memory; `path` names it, and anchors its includes. */
bool policy_read_text(struct policy *policy, const char *path, const char *text, size_t size);
void policy_free(struct policy *policy);

/* What is known of a function that has no certificate. */
struct contract {
    const char *name;
    unsigned flags; /* SIGNATURE_NORETURN and SIGNATURE_RETURNS_TWICE */
};

/* NULL if there is none. */
const struct contract *policy_contract(const struct policy *policy, const char *name);

/* The flags of the contract for `name`, or 0. It is a known_flags_function of a struct policy. */
unsigned policy_known_flags(const char *name, void *policy);

#endif

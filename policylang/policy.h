/* A site's policy, with the standard contracts, as plain data. Its statements have no order. */
#ifndef CERTIFY_POLICYLANG_POLICY_H
#define CERTIFY_POLICYLANG_POLICY_H

#include "policylang/contracts.h"
#include "verifier/base/iberty.h"

enum {
    POLICY_MAX_BYTES = 1 << 20, /* of all its files together */
    POLICY_MAX_FILES = 256,
    POLICY_MAX_INCLUDE_DEPTH = 32,
    POLICY_MAX_MISTAKES = 50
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
    STATEMENT_DENY_OPEN,
    STATEMENT_DENY_CAPABILITY,
    STATEMENT_PERMIT_ONLY,
    STATEMENT_REQUIRE_STACK,
    STATEMENT_DENY_FACT,
    STATEMENT_MODULE
};

typedef ARRAY(struct scope) scope_list;

enum argument_kind {
    ARGUMENT_VARIABLE, /* it starts with a capital, or is `_` */
    ARGUMENT_TEXT,     /* a string, or any other name */
    ARGUMENT_NUMBER
};

struct argument {
    enum argument_kind kind;
    struct word word;
    int64_t number;
};

/* `NAME(ARGUMENT, ...)`, or a comparison, whose predicate is its operator: "==", "!=", "<", ... */
struct literal {
    struct word predicate;
    ARRAY(struct argument) arguments;
    bool negated;
};

typedef ARRAY(struct literal) literal_list;

struct rule {
    struct literal head;
    literal_list body;
};

struct statement {
    enum statement_kind kind;
    struct policy_place place;
    word_list subjects; /* families, functions, instructions, classes, capabilities or a path */
    scope_list scopes;  /* none is the whole program */
    scope_list exceptions;
    struct word because;
    struct word until;            /* YYYY-MM-DD: the last day on which a waiver holds */
    struct word sha256;           /* 64 hexadecimal digits */
    uint64_t limit;               /* of `require stack` */
    literal_list facts;           /* of `deny NAME(...)`: they must not all hold */
    const struct statement *warn; /* the `warn` block that it is in, or NULL */
};

/* The lists that only the standard files may add to. Their words are globs, which start with a
 * letter or a star. */
enum toolchain_list {
    TOOLCHAIN_FILES,    /* the base names of the toolchain's own files */
    TOOLCHAIN_SYMBOLS,  /* the symbols that the linker defines */
    TOOLCHAIN_VARIANTS, /* what headers may turn a call to `*` into */
    TOOLCHAIN_PROBES,   /* the outputs of build systems' probes */
    TOOLCHAIN_STOPPERS, /* functions that return or not, depending on their arguments */
    TOOLCHAIN_HOOKS,    /* functions that the compiler calls outside the psABI */
    TOOLCHAIN_TABLES,   /* the bounds of what the C library runs at start and exit */
    TOOLCHAIN_LIST_COUNT
};

struct policy_mistake {
    struct policy_place place;
    char *message;
};

struct policy {
    ARRAY(struct statement) statements;
    ARRAY(struct rule) rules;
    ARRAY(struct contract) contracts; /* by name, which may recur */
    word_list toolchain[TOOLCHAIN_LIST_COUNT];
    ARRAY(struct policy_mistake) mistakes;
    ARRAY(struct policy_file *) files;
    size_t bytes;
    struct objalloc *storage;
};

/* Each adds a file, and those that it includes, to a policy that starts zeroed. False if the policy
   now has mistakes, and must not be used to judge. */
bool policy_read(struct policy *policy, const char *path);
bool policy_read_standard(struct policy *policy, const char *path);
/* `path` only names the text, and anchors its includes. */
bool policy_read_text(struct policy *policy, const char *path, const char *text, size_t size);

void policy_free(struct policy *policy);

/* The flags of the contracts for `name`, or 0. It is a known_flags_function of a struct policy. */
unsigned policy_known_flags(const char *name, void *policy);

bool policy_toolchain_has(const struct policy *policy, enum toolchain_list list, const char *name);

/* Whether the day after its `until` has begun, in UTC. */
bool statement_expired(const struct statement *statement);

static inline bool statement_restricts(const struct statement *statement)
{
    return statement->kind >= STATEMENT_DENY_CALL;
}

bool policy_restricts(const struct policy *policy);

static inline struct policy_place scope_place(const struct scope *scope)
{
    return scope->function.text ? scope->function.place : scope->object.place;
}

#endif

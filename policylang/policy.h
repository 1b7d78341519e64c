/* A site's policy, with the standard contracts, as plain data. Its statements have no order. */
#ifndef CERTIFY_POLICYLANG_POLICY_H
#define CERTIFY_POLICYLANG_POLICY_H

#include "policylang/contracts.h"
#include "policylang/protocol.h"
#include "verifier/base/iberty.h"

enum {
    POLICY_MAX_BYTES = 1 << 20, /* of all its files together */
    POLICY_MAX_FILES = 256,
    POLICY_MAX_INCLUDE_DEPTH = 32,
    POLICY_MAX_BLOCK_DEPTH = 32,
    POLICY_MAX_MISTAKES = 50
};

/* `function NAME [of "GLOB"]` or `object "GLOB"`. */
struct scope {
    struct word function;
    struct word object;
    struct word because, until; /* of an exception */
};

/* `for "GLOB", ... { }`, or `warn because "..." { }`. */
struct policy_block {
    struct policy_place place;
    word_list outputs; /* none for `warn` */
    struct word because, until;
    const struct policy_block *outer;
    const struct policy_block
        *warn; /* the innermost `warn` in force: this one, one around it, or NULL */
    uint32_t depth;
    bool applies; /* it and those around it are for the policy's output */
};

enum statement_kind {
#define STATEMENT(id, spelling, takes, finding) STATEMENT_##id,
#include "policylang/statements.def"
#undef STATEMENT
    STATEMENT_KIND_COUNT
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
    const struct policy_block *block;
};

enum moment_kind {
    MOMENT_ALWAYS,
    MOMENT_ENTRY,
    MOMENT_EXIT,
    MOMENT_CALL,
    MOMENT_INSTRUCTION,
    MOMENT_WRITE,
    MOMENT_STORE
};

/* `at entry NAME [of "GLOB"]`, `at write REGISTER`, `at store PLACE` and the like. */
struct moment {
    enum moment_kind kind;
    struct policy_place where;
    struct word name, object;
    struct region store;
};

/* A capability, or `call NAME`. */
struct sink {
    struct word name;
    bool is_call;
};

typedef ARRAY(struct expression *) expression_list;

struct statement {
    enum statement_kind kind;
    struct policy_place place;
    /* Families, functions, instructions, classes, capabilities, a flow's sources, a channel's two
       ends, or a module's path and arguments. */
    word_list subjects;
    capability_set capabilities; /* those among the subjects */
    scope_list scopes;           /* none is the whole program */
    scope_list exceptions;
    struct word because;
    struct word until;   /* YYYY-MM-DD: the last day on which a relaxation holds */
    struct word sha256;  /* 64 hexadecimal digits */
    uint64_t limit;      /* of `require stack` */
    literal_list facts;  /* of `deny NAME(...)`: they must not all hold */
    struct word finding; /* what the standard files call that denial, with `as` */

    struct word name;   /* of a mark, a theorem or a protocol, which may be a channel's */
    region_list places; /* what is secret, released, marked or read-only */
    struct moment moment;
    expression_list assumed, asserted; /* also a theorem's `requires` and `ensures` */
    ARRAY(struct sink) sinks;
    bool explicit_only;
    struct protocol *protocol;
    struct quantity rate;

    const struct policy_block *block; /* the innermost one that it is in, or NULL */
    const struct policy_block *warn;  /* the `warn` block that softens it, or NULL */
};

/* `source "NAME" [TEXT]`, or `object "PATH"`. */
struct example_input {
    struct word path, text;
    bool is_object;
};

/* A test of the policy, for `certify policy test`. */
struct example {
    struct word name;
    ARRAY(struct example_input) inputs;
    word_list options;
    struct word output;
    word_list expected; /* findings, or "accepted" alone */
};

/* A relaxation whose `until` has passed. It is no longer in force. */
struct lapse {
    const char *keyword;
    struct word until;
};

/* What becomes of `for` blocks. */
enum policy_purpose {
    POLICY_FOR_OUTPUT,    /* those that match `output` apply; none does if it is NULL */
    POLICY_FOR_COMPILING, /* the link will settle them, so only their relaxations apply */
    POLICY_AS_WRITTEN     /* all are kept; such a policy must not judge */
};

/* The lists that only the standard files may add to. Their words are globs, which start with a
 * letter, a slash or a star. */
enum toolchain_list {
    TOOLCHAIN_FILES,       /* the base names of the toolchain's own files */
    TOOLCHAIN_SYMBOLS,     /* the symbols that the linker defines */
    TOOLCHAIN_VARIANTS,    /* what headers may turn a call to `*` into */
    TOOLCHAIN_PROBES,      /* the outputs of build systems' probes */
    TOOLCHAIN_STOPPERS,    /* functions that return or not, depending on their arguments */
    TOOLCHAIN_HOOKS,       /* functions that the compiler calls outside the psABI */
    TOOLCHAIN_TABLES,      /* the bounds of what the C library runs at start and exit */
    TOOLCHAIN_REPLACEABLE, /* functions of the C library's that a program may define in its stead */
    TOOLCHAIN_LEAVES,      /* functions that call none of those */
    TOOLCHAIN_INSTRUCTIONS, /* "MNEMONIC CAPABILITY": an instruction that uses a capability */
    TOOLCHAIN_FINDERS,      /* functions that find the one which their second argument names */
    TOOLCHAIN_INSTALLED,    /* where the libraries are that any probe may link */
    TOOLCHAIN_DESCRIBED,    /* the libraries that `toolchain exports` speaks of */
    TOOLCHAIN_LIST_COUNT
};

/* One glob of a `toolchain exports` statement. */
struct export_family {
    struct word glob;
    const struct contract *uses; /* its `uses` clauses; a prototype here says nothing of effects */
};

struct policy_mistake {
    struct policy_place place;
    char *message;
};

struct policy {
    /* These two may be set before the first file is read. */
    enum policy_purpose purpose;
    const char *output;

    ARRAY(struct statement) statements;
    ARRAY(struct rule) rules;
    ARRAY(struct contract) contracts; /* those not in the index, by name, which may recur */
    ARRAY(struct syscall_contract) system_calls;
    ARRAY(struct export_family) exports; /* read through the index */
    struct contract_index *index;
    ARRAY(struct example) examples;
    ARRAY(struct lapse) lapses;
    ARRAY(const struct policy_block *) skipped; /* the `for` blocks that do not apply */
    ARRAY(const struct policy_block *) chosen;  /* and those that do */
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

__attribute__((format(printf, 3, 4))) void
policy_mistake(struct policy *policy, struct policy_place place, const char *format, ...);

/* A glob with no slash matches the base name, and one with a slash the end of the path. */
bool glob_matches_path(const char *glob, const char *path);

/* A path as seen from the folder of the file that holds it. The caller frees it. */
char *path_from_policy(struct word path);

/* The words that a statement of this kind starts with. */
const char *statement_spelling(enum statement_kind kind);
bool statement_relaxes(const struct statement *statement);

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

/* What is known of code and data that have no certificate. The standard contracts come from a
   mapped index, so a summary costs a binary search, and clauses are parsed when first asked for.
   Contracts of one name combine towards more capabilities and more stack. */
#ifndef CERTIFY_POLICYLANG_CONTRACTS_H
#define CERTIFY_POLICYLANG_CONTRACTS_H

#include "policylang/capabilities.h"
#include "policylang/expression.h"

struct policy;

enum clause_kind {
    CLAUSE_USES,    /* `capabilities`, if `expression` is NULL or is not `unless` */
    CLAUSE_SYSCALL, /* `expression` is the parameter that holds the number */
    CLAUSE_READS,
    CLAUSE_WRITES,
    CLAUSE_CALLS,
    CLAUSE_RETAINS,
    CLAUSE_LEAKS,
    CLAUSE_ALLOCATES,
    CLAUSE_FREES,
    CLAUSE_FLOW,    /* from `places` to `targets` */
    CLAUSE_RETURNS, /* `expression` */
    CLAUSE_PRINTF,  /* `expression` is the parameter that holds the format */
    CLAUSE_SCANF
};

struct contract_clause {
    enum clause_kind kind;
    struct policy_place place;
    capability_set capabilities;
    bool unless;
    struct expression *expression;
    region_list places, targets;
};

/* One name's contract. Names that were declared together share its type and clauses. */
struct contract {
    struct word name;
    unsigned flags;            /* SIGNATURE_NORETURN and SIGNATURE_RETURNS_TWICE */
    const struct c_type *type; /* a function's; NULL with no prototype, when effects are unknown */
    bool variable;
    bool has_stack;
    uint32_t stack; /* bytes */
    ARRAY(struct contract_clause) clauses;
    struct policy_place start; /* of its text */
    uint32_t length;
    const struct policy_block *block;
};

/* All the contracts of one name together. Zeroed if there are none. */
struct contract_summary {
    capability_set always;   /* what every call uses */
    capability_set possibly; /* what some call may; if it is more, contract_uses can narrow it */
    uint32_t stack;          /* bytes, if `has_stack` */
    uint8_t flags;           /* SIGNATURE_NORETURN and SIGNATURE_RETURNS_TWICE */
    bool known, standard;    /* some contract, or a standard one, has the name */
    bool has_prototype;      /* all of them have one, so the effects are known */
    bool variable, has_stack;
};

struct contract_summary contract_summary(const struct policy *policy, const char *name);
/* Only the standard contracts, or only the site's. */
struct contract_summary standard_contract_summary(const struct policy *policy, const char *name);
struct contract_summary site_contract_summary(const struct policy *policy, const char *name);

/* The contracts of a name, the standard ones first; NULL past the last. It may parse, so one thread
   at a time may call it, or contract_uses. */
const struct contract *contract_at(const struct policy *policy, const char *name, uint32_t index);

/* What one call uses. An unknown condition counts as met, and a name with no contract has it all.
 */
capability_set contract_uses(const struct policy *policy, const char *name,
                             struct known_arguments arguments);
capability_set one_contract_uses(const struct policy *policy, const struct contract *contract,
                                 struct known_arguments arguments);

/* Every name that has a contract; NULL past the last. A name may recur. */
const char *contract_name_at(const struct policy *policy, uint32_t index);

enum syscall_abi {
    SYSCALL_X86_64,
    SYSCALL_I386
};

struct syscall_contract {
    const char *name;            /* NULL if the number is unknown */
    capability_set capabilities; /* with `syscall` itself; all of them if it is unknown */
    uint32_t abi, number;
};

struct syscall_contract system_call_numbered(const struct policy *policy, enum syscall_abi abi,
                                             uint64_t number);

#endif

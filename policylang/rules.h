/* A policy's rules and denied facts as a theory that can be evaluated, and what is wrong with them.
 */
#ifndef CERTIFY_POLICYLANG_RULES_H
#define CERTIFY_POLICYLANG_RULES_H

#include "policylang/policy.h"
#include "verifier/logic/theory.h"

/* The letters of facts.def. */
enum column_type {
    COLUMN_UNKNOWN,
    COLUMN_CODE = 'c',
    COLUMN_OBJECT = 'o',
    COLUMN_SITE = 's',
    COLUMN_TEXT = 't',
    COLUMN_NUMBER = 'n',
    COLUMN_CAPABILITY = 'k',
    COLUMN_INSTRUCTION = 'i',
    COLUMN_OPEN_CLASS = 'p'
};

struct fact_description {
    const char *name, *columns;
};

/* The facts that rules may use. They become the first predicates, in order. */
struct fact_list {
    const struct fact_description *items;
    uint32_t count;
};

/* Those of facts.def. */
extern const struct fact_list program_facts;

enum predicate_role {
    ROLE_FACT,
    ROLE_RULE,
    ROLE_CONSTANT, /* all that one name, string or number stands for */
    ROLE_NEGATED,  /* a literal that has constants and is negated */
    ROLE_GOAL      /* its columns are its named variables */
};

struct meaning {
    enum predicate_role role;
    struct word name; /* a goal's is that of its first literal */
    uint32_t first_slot;
    const struct argument *constant;
    const struct literal *negated;
    const literal_list *goal;
};

/* Columns and variables that must have one type form a tree. */
struct type_slot {
    uint32_t parent;
    enum column_type type;
    uint32_t fact; /* one that gives it the type, or NO_INDEX */
};

struct rule_mistake {
    struct policy_mistake mistake;
    bool is_warning;
};

/* It points into the policy. */
struct rule_set {
    struct theory theory;
    ARRAY(struct meaning) meanings; /* by predicate; not for those that reshaping adds */
    ARRAY(uint32_t) named;          /* the facts and the rules */
    ARRAY(struct type_slot) slots;
    ARRAY(struct rule_mistake) mistakes;
    uint32_t error_count;
};

/* The site's rules and the standard ones do not see each other. */
void rule_set_open(struct rule_set *set, struct fact_list facts, const struct policy *policy,
                   bool standard);
/* The site's rules over the program's facts, with a goal for each `deny` of facts. */
void rule_set_open_site(struct rule_set *set, const struct policy *policy);
/* Its predicate, or NO_INDEX if it is faulty. */
uint32_t rule_set_add_goal(struct rule_set *set, const literal_list *goal);
/* Makes the checks that need every rule. True if the theory can now be evaluated. */
bool rule_set_finish(struct rule_set *set);
void rule_set_free(struct rule_set *set);

/* NO_INDEX if there is none. */
uint32_t rule_set_find(const struct rule_set *set, const char *name);
const struct type_slot *rule_set_column(const struct rule_set *set, uint32_t predicate,
                                        unsigned column);

__attribute__((format(printf, 4, 5))) void rule_set_complain(struct rule_set *set, bool is_warning,
                                                             struct policy_place place,
                                                             const char *format, ...);
const char *column_type_name(enum column_type type);

bool argument_is_named_variable(const struct argument *argument);

/* Whether the site has rules, or denies facts. */
bool policy_has_rules(const struct policy *policy);
/* Adds the errors in the site's rules to the policy's mistakes. */
void policy_check_rules(struct policy *policy);
/* Adds a goal such as `calls(F, socket)` as a `deny`, which moves the other statements. NULL if the
   policy now has mistakes. */
const struct statement *policy_add_goal(struct policy *policy, const char *text);

#endif

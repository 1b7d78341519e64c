/* The site's rules, evaluated over a program's facts. */
#ifndef CERTIFY_LINK_RULES_RULES_H
#define CERTIFY_LINK_RULES_RULES_H

#include "policylang/rules.h"
#include "verifier/link/facts/facts.h"
#include "verifier/logic/logic.h"

/* For one statement. */
enum {
    RULES_MAX_FACTS = 5000000,
    RULES_MAX_STEPS = 50000000
};

struct answer_note {
    char *text;
    certify_term site; /* or 0 */
};

/* One way in which a goal holds, or may hold. */
struct answer {
    bool is_certain;
    char *text;           /* the goal, with its variables filled in */
    certify_term subject; /* the value of its first variable, or 0 */
    certify_term site;    /* where to point */
    ARRAY(struct answer_note) notes;
    uint32_t others; /* how many more there are, if this is the last that will be told */
};

struct question {
    const literal_list *goal;
    const struct certify_relation *excepted; /* code that no answer may rest on, or NULL */
    bool wants_all;                          /* else one answer for each subject is enough */
    uint32_t limit;                          /* on those that are told */
    /* False if the answer was not told after all. */
    bool (*tell)(void *context, const struct answer *answer);
    void *context;
};

struct rules {
    struct judge *judge;
    struct rule_set set;
    struct relation (*given)[VIEW_COUNT]; /* by predicate */
    bool *is_checked;                     /* likewise: its names are known to be right */
};

/* rules.c */

/* Lets modules ask for the site's rules by name. Nothing is evaluated until then. */
void offer_rules(struct judge *judge);
void rules_free(struct rules *rules);

/* Tells the certain answers; if none is told, or all are wanted, the possible ones too. False if
   the budget ran out. The goal must be a statement's. */
bool rules_answer(struct judge *judge, const struct question *question);

/* judge.c: a finding for each answer to a goal from policy_add_goal, with its proof as the notes.
   It is a violation if it is certain, and else unproved. Any other finding is about the policy. */
void judge_goal(struct program *program, const struct statement *goal, struct verdict *verdict);
/* Its part in rules.c. */
void answer_goal(struct judge *judge, const struct statement *goal);

/* rules-given.c */
bool rules_give(struct rules *rules, uint32_t predicate, enum view view, struct rows *rows);
/* Whether the fact says what code does, and so cannot be known of code that is unseen. */
bool is_about_a_body(enum fact fact);

/* rules-constants.c */
const struct certify_relation *constant_terms(struct rules *rules, uint32_t predicate);
/* Reports the constants that the predicate depends on and that match nothing. */
void check_constants(struct rules *rules, uint32_t predicate);

/* rules-proof.c */
void word_answer(struct rules *rules, const struct proof *proof, struct answer *answer);
void answer_free(struct answer *answer);

#endif

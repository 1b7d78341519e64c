/* The proof linker: judges a program's interfaces against each other and against its policy. */
#ifndef CERTIFY_LINK_VERDICT_H
#define CERTIFY_LINK_VERDICT_H

#include "verifier/link/program.h"

/* Somewhere in a unit. With no unit, nowhere; with no section, the unit as a whole. */
struct site {
    const struct unit *unit;
    struct location location;
};

struct note {
    char *text;
    struct site site; /* which the text leads up to, as in "'f' calls 'g'" at ... */
};

struct finding {
    enum finding_kind kind;
    enum severity severity;
    bool unproved; /* the message reads on from "cannot prove that", even in a warning */
    char *message;
    struct site site;
    struct policy_place place; /* instead of the site, for a finding about the policy */
    ARRAY(struct note) notes;
    const struct policy_block *warn; /* the block that made it only a warning, or NULL */
    uint32_t repeats;                /* further sites with the same cause */
};

struct tally {
    uint64_t objects, functions, instructions;
    uint64_t proved[OPEN_CLASS_COUNT], open[OPEN_CLASS_COUNT];
    uint64_t linked; /* obligations that another checked unit, or the same, discharged */
    uint64_t toolchain_inputs, toolchain_uses, trusted_inputs, trusted_uses;
    uint64_t vouched; /* objects whose signed interfaces stood in for the checker */
    uint64_t waived, warned;
};

struct verdict {
    ARRAY(struct finding) findings;
    struct tally tally;
    ARRAY(char *) imports;     /* what checked code uses and nothing defines; sorted */
    ARRAY(char *) conclusions; /* what modules say that they proved */
};

/* The program's units must have been checked. The verdict points into them and the policy. */
void judge_program(struct program *program, struct verdict *verdict);
/* Reports only what the audits of its libraries found. Its units need not have been checked. */
void judge_images(struct program *program, struct verdict *verdict);
void verdict_free(struct verdict *verdict);
void notes_free(struct finding *finding);

/* NULL if the site is in no function, or in one with no name. */
const char *site_function_name(struct site site);

#endif

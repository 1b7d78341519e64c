/* A C file from data/, compiled by certify-gcc, with all that became of it. */
#ifndef CERTIFY_TESTSUITE_PLUGIN_COMPILED_H
#define CERTIFY_TESTSUITE_PLUGIN_COMPILED_H

#include "emit/facts.h"

/* Claims, and the object whose sections they name. */
struct view {
    struct object object;
    const struct certificate *claims;
};

struct compiled {
    struct view drafted;   /* what the plugin said */
    struct view certified; /* what the reader finds in unit.o */
    struct draft draft;
    struct certificate certificate;
    char *facts;
};

/* Runs a command, which is split as a shell would; `output` is a file for what it prints. */
bool run_command(const char *command, const char *output);

/* Reports a failure itself. Either way the caller frees `unit`. */
bool compile(const char *folder, const char *file, const char *flags, struct compiled *unit);
void compiled_free(struct compiled *unit);

/* For a function that is missing, these yield a claim of zeros. */
const struct function_claim *function_named(const struct view *view, const char *name);
const struct signature *signature_of(const struct view *view, const char *name);

/* Of those in the function, in order; NULL past the last. */
const struct site_claim *site_in(const struct view *view, const char *name, enum site_kind kind,
                                 unsigned index);
const struct asm_claim *statement_in(const struct view *view, const char *name, unsigned index);

/* The signature of the function's first call, or one of zeros. */
const struct signature *call_in(const struct view *view, const char *name);

#endif

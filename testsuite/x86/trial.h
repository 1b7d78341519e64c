/* One instruction in one state: the table's account of it against the processor's. */
#ifndef CERTIFY_TESTSUITE_X86_TRIAL_H
#define CERTIFY_TESTSUITE_X86_TRIAL_H

#include "testsuite/x86/scene.h"

enum trial_result {
    TRIAL_EXACT,     /* every result was predicted */
    TRIAL_FOOTPRINT, /* some were not, but it kept to its footprint */
    TRIAL_FAULTED,   /* as predicted */
    TRIAL_ILLEGAL,   /* this processor lacks it */
    TRIAL_NOT_RUN,   /* it would have reached outside the test's own memory */
    TRIAL_MISMATCH
};

/* On a mismatch, `*complaint` says what differed. */
enum trial_result run_trial(const struct specimen *specimen, const struct instruction *instruction,
                            const struct world *start, uint64_t *seed, const char **complaint);

#endif

/* Between the halves of `certify explain`. */
#ifndef CERTIFY_CLI_EXPLAIN_H
#define CERTIFY_CLI_EXPLAIN_H

#include "policylang/nearest.h"
#include "verifier/cli/request.h"

/* explain-command.c */
bool names_findings(const char *name);
/* The names of findings, classes and capabilities. */
void offer_topics(struct nearest *nearest);

/* explain-files.c: with no question, it explains every finding. */
enum exit_status explain_files(const struct request *request, struct policy *policy,
                               const char *question, char *const *paths);

#endif

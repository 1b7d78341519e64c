/* A verdict as JSON, and the parts of it that SARIF and `certify diff` share. */
#ifndef CERTIFY_CLI_REPORT_JSON_H
#define CERTIFY_CLI_REPORT_JSON_H

#include "verifier/cli/report.h"

#include <jansson.h>

json_t *string_of(char *owned);
json_t *number_if_known(unsigned number);
const char *severity_name(enum severity severity);

json_t *summary_of(const struct verdict *verdict);
json_t *findings_of(const struct verdict *verdict);
json_t *notes_of(const struct finding *finding);
/* The notes that have a site, each with its location. */
json_t *steps_of(const struct finding *finding);

/* Prints it, and frees it. */
void print_document(json_t *document);

#endif

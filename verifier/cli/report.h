/* Verdicts for people, and for programs. */
#ifndef CERTIFY_CLI_REPORT_H
#define CERTIFY_CLI_REPORT_H

#include "verifier/cli/front.h"
#include "verifier/link/verdict.h"

#define LEVEL_NAME "conformant"
#define LEVEL_LIMIT "it does not stop a producer who plants a memory error"

/* report.c */
void verdict_of_mistakes(const struct policy *policy, struct verdict *verdict);
enum exit_status verdict_status(const struct verdict *verdict);

/* Where a finding or a site is. Its texts are plain, and NULL where unknown. */
struct whereabouts {
    char *file; /* of source code or of a policy */
    unsigned line, column;
    char *object;
    char *function;
    char *address; /* "main+0x1c", or ".text+0x1c" */
};

struct whereabouts locate_site(struct site site);
struct whereabouts locate_finding(const struct finding *finding);
void whereabouts_free(struct whereabouts *where);

const char *policy_line_start(struct policy_place place);

static inline bool is_continuation_byte(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* These are plain too, and the caller frees them. */
char *finding_text(const struct finding *finding);
char *note_text(const struct note *note);
char *repeats_text(const struct finding *finding); /* NULL if there are none */

typedef void open_site_visitor(struct site site, enum open_class kind, void *context);
void visit_open_sites(const struct program *program, open_site_visitor *visit, void *context);

/* report-text.c: findings go to stderr, and the rest to stdout. */
void print_findings(const struct verdict *verdict);
void print_open_sites(const struct program *program);
void print_summary(const struct verdict *verdict);

/* report-json.c. `listed` is the program whose open sites are wanted, or NULL. */
void print_json(const struct verdict *verdict, const struct program *listed);
void print_sarif(const struct verdict *verdict, const struct program *listed);

#endif

/* What every front end shares: exit statuses, its own files, and loading the policy. */
#ifndef CERTIFY_CLI_FRONT_H
#define CERTIFY_CLI_FRONT_H

#include "policylang/policy.h"

enum exit_status {
    STATUS_ACCEPTED = 0,
    STATUS_VIOLATED = 1,
    STATUS_BAD_INPUT = 2, /* bad usage, policy or file */
    STATUS_UNPROVED = 3
};

/* Where lib/certify is, seen from the folder of a program in bin, or in lib/certify itself. */
#define LIBRARY_FROM_BIN "../lib/certify"
#define LIBRARY_FROM_LIBRARY "."

/* Beside `certify`, which hands it all the work but starting a program. */
#define VERIFIER_PROGRAM "certify-verifier"

/* The path of `name` in `library`, which is one of the two above. The caller frees it. */
char *installed_path(const char *library, const char *name);

/* With all that is in it. */
void remove_folder(const char *path);

/* `given`, or else $CERTIFY_POLICY, or else NULL. */
const char *chosen_policy(const char *given);

/* Reads the standard files, and the site's policy unless `site_path` is NULL, into a zeroed
   policy. False if it has mistakes, which load_policy also prints. */
bool read_policies(struct policy *policy, const char *library, const char *site_path);
bool load_policy(struct policy *policy, const char *library, const char *site_path);
void print_mistakes(const struct policy *policy);

/* Whether a build system makes this file only to learn about the toolchain. */
bool is_probe(const struct policy *policy, const char *output);

/* A copy in UTF-8 that cannot command a terminal: other bytes become \xNN. The caller frees it. */
char *plain_text(const char *text);

/* Prints "PROGRAM: error: ..." as plain text; yields STATUS_BAD_INPUT. */
__attribute__((format(printf, 1, 2))) int complain(const char *format, ...);
/* For the ':' or '?' that getopt has just given. */
int complain_of_option(int option, char **argv);

#endif

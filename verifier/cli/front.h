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

/* The path of `name` in `library`, which is one of the two above. The caller frees it. */
char *installed_path(const char *library, const char *name);

/* Reads the standard contracts, and the site's policy unless `site_path` is NULL, into a zeroed
   policy. False, after printing its mistakes, if it has any. */
bool load_policy(struct policy *policy, const char *library, const char *site_path);

/* Prints "PROGRAM: error: ..." with control characters escaped; yields STATUS_BAD_INPUT. */
__attribute__((format(printf, 1, 2))) int complain(const char *format, ...);

#endif

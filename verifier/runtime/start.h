/* What must hold before a program is started, if the auditor is to be inside it. */
#ifndef CERTIFY_RUNTIME_START_H
#define CERTIFY_RUNTIME_START_H

#include "verifier/base/error.h"

/* As a shell finds it, or else the name itself. The caller frees it. */
char *find_program(const char *name);

/* Yields a descriptor, or -1 and why the program would not heed LD_AUDIT. */
int open_auditable(const char *path, struct error *error);

bool auditor_will_load(const char *path, struct error *error);

#endif

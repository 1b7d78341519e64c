/* Finds the cache's folder, and makes sure that nobody else can write to it. */
#ifndef CERTIFY_CACHE_FOLDER_H
#define CERTIFY_CACHE_FOLDER_H

#include "verifier/base/error.h"

#include <sys/stat.h>

/* As the environment has it, or NULL if that names none. The caller frees it. */
char *folder_path(void);

/* Makes what is missing of the path. Yields a descriptor, or -1 and the reason. */
int folder_open(const char *path, struct error *error);

/* Whether the user owns the file, and nobody else may write to it. */
bool is_private(const struct stat *status);

#endif

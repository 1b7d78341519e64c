#include "plugin/dependencies.h"
#include "passes/gcc.h"

#include <cpplib.h>

/* Only C's family of front ends has the first. GCC installs no header for the second. */
extern cpp_reader *parse_in __attribute__((weak));
void deps_add_dep(class mkdeps *, const char *);

bool front_end_preprocesses(void)
{
    return &parse_in != NULL;
}

/* A rule cannot depend on a pipe. */
void dependencies_add(const char *path)
{
    mkdeps *rule = cpp_get_deps(parse_in);
    struct stat status;

    if (rule && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        deps_add_dep(rule, path);
}

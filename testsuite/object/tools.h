/* Makes test inputs with the real toolchain, in the current folder. */
#ifndef CERTIFY_TESTSUITE_OBJECT_TOOLS_H
#define CERTIFY_TESTSUITE_OBJECT_TOOLS_H

#include "testsuite/lib/unit.h"
#include "verifier/object/input.h"

#include <string.h>

/* Whether the shell command succeeds. `$gcc` is the configured compiler. */
__attribute__((format(printf, 1, 2))) bool shell(const char *format, ...);

/* These end the test program if they fail, since nothing after them would mean anything. */
void write_text(const char *path, const char *text);
void assemble(const char *text, const char *path);
struct object load(const char *path);
const struct section *section_named(const struct object *object, const char *name);
const struct symbol *symbol_named(const struct object *object, const char *name);
struct position position_of(const struct object *object, const char *symbol);

#endif

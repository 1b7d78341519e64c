/* What gcc was asked to do, as it tells the programs that it runs through their environment. */
#ifndef CERTIFY_EMIT_DRIVER_H
#define CERTIFY_EMIT_DRIVER_H

#include "verifier/base/array.h"

#include <stdbool.h>

/* The words are not owned. */
typedef ARRAY(const char *) word_vector;

/* Whether some option starts with `prefix`. */
bool driver_has_option(const char *prefix);

/* Adds the argument of each use of an option such as "-I". */
void driver_option_values(const char *option, word_vector *values);

/* Adds what was given with -Wa, and -Xassembler. */
void driver_assembler_options(word_vector *options);

/* The argument of -o, or NULL. */
const char *driver_output(void);

/* The name by which a policy knows the object that `source` becomes. The caller frees it. */
char *driver_output_name(const char *source);

/* Whether the unit's intermediate files are to be kept. */
bool driver_saves_temporaries(void);

/* Whether it compiles bytecode for a link, whose gate reports the findings. */
bool driver_is_in_link(void);

#endif

/* The auditor: the library that LD_AUDIT puts inside a program. It learns what the loader maps, and
   asks the verifier about it. It has no C library, which would cost more to load than all the rest,
   and the loader's lock guards its state. */
#ifndef CERTIFY_RUNTIME_AUDITOR_H
#define CERTIFY_RUNTIME_AUDITOR_H

#include "verifier/runtime/question.h"
#include "verifier/runtime/system.h"

#include <link.h>
#include <string.h>

enum {
    FILE_LIMIT = 4096,
    CANNOT_JUDGE = 2 /* as the commands' exit status */
};

struct mapped_file {
    const struct link_map *map;
    uintptr_t dynamic; /* an address inside it */
    bool opened_later, accepted, closed;
    const char *mapping; /* lasts only while a question is put together */
    char stamp[STAMP_SIZE];
};

static inline _Noreturn void end_program(int status)
{
    for (;;)
        SYSTEM(exit_group, status);
}

/* ask.c */

/* Takes certify's own variables out of the environment. */
void take_settings(char **environment);
/* NULL if there is none. */
const char *setting(enum question_tag tag);
/* Yields the exit status of `certify`, which has printed its findings. */
int ask_about(struct mapped_file *files, unsigned count);
/* Prints the reason, and yields CANNOT_JUDGE. */
int cannot_judge(const char *reason);

/* helper.c: runs the verifier, unseen by the program. Yields its exit status. */
int run_verifier(const char *question, size_t size);

/* needs.c: tells when the loader has mapped all that a program needs at its start. It may say so
   too early, but never too late. */
void needs_add_file(const struct link_map *map);
void needs_add_name(const char *name);
bool needs_are_met(void);

/* dynamic.c: a mapped file's dynamic table. */
const char *dynamic_strings(const struct link_map *map);
const char *dynamic_soname(const struct link_map *map);                   /* or "" */
uintptr_t dynamic_function(const struct link_map *map, const char *name); /* or 0 */

/* strings.c */
const char *base_name(const char *path);

#endif

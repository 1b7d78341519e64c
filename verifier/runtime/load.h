/* The verifier's side of a question: the files that a process has mapped, as a program to judge. */
#ifndef CERTIFY_RUNTIME_LOAD_H
#define CERTIFY_RUNTIME_LOAD_H

#include "verifier/link/verdict.h"
#include "verifier/runtime/question.h"

struct loaded_file {
    const char *name, *mapping, *stamp;
    bool opened_later;
    struct input input; /* the file's bytes, once it has been added; not for a second mapping */
    uint32_t unit;
};

struct load {
    const char *question;
    size_t size;
    const char *verifier, *program, *policy, *cache, *cache_size; /* the last three may be NULL */
    const char *contracts; /* the path of their index, if the caller sets it */
    ARRAY(const char *) keys;
    ARRAY(struct loaded_file) files;

    struct timespec began;
    bool
        unsettled; /* some file has changed so lately that its stamp may not tell the next change */
};

/* The load points into the question, and is to be freed even if this fails. */
bool load_read(struct load *load, const char *question, size_t size, struct error *error);
void load_free(struct load *load);

/* Adds the very files that are mapped to an empty program, or fails. */
bool load_add_files(struct load *load, struct program *program, struct error *error);

/* If there are keys, reports each file that needs a seal and has no valid one. A valid one
   lets a `trust` with a sha256 hold of the file's parts. */
bool load_check_seals(const struct load *load, struct program *program, struct verdict *verdict,
                      struct error *error);

/* Judges the program with its names bound in each way that the loader may bind them, until one way
   has an error. */
void load_judge(struct program *program, struct verdict *verdict);

/* remember.c */

bool load_is_settled(const struct load *load, const struct stat *status);

/* Tells the cache that the question was answered with yes, if that is sure to stay so. */
void load_remember(const struct load *load, const struct program *program);

#endif

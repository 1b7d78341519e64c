/* The files that a link or a check is given: objects, archives and shared libraries.
   An error names the cause but not the file. Threads may open and close inputs and read
   objects at once; the rest, like libbfd, is for one thread. */
#ifndef CERTIFY_OBJECT_INPUT_H
#define CERTIFY_OBJECT_INPUT_H

#include "verifier/object/object.h"

enum input_kind {
    INPUT_OBJECT, /* also LLVM bitcode and damaged ELF, which input_read_object explains */
    INPUT_ARCHIVE,
    INPUT_SHARED_LIBRARY,
    INPUT_EXECUTABLE, /* position-independent or not */
    INPUT_OTHER       /* neither ELF nor an archive: a linker script, perhaps */
};

struct input {
    const uint8_t *bytes;
    size_t size;
    enum input_kind kind;
    bool foreign; /* ELF, but not for x86-64: reading it fails, and names the architecture */
    struct backing *backing; /* shared with whatever is read from it, which may outlive it */
};

/* These map a large file, so only the parts that are used are read. */
bool input_open(const char *path, struct input *input, struct error *error);
bool input_open_range(const char *path, uint64_t offset, uint64_t size, struct input *input,
                      struct error *error);

/* Copies `bytes`. A thin archive's members are looked for beside `path`. */
void input_open_memory(const char *path, const void *bytes, size_t size, struct input *input);

/* Moves the bytes into private memory, so that what is hashed from now on is what is checked,
   whatever happens to the file. */
void input_snapshot(struct input *input);

/* Another hold on the same bytes, to be closed in its turn. */
struct input input_share(const struct input *input);

/* Harmless on a zeroed input, and on one that failed to open. */
void input_close(struct input *input);

bool input_read_object(const struct input *input, struct object *object, struct error *error);

/* Starts an empty object, for one who knows what reading the input would yield. It holds on to the
   input, and will not free the arrays and names that it is given. */
void object_restore(struct object *object, const struct input *input);

struct member {
    char *name;      /* not unique */
    char *path;      /* of the file that holds it, if the archive is thin; otherwise NULL */
    uint64_t offset; /* of its contents in that file or the archive, as a linker plugin is told */
    uint64_t size;
};

struct archive {
    ARRAY(struct member) members; /* in the archive's order */
};

bool input_read_archive(const struct input *input, struct archive *archive, struct error *error);
bool input_open_member(const struct input *archive, const struct member *member,
                       struct input *input, struct error *error);
void archive_free(struct archive *archive);

struct library {
    /* What it defines for others, without versions, so a name may recur. Their `section` is
       SECTION_ABSOLUTE, and their `value` an address. */
    ARRAY(struct symbol) symbols;
    const char *soname;             /* or NULL */
    ARRAY(const char *) needed;     /* the libraries that it names */
    ARRAY(const char *) called;     /* the functions that it has the loader bind for it */
    struct object_storage *storage; /* owns the names */
};

/* Reads the dynamic symbols of a shared library or an executable. */
bool input_read_library(const struct input *input, struct library *library, struct error *error);
void library_free(struct library *library);

/* Lowers this process's limits on address space and processor time, since libbfd is not written
   for hostile input. Children inherit them. */
void input_limit_resources(void);

/* Puts the limits back, before running a linker or a compiler. */
void input_restore_resources(void);

#endif

/* Runs ld with its output held back in a hidden folder. The file there has the output's own base
   name, since ld writes that into some libraries. A process has one stage at a time, and a fatal
   signal removes it. */
#ifndef CERTIFY_CLI_GATE_STAGE_H
#define CERTIFY_CLI_GATE_STAGE_H

#include "verifier/base/error.h"
#include "verifier/cli/gate/linker.h"

#include <stddef.h>
#include <time.h>

struct text {
    char *bytes; /* with a zero byte after them */
    size_t size;
};

/* Work for the gate to do, once, while it waits for the linker. */
struct errand {
    void (*run)(void *context);
    void *context;
};

struct stage {
    const char *output;
    char *folder, *file, *map_file;
    struct errand errand;
    bool linked;
    struct timespec started;
    struct text printed;      /* what it wrote to stdout, if that is how it says what it loaded */
    struct text messages;     /* what ld wrote to stderr */
    struct text loads;        /* a struct load_record for each object and library */
    struct text dependencies; /* a make rule that names every file that ld read */
    struct text map;
};

bool stage_open(struct stage *stage, const char *output, struct error *error);

struct link_request {
    const struct linker *linker;
    const char *program;
    const char *plugin;
    const char *const *arguments;
    size_t count;
    bool wants_map;
    bool guards_stack; /* it is not executable, unless the arguments say so */
};

/* False only if ld could not be run to its end; `linked` tells how it did. It may be run again. */
bool stage_link(struct stage *stage, const struct link_request *request, struct error *error);

/* Writes the map where ld would, for -Map=`path`. */
bool stage_write_map(const struct stage *stage, const char *path, struct error *error);

/* Prints the table that ends the map under --cref. */
void stage_print_cross_references(const struct stage *stage);

/* Links again, into nothing, for the list of members that ld --trace prints. */
bool trace_link(const char *program, const char *const *arguments, size_t count, struct text *trace,
                struct error *error);

/* `dependency_file` may be NULL. */
bool stage_publish(const struct stage *stage, const char *dependency_file, struct error *error);

void stage_close(struct stage *stage);

#endif

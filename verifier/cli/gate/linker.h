/* The linkers that the gate can run, and how each differs. */
#ifndef CERTIFY_CLI_GATE_LINKER_H
#define CERTIFY_CLI_GATE_LINKER_H

#include <getopt.h>
#include <stdbool.h>

enum map_format {
    MAP_GNU,    /* " SECTION ADDRESS SIZE FILE" */
    MAP_COLUMNS /* "ADDRESS ... SIZE ALIGNMENT FILE:(SECTION)" */
};

struct linker {
    const char *name; /* as -fuse-ld= has it */
    const char *program;
    const char *short_options;
    const struct option *own_options; /* these go before ld_long_options */
    bool lacks_plugins;               /* so it cannot link GCC's bytecode */
    /* It keeps more files open the more it may, and then takes quadratic time to close them. */
    bool hoards_files;
    const char *extra_option; /* given on every link, or NULL */

    /* How it says what it loaded: by --trace, whose lines start so; or, if NULL, to a plugin. */
    const char *trace_prefix;
    bool traces_unused; /* also what it did not load, so the map has to tell */
    bool escapes_paths; /* in its dependency file */

    enum map_format map_format;
    const char *map_start; /* what precedes the rows of kept sections */
    unsigned size_column, size_base;
    bool map_needs_folder;     /* it first makes a temporary file beside the map */
    bool map_fails_on_aliases; /* see ld-aliases.h */
    bool map_is_whole;         /* it has every section, common symbol and the GOT */
};

/* NULL if there is none of that name. */
const struct linker *linker_named(const char *name);

/* The one that a program is, by its real name; or NULL. */
const struct linker *linker_at(const char *path);

#endif

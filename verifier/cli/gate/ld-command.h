/* Reads ld's command line. */
#ifndef CERTIFY_CLI_GATE_LD_COMMAND_H
#define CERTIFY_CLI_GATE_LD_COMMAND_H

#include "verifier/cli/gate/linker.h"
#include "verifier/link/program.h"

struct ld_command {
    const struct linker *linker;
    const char *program; /* the linker's */
    /* What ld is to be given, without the output and any plugin. Each option is spelled in full,
       so that ld cannot read the line in another way than the gate did. */
    name_list arguments;
    const char *output, *entry, *policy, *key, *map, *dependency_file;
    const char *query;       /* such as "--version": ld answers it, and links nothing */
    const char *unauditable; /* the first option that only a probe may use, or NULL */
    bool has_inputs, no_cache;
    bool folds; /* identical sections */
    bool prints_trace, prints_removed_sections;
    bool cross_references;  /* --cref: they go in the map, or to stdout if none is asked for */
    name_list files;        /* those that the line itself names */
    name_list raw_files;    /* those among them that -b binary turns into data */
    name_list symbol_lists; /* version scripts and the like */
    name_list folders;      /* of -L, -rpath and -rpath-link */
    struct link_options link;

    bool offers_lto; /* the line names GCC's linker plugin */
    name_list plugin_options;
    struct lto *lto; /* see ld-lto.h */

    char **expanded;     /* the line with its response files read, if it has any */
    ARRAY(char *) texts; /* made while reading */
};

/* On failure `output` and `files` are still those of the whole line. */
bool ld_command_parse(struct ld_command *command, int argc, char **argv, struct error *error);
void ld_command_free(struct ld_command *command);

/* Whether one of the paths leads to the same file as `path`. */
bool names_same_file(const name_list *paths, const char *path);

#endif

/* Reads ld's command line. */
#ifndef CERTIFY_CLI_LD_COMMAND_H
#define CERTIFY_CLI_LD_COMMAND_H

#include "verifier/link/program.h"

struct ld_command {
    /* What ld is to be given, without the output and any plugin. Each option is spelled in full,
       so that ld cannot read the line in another way than the gate did. */
    name_list arguments;
    const char *output, *entry, *policy, *map, *dependency_file;
    const char *query; /* such as "--version": ld answers it, and links nothing */
    bool has_inputs, no_cache;
    bool cross_references;  /* --cref: they go in the map, or to stdout if none is asked for */
    name_list files;        /* those that the line itself names */
    name_list raw_files;    /* those among them that -b binary turns into data */
    name_list symbol_lists; /* version scripts and the like */
    struct link_options link;

    char **expanded;     /* the line with its response files read, if it has any */
    ARRAY(char *) texts; /* made while reading */
};

/* On failure `output` and `files` are still those of the whole line. */
bool ld_command_parse(struct ld_command *command, int argc, char **argv, struct error *error);
void ld_command_free(struct ld_command *command);

#endif

/* What the commands that look at files share: their options, and loading the files. */
#ifndef CERTIFY_CLI_REQUEST_H
#define CERTIFY_CLI_REQUEST_H

#include "verifier/cli/front.h"
#include "verifier/link/program.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_SARIF,
    FORMAT_COUNT
};

struct request {
    const char *policy;
    const char *output; /* chooses the `for` blocks */
    name_list keys;     /* to be freed, by a command that takes --key */
    enum format format;
    unsigned jobs;
    bool list_open, no_cache;
    char **operands; /* they end in NULL */
};

/* `letters` names the options that the command takes, as request.c's table does; `o` adds -o. */
enum exit_status request_parse(struct request *request, const char *letters, int argc, char **argv);

/* Loads and checks the files at `paths`, which end in NULL. The program is to be closed even if
   this fails. */
enum exit_status files_open(struct program *program, const struct request *request,
                            const struct policy *policy, char *const *paths);
void files_close(struct program *program);

#endif

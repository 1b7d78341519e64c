/* The options of the commands that take keys. */
#ifndef CERTIFY_CLI_KEY_REQUEST_H
#define CERTIFY_CLI_KEY_REQUEST_H

#include "verifier/cli/request.h"

/* As request_parse, but adds the value of each --key to `keys`, and reads -o as --output. */
enum exit_status key_request_parse(struct request *request, name_list *keys, const char *letters,
                                   int argc, char **argv);

#endif

/* The commands of `certify`. Each takes the arguments from its own name on, and returns the exit
   status. */
#ifndef CERTIFY_CLI_COMMANDS_H
#define CERTIFY_CLI_COMMANDS_H

#include "verifier/cli/dump.h"

int cache_command(int argc, char **argv);
int check_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int init_command(int argc, char **argv);
int explain_command(int argc, char **argv);
int keygen_command(int argc, char **argv);
int policy_command(int argc, char **argv);
int start_command(int argc, char **argv);
/* Not for users: it answers the auditor that `certify run` puts in a program. */
int judge_load_command(int argc, char **argv);
int seal_command(int argc, char **argv);
int verify_seal_command(int argc, char **argv);

#endif

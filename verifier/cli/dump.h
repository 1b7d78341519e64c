/* `certify dump`: disassembly with types, or the interface. */
#ifndef CERTIFY_CLI_DUMP_H
#define CERTIFY_CLI_DUMP_H

/* Takes the arguments from the command's own name on; returns the exit status. */
int dump_command(int argc, char **argv);

#endif

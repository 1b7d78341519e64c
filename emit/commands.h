/* The three uses of certify-emit. Each takes main's arguments, and yields an exit status. */
#ifndef CERTIFY_EMIT_COMMANDS_H
#define CERTIFY_EMIT_COMMANDS_H

/* The last line of assembly that carries its own certificate. */
#define CERTIFIED_TRAILER "# End of the certificate.\n"

int run_unit(int argc, char **argv);
int run_hook(int argc, char **argv);
int run_annotate(int argc, char **argv);

#endif

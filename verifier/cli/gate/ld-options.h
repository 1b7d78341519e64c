/* The options of the linkers, and what each means to the gate. */
#ifndef CERTIFY_CLI_GATE_LD_OPTIONS_H
#define CERTIFY_CLI_GATE_LD_OPTIONS_H

#include <getopt.h>

/* What getopt_long_only returns for a long option. */
enum ld_role {
    ROLE_INPUT = 1,     /* getopt's own value for an operand */
    ROLE_NEUTRAL = 256, /* it changes neither what a name stands for nor which code there is */
    ROLE_REFUSED,       /* it does, in a way that the gate does not follow */
    ROLE_QUERY,         /* ld answers and stops */
    ROLE_POLICY,
    ROLE_KEY,
    ROLE_OUTPUT,
    ROLE_NO_CACHE,
    ROLE_LIBRARY,
    ROLE_SCRIPT,
    ROLE_SYMBOL_LIST, /* a script whose grammar can only list symbols */
    ROLE_FORMAT,
    ROLE_JUST_SYMBOLS,
    ROLE_RELOCATABLE,
    ROLE_SHARED,
    ROLE_EXECUTABLE,
    ROLE_ENTRY,
    ROLE_INIT,
    ROLE_FINI,
    ROLE_WRAP,
    ROLE_DEFSYM,
    ROLE_LINKER,
    ROLE_PLUGIN,
    ROLE_PLUGIN_OPTION,
    ROLE_KEYWORD, /* -z */
    ROLE_FOLDING,
    ROLE_FOLDER, /* where a library's own dependencies may be */
    ROLE_TRACE,
    ROLE_PRINT_REMOVED,
    ROLE_MAP,
    ROLE_PRINT_MAP,
    ROLE_CROSS_REFERENCES,
    ROLE_DEPENDENCY_FILE
};

/* Those of ld.bfd, which the others either share or refuse; and then what each of those adds. */
extern const struct option ld_long_options[], gold_options[], lld_options[], mold_options[];

enum ld_role ld_short_option_role(int letter);

#endif

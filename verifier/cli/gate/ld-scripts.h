/* Tells the proof linker and the audit which symbols the link's scripts define. An alias is
   followed as --defsym is, and any other symbol is a mark: an address that nothing may call. */
#ifndef CERTIFY_CLI_GATE_LD_SCRIPTS_H
#define CERTIFY_CLI_GATE_LD_SCRIPTS_H

#include "verifier/link/program.h"
#include "verifier/link/script.h"

struct scripts {
    bool are_followed;           /* some script is accepted only if the output passes its audit */
    bool are_trusted;            /* or else all may do what they like */
    assignment_list assignments; /* the command line's, and then the scripts' that matter */
    script_assignment_list read; /* owns their names */
};

/* After the program's objects are loaded; `output` is empty for -r. Each script that is neither
   trusted nor at fault becomes STANDING_UNUSED, and the program borrows the assignments. */
bool scripts_follow(struct scripts *scripts, struct program *program,
                    const struct linked_file *output, struct error *error);
void scripts_free(struct scripts *scripts);

#endif

/* The gate's last steps: it audits the staged file against the very units that it judged, and
   carries them into it. */
#ifndef CERTIFY_CLI_GATE_LD_OUTPUT_H
#define CERTIFY_CLI_GATE_LD_OUTPUT_H

#include "verifier/cli/front.h"
#include "verifier/cli/gate/ld-command.h"
#include "verifier/cli/gate/ld-scripts.h"
#include "verifier/cli/gate/stage.h"
#include "verifier/link/contents.h"

#include <pthread.h>

/* The manifest is written on another thread, while the program is judged and audited. */
struct packing {
    bool is_under_way;
    pthread_t thread;
    uint8_t *bytes;
    size_t size;
};

struct output {
    bool is_program, is_audited;
    bool is_carried;          /* a probe's library is not audited, but the next probe may use it */
    struct contents contents; /* its manifest only borrows the units' objects */
    struct program parts;     /* the file, and then shallow copies of the units in it */
    struct packing packing;
    struct scripts scripts;
    name_list entries; /* the program borrows them */
};

/* Reads the staged file, and learns where its sections and its entry point are, and what its
   scripts define. The program's objects must have been loaded. */
bool output_open(struct output *output, struct program *program, const struct ld_command *command,
                 struct stage *stage, struct error *error);

/* Prints the findings. If there are none, the staged file gains its manifest. */
enum exit_status output_audit(struct output *output, const struct stage *stage);

void output_close(struct output *output);

#endif

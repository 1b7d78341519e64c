/* What all three uses of certify-emit do: complete a draft, encode it, and try it on the checker.
 */
#ifndef CERTIFY_EMIT_PRODUCER_H
#define CERTIFY_EMIT_PRODUCER_H

#include "emit/encode.h"
#include "emit/facts.h"
#include "verifier/cli/front.h"
#include "verifier/link/verdict.h"
#include "verifier/object/input.h"

/* The first group is the caller's to set, and the rest start zeroed. */
struct producer {
    enum origin origin;
    const char *policy_path;    /* the site's, or NULL */
    bool enforce;               /* findings are errors, and not warnings */
    const char *probe_names[2]; /* other files of this run of gcc, by which a probe is known */
    bool quiet;                 /* no warnings */
    /* Shows a verdict that has findings. If it is NULL they are printed. */
    void (*report)(const struct verdict *verdict, void *context);
    void *context;

    struct decoder *decoder;
    struct policy policy;
    bool policy_loaded, policy_faulty;
};

struct decoder *producer_decoder(struct producer *producer);

/* Reads the policy unless it has been read. False if it has mistakes, which are reported once. */
bool producer_load_policy(struct producer *producer);

/* `draft` may be empty. The caller frees `additions`, which starts zeroed. */
bool producer_certify(struct producer *producer, const struct object *object, struct draft *draft,
                      struct additions *additions, struct error *error);

/* Reports what the checker finds in the object, which a policy knows as `name`. */
enum exit_status producer_judge(struct producer *producer, const char *name,
                                const struct object *object, const struct draft *draft);

/* Writes `object` to `path` with a certificate, and judges that. `facts` is NULL if there is only
   the code to go by; otherwise the object is from `as -L`, and loses its local labels. */
enum exit_status producer_annotate(struct producer *producer, const char *name,
                                   const struct object *object, char *facts, const char *path);

/* The object goes on without a certificate, for the gate to refuse: a warning, or under a policy
   an error. */
enum exit_status producer_give_up(const struct producer *producer, const char *name,
                                  const struct error *error);

void producer_free(struct producer *producer);

/* Copies the bytes to a file, which the error names. */
bool write_input(const struct input *input, const char *path, struct error *error);

#endif

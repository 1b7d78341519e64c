/* `deny instruction`: no function within reach holds it. */
#include "policylang/vocabulary.h"
#include "verifier/link/module.h"

/* `uses` are rows of executes_at, or of privileged_at. */
static void object_to(struct certify_host *host, const struct certify_relation *uses,
                      const char *adjective)
{
    for (uint32_t i = 0; i < uses->count; i++) {
        const certify_term *use = certify_row(uses, i);
        bool certain = host->reach(host, use[0]) == CERTIFY_REACHED;
        struct certify_finding finding = {"instruction.denied",
                                          certain ? CERTIFY_VIOLATED : CERTIFY_UNPROVED, use[2],
                                          use[0], (uint64_t)use[0] << 32 | use[1]};
        host->report(host, &finding,
                     certain ? "the %s instruction '%s' is used"
                             : "nothing reaches the %s instruction '%s'",
                     adjective, host->text(host, use[1]));
    }
}

static void check(struct certify_host *host)
{
    struct instruction_set denied = {0};

    for (uint32_t i = 0; i < host->statement->subject_count; i++)
        instruction_set_add(&denied, host->statement->subjects[i]);
    for (unsigned mnemonic = 0; mnemonic < MNEMONIC_LIMIT; mnemonic++)
        if (denied.mnemonics[mnemonic])
            object_to(
                host,
                host->reached(host, "executes_at", host->text_term(host, mnemonic_name(mnemonic))),
                "denied");
    if (denied.classes & CLASS_PRIVILEGED)
        object_to(host, host->reached(host, "privileged_at", 0), "privileged");
}

const struct certify_module denied_instructions_module = {CERTIFY_MODULE_VERSION,
                                                          "deny instruction", check};

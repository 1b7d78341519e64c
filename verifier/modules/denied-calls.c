/* `deny call`: nothing within reach calls the function, or takes its address. */
#include "verifier/link/module.h"

#include <string.h>

struct denial {
    struct certify_host *host;
    uint32_t subject;
    const char *name;
    const struct certify_relation *functions; /* all that go by the name */
};

/* The denied function's own clones, and its wrapper, may call it. */
static bool is_denied(const struct denial *denial, certify_term code)
{
    return certify_rows_of(denial->functions, code).count > 0;
}

static void object_to_use(const struct denial *denial, const certify_term *use, bool calls)
{
    struct certify_host *host = denial->host;
    bool certain = host->reach(host, use[0]) == CERTIFY_REACHED;
    struct certify_finding finding = {"call.denied", certain ? CERTIFY_VIOLATED : CERTIFY_UNPROVED,
                                      use[2], use[0], (uint64_t)use[0] << 32 | denial->subject};
    const char *used = host->text(host, use[1]);

    host->report(host, &finding,
                 !certain ? "nothing reaches the use of '%s'"
                 : calls  ? "'%s' is denied, but is called"
                          : "'%s' is denied, but its address is taken",
                 denial->name);
    if (strcmp(used, denial->name) != 0)
        host->note(host, 0, "here it goes by the name '%s'", used);
}

/* Whether there are any. */
static bool review_uses(const struct denial *denial, certify_term function, bool calls)
{
    struct certify_host *host = denial->host;
    const struct certify_relation *uses =
        host->reached(host, calls ? "calls_at" : "refers_at", function);
    bool found = false;

    for (uint32_t i = 0; i < uses->count; i++) {
        if (!is_denied(denial, certify_row(uses, i)[0])) {
            object_to_use(denial, certify_row(uses, i), calls);
            found = true;
        }
    }
    return found;
}

/* The loader, the start-up code or the unwinder calls it. */
static void review_entry(const struct denial *denial, certify_term function)
{
    struct certify_host *host = denial->host;
    struct certify_finding finding = {"call.denied", CERTIFY_VIOLATED, function, 0, function};

    if (certify_rows_of(host->relation(host, "toolchain_entry"), function).count &&
        certify_rows_of(host->scope(host), function).count && !host->is_excepted(host, function))
        host->report(host, &finding, "'%s' is denied, but is made an entry point", denial->name);
}

/* The compiler leaves no call behind where it inlines a function. */
static void review_copies(const struct denial *denial, certify_term object)
{
    struct certify_host *host = denial->host;
    const struct certify_relation *functions = host->relation(host, "function");
    const struct certify_relation *beside = host->reached(host, "defined_in", object);
    for (uint32_t i = 0; i < beside->count; i++) {
        certify_term code = certify_row(beside, i)[0];
        struct certify_finding finding = {"call.unseen", CERTIFY_UNPROVED, code, code, 0};
        if (!is_denied(denial, code) && certify_rows_of(functions, code).count) {
            host->report(host, &finding, "the denied '%s' was not inlined", denial->name);
            return;
        }
    }
}

static void review_inlining(const struct denial *denial, const char *fact, certify_term function)
{
    struct certify_host *host = denial->host;
    struct certify_relation holders = certify_rows_of(host->relation(host, fact), function);

    for (uint32_t i = 0; i < holders.count; i++)
        review_copies(denial, certify_row(&holders, i)[1]);
}

static void check(struct certify_host *host)
{
    for (uint32_t subject = 0; subject < host->statement->subject_count; subject++) {
        const char *name = host->statement->subjects[subject];
        struct denial denial = {host, subject, name, host->known_as(host, name)};
        bool used = false;

        for (uint32_t i = 0; i < denial.functions->count; i++) {
            used |= review_uses(&denial, denial.functions->rows[i], true);
            used |= review_uses(&denial, denial.functions->rows[i], false);
            review_entry(&denial, denial.functions->rows[i]);
        }
        for (uint32_t i = 0; !used && i < denial.functions->count; i++)
            review_inlining(&denial, "inlined", denial.functions->rows[i]);
        if (!used && !host->statement->partial)
            review_inlining(&denial, "bodiless", host->text_term(host, name));
    }
}

const struct certify_module denied_calls_module = {CERTIFY_MODULE_VERSION, "deny call", check};

/* An example module: signal handlers may reach only async-signal-safe functions.

       gcc -shared -fPIC -I PREFIX/include signal-safety.c -o signal-safety.so
       module "./signal-safety.so" "write", "_exit" in function on_term, on_alarm;

   The scope names the handlers. The arguments are the foreign functions that they may use. */
#include <certify/module.h>

static bool is_allowed(struct certify_host *host, certify_term function)
{
    for (uint32_t i = 0; i < host->statement->subject_count; i++)
        if (certify_rows_of(host->known_as(host, host->statement->subjects[i]), function).count)
            return true;
    return false;
}

/* Each row of the relation is a user, what it uses, and the site. */
static void review_uses(struct certify_host *host, const char *relation, certify_term unsafe)
{
    const struct certify_relation *uses = host->reached(host, relation, unsafe);

    for (uint32_t i = 0; i < uses->count; i++) {
        const certify_term *use = certify_row(uses, i);
        bool certain = host->reach(host, use[0]) == CERTIFY_REACHED;
        struct certify_finding finding = {.severity = certain ? CERTIFY_VIOLATED : CERTIFY_UNPROVED,
                                          .site = use[2],
                                          .path = use[0],
                                          .cause = unsafe};

        host->report(host, &finding, "%s signal handler reaches '%s'", certain ? "a" : "no",
                     host->text(host, unsafe));
        host->note(host, 0,
                   "it is not among the functions that the policy calls async-signal-safe");
    }
}

static void check(struct certify_host *host)
{
    const struct certify_relation *foreign = host->relation(host, "foreign");
    const struct certify_relation *functions = host->relation(host, "function");

    if (host->statement->partial)
        return;
    for (uint32_t i = 0; i < foreign->count; i++) {
        certify_term name = foreign->rows[i];

        if (certify_rows_of(functions, name).count && !is_allowed(host, name)) {
            review_uses(host, "calls_at", name);
            review_uses(host, "refers_at", name);
        }
    }
}

const struct certify_module certify_module = {CERTIFY_MODULE_VERSION, "signal-safety", check};

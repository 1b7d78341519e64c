/* `deny open`: the checker left no site of the class open within reach. */
#include "policylang/vocabulary.h"
#include "verifier/link/module.h"

static void review_class(struct certify_host *host, enum open_class kind)
{
    const struct open_description *open = &open_descriptions[kind];
    const struct certify_relation *sites =
        host->reached(host, "open_at", host->text_term(host, open->name));

    for (uint32_t i = 0; i < sites->count; i++) {
        const certify_term *site = certify_row(sites, i);
        struct certify_finding finding = {finding_descriptions[open_finding(kind)].name,
                                          CERTIFY_UNPROVED, site[2], site[0],
                                          (uint64_t)site[0] << 32 | kind};
        host->report(host, &finding, "the open %s site is safe", open->name);
        host->note(host, 0, "without the statement, a verdict assumes of it: %s", open->assumption);
    }
}

static void check(struct certify_host *host)
{
    for (uint32_t i = 0; i < host->statement->subject_count; i++)
        review_class(host, open_class_named(host->statement->subjects[i]));
}

const struct certify_module denied_open_module = {CERTIFY_MODULE_VERSION, "deny open", check};

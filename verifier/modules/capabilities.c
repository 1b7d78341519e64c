/* `deny CAPABILITY` and `permit only`: no use of a forbidden capability is within reach. */
#include "policylang/capabilities.h"
#include "verifier/base/iberty.h"
#include "verifier/link/module.h"

enum {
    /* For each capability, this many functions get findings of their own, and the rest share one.
     */
    FUNCTIONS_TOLD = 5,
    MEANS_TOLD = 6 /* in one finding */
};

/* The columns of uses_because. */
struct use {
    certify_term user, capability, site, means, reason;
};

struct review {
    struct certify_host *host;
    capability_set forbidden;
    const char *verdict; /* how the statement forbids them */
    htab_t reported;     /* of struct use: a site with several capabilities is told once */
};

static hashval_t hash_site(const void *use)
{
    return ((const struct use *)use)->site;
}

static int sites_equal(const void *a, const void *b)
{
    const struct use *left = a, *right = b;

    return left->site == right->site && left->reason == right->reason;
}

static const struct certify_relation *reached_uses(struct certify_host *host,
                                                   enum capability capability)
{
    return host->reached(host, "uses_because",
                         host->text_term(host, capability_descriptions[capability].name));
}

/* Whether it made a new finding. */
static bool object_to(const struct review *review, const struct use *use, bool is_one_of_many)
{
    struct certify_host *host = review->host;
    const char *capability = host->text(host, use->capability),
               *means = host->text(host, use->means);
    bool certain = host->reach(host, use->user) == CERTIFY_REACHED;
    struct certify_finding finding = {
        "capability.denied", certain ? CERTIFY_VIOLATED : CERTIFY_UNPROVED, use->site, use->user,
        (uint64_t)use->capability << 32 | (is_one_of_many ? 0 : use->user)};
    bool is_new = certain
                      ? host->report(host, &finding, "'%s' is %s, but is used through '%s'",
                                     capability, review->verdict, means)
                      : host->report(host, &finding, "nothing reaches the use of '%s' through '%s'",
                                     capability, means);

    host->note(host, 0, "%s", host->text(host, use->reason));
    if (is_one_of_many)
        host->note(host, 0, "this finding also stands for all the other uses of '%s'", capability);
    return is_new;
}

/* Of the uses from `first` on that share its finding. */
static void note_other_means(struct certify_host *host, const struct use *first,
                             const struct use *end, bool is_one_of_many)
{
    certify_term told[MEANS_TOLD] = {first->means};
    uint32_t count = 1;

    for (const struct use *use = first;
         use < end && count < MEANS_TOLD && (is_one_of_many || use->user == first->user); use++) {
        uint32_t i = 0;
        while (i < count && told[i] != use->means)
            i++;
        if (i < count || host->is_excepted(host, use->means))
            continue;
        told[count++] = use->means;
        host->note(host, use->site, "it is also used through '%s'", host->text(host, use->means));
    }
}

static void review_uses(const struct review *review, enum capability capability)
{
    const struct certify_relation *uses = reached_uses(review->host, capability);
    certify_term last_told = 0;
    uint32_t told = 0;

    for (uint32_t i = 0; i < uses->count; i++) {
        const struct use *use = (const struct use *)certify_row(uses, i);
        if (review->host->is_excepted(review->host, use->means) || htab_find(review->reported, use))
            continue;
        *htab_find_slot(review->reported, use, INSERT) = (void *)use;

        bool is_one_of_many = told == FUNCTIONS_TOLD && use->user != last_told;
        if (!object_to(review, use, is_one_of_many))
            continue;
        note_other_means(review->host, use, use + (uses->count - i), is_one_of_many);
        if (!is_one_of_many) {
            last_told = use->user;
            told++;
        }
    }
}

/* A scope that names foreign code is judged by its contracts. */
static void review_foreign_scope(const struct review *review)
{
    struct certify_host *host = review->host;
    const struct certify_relation *contracts = host->relation(host, "contracted");
    const struct certify_relation *scope = host->scope(host);

    for (uint32_t i = 0; i < contracts->count; i++) {
        const certify_term *row = certify_row(contracts, i);
        if (!certify_rows_of(scope, row[0]).count)
            continue;
        const char *capability = host->text(host, row[1]);
        struct certify_finding finding = {"capability.denied", CERTIFY_VIOLATED, row[0], 0, row[0]};
        if (!(review->forbidden >> capability_named(capability) & 1) ||
            host->is_excepted(host, row[0]))
            continue;
        host->report(host, &finding, "'%s' is %s, but '%s' has it", capability, review->verdict,
                     host->text(host, row[0]));
        host->note(host, 0, "%s", host->text(host, row[2]));
    }
}

static void enforce(struct certify_host *host, capability_set forbidden, const char *verdict)
{
    struct review review = {host, forbidden, verdict, htab_create(0, hash_site, sites_equal, NULL)};

    for (unsigned capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (forbidden >> capability & 1)
            review_uses(&review, capability);
    review_foreign_scope(&review);
    htab_delete(review.reported);
}

static capability_set named_capabilities(const struct certify_statement *statement)
{
    capability_set named = 0;

    for (uint32_t i = 0; i < statement->subject_count; i++)
        named |= 1U << capability_named(statement->subjects[i]);
    return named & ALL_CAPABILITIES;
}

/* Code that can find a function by its name can find a denied one. */
static void mention_dynamic_load(struct certify_host *host)
{
    const struct certify_relation *uses = reached_uses(host, CAPABILITY_DYNAMIC_LOAD);
    const struct use *use = (const struct use *)uses->rows;

    if (uses->count)
        host->conclude(host,
                       "capability: what '%s' finds through '%s' is not followed by `deny %s`; "
                       "deny dynamic-load too",
                       host->text(host, use->user), host->text(host, use->means),
                       host->statement->subjects[0]);
}

static void check_denied(struct certify_host *host)
{
    capability_set denied = named_capabilities(host->statement);

    enforce(host, denied, "denied");
    if (host->statement->advising && denied && !(denied >> CAPABILITY_DYNAMIC_LOAD & 1))
        mention_dynamic_load(host);
}

static void check_permitted(struct certify_host *host)
{
    enforce(host, ALL_CAPABILITIES & ~named_capabilities(host->statement), "not permitted");
}

const struct certify_module denied_capabilities_module = {CERTIFY_MODULE_VERSION, "deny",
                                                          check_denied};
const struct certify_module permitted_capabilities_module = {CERTIFY_MODULE_VERSION, "permit only",
                                                             check_permitted};

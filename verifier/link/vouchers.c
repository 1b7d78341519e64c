#include "verifier/link/vouchers.h"

#include "verifier/seal/interfaces.h"

#include <string.h>
#include <unistd.h>

/* The signed interfaces of one object or archive. */
struct voucher {
    const char *owner; /* its path */
    char *path;
    bool exists, is_sound;
    struct error problem;
    struct signed_interfaces interfaces;
    ARRAY(const struct statement *) acceptances; /* those that name its signer */
};

static bool is_acceptance(const struct statement *statement)
{
    return statement->kind == STATEMENT_ACCEPT_INTERFACES && !statement_expired(statement);
}

static bool covers(const struct statement *statement, const struct unit *unit)
{
    FOR_EACH (scope, statement->scopes)
        if (unit_matches(unit, scope->object.text))
            return true;
    return statement->scopes.count == 0;
}

static bool read_accepted_key(const struct statement *statement, struct public_key *key,
                              struct error *error)
{
    char *path = path_from_policy(statement->subjects.items[0]);
    bool read = public_key_read(path, key, error);

    free(path);
    return read;
}

static struct voucher *open_voucher(const struct policy *policy, const char *owner)
{
    struct voucher *voucher = xcalloc(1, sizeof *voucher);
    struct public_key key;
    struct error ignored;

    voucher->owner = owner;
    voucher->path = concat(owner, INTERFACES_SUFFIX, NULL);
    voucher->exists = access(voucher->path, F_OK) == 0;
    voucher->is_sound =
        voucher->exists && interfaces_open(&voucher->interfaces, voucher->path, &voucher->problem);
    FOR_EACH (statement, policy->statements)
        if (voucher->is_sound && is_acceptance(statement) &&
            read_accepted_key(statement, &key, &ignored) &&
            memcmp(&key, &voucher->interfaces.signer, sizeof key) == 0)
            *ARRAY_PUSH(voucher->acceptances) = statement;
    return voucher;
}

static struct voucher *voucher_of(const struct policy *policy, voucher_list *vouchers,
                                  const struct unit *unit)
{
    for (uint32_t i = vouchers->count; unit->member && i--;)
        if (strcmp(vouchers->items[i]->owner, unit->path) == 0)
            return vouchers->items[i];
    return *ARRAY_PUSH(*vouchers) = open_voucher(policy, unit->path);
}

void vouchers_open(struct program *program, voucher_list *vouchers)
{
    FOR_EACH (statement, program->policy->statements) {
        if (!is_acceptance(statement) || program->options.signs_interfaces)
            continue;
        FOR_EACH (unit, program->units) {
            if (!unit->file.backing || unit->standing != STANDING_CHECKED || unit->voucher ||
                !covers(statement, unit))
                continue;

            const struct voucher *voucher = voucher_of(program->policy, vouchers, unit);
            unit->voucher = voucher->exists ? voucher : NULL;
        }
    }
}

void vouchers_close(struct program *program, voucher_list *vouchers)
{
    FOR_EACH (unit, program->units)
        unit->voucher = NULL;
    FOR_EACH (voucher, *vouchers) {
        interfaces_close(&(*voucher)->interfaces);
        ARRAY_FREE((*voucher)->acceptances);
        free((*voucher)->path);
        free(*voucher);
    }
    ARRAY_FREE(*vouchers);
}

/* Why it cannot be, or NULL. */
static const char *redeem(const struct voucher *voucher, struct unit *unit)
{
    const struct statement *acceptance = NULL;

    if (!voucher->is_sound)
        return voucher->problem.text;
    FOR_EACH (statement, voucher->acceptances)
        if (!acceptance && covers(*statement, unit))
            acceptance = *statement;
    if (!acceptance)
        return "the policy does not accept the key that signed it";

    const struct signed_interface *entry = interfaces_find(&voucher->interfaces, unit->sha256);
    if (!entry)
        return "it was signed for other contents";

    size_t size = cursor_left(&entry->encoded);
    uint8_t *copy = xmemdup(entry->encoded.next, size, size);
    struct cursor encoded = cursor_over(copy, size);
    if (!decode_interface(&encoded, &unit->certificate, &unit->interface)) {
        free(copy);
        return "it is malformed";
    }
    unit->entry = copy;
    unit->vouched = acceptance;
    return NULL;
}

bool voucher_redeem(struct unit *unit)
{
    const char *problem = redeem(unit->voucher, unit);

    if (problem)
        unit->unvouched = xasprintf("%s was not used: %s", unit->voucher->path, problem);
    return !problem;
}

void report_vouchers(struct judge *judge)
{
    const char *last = "";
    struct public_key key;
    struct error error;

    FOR_EACH (statement, judge->program->policy->statements)
        if (is_acceptance(statement) && !read_accepted_key(statement, &key, &error))
            judge_report_policy(judge, FINDING_POLICY, statement->subjects.items[0].place, "%s",
                                error.text);
    FOR_EACH (unit, judge->program->units) {
        if (!unit->unvouched || link_kind_of(judge) != LINK_FILES)
            continue;
        last = strcmp(last, unit->unvouched) == 0 ? last : unit->unvouched;

        struct complaint complaint = {.kind = FINDING_SEAL_INTERFACE,
                                      .severity = SEVERITY_WARNING,
                                      .site = whole_unit(unit),
                                      .cause = last,
                                      .across_units = true};
        judge_report(judge, complaint, "the object was checked here, as %s", unit->unvouched);
    }
}

#include "emit/producer.h"

#include "emit/infer.h"
#include "emit/source-calls.h"
#include "verifier/check/check.h"
#include "verifier/cli/one-unit.h"
#include "verifier/cli/report.h"

#include <errno.h>
#include <string.h>

struct decoder *producer_decoder(struct producer *producer)
{
    if (!producer->decoder)
        producer->decoder = decoder_create(X86_MODE_64);
    return producer->decoder;
}

/* Frees the verdict. */
static enum exit_status deliver(const struct producer *producer, struct verdict *verdict)
{
    enum exit_status status = verdict_status(verdict);

    if (!producer->report)
        print_findings(verdict);
    else if (verdict->findings.count)
        producer->report(verdict, producer->context);
    verdict_free(verdict);
    return status;
}

bool producer_load_policy(struct producer *producer)
{
    producer->policy.purpose = POLICY_FOR_COMPILING;
    if (!producer->policy_loaded &&
        !read_policies(&producer->policy, LIBRARY_FROM_LIBRARY, producer->policy_path)) {
        struct verdict verdict;

        verdict_of_mistakes(&producer->policy, &verdict);
        deliver(producer, &verdict);
        producer->policy_faulty = true;
    }
    producer->policy_loaded = true;
    return !producer->policy_faulty;
}

/* Most units never need the standard contracts, so they are read on demand. */
static unsigned known_flags(const char *name, void *context)
{
    struct producer *producer = context;

    return producer_load_policy(producer) ? policy_known_flags(name, &producer->policy) : 0;
}

bool producer_certify(struct producer *producer, const struct object *object, struct draft *draft,
                      struct additions *additions, struct error *error)
{
    uint32_t size = draft->types.count;

    if (!infer_certificate(object, producer_decoder(producer), producer->origin, known_flags,
                           producer, &draft->certificate, error) ||
        !encode_certificate(object, &draft->certificate, draft->names.items, draft->names.count,
                            additions, error))
        return false;
    if (size)
        *ARRAY_PUSH(additions->sections) = (struct added_section){
            TYPES_SECTION, .bytes = {xmemdup(draft->types.items, size, size), size, size}};
    return true;
}

enum exit_status producer_give_up(const struct producer *producer, const char *name,
                                  const struct error *error)
{
    if (producer->enforce || producer->origin == ORIGIN_INFERRED)
        return complain("%s: cannot make a certificate: %s", name, error->text);
    if (!producer->quiet)
        fprintf(stderr, "%s: warning: cannot make a certificate: %s [certify:uncertified]\n", name,
                error->text);
    return STATUS_ACCEPTED;
}

static bool policy_is_usable(struct producer *producer)
{
    return producer->policy_path ? producer_load_policy(producer) : !producer->policy_faulty;
}

static bool has_audience(const struct producer *producer)
{
    return producer->enforce || !producer->quiet;
}

/* A probe is known by its source or by the program that it links, as well as by its object. */
static const char *name_to_judge(const struct producer *producer, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(producer->probe_names); i++)
        if (producer->policy_path && producer->probe_names[i] &&
            is_probe(&producer->policy, producer->probe_names[i]))
            return producer->probe_names[i];
    return name;
}

static enum exit_status judge_checked(struct producer *producer, struct unit *unit,
                                      const struct draft *draft)
{
    struct verdict verdict;

    judge_one_unit(&producer->policy, unit, &verdict);
    /* An unusual obligation needs the link rules, and without them it is a finding. */
    if (verdict.findings.count && !producer->policy_loaded) {
        verdict_free(&verdict);
        if (!producer_load_policy(producer))
            return STATUS_BAD_INPUT;
        judge_one_unit(&producer->policy, unit, &verdict);
    }
    judge_source_calls(&producer->policy, unit, &draft->source_calls, &verdict);
    FOR_EACH (finding, verdict.findings)
        if (!producer->enforce || is_probe(&producer->policy, unit->name))
            finding->severity = SEVERITY_WARNING;
    return deliver(producer, &verdict);
}

enum exit_status producer_judge(struct producer *producer, const char *name,
                                const struct object *object, const struct draft *draft)
{
    struct interface interface = {0};
    struct error error;
    enum exit_status status;

    if (!policy_is_usable(producer))
        return STATUS_BAD_INPUT;
    if (!has_audience(producer))
        return STATUS_ACCEPTED;
    if (check_object(object, &draft->certificate, producer_decoder(producer), &interface, &error)) {
        struct unit unit =
            borrowed_unit(name_to_judge(producer, name), object, &draft->certificate, &interface);

        status = judge_checked(producer, &unit, draft);
    } else {
        status = producer_give_up(producer, name, &error);
    }
    interface_free(&interface);
    return status;
}

enum exit_status producer_annotate(struct producer *producer, const char *name,
                                   const struct object *object, char *facts, const char *path)
{
    struct draft draft = {0};
    struct additions additions = {0};
    struct error error;
    enum exit_status status;

    if ((!facts || facts_read(facts, object, producer_decoder(producer), &draft, &error)) &&
        producer_certify(producer, object, &draft, &additions, &error)) {
        additions.drop_labels = facts;
        status = producer_judge(producer, name, object, &draft);
        if (status == STATUS_ACCEPTED && !object_rewrite(object, &additions, path, &error))
            status = complain("%s: %s", path, error.text);
    } else {
        status = producer_give_up(producer, name, &error);
    }
    additions_free(&additions);
    draft_free(&draft);
    return status;
}

void producer_free(struct producer *producer)
{
    if (producer->decoder)
        decoder_free(producer->decoder);
    if (producer->policy_loaded)
        policy_free(&producer->policy);
}

bool write_input(const struct input *input, const char *path, struct error *error)
{
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(input->bytes, 1, input->size, file) == input->size;

    if ((file && fclose(file) != 0) || !written)
        return fail(error, "%s: %s", path, strerror(errno));
    return true;
}

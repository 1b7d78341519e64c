#include "emit/producer.h"

#include "emit/infer.h"
#include "verifier/check/check.h"
#include "verifier/cli/one-unit.h"

struct decoder *producer_decoder(struct producer *producer)
{
    if (!producer->decoder)
        producer->decoder = decoder_create(X86_MODE_64);
    return producer->decoder;
}

/* Most units never need the standard contracts, so they are read on demand. */
static bool need_policy(struct producer *producer)
{
    if (!producer->policy_loaded)
        producer->policy_faulty =
            !load_policy(&producer->policy, LIBRARY_FROM_LIBRARY, producer->policy_path);
    producer->policy_loaded = true;
    return !producer->policy_faulty;
}

static unsigned known_flags(const char *name, void *context)
{
    struct producer *producer = context;

    return need_policy(producer) ? policy_known_flags(name, &producer->policy) : 0;
}

bool producer_certify(struct producer *producer, const struct object *object, struct draft *draft,
                      struct additions *additions, struct error *error)
{
    return infer_certificate(object, producer_decoder(producer), producer->origin, known_flags,
                             producer, &draft->certificate, error) &&
           encode_certificate(object, &draft->certificate, draft->names.items, draft->names.count,
                              additions, error);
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

enum exit_status producer_judge(struct producer *producer, const char *name,
                                const struct object *object, const struct certificate *certificate)
{
    struct interface interface = {0};
    struct error error;
    enum exit_status status;

    if (producer->policy_path)
        need_policy(producer);
    if (producer->policy_faulty)
        return STATUS_BAD_INPUT;
    if (producer->quiet && !producer->enforce)
        return STATUS_ACCEPTED;
    if (check_object(object, certificate, producer_decoder(producer), &interface, &error))
        status = judge_one_unit(&producer->policy, producer->enforce, name, object, certificate,
                                &interface);
    else
        status = producer_give_up(producer, name, &error);
    interface_free(&interface);
    return status;
}

enum exit_status producer_annotate(struct producer *producer, const char *name,
                                   const struct object *object, const char *path)
{
    struct draft draft = {0};
    struct additions additions = {0};
    struct error error;
    enum exit_status status;

    if (producer_certify(producer, object, &draft, &additions, &error)) {
        status = producer_judge(producer, name, object, &draft.certificate);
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

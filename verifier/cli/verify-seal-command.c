/* `certify verify-seal`. */
#include "verifier/cli/commands.h"
#include "verifier/cli/report-json.h"
#include "verifier/cli/request.h"
#include "verifier/link/judge.h"
#include "verifier/seal/keys.h"
#include "verifier/seal/policy-digest.h"

#include <stdio.h>
#include <string.h>

static const struct {
    enum seal_tag tag;
    const char *name;
} lists[] = {{SEAL_BLOCK, "for"},       {SEAL_NEEDED, "needs"},  {SEAL_CAPABILITY, "uses"},
             {SEAL_TRUSTED, "trusted"}, {SEAL_WAIVED, "waived"}, {SEAL_WARNED, "warned"}};

struct inquiry {
    const struct request *request;
    key_list keys;
    json_t *files; /* NULL for text */
};

static void print_plain(const char *before, const char *text, const char *after)
{
    char *plain = plain_text(text);

    printf("%s%s%s", before, plain, after);
    free(plain);
}

static void print_list(const struct seal *seal, enum seal_tag tag, const char *name)
{
    struct cursor records = seal->records;
    struct seal_entry entry;
    unsigned count = 0;

    for (; seal_next(&records, tag, &entry); count++) {
        if (!count)
            printf("  %s:%*s", name, (int)(strlen("trusted ") - strlen(name)), "");
        print_plain(!count ? "" : tag < SEAL_TRUSTED ? ", " : "\n           ", entry.text, "");
        if (entry.sha256[0])
            print_plain(" sha256 ", entry.sha256, "");
        if (tag >= SEAL_TRUSTED)
            print_plain(" because \"", entry.reason, "\"");
    }
    if (count)
        putchar('\n');
    else if (tag >= SEAL_CAPABILITY && tag != SEAL_BLOCK)
        printf("  %s:%*snothing\n", name, (int)(strlen("trusted ") - strlen(name)), "");
}

static void print_seal(const char *path, const struct seal *seal, bool policy_compared)
{
    print_plain("", path, ": sealed");
    print_plain(" by certify ", seal->verifier, "\n");
    print_plain("  level:   ", seal->level,
                strcmp(seal->level, LEVEL_NAME) == 0 ? "; " LEVEL_LIMIT "\n" : "\n");
    printf("  key:     %s\n  policy:  %s (%s)\n", hex_of(seal->signer->bytes).text,
           hex_of(seal->policy).text, policy_compared ? "the one given" : "not compared");
    if (seal->until)
        print_plain("  until:   ", seal->until, "\n");
    if (seal->soname)
        print_plain("  soname:  ", seal->soname, "\n");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        print_list(seal, lists[i].tag, lists[i].name);
}

static json_t *json_text(const char *text)
{
    return text && text[0] ? string_of(plain_text(text)) : NULL;
}

static json_t *json_seal(const struct seal *seal, bool policy_compared)
{
    json_t *object =
        json_pack("{so? so? ss ss sb so? so?}", "level", json_text(seal->level), "verifier",
                  json_text(seal->verifier), "key", hex_of(seal->signer->bytes).text, "policy",
                  hex_of(seal->policy).text, "policy_compared", policy_compared, "until",
                  json_text(seal->until), "soname", json_text(seal->soname));

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct cursor records = seal->records;
        json_t *list = json_array();

        for (struct seal_entry entry; seal_next(&records, lists[i].tag, &entry);)
            json_array_append_new(
                list, lists[i].tag < SEAL_TRUSTED
                          ? json_text(entry.text)
                          : json_pack("{so? so? so?}", "what", json_text(entry.text), "sha256",
                                      json_text(entry.sha256), "reason", json_text(entry.reason)));
        json_object_set_new(object, lists[i].name, list);
    }
    return object;
}

/* Nothing is quoted from a seal whose signature has not been verified, but for its key. */
static void explain_failure(struct finding *finding, enum seal_status status,
                            const struct seal *seal)
{
    struct cursor records = seal->records;
    struct seal_entry entry;

    if (status == SEAL_OTHER_KEY)
        finding_note(finding, NOWHERE, "the seal names the key %s",
                     hex_of(seal->signer->bytes).text);
    if (status == SEAL_EXPIRED)
        finding_note(finding, NOWHERE, "it relied on a relaxation that held until %s", seal->until);
    if (status != SEAL_OTHER_POLICY)
        return;
    finding_note(finding, NOWHERE, "certify %s sealed it, under the policy %s", seal->verifier,
                 hex_of(seal->policy).text);
    while (seal_next(&records, SEAL_BLOCK, &entry))
        finding_note(finding, NOWHERE, "the block for %s applied", entry.text);
}

static void report(struct inquiry *inquiry, const char *path, enum seal_status status,
                   const struct seal *seal)
{
    bool compared = chosen_policy(inquiry->request->policy), valid = status == SEAL_VALID;
    const struct unit file = {.name = (char *)path};
    struct verdict verdict = {0};

    if (!valid) {
        *ARRAY_PUSH(verdict.findings) =
            (struct finding){.kind = seal_finding(status),
                             .severity = SEVERITY_VIOLATED,
                             .message = xstrdup(seal_status_text(status)),
                             .site = whole_unit(&file)};
        explain_failure(verdict.findings.items, status, seal);
    }
    if (inquiry->files)
        json_array_append_new(inquiry->files,
                              json_pack("{so? sb so? so}", "file", json_text(path), "valid", valid,
                                        "seal", valid ? json_seal(seal, compared) : NULL,
                                        "findings", findings_of(&verdict)));
    else if (valid)
        print_seal(path, seal, compared);
    else
        print_findings(&verdict);
    verdict_free(&verdict);
}

/* False, having said why, if the policy cannot be used. */
static bool compare_policy(const struct request *request, const char *path, const struct seal *seal,
                           enum seal_status *status)
{
    struct policy policy = {.output = request->output ? request->output : path};
    uint8_t digest[SEAL_DIGEST_SIZE];
    struct error error;
    bool usable = load_policy(&policy, LIBRARY_FROM_BIN, chosen_policy(request->policy));

    if (usable && !(usable = policy_digest(&policy, digest, &error)))
        complain("%s", error.text);
    if (usable && *status == SEAL_VALID &&
        (memcmp(digest, seal->policy, sizeof digest) != 0 || !seal_has_blocks(seal, &policy)))
        *status = SEAL_OTHER_POLICY;
    policy_free(&policy);
    return usable;
}

static enum exit_status verify_file(struct inquiry *inquiry, const char *path)
{
    struct seal seal = {0};
    struct source source;
    struct error error;

    if (!source_open(&source, path, &error))
        return complain("%s", error.text);

    struct cursor file = cursor_over(source.input.bytes, source.input.size);
    enum seal_status status =
        seal_verify_today(file, inquiry->keys.items, inquiry->keys.count, &seal);
    bool answered = !chosen_policy(inquiry->request->policy) ||
                    compare_policy(inquiry->request, path, &seal, &status);
    if (answered)
        report(inquiry, path, status, &seal);
    input_close(&source.input);
    return !answered ? STATUS_BAD_INPUT : status == SEAL_VALID ? STATUS_ACCEPTED : STATUS_VIOLATED;
}

static enum exit_status verify_files(struct inquiry *inquiry)
{
    const struct request *request = inquiry->request;
    enum exit_status worst = STATUS_ACCEPTED;
    struct error error;

    if (!request->operands[0])
        return complain("no file to verify; try `certify verify-seal --help`");
    if (request->format == FORMAT_SARIF)
        return complain("the format is text or json");
    FOR_EACH (path, request->keys)
        if (!trusted_keys_add(&inquiry->keys, *path, &error))
            return complain("%s", error.text);
    if (!trusted_keys_complete(&inquiry->keys, &error))
        return complain("%s", error.text);

    inquiry->files = request->format == FORMAT_JSON ? json_array() : NULL;
    for (char **path = request->operands; *path; path++) {
        enum exit_status status = verify_file(inquiry, *path);

        worst = status > worst ? status : worst;
    }
    if (inquiry->files)
        print_document(json_pack("{si so}", "status", worst, "files", inquiry->files));
    return worst;
}

int verify_seal_command(int argc, char **argv)
{
    struct request request;
    struct inquiry inquiry = {.request = &request};
    int status = request_parse(&request, "pfOok", argc, argv);

    if (status == STATUS_ACCEPTED)
        status = verify_files(&inquiry);
    ARRAY_FREE(inquiry.keys);
    ARRAY_FREE(request.keys);
    return status;
}

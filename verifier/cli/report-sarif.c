/* A verdict as SARIF 2.1.0. */
#include "config.h"
#include "verifier/cli/report-json.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SARIF_SCHEMA \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static json_t *uri_of(const char *path)
{
    char *uri = xmalloc(sizeof "file://" + strlen(path) * strlen("%NN"));
    char *end = stpcpy(uri, path[0] == '/' ? "file://" : "");

    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        end += sprintf(end, isalnum(*at) || strchr("/-._~()+", *at) ? "%c" : "%%%02X", *at);
    return string_of(uri);
}

/* In SARIF braces make a placeholder, and "](" a link. Frees the text. */
static json_t *message_of(char *text)
{
    char *escaped = xmalloc(2 * strlen(text) + 1), *end = escaped;

    for (const char *at = text; *at; at++) {
        *end++ = *at;
        if (*at == '{' || *at == '}')
            *end++ = *at;
        else if (at[0] == ']' && at[1] == '(')
            *end++ = ' ';
    }
    *end = '\0';
    free(text);
    return json_pack("{so}", "text", string_of(escaped));
}

/* NULL if it is nowhere. */
static json_t *sarif_location(struct whereabouts where)
{
    const char *path = where.file ? where.file : where.object;
    json_t *location = NULL;

    if (path) {
        json_t *region = where.line ? json_pack("{si so*}", "startLine", where.line, "startColumn",
                                                number_if_known(where.column))
                                    : NULL;
        json_t *logical = where.function
                              ? json_pack("[{ss ss}]", "name", where.function, "kind", "function")
                              : NULL;
        location =
            json_pack("{s{s{so} so*} so* s{ss* ss*}}", "physicalLocation", "artifactLocation",
                      "uri", uri_of(path), "region", region, "logicalLocations", logical,
                      "properties", "object", where.object, "address", where.address);
    }
    whereabouts_free(&where);
    return location;
}

static void append_step(json_t *steps, struct site site, char *text)
{
    json_t *location = sarif_location(locate_site(site));

    json_object_set_new(location, "message", message_of(text));
    json_array_append_new(steps, json_pack("{so}", "location", location));
}

/* The notes that have a site, and then the finding itself; NULL if no note has one. */
static json_t *code_flows(const struct finding *finding)
{
    json_t *steps = json_array();

    FOR_EACH (note, finding->notes)
        if (note->site.unit)
            append_step(steps, note->site, plain_text(note->text));
    if (!json_array_size(steps)) {
        json_decref(steps);
        return NULL;
    }
    if (finding->site.unit)
        append_step(steps, finding->site, finding_text(finding));
    return json_pack("[{s[{so}]}]", "threadFlows", "locations", steps);
}

/* It leaves out lines and offsets, so that a finding is known again after a rebuild. */
static json_t *fingerprint_of(const struct finding *finding)
{
    char *text = finding_text(finding);
    char *key = concat(finding_descriptions[finding->kind].name, "\n", text, "\n",
                       finding->site.unit ? lbasename(finding->site.unit->name) : "", NULL);
    uint64_t digest = digest_extend(0, key, strlen(key));

    free(key);
    free(text);
    return json_sprintf("%016" PRIx64, digest);
}

static json_t *sarif_result(const struct finding *finding)
{
    return json_pack("{ss ss so s[o*] so* s{so} si s{ss so}}", "ruleId",
                     finding_descriptions[finding->kind].name, "level",
                     finding->severity == SEVERITY_WARNING ? "warning" : "error", "message",
                     message_of(finding_text(finding)), "locations",
                     sarif_location(locate_finding(finding)), "codeFlows", code_flows(finding),
                     "partialFingerprints", "cause/v1", fingerprint_of(finding), "occurrenceCount",
                     finding->repeats + 1, "properties", "severity",
                     severity_name(finding->severity), "notes", notes_of(finding));
}

static json_t *sarif_rule(const struct finding_description *description)
{
    return json_pack("{ss s{ss} s{ss} s{ss}}", "id", description->name, "shortDescription", "text",
                     description->message, "fullDescription", "text", description->cause, "help",
                     "text", description->cure);
}

static void append_sarif_site(struct site site, enum open_class kind, void *results)
{
    json_array_append_new(
        results, json_pack("{ss+ ss ss s{ss+} s[o*]}", "ruleId", "open.",
                           open_descriptions[kind].name, "kind", "open", "level", "none", "message",
                           "text", "a verdict assumes: ", open_descriptions[kind].assumption,
                           "locations", sarif_location(locate_site(site))));
}

void print_sarif(const struct verdict *verdict, const struct program *listed)
{
    json_t *rules = json_array(), *results = json_array();
    enum exit_status status = verdict_status(verdict);
    bool described[FINDING_KIND_COUNT] = {0};

    FOR_EACH (finding, verdict->findings) {
        if (!described[finding->kind])
            json_array_append_new(rules, sarif_rule(&finding_descriptions[finding->kind]));
        described[finding->kind] = true;
        json_array_append_new(results, sarif_result(finding));
    }
    if (listed)
        visit_open_sites(listed, append_sarif_site, results);
    print_document(json_pack(
        "{ss ss s[{s{s{ss ss so}} s[{sb si}] ss so so}]}", "$schema", SARIF_SCHEMA, "version",
        "2.1.0", "runs", "tool", "driver", "name", "certify", "version", CERTIFY_VERSION, "rules",
        rules, "invocations", "executionSuccessful", status != STATUS_BAD_INPUT, "exitCode", status,
        "columnKind", "unicodeCodePoints", "results", results, "properties", summary_of(verdict)));
}

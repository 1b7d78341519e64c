/* A verdict as JSON, and as SARIF 2.1.0. */
#include "config.h"
#include "verifier/cli/report.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

static json_t *string_of(char *owned)
{
    json_t *string = json_string(owned);

    free(owned);
    return string;
}

static json_t *number_if_known(unsigned number)
{
    return number ? json_integer(number) : NULL;
}

static void print_document(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}

static const char *severity_name(enum severity severity)
{
    return severity == SEVERITY_WARNING    ? "warning"
           : severity == SEVERITY_UNPROVED ? "unproved"
                                           : "violated";
}

static json_t *class_counts(const uint64_t *counts)
{
    json_t *object = json_object();

    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        json_object_set_new(object, open_descriptions[kind].name,
                            json_integer((json_int_t)counts[kind]));
    return object;
}

static json_t *summary_of(const struct verdict *verdict)
{
    static const char *const outcomes[] = {[STATUS_ACCEPTED] = "accepted",
                                           [STATUS_VIOLATED] = "violated",
                                           [STATUS_BAD_INPUT] = "bad-policy",
                                           [STATUS_UNPROVED] = "unproved"};
    const struct tally *tally = &verdict->tally;
    enum exit_status status = verdict_status(verdict);
    bool accepted = status == STATUS_ACCEPTED;
    json_t *imports = json_array();

    FOR_EACH (name, verdict->imports)
        json_array_append_new(imports, string_of(plain_text(*name)));
    return json_pack("{ss si ss? ss* s{sI sI sI} so sI si so s{sI sI} s{sI sI} sI so}", "verdict",
                     outcomes[status], "status", status, "level", accepted ? LEVEL_NAME : NULL,
                     "limit", accepted ? LEVEL_LIMIT : NULL, "checked", "objects", tally->objects,
                     "functions", tally->functions, "instructions", tally->instructions, "proved",
                     class_counts(tally->proved), "linked", tally->linked, "guarded", 0, "open",
                     class_counts(tally->open), "trusted", "inputs", tally->trusted_inputs, "uses",
                     tally->trusted_uses, "toolchain", "inputs", tally->toolchain_inputs, "uses",
                     tally->toolchain_uses, "waived", tally->waived, "imports", imports);
}

static json_t *notes_of(const struct finding *finding)
{
    json_t *notes = json_array();

    FOR_EACH (note, finding->notes)
        json_array_append_new(notes, string_of(note_text(note)));
    return notes;
}

static json_t *json_location(struct whereabouts where)
{
    json_t *location =
        json_pack("{ss* so* so* ss* ss* ss*}", "file", where.file, "line",
                  number_if_known(where.line), "column", number_if_known(where.column), "object",
                  where.object, "function", where.function, "address", where.address);

    whereabouts_free(&where);
    return location;
}

static json_t *json_finding(const struct finding *finding)
{
    const struct finding_description *description = &finding_descriptions[finding->kind];

    return json_pack("{ss ss% ss so so so si ss}", "name", description->name, "family",
                     description->name, strcspn(description->name, "."), "severity",
                     severity_name(finding->severity), "message", string_of(finding_text(finding)),
                     "location", json_location(locate_finding(finding)), "notes", notes_of(finding),
                     "repeats", finding->repeats, "cure", description->cure);
}

static void append_json_site(struct site site, enum open_class kind, void *sites)
{
    json_array_append_new(sites, json_pack("{ss so}", "class", open_descriptions[kind].name,
                                           "location", json_location(locate_site(site))));
}

void print_json(const struct verdict *verdict, const struct program *listed)
{
    json_t *document = summary_of(verdict), *findings = json_array();

    FOR_EACH (finding, verdict->findings)
        json_array_append_new(findings, json_finding(finding));
    json_object_set_new(document, "findings", findings);
    if (listed) {
        json_t *sites = json_array();
        visit_open_sites(listed, append_json_site, sites);
        json_object_set_new(document, "open_sites", sites);
    }
    print_document(document);
}

static json_t *uri_of(const char *path)
{
    char *uri = xmalloc(sizeof "file://" + strlen(path) * strlen("%NN"));
    char *end = stpcpy(uri, path[0] == '/' ? "file://" : "");

    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        end += sprintf(end, isalnum(*at) || strchr("/-._~()+", *at) ? "%c" : "%%%02X", *at);
    return string_of(uri);
}

static json_t *sarif_locations(struct whereabouts where)
{
    const char *path = where.file ? where.file : where.object;
    json_t *locations = json_array();

    if (path) {
        json_t *region = where.line ? json_pack("{si so*}", "startLine", where.line, "startColumn",
                                                number_if_known(where.column))
                                    : NULL;
        json_t *logical = where.function
                              ? json_pack("[{ss ss}]", "name", where.function, "kind", "function")
                              : NULL;
        json_array_append_new(locations,
                              json_pack("{s{s{so} so*} so* s{ss* ss*}}", "physicalLocation",
                                        "artifactLocation", "uri", uri_of(path), "region", region,
                                        "logicalLocations", logical, "properties", "object",
                                        where.object, "address", where.address));
    }
    whereabouts_free(&where);
    return locations;
}

static json_t *sarif_result(const struct finding *finding)
{
    return json_pack(
        "{ss ss s{so} so si s{ss so}}", "ruleId", finding_descriptions[finding->kind].name, "level",
        finding->severity == SEVERITY_WARNING ? "warning" : "error", "message", "text",
        string_of(finding_text(finding)), "locations", sarif_locations(locate_finding(finding)),
        "occurrenceCount", finding->repeats + 1, "properties", "severity",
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
        results, json_pack("{ss+ ss ss s{ss+} so}", "ruleId", "open.", open_descriptions[kind].name,
                           "kind", "open", "level", "none", "message", "text",
                           "a verdict assumes: ", open_descriptions[kind].assumption, "locations",
                           sarif_locations(locate_site(site))));
}

void print_sarif(const struct verdict *verdict, const struct program *listed)
{
    json_t *rules = json_array(), *results = json_array();
    bool described[FINDING_KIND_COUNT] = {0};

    FOR_EACH (finding, verdict->findings) {
        if (!described[finding->kind])
            json_array_append_new(rules, sarif_rule(&finding_descriptions[finding->kind]));
        described[finding->kind] = true;
        json_array_append_new(results, sarif_result(finding));
    }
    if (listed)
        visit_open_sites(listed, append_sarif_site, results);
    print_document(json_pack("{ss s[{s{s{ss ss so}} ss so so}]}", "version", "2.1.0", "runs",
                             "tool", "driver", "name", "certify", "version", CERTIFY_VERSION,
                             "rules", rules, "columnKind", "unicodeCodePoints", "results", results,
                             "properties", summary_of(verdict)));
}

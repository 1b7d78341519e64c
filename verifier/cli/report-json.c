#include "verifier/cli/report-json.h"

#include <stdio.h>
#include <string.h>

json_t *string_of(char *owned)
{
    json_t *string = json_string(owned);

    free(owned);
    return string;
}

json_t *number_if_known(unsigned number)
{
    return number ? json_integer(number) : NULL;
}

void print_document(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}

const char *severity_name(enum severity severity)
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

json_t *summary_of(const struct verdict *verdict)
{
    static const char *const outcomes[] = {[STATUS_ACCEPTED] = "accepted",
                                           [STATUS_VIOLATED] = "violated",
                                           [STATUS_BAD_INPUT] = "bad-policy",
                                           [STATUS_UNPROVED] = "unproved"};
    const struct tally *tally = &verdict->tally;
    enum exit_status status = verdict_status(verdict);
    bool accepted = status == STATUS_ACCEPTED;
    json_t *imports = json_array(), *conclusions = json_array();

    FOR_EACH (name, verdict->imports)
        json_array_append_new(imports, string_of(plain_text(*name)));
    for (uint32_t i = 0; accepted && i < verdict->conclusions.count; i++)
        json_array_append_new(conclusions, string_of(plain_text(verdict->conclusions.items[i])));
    return json_pack("{ss si ss? ss* s{sI sI sI} so sI si so s{sI sI sI} s{sI sI} sI sI so so}",
                     "verdict", outcomes[status], "status", status, "level",
                     accepted ? LEVEL_NAME : NULL, "limit", accepted ? LEVEL_LIMIT : NULL,
                     "checked", "objects", tally->objects, "functions", tally->functions,
                     "instructions", tally->instructions, "proved", class_counts(tally->proved),
                     "linked", tally->linked, "guarded", 0, "open", class_counts(tally->open),
                     "trusted", "inputs", tally->trusted_inputs, "uses", tally->trusted_uses,
                     "interfaces", tally->vouched, "toolchain", "inputs", tally->toolchain_inputs,
                     "uses", tally->toolchain_uses, "waived", tally->waived, "warned",
                     tally->warned, "imports", imports, "conclusions", conclusions);
}

json_t *notes_of(const struct finding *finding)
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

json_t *steps_of(const struct finding *finding)
{
    json_t *steps = json_array();

    FOR_EACH (note, finding->notes)
        if (note->site.unit)
            json_array_append_new(steps,
                                  json_pack("{so so}", "message", string_of(plain_text(note->text)),
                                            "location", json_location(locate_site(note->site))));
    return steps;
}

static json_t *json_finding(const struct finding *finding)
{
    const struct finding_description *description = &finding_descriptions[finding->kind];

    return json_pack("{ss ss% ss so so so so si ss}", "name", description->name, "family",
                     description->name, strcspn(description->name, "."), "severity",
                     severity_name(finding->severity), "message", string_of(finding_text(finding)),
                     "location", json_location(locate_finding(finding)), "notes", notes_of(finding),
                     "steps", steps_of(finding), "repeats", finding->repeats, "cure",
                     description->cure);
}

static void append_json_site(struct site site, enum open_class kind, void *sites)
{
    json_array_append_new(sites, json_pack("{ss so}", "class", open_descriptions[kind].name,
                                           "location", json_location(locate_site(site))));
}

json_t *findings_of(const struct verdict *verdict)
{
    json_t *findings = json_array();

    FOR_EACH (finding, verdict->findings)
        json_array_append_new(findings, json_finding(finding));
    return findings;
}

void print_json(const struct verdict *verdict, const struct program *listed)
{
    json_t *document = summary_of(verdict);

    json_object_set_new(document, "findings", findings_of(verdict));
    if (listed) {
        json_t *sites = json_array();
        visit_open_sites(listed, append_json_site, sites);
        json_object_set_new(document, "open_sites", sites);
    }
    print_document(document);
}

/* What the forms of report have in common. */
#include "verifier/cli/report.h"

#include "policylang/vocabulary.h"
#include "verifier/object/lines.h"

#include <string.h>

void verdict_of_mistakes(const struct policy *policy, struct verdict *verdict)
{
    *verdict = (struct verdict){0};
    FOR_EACH (mistake, policy->mistakes)
        *ARRAY_PUSH(verdict->findings) = (struct finding){.kind = FINDING_POLICY,
                                                          .severity = SEVERITY_VIOLATED,
                                                          .message = xstrdup(mistake->message),
                                                          .place = mistake->place};
    if (policy->mistakes.count == POLICY_MAX_MISTAKES)
        *ARRAY_PUSH(verdict->findings.items[POLICY_MAX_MISTAKES - 1].notes) = (struct note){
            .text = xasprintf("reading stops after %d mistakes", POLICY_MAX_MISTAKES)};
}

enum exit_status verdict_status(const struct verdict *verdict)
{
    enum exit_status status = STATUS_ACCEPTED;

    FOR_EACH (finding, verdict->findings) {
        if (finding->severity == SEVERITY_WARNING)
            continue;
        if (finding_is_named(finding->kind, "policy"))
            return STATUS_BAD_INPUT;
        if (status != STATUS_VIOLATED)
            status = finding->severity == SEVERITY_VIOLATED ? STATUS_VIOLATED : STATUS_UNPROVED;
    }
    return status;
}

static char *into_plain_text(char *text)
{
    char *plain = plain_text(text);

    free(text);
    return plain;
}

static char *address_of(struct site site)
{
    struct position at = site.location.position;
    const char *name = site_function_name(site);

    if (name) {
        struct position entry = site.unit->interface.functions.items[site.location.function].entry;
        if (entry.section == at.section && entry.offset <= at.offset)
            return xasprintf("%s+0x%x", name, at.offset - entry.offset);
    }
    return xasprintf("%s+0x%x", site.unit->object.sections.items[at.section].name, at.offset);
}

struct whereabouts locate_site(struct site site)
{
    const char *function = site_function_name(site);
    struct whereabouts where = {0};
    struct source_line line;

    if (!site.unit)
        return where;
    where.object = plain_text(site.unit->name);
    where.function = function ? plain_text(function) : NULL;
    if (site.location.position.section >= site.unit->object.sections.count)
        return where;
    where.address = into_plain_text(address_of(site));
    if (object_source_line(&site.unit->object, site.location.position, &line)) {
        where.file = plain_text(line.file);
        where.line = line.line;
    }
    return where;
}

const char *policy_line_start(struct policy_place place)
{
    const char *start = place.file->text + place.offset;

    while (start > place.file->text && start[-1] != '\n' && start[-1] != '\r')
        start--;
    return start;
}

struct whereabouts locate_finding(const struct finding *finding)
{
    struct policy_place place = finding->place;
    unsigned column = 1;

    if (!place.file)
        return locate_site(finding->site);
    for (const char *at = policy_line_start(place); at < place.file->text + place.offset; at++)
        column += !is_continuation_byte(*at);
    return (struct whereabouts){
        .file = plain_text(place.file->path), .line = place.line, .column = column};
}

void whereabouts_free(struct whereabouts *where)
{
    free(where->file);
    free(where->object);
    free(where->function);
    free(where->address);
}

char *finding_text(const struct finding *finding)
{
    const char *function = site_function_name(finding->site);

    return into_plain_text(concat(finding->unproved ? "cannot prove that " : "", finding->message,
                                  function ? " in '" : NULL, function, "'", NULL));
}

char *note_text(const struct note *note)
{
    struct whereabouts where = locate_site(note->site);
    char *text = plain_text(note->text), *whole = text;

    if (where.file)
        whole = xasprintf("%s at %s:%u", text, where.file, where.line);
    else if (where.address)
        whole = xasprintf("%s at %s in %s", text, where.address, where.object);
    if (whole != text)
        free(text);
    whereabouts_free(&where);
    return whole;
}

char *repeats_text(const struct finding *finding)
{
    return finding->repeats ? xasprintf("%u more %s the same cause", finding->repeats,
                                        finding->repeats == 1 ? "site has" : "sites have")
                            : NULL;
}

void visit_open_sites(const struct program *program, open_site_visitor *visit, void *context)
{
    FOR_EACH (unit, program->units) {
        if (unit->standing != STANDING_CHECKED)
            continue;
        FOR_EACH (site, unit->interface.open)
            visit((struct site){unit, site->location}, site->kind, context);
        FOR_EACH (site, unit->link_open)
            visit((struct site){unit, site->location}, site->kind, context);
    }
}

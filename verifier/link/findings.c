/* Collects findings: one for each cause, and none for what the policy excuses. */
#include "verifier/link/judge.h"

#include <stdarg.h>
#include <string.h>

/* It has no padding before `finding`, so those bytes are the key. */
struct cause {
    const struct unit *unit;
    const void *cause;
    uint64_t detail;
    uint32_t kind, severity;
    uint32_t finding;
};

static hashval_t hash_cause(const void *cause)
{
    return iterative_hash(cause, offsetof(struct cause, finding), 0);
}

static int causes_equal(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct cause, finding)) == 0;
}

static bool repeats_finding(struct judge *judge, const struct complaint *complaint)
{
    struct cause key = {complaint->across_units ? NULL : complaint->site.unit,
                        complaint->cause,
                        complaint->detail,
                        complaint->kind,
                        complaint->severity,
                        judge->verdict->findings.count};

    if (!judge->causes)
        judge->causes = htab_create(0, hash_cause, causes_equal, free);
    void **slot = htab_find_slot(judge->causes, &key, INSERT);
    if (!*slot) {
        *slot = xmemdup(&key, sizeof key, sizeof key);
        return false;
    }
    struct finding *first = &judge->verdict->findings.items[((struct cause *)*slot)->finding];
    first->repeats +=
        first->site.unit != complaint->site.unit ||
        !position_equal(first->site.location.position, complaint->site.location.position);
    return true;
}

struct finding *judge_report(struct judge *judge, struct complaint complaint, const char *format,
                             ...)
{
    const struct statement *expired;
    va_list arguments;

    if (judge_is_stand_in(judge) || is_excused(judge, &complaint, &expired) ||
        repeats_finding(judge, &complaint))
        return NULL;

    struct finding *finding = ARRAY_PUSH(judge->verdict->findings);
    va_start(arguments, format);
    *finding = (struct finding){.kind = complaint.kind,
                                .severity = complaint.severity,
                                .unproved = complaint.severity == SEVERITY_UNPROVED,
                                .message = xvasprintf(format, arguments),
                                .site = complaint.site};
    va_end(arguments);
    if (expired)
        finding_note(finding, NOWHERE, "the waiver at %s:%u expired after %s",
                     expired->place.file->path, expired->place.line, expired->until.text);
    return finding;
}

void judge_report_policy(struct judge *judge, enum finding_kind kind, struct policy_place place,
                         const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    *ARRAY_PUSH(judge->verdict->findings) = (struct finding){
        .kind = kind,
        .severity = kind == FINDING_NEEDLESS ? SEVERITY_WARNING : SEVERITY_VIOLATED,
        .message = xvasprintf(format, arguments),
        .place = place};
    va_end(arguments);
}

void finding_note(struct finding *finding, struct site site, const char *format, ...)
{
    va_list arguments;

    if (!finding)
        return;
    va_start(arguments, format);
    *ARRAY_PUSH(finding->notes) = (struct note){xvasprintf(format, arguments), site};
    va_end(arguments);
}

const char *site_function_name(struct site site)
{
    if (!site.unit || site.location.function == NO_INDEX)
        return NULL;
    uint32_t symbol = site.unit->interface.functions.items[site.location.function].symbol;
    return symbol == NO_INDEX ? NULL : site.unit->object.symbols.items[symbol].name;
}

void notes_free(struct finding *finding)
{
    FOR_EACH (note, finding->notes)
        free(note->text);
    ARRAY_FREE(finding->notes);
}

void verdict_free(struct verdict *verdict)
{
    FOR_EACH (finding, verdict->findings) {
        notes_free(finding);
        free(finding->message);
    }
    FOR_EACH (name, verdict->imports)
        free(*name);
    FOR_EACH (text, verdict->conclusions)
        free(*text);
    ARRAY_FREE(verdict->conclusions);
    ARRAY_FREE(verdict->findings);
    ARRAY_FREE(verdict->imports);
}

#include "verifier/link/rollout.h"

#include "policylang/vocabulary.h"
#include "verifier/link/judge.h"

void soften_findings(struct verdict *verdict, const struct statement *statement, uint32_t first)
{
    const struct policy_block *warn = statement->warn;

    for (uint32_t i = first; warn && i < verdict->findings.count; i++) {
        struct finding *finding = &verdict->findings.items[i];
        if (finding->severity == SEVERITY_WARNING || finding_is_named(finding->kind, "policy"))
            continue;
        finding->severity = SEVERITY_WARNING;
        finding->warn = warn;
        verdict->tally.warned++;
        finding_note(finding, NOWHERE, "this is only a warning%s%s, because \"%s\" (%s:%u)",
                     warn->until.text ? " until " : "", warn->until.text ? warn->until.text : "",
                     warn->because.text, warn->place.file->path, warn->place.line);
    }
}

static void add_warning(struct verdict *verdict, enum finding_kind kind, struct policy_place place,
                        char *message)
{
    *ARRAY_PUSH(verdict->findings) = (struct finding){
        .kind = kind, .severity = SEVERITY_WARNING, .message = message, .place = place};
}

void report_lapses(const struct policy *policy, struct verdict *verdict)
{
    FOR_EACH (lapse, policy->lapses)
        add_warning(verdict, FINDING_NEEDLESS, lapse->until.place,
                    xasprintf("this '%s' expired after %s", lapse->keyword, lapse->until.text));
}

void report_skipped_blocks(const struct policy *policy, struct verdict *verdict)
{
    uint32_t count = policy->skipped.count;

    if (count)
        add_warning(verdict, FINDING_SKIPPED_BLOCK, policy->skipped.items[0]->place,
                    count == 1 ? xstrdup("this block was not applied, as no output was named")
                               : xasprintf("this block and %u more were not applied, as no output "
                                           "was named",
                                           count - 1));
}

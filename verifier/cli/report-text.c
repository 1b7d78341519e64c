/* Findings in GCC's form, and the summary. */
#include "verifier/cli/report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    EXCERPT_REACH = 100 /* bytes of a policy's line that are shown on each side of the caret */
};

static void print_prefix(FILE *stream, const struct whereabouts *where)
{
    if (where->column)
        fprintf(stream, "%s:%u:%u: ", where->file, where->line, where->column);
    else if (where->file)
        fprintf(stream, "%s:%u: ", where->file, where->line);
    else if (where->address)
        fprintf(stream, "%s:%s: ", where->object, where->address);
    else
        fprintf(stream, "%s: ", where->object ? where->object : program_invocation_short_name);
}

/* A tab is shown as one space, so that the caret lines up on any terminal. */
static char *excerpt(const char *start, size_t length)
{
    char *raw = xstrndup(start, length);

    for (char *tab = raw; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    char *plain = plain_text(raw);
    free(raw);
    return plain;
}

static void print_policy_line(struct policy_place place)
{
    const char *caret = place.file->text + place.offset, *start = policy_line_start(place);
    size_t rest = strcspn(caret, "\r\n");
    int indent = 0;

    if (caret - start > EXCERPT_REACH)
        start = caret - EXCERPT_REACH;
    char *before = excerpt(start, caret - start);
    char *after = excerpt(caret, rest < EXCERPT_REACH ? rest : EXCERPT_REACH);
    for (const char *at = before; *at; at++)
        indent += !is_continuation_byte(*at);
    fprintf(stderr, "%5u | %s%s\n      | %*s^\n", place.line, before, after, indent, "");
    free(before);
    free(after);
}

static void print_finding(const struct finding *finding)
{
    const struct finding_description *description = &finding_descriptions[finding->kind];
    struct whereabouts where = locate_finding(finding);
    char *text = finding_text(finding);

    print_prefix(stderr, &where);
    fprintf(stderr, "%s: %s [certify:%s]\n",
            finding->severity == SEVERITY_WARNING ? "warning" : "error", text, description->name);
    free(text);
    if (finding->place.file)
        print_policy_line(finding->place);
    FOR_EACH (note, finding->notes) {
        text = note_text(note);
        fprintf(stderr, "  note: %s\n", text);
        free(text);
    }
    if (where.file && where.address)
        fprintf(stderr, "  note: this is at %s in %s\n", where.address, where.object);
    if ((text = repeats_text(finding)))
        fprintf(stderr, "  note: %s\n", text);
    free(text);
    if (finding->kind != FINDING_POLICY)
        fprintf(stderr, "  note: %s\n", description->cure);
    whereabouts_free(&where);
}

void print_findings(const struct verdict *verdict)
{
    FOR_EACH (finding, verdict->findings)
        print_finding(finding);
}

static void print_open_site(struct site site, enum open_class kind, void *context)
{
    struct whereabouts where = locate_site(site);

    print_prefix(context, &where);
    fprintf(context, "open %s", open_descriptions[kind].name);
    if (where.file)
        fprintf(context, " at %s in %s", where.address, where.object);
    fputc('\n', context);
    whereabouts_free(&where);
}

void print_open_sites(const struct program *program)
{
    visit_open_sites(program, print_open_site, stdout);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Prints " 3 sites (store 2, load 1)". */
static void print_classes(const uint64_t *counts)
{
    uint64_t total = 0;
    const char *separator = " (";

    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        total += counts[kind];
    printf("%" PRIu64 " site%s", total, plural(total));
    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++) {
        if (counts[kind]) {
            printf("%s%s %" PRIu64, separator, open_descriptions[kind].name, counts[kind]);
            separator = ", ";
        }
    }
    fputs(total ? ")" : "", stdout);
}

static void print_outcome(const struct verdict *verdict)
{
    unsigned counts[SEVERITY_VIOLATED + 1] = {0};

    FOR_EACH (finding, verdict->findings)
        counts[finding->severity]++;
    if (verdict_status(verdict) == STATUS_ACCEPTED)
        puts("accepted\n  level:   " LEVEL_NAME "; " LEVEL_LIMIT);
    else
        printf("refused: %u violated, %u unproved\n  level:   none\n", counts[SEVERITY_VIOLATED],
               counts[SEVERITY_UNPROVED]);
}

void print_summary(const struct verdict *verdict)
{
    const struct tally *tally = &verdict->tally;

    print_outcome(verdict);
    printf("  checked: %" PRIu64 " object%s, %" PRIu64 " function%s, %" PRIu64 " instruction%s\n",
           tally->objects, plural(tally->objects), tally->functions, plural(tally->functions),
           tally->instructions, plural(tally->instructions));
    fputs("  proved:  ", stdout);
    print_classes(tally->proved);
    printf(", and %" PRIu64 " use%s of symbols\n", tally->linked, plural(tally->linked));
    for (uint32_t i = 0;
         verdict_status(verdict) == STATUS_ACCEPTED && i < verdict->conclusions.count; i++) {
        char *plain = plain_text(verdict->conclusions.items[i]);
        printf("           %s\n", plain);
        free(plain);
    }
    fputs("  guarded: 0 sites\n  open:    ", stdout);
    print_classes(tally->open);
    printf("\n  trusted: %" PRIu64 " input%s by the policy, with %" PRIu64 " use%s; %" PRIu64
           " of the toolchain's, with %" PRIu64 "\n",
           tally->trusted_inputs, plural(tally->trusted_inputs), tally->trusted_uses,
           plural(tally->trusted_uses), tally->toolchain_inputs, tally->toolchain_uses);
    if (tally->vouched)
        printf("           %" PRIu64 " signed interface%s, in place of checking here\n",
               tally->vouched, plural(tally->vouched));
    printf("  waived:  %" PRIu64 " finding%s\n", tally->waived, plural(tally->waived));
    if (tally->warned)
        printf("  warned:  %" PRIu64 " finding%s that the policy would otherwise refuse\n",
               tally->warned, plural(tally->warned));
    FOR_EACH (name, verdict->imports) {
        char *plain = plain_text(*name);
        printf("%s%s", name == verdict->imports.items ? "  imports: " : ", ", plain);
        free(plain);
    }
    fputs(verdict->imports.count ? "\n" : "", stdout);
}

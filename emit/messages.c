#include "emit/messages.h"

#include "emit/channel.h"
#include "emit/marker.h"
#include "emit/source-calls.h"
#include "policylang/vocabulary.h"
#include "verifier/cli/report.h"

#include <string.h>

static void send_word(FILE *channel, enum message kind, const char *word)
{
    fprintf(channel, "%c%s%c", kind, word, 0);
}

void send_policy_files(FILE *channel, const struct policy *policy)
{
    FOR_EACH (file, policy->files)
        if (!(*file)->standard)
            send_word(channel, MESSAGE_FILE, (*file)->path);
}

static void send_excused(FILE *channel, const scope_list *scopes)
{
    FOR_EACH (scope, *scopes)
        if (scope->function.text)
            send_word(channel, MESSAGE_EXCUSED, scope->function.text);
}

static void send_denial(FILE *channel, const struct policy *policy, const struct statement *denial,
                        const char *name)
{
    send_word(channel, MESSAGE_DENIED, name);
    send_excused(channel, &denial->exceptions);
    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_WAIVE)
            FOR_EACH (family, statement->subjects)
                if (finding_is_named(FINDING_DENIED_CALL, family->text))
                    send_excused(channel, &statement->scopes);
}

void send_compiled_policy(FILE *channel, const struct policy *policy)
{
    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_DENY_CALL)
            FOR_EACH (subject, statement->subjects)
                send_denial(channel, policy, statement, subject->text);
}

/* Findings */

struct place_label {
    struct position end;
    uint32_t symbol; /* of two labels at one address, the first in the text ends the code */
    uint32_t place;
};

struct sender {
    FILE *channel;
    ARRAY(struct place_label) labels;
};

static int compare_labels(const void *a, const void *b)
{
    const struct place_label *left = a, *right = b;
    int order = position_compare(left->end, right->end);

    return order ? order : (left->symbol > right->symbol) - (left->symbol < right->symbol);
}

static void list_labels(struct sender *sender, const struct object *placed)
{
    FOR_EACH (symbol, placed->symbols)
        if (strncmp(symbol->name, PLACE_PREFIX, strlen(PLACE_PREFIX)) == 0)
            *ARRAY_PUSH(sender->labels) =
                (struct place_label){{symbol->section, symbol->value},
                                     symbol - placed->symbols.items,
                                     strtoul(symbol->name + strlen(PLACE_PREFIX), NULL, 10)};
    ARRAY_SORT(sender->labels, compare_labels);
}

static const struct symbol *symbol_around(struct site site)
{
    struct position at = site.location.position;

    FOR_EACH (symbol, site.unit->object.symbols)
        if (symbol->section == at.section && at.offset - symbol->value < symbol->size)
            return symbol;
    return NULL;
}

static uint32_t place_in_variable(struct site site)
{
    const struct symbol *variable = symbol_around(site);
    struct position at = site.location.position;
    const struct section *section = &site.unit->object.sections.items[at.section];

    return variable ? section_relocations_from(section, at.offset) -
                          section_relocations_from(section, variable->value)
                    : NO_INDEX;
}

/* NO_INDEX if there is none. */
static uint32_t place_of(const struct sender *sender, struct site site)
{
    struct position at = site.location.position;
    uint32_t low = 0;

    if (!site.unit)
        return NO_INDEX;
    if (at.section == NO_INDEX)
        return source_call_place(at);
    if (!site.unit->object.sections.items[at.section].code)
        return place_in_variable(site);
    for (uint32_t high = sender->labels.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (position_compare(sender->labels.items[middle].end, at) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < sender->labels.count && sender->labels.items[low].end.section == at.section
               ? sender->labels.items[low].place
               : NO_INDEX;
}

static const char *symbol_of(struct site site)
{
    const char *function = site_function_name(site);
    const struct symbol *symbol = function || !site.unit ? NULL : symbol_around(site);

    return function ? function : symbol ? symbol->name : "";
}

/* GCC would show the line as it is. */
static bool is_fit_to_show(struct policy_place place)
{
    const char *start = policy_line_start(place);
    char *line = xstrndup(start, strcspn(start, "\r\n"));

    for (char *tab = line; (tab = strchr(tab, '\t'));)
        *tab = ' ';

    char *plain = plain_text(line), *path = plain_text(place.file->path);
    bool fit = strcmp(plain, line) == 0 && strcmp(path, place.file->path) == 0;

    free(path);
    free(plain);
    free(line);
    return fit;
}

static void send_at_site(const struct sender *sender, enum message kind, const char *text,
                         struct site site, uint32_t place)
{
    send_word(sender->channel, kind, text);
    fprintf(sender->channel, "%s%c", symbol_of(site), 0);
    if (place != NO_INDEX)
        fprintf(sender->channel, "%u", place);
    for (unsigned field = FIELD_PLACE; field < FIELD_COUNT; field++)
        putc(0, sender->channel);
}

static void send_in_policy(const struct sender *sender, enum message kind, const char *text,
                           const struct finding *finding)
{
    struct policy_place place = finding->place;

    if (is_fit_to_show(place)) {
        send_word(sender->channel, kind, text);
        fprintf(sender->channel, "%c%c%s%c%u%c%td%c", 0, 0, place.file->path, 0, place.line, 0,
                place.file->text + place.offset - policy_line_start(place) + 1, 0);
        return;
    }

    struct whereabouts where = locate_finding(finding);
    char *whole = xasprintf("%s:%u:%u: %s", where.file, where.line, where.column, text);

    send_at_site(sender, kind, whole, (struct site){0}, NO_INDEX);
    free(whole);
    whereabouts_free(&where);
}

static void send_note(const struct sender *sender, const struct note *note)
{
    char *text = plain_text(note->text);

    send_at_site(sender, MESSAGE_NOTE, text, note->site, place_of(sender, note->site));
    free(text);
}

static void send_address(const struct sender *sender, struct site site)
{
    struct whereabouts where = locate_site(site);
    char *text = where.address ? concat("this is at ", where.address, NULL) : NULL;

    if (text)
        send_note(sender, &(struct note){.text = text});
    free(text);
    whereabouts_free(&where);
}

/* These are found at a function's entry, but its first instruction is not to blame. */
static bool is_about_function(const struct finding *finding)
{
    struct location at = finding->site.location;

    return (finding_is_named(finding->kind, "stack-bound") ||
            finding_is_named(finding->kind, "rule")) &&
           finding->site.unit && at.function != NO_INDEX &&
           position_equal(at.position,
                          finding->site.unit->interface.functions.items[at.function].entry);
}

static void send_finding(const struct sender *sender, const struct finding *finding)
{
    const struct finding_description *description = &finding_descriptions[finding->kind];
    enum message kind = finding->severity == SEVERITY_WARNING ? MESSAGE_WARNING : MESSAGE_ERROR;
    char *text = finding_text(finding);

    text = reconcat(text, text, " [certify:", description->name, "]", NULL);
    if (finding->place.file)
        send_in_policy(sender, kind, text, finding);
    else
        send_at_site(sender, kind, text, finding->site,
                     is_about_function(finding) ? NO_INDEX : place_of(sender, finding->site));
    free(text);
    FOR_EACH (note, finding->notes)
        send_note(sender, note);
    send_address(sender, finding->site);
    if ((text = repeats_text(finding)))
        send_note(sender, &(struct note){.text = text});
    if (finding->kind != FINDING_POLICY)
        send_note(sender, &(struct note){.text = (char *)description->cure});
    free(text);
}

void send_findings(FILE *channel, const struct verdict *verdict, const struct object *placed)
{
    struct sender sender = {.channel = channel};

    list_labels(&sender, placed);
    FOR_EACH (finding, verdict->findings)
        send_finding(&sender, finding);
    ARRAY_FREE(sender.labels);
}

/* What the grammar leaves unsaid: which clauses a statement takes, and which words exist. */
#include "policylang/reader.h"
#include "policylang/vocabulary.h"
#include "verifier/format/signature.h"

#include <string.h>
#include <time.h>

/* Lists of words are strings with a space after each word. */
static const char implemented_statements[] = "include trust accept waive deny contract ";
static const char planned_statements[] = "for warn permit secret release mark require readonly "
                                         "assume assert rule module theorem protocol ";
static const char implemented_denials[] = "call instruction open ";
static const char planned_denials[] =
    "flow explicit trigger channel network file-read file-write exec dynamic-load stdio clock "
    "random environment identity threads signals memory memory-map syscall ";
static const char planned_contract_clauses[] = "uses reads writes calls retains leaks ";

static bool list_has(const char *list, const char *word)
{
    for (size_t length; (length = strcspn(list, " ")); list += length + 1)
        if (strncmp(list, word, length) == 0 && word[length] == '\0')
            return true;
    return false;
}

static void offer_list(struct nearest *nearest, const char *list)
{
    for (size_t length; (length = strcspn(list, " ")); list += length + 1)
        nearest_offer_prefix(nearest, list, length);
}

/* `before` is what led up to the word, for the message. */
static void refuse_word(struct reader *reader, const char *before, struct word word,
                        const char *implemented, const char *planned)
{
    struct nearest nearest = {.wanted = word.text};

    if (list_has(planned, word.text)) {
        reader_mistake(reader, word.place, "'%s%s' is not implemented yet", before, word.text);
        return;
    }
    offer_list(&nearest, implemented);
    offer_list(&nearest, planned);
    reader_mistake(reader, word.place, "'%s%s' is not in the policy language%s", before, word.text,
                   nearest.hint);
}

void reader_refuse_statement(struct reader *reader, struct word keyword)
{
    refuse_word(reader, "", keyword, implemented_statements, planned_statements);
}

void reader_refuse_denial(struct reader *reader, struct word subject, bool has_arguments)
{
    if (has_arguments)
        reader_mistake(reader, subject.place, "denying a rule is not implemented yet");
    else
        refuse_word(reader, "deny ", subject, implemented_denials, planned_denials);
}

void reader_refuse_acceptance(struct reader *reader, struct word subject)
{
    refuse_word(reader, "accept ", subject, "inferred ", "release ");
}

void reader_next_statement(struct reader *reader)
{
    statement_free(&reader->statement);
    reader->statement = (struct statement){0};
    reader->scopes = &reader->statement.scopes;
    reader->contract_flags = 0;
    reader->earlier_mistakes = reader->policy->mistakes.count;
}

void reader_set_clause(struct reader *reader, struct word *clause, struct word value)
{
    /* Each `except` may bring its own reason. */
    bool repeats = clause == &reader->statement.because && reader->statement.exceptions.count > 1;

    if (clause->text && !repeats)
        reader_mistake(reader, value.place, "the statement already has this clause");
    if (value.text[strspn(value.text, " \t")] == '\0')
        reader_mistake(reader, value.place, "this text must not be empty");
    else
        *clause = value;
}

static bool is_waivable(const char *name)
{
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (finding_is_named(kind, name))
            return !finding_is_named(kind, "policy");
    return false;
}

static void check_subject(struct reader *reader, enum statement_kind kind, struct word subject)
{
    struct nearest nearest = {.wanted = subject.text};
    const char *expected = NULL;

    if (kind == STATEMENT_WAIVE && !is_waivable(subject.text)) {
        expected = "a finding that can be waived";
        offer_finding_names(&nearest);
    } else if (kind == STATEMENT_DENY_OPEN && open_class_named(subject.text) == OPEN_CLASS_COUNT) {
        expected = "a class of open sites";
        offer_open_class_names(&nearest);
    } else if (kind == STATEMENT_DENY_INSTRUCTION &&
               !instruction_set_add(&(struct instruction_set){0}, subject.text)) {
        expected = "an instruction";
        offer_instruction_names(&nearest);
    }
    if (expected)
        reader_mistake(reader, subject.place, "'%s' is not %s%s", subject.text, expected,
                       nearest.distance || kind != STATEMENT_WAIVE ? nearest.hint : "");
}

/* A date is well formed if the calendar prints it back unchanged. */
static bool is_date(const char *text)
{
    char printed[sizeof "YYYY-MM-DD"];
    struct tm date = {0};

    if (strlen(text) != sizeof printed - 1 || !strptime(text, "%F", &date))
        return false;
    timegm(&date);
    return strftime(printed, sizeof printed, "%F", &date) && strcmp(printed, text) == 0;
}

static bool is_sha256(const char *text)
{
    return strlen(text) == 64 && strspn(text, "0123456789abcdefABCDEF") == 64;
}

static void check_clauses(struct reader *reader, const struct statement *statement)
{
    struct word until = statement->until, sha256 = statement->sha256;

    if (until.text && statement->kind != STATEMENT_WAIVE)
        reader_mistake(reader, until.place, "only 'waive' takes 'until'");
    else if (until.text && !is_date(until.text))
        reader_mistake(reader, until.place, "'%s' is not a date in the form YYYY-MM-DD",
                       until.text);

    if (sha256.text && statement->kind != STATEMENT_TRUST)
        reader_mistake(reader, sha256.place, "only 'trust' takes 'sha256'");
    else if (sha256.text && !is_sha256(sha256.text))
        reader_mistake(reader, sha256.place, "a sha256 is 64 hexadecimal digits");

    if (statement->exceptions.count && !statement_restricts(statement))
        reader_mistake(reader, scope_place(statement->exceptions.items),
                       "only 'deny' takes 'except'");

    if (statement->kind == STATEMENT_TRUST || statement->kind == STATEMENT_ACCEPT_INFERRED)
        FOR_EACH (scope, statement->scopes)
            if (scope->function.text)
                reader_mistake(reader, scope->function.place,
                               "this statement covers whole objects, not functions");
}

void reader_add_statement(struct reader *reader, enum statement_kind kind,
                          struct policy_place place)
{
    struct statement *statement = &reader->statement;
    bool clauses_read = reader->policy->mistakes.count == reader->earlier_mistakes;

    statement->kind = kind;
    statement->place = place;
    if (clauses_read && !statement->because.text &&
        (statement->exceptions.count || !statement_restricts(statement)))
        reader_mistake(reader, place, "a relaxation needs a reason: because \"...\"");
    FOR_EACH (subject, statement->subjects)
        if (reader->policy->mistakes.count < POLICY_MAX_MISTAKES)
            check_subject(reader, kind, *subject);
    check_clauses(reader, statement);
    *ARRAY_PUSH(reader->policy->statements) = *statement;
    *statement = (struct statement){0};
}

/* `second` is the rest of the clause: nothing, its one word, or "" for anything longer. */
void reader_add_contract_clause(struct reader *reader, struct word first, struct word second)
{
    bool never = strcmp(first.text, "noreturn") == 0, twice = strcmp(first.text, "returns") == 0;

    if (never && !second.text)
        reader->contract_flags |= SIGNATURE_NORETURN;
    else if (twice && second.text && strcmp(second.text, "twice") == 0)
        reader->contract_flags |= SIGNATURE_RETURNS_TWICE;
    else if (never || twice)
        reader_mistake(reader, first.place, "expected 'noreturn;' or 'returns twice;'");
    else
        refuse_word(reader, "", first, "noreturn returns ", planned_contract_clauses);
}

void reader_add_contract(struct reader *reader, struct word name)
{
    unsigned flags = reader->contract_flags;

    if (reader->policy->mistakes.count > reader->earlier_mistakes)
        return;
    if (flags == 0)
        reader_mistake(reader, name.place,
                       "a contract without 'noreturn' or 'returns twice' is not implemented yet");
    else if (flags == (SIGNATURE_NORETURN | SIGNATURE_RETURNS_TWICE))
        reader_mistake(reader, name.place, "'%s' cannot both return twice and never", name.text);
    else
        *ARRAY_PUSH(reader->policy->contracts) = (struct contract){.name = name, .flags = flags};
}

void reader_add_toolchain(struct reader *reader, struct word list)
{
    static const char *const names[TOOLCHAIN_LIST_COUNT] = {
        "files", "symbols", "variants", "probes", "stoppers", "hooks", "tables"};

    for (unsigned i = 0; i < TOOLCHAIN_LIST_COUNT; i++) {
        if (list.place.file->standard && strcmp(list.text, names[i]) == 0) {
            FOR_EACH (glob, reader->statement.subjects)
                *ARRAY_PUSH(reader->policy->toolchain[i]) = *glob;
            return;
        }
    }
    reader_mistake(reader, list.place, "a site cannot add to the toolchain; use 'trust object'");
}

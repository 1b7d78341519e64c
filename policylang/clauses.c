/* The clauses that end a statement: `in`, `except`, `because`, `until` and `sha256`. */
#include "policylang/reader.h"

#include <string.h>
#include <time.h>

void reader_add_scope(struct reader *reader, struct word function, struct word object)
{
    struct statement *statement = &reader->draft.statement;
    scope_list *list = reader->draft.in_exception ? &statement->exceptions : &statement->scopes;

    *READER_PUSH(reader, *list) = (struct scope){.function = function, .object = object};
}

void reader_set_clause(struct reader *reader, struct word *clause, struct word value)
{
    if (clause->text)
        reader_mistake(reader, value.place, "the statement already has this clause");
    if (value.text[strspn(value.text, " \t")] == '\0')
        reader_mistake(reader, value.place, "this text must not be empty");
    *clause = value;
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

static void check_reason(struct reader *reader, struct policy_place place)
{
    const struct statement *statement = &reader->draft.statement;
    struct word until = statement->until;

    if (!statement->because.text)
        reader_mistake(reader, place, "a relaxation needs a reason: because \"...\"");
    if (until.text && !is_date(until.text))
        reader_mistake(reader, until.place, "'%s' is not a date in the form YYYY-MM-DD",
                       until.text);
}

/* The `because` and `until` so far belong to the exceptions that have none yet. */
static void close_exceptions(struct reader *reader)
{
    struct statement *statement = &reader->draft.statement;
    uint32_t *reasoned = &reader->draft.reasoned_exceptions;

    check_reason(reader, scope_place(&statement->exceptions.items[*reasoned]));
    for (; *reasoned < statement->exceptions.count; ++*reasoned) {
        statement->exceptions.items[*reasoned].because = statement->because;
        statement->exceptions.items[*reasoned].until = statement->until;
    }
    statement->until = NO_WORD;
}

void reader_open_exception(struct reader *reader)
{
    struct statement *statement = &reader->draft.statement;

    if (statement->exceptions.count && statement->because.text) {
        close_exceptions(reader);
        statement->because = NO_WORD;
    }
    reader->draft.in_exception = true;
}

void reader_check_clauses(struct reader *reader, const char *spelling, enum takes takes)
{
    const struct statement *statement = &reader->draft.statement;
    struct word sha256 = statement->sha256;

    if (statement->scopes.count && !(takes & TAKES_SCOPES))
        reader_mistake(reader, scope_place(statement->scopes.items), "'%s' takes no 'in'",
                       spelling);

    if (statement->exceptions.count && !(takes & TAKES_EXCEPTIONS))
        reader_mistake(reader, scope_place(statement->exceptions.items), "'%s' takes no 'except'",
                       spelling);
    else if (statement->exceptions.count)
        close_exceptions(reader);
    else if (takes & RELAXES)
        check_reason(reader, statement->place);
    else if (statement->until.text)
        reader_mistake(reader, statement->until.place, "only a relaxation takes 'until'");

    if (sha256.text && !(takes & TAKES_SHA256))
        reader_mistake(reader, sha256.place, "only 'trust' takes 'sha256'");
    else if (sha256.text && !is_sha256(sha256.text))
        reader_mistake(reader, sha256.place, "a sha256 is 64 hexadecimal digits");
}

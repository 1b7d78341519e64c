/* `for`, `warn` and `until`: which of a policy's statements are in force, for one output, today. */
#include "policylang/reader.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static bool has_passed(struct word until)
{
    char today[sizeof "YYYY-MM-DD"];
    struct tm date;

    if (!until.text)
        return false;
    time_t now = time(NULL);
    return !strftime(today, sizeof today, "%F", gmtime_r(&now, &date)) ||
           strcmp(today, until.text) > 0;
}

bool statement_expired(const struct statement *statement)
{
    return has_passed(statement->until);
}

static const char *without_leading_dots(const char *path)
{
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    return path;
}

/* A relative glob matches the end of a path, since the linker's paths are often absolute. */
bool glob_matches_path(const char *glob, const char *path)
{
    if (!strchr(glob, '/'))
        return fnmatch(glob, lbasename(path), 0) == 0;
    glob = without_leading_dots(glob);
    while (fnmatch(glob, path, 0) != 0) {
        path = strchr(path, '/');
        if (!path || glob[0] == '/')
            return false;
        path++;
    }
    return true;
}

/* An absolute path with no `.` or `..` in it, so that it is the same from every folder. */
static char *whole_path(const char *path)
{
    char *parts = concat(path[0] == '/' || !getpwd() ? "" : getpwd(), "/", path, NULL), *rest;
    char *whole = xcalloc(strlen(parts) + 1, 1), *end = whole;

    for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (strcmp(part, "..") == 0 && end > whole)
            *(end = strrchr(whole, '/')) = '\0';
        else if (strcmp(part, ".") != 0 && strcmp(part, "..") != 0)
            end = stpcpy(stpcpy(end, "/"), part);
    }
    free(parts);
    return whole;
}

static bool names_output(const struct policy *policy, word_list globs)
{
    bool named = policy->purpose == POLICY_AS_WRITTEN;

    if (named || !policy->output)
        return named;

    /* A symbolic link must not take a file out of the blocks that name it. */
    struct stat status;
    bool is_link = lstat(policy->output, &status) == 0 && S_ISLNK(status.st_mode);
    char *whole = whole_path(policy->output), *real = is_link ? lrealpath(policy->output) : NULL;
    FOR_EACH (glob, globs)
        named |=
            glob_matches_path(glob->text, whole) || (real && glob_matches_path(glob->text, real));
    free(real);
    free(whole);
    return named;
}

static bool applies(const struct policy_block *block)
{
    return !block || block->applies;
}

static void note_lapse(struct policy *policy, const char *keyword, struct word until)
{
    FOR_EACH (lapse, policy->lapses)
        if (lapse->until.text == until.text)
            return;
    if (policy->lapses.count < POLICY_MAX_MISTAKES)
        *ARRAY_PUSH(policy->lapses) = (struct lapse){keyword, until};
}

bool reader_open_block(struct reader *reader, struct policy_place place)
{
    const struct statement *head = &reader->draft.statement;
    const struct policy_block *outer = reader->block;
    struct policy_block *block = READER_NEW(reader, struct policy_block);

    *block = (struct policy_block){.place = place,
                                   .outputs = head->subjects,
                                   .because = head->because,
                                   .until = head->until,
                                   .outer = outer,
                                   .warn = outer ? outer->warn : NULL,
                                   .depth = outer ? outer->depth + 1 : 1,
                                   .applies = applies(outer)};
    if (block->depth > POLICY_MAX_BLOCK_DEPTH) {
        reader_mistake(reader, place, "blocks nest too deeply: the limit is %d",
                       POLICY_MAX_BLOCK_DEPTH);
        return false;
    }

    FOR_EACH (glob, block->outputs)
        reader_set_clause(reader, &(struct word){0}, *glob);
    if (!block->outputs.count) {
        reader_check_clauses(reader, "warn", RELAXES);
        if (!has_passed(block->until))
            block->warn = block;
        else if (block->applies)
            note_lapse(reader->policy, "warn", block->until);
    } else if (block->applies && !names_output(reader->policy, block->outputs)) {
        block->applies = false;
        *ARRAY_PUSH(reader->policy->skipped) = block;
    } else if (block->applies) {
        *ARRAY_PUSH(reader->policy->chosen) = block;
    }
    reader->block = block;
    reader_next_statement(reader);
    return true;
}

static bool is_softened(const struct policy_file *file)
{
    return file->block && file->block->warn;
}

/* Of the readings of one file that apply, the strictest is enough. */
static void mark_redundant_files(struct policy *policy)
{
    FOR_EACH (file, policy->files)
        for (struct policy_file **earlier = policy->files.items; earlier < file; earlier++)
            if ((*file)->inode && (*file)->inode == (*earlier)->inode &&
                (*file)->device == (*earlier)->device && applies((*file)->block) &&
                applies((*earlier)->block) && strcmp((*file)->path, (*earlier)->path) == 0)
                (is_softened(*earlier) && !is_softened(*file) ? *earlier : *file)->redundant = true;
}

static bool counts(const struct policy *policy, struct policy_place place,
                   const struct policy_block *block, bool relaxes)
{
    return !place.file->redundant &&
           (applies(block) || (relaxes && policy->purpose == POLICY_FOR_COMPILING));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator. */
#define KEEP_IF(item, array, condition)        \
    do {                                       \
        uint32_t kept = 0;                     \
        FOR_EACH (item, array)                 \
            if (condition)                     \
                (array).items[kept++] = *item; \
        (array).count = kept;                  \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An expired waiver or `accept inferred` stays, so that what it once excused can say so; and
 * `accept interfaces`, whose key is part of the policy's digest. */
static bool is_in_force(struct policy *policy, struct statement *statement)
{
    if (!counts(policy, statement->place, statement->block, statement_relaxes(statement)))
        return false;
    FOR_EACH (exception, statement->exceptions)
        if (has_passed(exception->until))
            note_lapse(policy, "except", exception->until);
    KEEP_IF(exception, statement->exceptions, !has_passed(exception->until));
    if (!statement_expired(statement))
        return true;
    note_lapse(policy, statement_spelling(statement->kind), statement->until);
    return statement->kind == STATEMENT_WAIVE || statement->kind == STATEMENT_ACCEPT_INFERRED ||
           statement->kind == STATEMENT_ACCEPT_INTERFACES;
}

bool policy_settle_blocks(struct policy *policy)
{
    uint32_t before = policy->statements.count + policy->rules.count;

    mark_redundant_files(policy);
    KEEP_IF(statement, policy->statements, is_in_force(policy, statement));
    KEEP_IF(rule, policy->rules, counts(policy, rule->head.predicate.place, rule->block, true));
    KEEP_IF(contract, policy->contracts, counts(policy, contract->start, contract->block, true));
    KEEP_IF(example, policy->examples, !example->name.place.file->redundant);
    return policy->statements.count + policy->rules.count < before;
}

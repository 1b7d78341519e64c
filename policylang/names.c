/* The names that one statement defines and another uses, in whichever order they come. */
#include "policylang/reader.h"
#include "policylang/vocabulary.h"

#include <string.h>

static int compare_words(const void *a, const void *b)
{
    return strcmp(((const struct word *)a)->text, ((const struct word *)b)->text);
}

void words_sort(word_list *words)
{
    ARRAY_SORT(*words, compare_words);
}

void policy_require_among(struct policy *policy, word_list sorted, struct word word,
                          const char *what)
{
    struct nearest nearest = {.wanted = word.text};

    if (ARRAY_SEARCH(sorted, &word, compare_words) || policy->mistakes.count == POLICY_MAX_MISTAKES)
        return;
    FOR_EACH (known, sorted)
        nearest_offer(&nearest, known->text);
    policy_mistake(policy, word.place, "'%s' is not %s%s", word.text, what, nearest.hint);
}

static void resolve_sources(struct policy *policy)
{
    word_list sources = {0};

    *ARRAY_PUSH(sources) = (struct word){.text = "secret"};
    *ARRAY_PUSH(sources) = (struct word){.text = "uninitialized"};
    for (enum capability capability = 0; capability < CAPABILITY_COUNT; capability++)
        *ARRAY_PUSH(sources) = (struct word){.text = capability_descriptions[capability].name};
    words_sort(&sources);

    uint32_t built_in = sources.count;
    FOR_EACH (mark, policy->statements) {
        if (mark->kind != STATEMENT_MARK)
            continue;
        if (bsearch(&mark->name, sources.items, built_in, sizeof mark->name, compare_words))
            policy_mistake(policy, mark->name.place,
                           "'%s' is a source already, and cannot be a mark", mark->name.text);
        *ARRAY_PUSH(sources) = mark->name;
    }
    words_sort(&sources);
    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_DENY_FLOW || statement->kind == STATEMENT_DENY_TRIGGER)
            FOR_EACH (source, statement->subjects)
                policy_require_among(policy, sources, *source,
                                     "'secret', 'uninitialized', a mark or a capability");
    ARRAY_FREE(sources);
}

struct definition {
    struct word name; /* first, for compare_words */
    const struct statement *statement;
};

/* Blocks may each have their own of one name, if they never apply together. */
static bool clash(const struct policy *policy, const struct statement *a, const struct statement *b)
{
    bool same_text =
        a->place.offset == b->place.offset && strcmp(a->place.file->path, b->place.file->path) == 0;

    return !same_text && (a->block == b->block ||
                          (policy->purpose == POLICY_FOR_OUTPUT && !policy->skipped.count));
}

static void resolve_protocols(struct policy *policy)
{
    ARRAY(struct definition) protocols = {0};
    word_list names = {0};

    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_PROTOCOL)
            *ARRAY_PUSH(protocols) = (struct definition){statement->name, statement};
    ARRAY_SORT(protocols, compare_words);
    FOR_EACH (protocol, protocols) {
        if (protocol > protocols.items && compare_words(protocol, protocol - 1) == 0 &&
            clash(policy, protocol->statement, protocol[-1].statement))
            policy_mistake(policy, protocol->name.place, "two protocols are called '%s'",
                           protocol->name.text);
        *ARRAY_PUSH(names) = protocol->name;
    }

    FOR_EACH (channel, policy->statements) {
        if (channel->kind != STATEMENT_DENY_CHANNEL)
            continue;
        const struct definition *found = ARRAY_SEARCH(protocols, &channel->name, compare_words);
        policy_require_among(policy, names, channel->name, "a protocol");
        if (!found)
            continue;
        channel->protocol = found->statement->protocol;
        FOR_EACH (end, channel->subjects)
            policy_require_among(policy, channel->protocol->instances, *end,
                                 "an instance of that protocol");
    }
    ARRAY_FREE(protocols);
    ARRAY_FREE(names);
}

static bool has_statement(const struct policy *policy, enum statement_kind kind)
{
    FOR_EACH (statement, policy->statements)
        if (statement->kind == kind)
            return true;
    return false;
}

static void resolve_expectation(struct policy *policy, struct word expected)
{
    struct nearest nearest = {.wanted = expected.text};

    if (strcmp(expected.text, "accepted") == 0 || policy->mistakes.count == POLICY_MAX_MISTAKES)
        return;
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (finding_is_named(kind, expected.text))
            return;
    nearest_offer(&nearest, "accepted");
    offer_finding_names(&nearest);
    policy_mistake(policy, expected.place, "'%s' is neither 'accepted' nor a finding%s",
                   expected.text, nearest.hint);
}

void policy_resolve_names(struct policy *policy)
{
    if (has_statement(policy, STATEMENT_MARK) || has_statement(policy, STATEMENT_DENY_FLOW) ||
        has_statement(policy, STATEMENT_DENY_TRIGGER))
        resolve_sources(policy);
    resolve_protocols(policy);

    /* A module names its own findings. */
    if (policy->purpose == POLICY_AS_WRITTEN && !has_statement(policy, STATEMENT_MODULE))
        FOR_EACH (example, policy->examples)
            FOR_EACH (expected, example->expected)
                resolve_expectation(policy, *expected);
}

/* `certify diff`: what a new version of some files can do that the old one could not. */
#include "verifier/cli/commands.h"
#include "verifier/cli/report-json.h"
#include "verifier/cli/survey.h"

#include <stdio.h>
#include <string.h>

enum {
    NAMES_SHOWN = 12 /* in text; JSON has them all */
};

/* What the two versions are compared in, besides their capabilities. */
enum trait_kind {
    TRAIT_FUNCTION,
    TRAIT_IMPORT,
    TRAIT_STARTER,
    TRAIT_PRIVILEGED,
    TRAIT_UNSEEN,
    TRAIT_KIND_COUNT
};

static const struct {
    const char *key, *heading;
} trait_names[TRAIT_KIND_COUNT] = {
    [TRAIT_FUNCTION] = {"new_functions", "new functions"},
    [TRAIT_IMPORT] = {"new_imports", "new imports"},
    [TRAIT_STARTER] = {"new_loader_entries", "newly run by the loader"},
    [TRAIT_PRIVILEGED] = {"new_privileged_instructions", "new privileged instructions"},
    [TRAIT_UNSEEN] = {"new_unseen", "new, and could do anything"}};

struct trait {
    const char *name;
    certify_term term;
};

struct version {
    struct survey survey;
    capability_set capabilities;
    ARRAY(struct trait) traits[TRAIT_KIND_COUNT]; /* by name */
};

static int trait_order(const void *a, const void *b)
{
    return strcmp(((const struct trait *)a)->name, ((const struct trait *)b)->name);
}

static void add_trait(struct version *version, enum trait_kind kind, certify_term term)
{
    *ARRAY_PUSH(version->traits[kind]) =
        (struct trait){term_text(version->survey.judge.facts, term), term};
}

static void add_column(struct version *version, enum trait_kind kind, enum fact fact,
                       unsigned column)
{
    const struct certify_relation *relation = facts_get(version->survey.judge.facts, fact);

    for (uint32_t i = 0; i < relation->count; i++)
        add_trait(version, kind, relation->rows[(size_t)i * relation->arity + column]);
}

static void add_symbols(struct version *version, struct unit *unit)
{
    for (uint32_t i = 0; is_surveyed(unit) && i < unit->object.symbols.count; i++) {
        struct binding binding = symbols_bind(&version->survey.judge.symbols, unit, i);
        certify_term function = defined_function(&version->survey, unit, i);

        if (function)
            *ARRAY_PUSH(version->traits[TRAIT_FUNCTION]) = (struct trait){binding.name, function};
        else if (!binding.symbol || binding_is_foreign(binding))
            *ARRAY_PUSH(version->traits[TRAIT_IMPORT]) = (struct trait){binding.name, 0};
    }
}

/* The loader's entry for a constructor is the word that points at it. */
static void add_starters(struct version *version)
{
    struct facts *facts = version->survey.judge.facts;
    const struct reach *reach = facts_reach(facts);

    FOR_EACH (node, reach->loader_entries) {
        struct span edges = reach_edges(reach, *node);

        if (term_node(facts, code_term(*node))->kind == NODE_FUNCTION)
            add_trait(version, TRAIT_STARTER, code_term(*node));
        else
            for (uint32_t i = edges.first; i < edges.first + edges.count; i++)
                if (reach->edges.items[i].kind == EDGE_ADDRESS)
                    add_trait(version, TRAIT_STARTER, code_term(reach->edges.items[i].to));
    }
}

static void describe(struct version *version)
{
    version->capabilities = all_capabilities(&version->survey);
    FOR_EACH (unit, version->survey.program.units)
        add_symbols(version, unit);
    add_starters(version);
    add_column(version, TRAIT_PRIVILEGED, FACT_PRIVILEGED_AT, 1);
    add_column(version, TRAIT_UNSEEN, FACT_UNSEEN_AT, 1);
    for (unsigned kind = 0; kind < TRAIT_KIND_COUNT; kind++)
        ARRAY_SORT(version->traits[kind], trait_order);
}

static void append_name(json_t *names, const char *name)
{
    json_t *plain = string_of(plain_text(name));

    if (json_equal(plain, json_array_get(names, json_array_size(names) - 1)))
        json_decref(plain);
    else
        json_array_append_new(names, plain);
}

static json_t *new_names(const struct version *old, const struct version *new, enum trait_kind kind)
{
    json_t *names = json_array();

    FOR_EACH (trait, new->traits[kind])
        if (!ARRAY_SEARCH(old->traits[kind], trait, trait_order))
            append_name(names, trait->name);
    return names;
}

static bool has_capability(struct version *version, certify_term term, enum capability capability)
{
    return goal_is_ahead(&version->survey.map.search, version->survey.map.uses[capability],
                         term_index(term));
}

/* NULL unless the files gained the capability, or a function that both versions have did. */
static json_t *gain_of(struct version *old, struct version *new, enum capability capability)
{
    bool is_new = (new->capabilities & ~old->capabilities) >> capability & 1;
    certify_term start =
        is_new ? outermost_start(&new->survey, new->survey.map.uses[capability]) : 0;
    json_t *functions = json_array();

    FOR_EACH (function, new->traits[TRAIT_FUNCTION]) {
        const struct trait *before =
            ARRAY_SEARCH(old->traits[TRAIT_FUNCTION], function, trait_order);

        if (before && has_capability(new, function->term, capability) &&
            !has_capability(old, before->term, capability)) {
            start = start ? start : function->term;
            append_name(functions, function->name);
        }
    }
    if (!start) {
        json_decref(functions);
        return NULL;
    }

    struct finding way = way_to_capability(&new->survey, start, capability);
    json_t *gain =
        json_pack("{ss sb so so so}", "capability", capability_descriptions[capability].name, "new",
                  is_new, "functions", functions, "notes", notes_of(&way), "steps", steps_of(&way));
    notes_free(&way);
    return gain;
}

static json_t *difference_of(struct version *old, struct version *new)
{
    json_t *gained = json_array(), *lost = json_array();
    json_t *difference = json_pack("{so so}", "gained", gained, "lost", lost);

    for (enum capability capability = 0; capability < CAPABILITY_COUNT; capability++) {
        json_t *gain = gain_of(old, new, capability);

        if (gain)
            json_array_append_new(gained, gain);
        if ((old->capabilities & ~new->capabilities) >> capability & 1)
            append_name(lost, capability_descriptions[capability].name);
    }
    for (unsigned kind = 0; kind < TRAIT_KIND_COUNT; kind++)
        json_object_set_new(difference, trait_names[kind].key, new_names(old, new, kind));
    return difference;
}

static void print_names(const char *heading, const json_t *names)
{
    size_t count = json_array_size(names);

    for (size_t i = 0; i < count && i < NAMES_SHOWN; i++)
        printf("%s%s %s", i ? "" : heading, i ? "," : ":",
               json_string_value(json_array_get(names, i)));
    if (count > NAMES_SHOWN)
        printf(", and %zu more", count - NAMES_SHOWN);
    fputs(count ? "\n" : "", stdout);
}

static void print_difference(const json_t *difference, enum exit_status status)
{
    const json_t *gain, *note;
    size_t i, j;

    json_array_foreach(json_object_get(difference, "gained"), i, gain)
    {
        printf("gained %s%s\n", json_string_value(json_object_get(gain, "capability")),
               json_is_true(json_object_get(gain, "new")) ? "" : ", which other code already had");
        json_array_foreach(json_object_get(gain, "notes"), j, note)
            printf("  %s\n", json_string_value(note));
        print_names("  now within reach of", json_object_get(gain, "functions"));
    }
    print_names("lost", json_object_get(difference, "lost"));
    for (unsigned kind = 0; kind < TRAIT_KIND_COUNT; kind++)
        print_names(trait_names[kind].heading, json_object_get(difference, trait_names[kind].key));
    if (!json_array_size(json_object_get(difference, "gained")))
        puts(status == STATUS_ACCEPTED ? "no capability was gained"
                                       : "cannot prove that no capability was gained");
}

/* What the new files can do is known only if they pass the default policy. */
static enum exit_status compare(struct version *old, struct version *new, enum format format)
{
    describe(old);
    describe(new);

    json_t *difference = difference_of(old, new);
    enum exit_status status = verdict_status(&new->survey.verdict);

    print_findings(&new->survey.verdict);
    if (json_array_size(json_object_get(difference, "gained")))
        status = STATUS_VIOLATED;
    else if (status == STATUS_ACCEPTED &&
             json_array_size(json_object_get(difference, trait_names[TRAIT_UNSEEN].key)))
        status = STATUS_UNPROVED;
    if (format == FORMAT_JSON) {
        json_object_set_new(difference, "status", json_integer(status));
        print_document(difference);
    } else {
        print_difference(difference, status);
        json_decref(difference);
    }
    return status;
}

static enum exit_status diff_files(const struct request *request, const struct policy *policy,
                                   char **old_paths, char **new_paths)
{
    struct version versions[2] = {0};
    bool is_read = survey_open(&versions[0].survey, request, policy, old_paths) == STATUS_ACCEPTED;

    is_read &= survey_open(&versions[1].survey, request, policy, new_paths) == STATUS_ACCEPTED;
    enum exit_status status =
        is_read ? compare(&versions[0], &versions[1], request->format) : STATUS_BAD_INPUT;
    for (struct version *version = versions; version < versions + 2; version++) {
        for (unsigned kind = 0; kind < TRAIT_KIND_COUNT; kind++)
            ARRAY_FREE(version->traits[kind]);
        survey_close(&version->survey);
    }
    return status;
}

int diff_command(int argc, char **argv)
{
    static char divider[] = "";
    struct request request;
    struct policy policy = {0};

    /* As an operand, it keeps its place among the files. */
    for (int i = 1; i < argc; i++)
        argv[i] = strcmp(argv[i], "--to") == 0 ? divider : argv[i];
    if (request_parse(&request, "pfjn", argc, argv) != STATUS_ACCEPTED)
        return STATUS_BAD_INPUT;
    if (request.format == FORMAT_SARIF)
        return complain("a difference is text or json");

    char **paths = request.operands, **rest = paths, *alone[] = {paths[0], NULL};
    while (*rest && **rest)
        rest++;
    if (*rest ? rest == paths || !rest[1] : rest - paths != 2)
        return complain("expected `certify diff OLD NEW` or `certify diff OLD... --to NEW...`");
    char **old_paths = *rest ? paths : alone, **new_paths = *rest ? rest + 1 : paths + 1;
    *rest = NULL;

    int status = load_policy(&policy, LIBRARY_FROM_BIN, chosen_policy(request.policy))
                     ? diff_files(&request, &policy, old_paths, new_paths)
                     : STATUS_BAD_INPUT;
    policy_free(&policy);
    return status;
}

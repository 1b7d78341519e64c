/* `certify init`: the least that a policy must permit for some files to pass it. */
#include "verifier/cli/commands.h"
#include "verifier/cli/report.h"
#include "verifier/cli/survey.h"
#include "verifier/link/contents.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MEANS_SHOWN = 6
};

/* One statement. A scope goes by a base name, so files that share one share a grant. */
struct grant {
    const char *name; /* NULL for the whole program */
    capability_set capabilities;
    struct means {
        certify_term shown[MEANS_SHOWN];
        unsigned count;
        bool has_more;
    } means[CAPABILITY_COUNT];
};

struct draft {
    struct survey survey;
    struct grant whole;
    bool is_program;
    htab_t grants;
    ARRAY(struct grant *) ordered;
};

static hashval_t hash_grant(const void *grant)
{
    return htab_hash_string(((const struct grant *)grant)->name);
}

static int grant_has_name(const void *grant, const void *name)
{
    return strcmp(((const struct grant *)grant)->name, name) == 0;
}

static struct grant *grant_named(struct draft *draft, const char *name)
{
    void **slot = htab_find_slot_with_hash(draft->grants, name, htab_hash_string(name), INSERT);

    if (!*slot) {
        struct grant *grant = *slot = xcalloc(1, sizeof *grant);

        grant->name = name;
        *ARRAY_PUSH(draft->ordered) = grant;
    }
    return *slot;
}

static bool defines_main(struct survey *survey, struct unit *unit)
{
    for (uint32_t i = 0; i < unit->object.symbols.count; i++)
        if (strcmp(unit->object.symbols.items[i].name, "main") == 0 &&
            defined_function(survey, unit, i))
            return true;
    return false;
}

/* Adds one to `counts` for each unit that a link of `root` cannot do without. */
static void count_needed(struct survey *survey, struct unit *root, uint32_t *counts)
{
    struct unit *units = survey->program.units.items;
    bool *seen = xcalloc(survey->program.units.count, sizeof *seen);
    ARRAY(struct unit *) pending = {0};

    seen[root - units] = true;
    for (*ARRAY_PUSH(pending) = root; pending.count;) {
        struct unit *unit = pending.items[--pending.count];

        for (uint32_t i = 0; is_surveyed(unit) && i < unit->object.symbols.count; i++) {
            const struct symbol *symbol = &unit->object.symbols.items[i];
            struct unit *definer = symbols_bind(&survey->judge.symbols, unit, i).unit;

            if (definer && symbol->binding == BINDING_GLOBAL && !seen[definer - units]) {
                seen[definer - units] = true;
                counts[definer - units]++;
                *ARRAY_PUSH(pending) = definer;
            }
        }
    }
    ARRAY_FREE(pending);
    free(seen);
}

static const char *scope_name(const struct unit *unit)
{
    const struct contents *library = unit->within;

    return lbasename(!library               ? unit->path
                     : library->file.soname ? library->file.soname
                                            : library->path);
}

static bool is_of_program(const struct unit *unit)
{
    return unit->within && unit->within->file.is_program;
}

/* A scope that names nothing is an error, so where the files make programs, only those that all of
   the programs need are named. */
static void assign_grants(struct draft *draft)
{
    struct survey *survey = &draft->survey;
    uint32_t *counts = xcalloc(survey->program.units.count, sizeof *counts), programs = 0;

    FOR_EACH (unit, survey->program.units) {
        if (!unit->member && defines_main(survey, unit)) {
            programs++;
            count_needed(survey, unit, counts);
        }
        draft->is_program |= programs || is_of_program(unit);
    }
    FOR_EACH (unit, survey->program.units) {
        uint32_t index = unit - survey->program.units.items;

        if (is_surveyed(unit) && counts[index] == programs && !is_of_program(unit))
            grant_named(draft, scope_name(unit));
    }
    free(counts);
}

static void note_means(struct grant *grant, enum capability capability, certify_term means)
{
    struct means *known = &grant->means[capability];

    for (unsigned i = 0; i < known->count; i++)
        if (known->shown[i] == means)
            return;
    if (known->count < MEANS_SHOWN)
        known->shown[known->count++] = means;
    else
        known->has_more = true;
}

static struct grant *grant_of(struct draft *draft, const struct unit *unit)
{
    const char *name = unit && is_surveyed(unit) ? scope_name(unit) : NULL;

    return name ? htab_find_with_hash(draft->grants, name, htab_hash_string(name)) : NULL;
}

static void fill_grants(struct draft *draft)
{
    struct survey *survey = &draft->survey;

    draft->whole.capabilities = all_capabilities(survey);
    FOR_EACH (unit, survey->program.units) {
        struct grant *grant = grant_of(draft, unit);

        if (grant)
            grant->capabilities |= unit_capabilities(survey, unit);
    }
    for (unsigned capability = 0; capability < CAPABILITY_COUNT; capability++) {
        const struct certify_relation *uses = &survey->map.uses[capability]->rows.view;

        for (uint32_t i = 0; i < uses->count; i++) {
            const certify_term *use = uses->rows + (size_t)i * uses->arity;
            struct grant *grant = grant_of(draft, term_site(survey->judge.facts, use[0]).unit);

            note_means(&draft->whole, capability, use[3]);
            if (grant)
                note_means(grant, capability, use[3]);
        }
    }
}

static void write_means(FILE *text, struct facts *facts, enum capability capability,
                        const struct means *means)
{
    fprintf(text, "# %s:", capability_descriptions[capability].name);
    for (unsigned i = 0; i < means->count; i++) {
        char *name = plain_text(term_text(facts, means->shown[i]));

        fprintf(text, "%s %s", i ? "," : "", name);
        free(name);
    }
    fputs(means->has_more ? ", ...\n" : "\n", text);
}

static void write_grant(FILE *text, struct facts *facts, const struct grant *grant)
{
    char *capabilities = spell_capabilities(grant->capabilities);

    fputc('\n', text);
    for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
        if (grant->means[i].count)
            write_means(text, facts, i, &grant->means[i]);
    fprintf(text, "permit only %s", capabilities);
    if (grant->name) {
        fputs(" in object \"", text);
        for (const char *at = grant->name; *at; at++)
            fputc(isalnum((unsigned char)*at) || strchr("._+-=,@ ", *at) ? *at : '?', text);
        fputc('"', text);
    }
    fputs(";\n", text);
    free(capabilities);
}

/* The caller frees it. */
static char *write_statements(struct draft *draft, size_t *size)
{
    struct facts *facts = draft->survey.judge.facts;
    char *bytes = NULL;
    FILE *text = open_memstream(&bytes, size);

    if (!text)
        xmalloc_failed(BUFSIZ);
    assign_grants(draft);
    fill_grants(draft);
    if (draft->is_program || !draft->ordered.count)
        write_grant(text, facts, &draft->whole);
    FOR_EACH (grant, draft->ordered)
        if (!draft->is_program || (*grant)->capabilities != draft->whole.capabilities)
            write_grant(text, facts, *grant);
    fclose(text);
    return bytes;
}

/* The shell has emptied a base that the new policy is to replace. */
static bool is_standard_output(const char *path)
{
    struct stat file, output;

    return stat(path, &file) == 0 && fstat(fileno(stdout), &output) == 0 &&
           file.st_dev == output.st_dev && file.st_ino == output.st_ino;
}

static void print_policy(const char *base, const char *statements)
{
    puts("# The least that these files need, and what needs it.");
    if (base && !is_standard_output(base)) {
        char *path = lrealpath(base);

        fputs("include \"", stdout);
        for (const char *at = path; *at; at++)
            printf(*at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        puts("\";");
        free(path);
    }
    fputs(statements, stdout);
}

/* What no permission can mend, such as a missing import, is told as `certify check` would. */
static enum exit_status try_policy(struct program *program, struct policy *policy,
                                   const char *statements, size_t size)
{
    struct verdict verdict;

    if (policy_read_text(policy, "the new policy", statements, size))
        judge_program(program, &verdict);
    else
        verdict_of_mistakes(policy, &verdict);
    print_findings(&verdict);

    enum exit_status status = verdict_status(&verdict);
    verdict_free(&verdict);
    return status;
}

int init_command(int argc, char **argv)
{
    struct request request;
    struct policy policy = {0};
    struct draft draft = {0};
    int status = request_parse(&request, "pjn", argc, argv);

    if (status != STATUS_ACCEPTED)
        return status;
    if (!request.operands[0])
        return complain("no file to write a policy for; try `certify init --help`");
    if (!load_policy(&policy, LIBRARY_FROM_BIN, chosen_policy(request.policy))) {
        policy_free(&policy);
        return STATUS_BAD_INPUT;
    }
    status = survey_open(&draft.survey, &request, &policy, request.operands);
    if (status == STATUS_ACCEPTED) {
        size_t size;

        draft.grants = htab_create(0, hash_grant, grant_has_name, free);
        char *statements = write_statements(&draft, &size);
        print_policy(chosen_policy(request.policy), statements);
        survey_end(&draft.survey);
        status = try_policy(&draft.survey.program, &policy, statements, size);
        free(statements);
        htab_delete(draft.grants);
        ARRAY_FREE(draft.ordered);
    }
    survey_close(&draft.survey);
    policy_free(&policy);
    return status;
}

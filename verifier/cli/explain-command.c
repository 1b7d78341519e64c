/* `certify explain`: the manual's entry for a name, or else a question about files. */
#include "policylang/vocabulary.h"
#include "verifier/cli/commands.h"
#include "verifier/cli/explain.h"
#include "verifier/cli/survey.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool names_findings(const char *name)
{
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (finding_is_named(kind, name))
            return true;
    return false;
}

void offer_topics(struct nearest *nearest)
{
    offer_finding_names(nearest);
    offer_open_class_names(nearest);
    for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
        nearest_offer(nearest, capability_descriptions[i].name);
}

static void list_names(void)
{
    puts("Findings:");
    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++)
        printf("  %s\n", finding_descriptions[kind].name);
    puts("Classes of open sites:");
    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        printf("  %s\n", open_descriptions[kind].name);
    puts("Capabilities:");
    for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
        printf("  %s\n", capability_descriptions[i].name);
}

static bool explain_contract(const struct policy *policy, const char *name)
{
    struct contract_summary summary = contract_summary(policy, name);
    char *always = spell_capabilities(summary.always);
    char *possibly = spell_capabilities(summary.possibly & ~summary.always);

    if (summary.known)
        printf("%s: by its contract, it uses %s\n", name, always);
    if (summary.possibly != summary.always)
        printf("  and, depending on its arguments: %s\n", possibly);
    free(always);
    free(possibly);
    return summary.known;
}

static int explain_name(const struct policy *policy, const char *name)
{
    enum open_class open = open_class_named(name);
    enum capability capability = capability_named(name);
    struct nearest nearest = {.wanted = name};
    unsigned entries = 0;

    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const struct finding_description *entry = &finding_descriptions[kind];
        if (finding_is_named(kind, name))
            printf("%s%s: %s\n  cause: %s\n  cure:  %s\n", entries++ ? "\n" : "", entry->name,
                   entry->message, entry->cause, entry->cure);
    }
    if (open != OPEN_CLASS_COUNT)
        printf("%s%s: a class of open sites, which `deny open %s` refuses\n  assumed: %s\n",
               entries++ ? "\n" : "", name, name, open_descriptions[open].assumption);
    if (capability != CAPABILITY_COUNT)
        printf("%s%s: the capability to %s\n", entries++ ? "\n" : "", name,
               capability_descriptions[capability].meaning);
    if (entries || explain_contract(policy, name))
        return STATUS_ACCEPTED;
    offer_topics(&nearest);
    return complain("no finding, class, capability or contract is called '%s'%s", name,
                    nearest.hint);
}

/* It may be pasted from a finding, as "[certify:stack.bounds]". */
static char *without_brackets(char *name)
{
    char *tag = strchr(name, '(') ? NULL : strstr(name, "certify:");

    if (!tag)
        return name;
    tag[strcspn(tag, "]")] = '\0';
    return tag + strlen("certify:");
}

/* A program may be called `main` or `network`, so a file must look like a path. */
static bool is_file(const char *operand)
{
    return strpbrk(operand, "./") && access(operand, F_OK) == 0;
}

int explain_command(int argc, char **argv)
{
    struct request request;
    struct policy policy = {0};
    int status = request_parse(&request, "pjnO", argc, argv);

    if (status != STATUS_ACCEPTED)
        return status;
    char **operands = request.operands;
    if (!operands[0]) {
        list_names();
        return status;
    }

    const char *question = is_file(operands[0]) ? NULL : without_brackets(*operands++);
    policy.output = request.output;
    if (!load_policy(&policy, LIBRARY_FROM_BIN, chosen_policy(request.policy)))
        status = STATUS_BAD_INPUT;
    else if (operands[0])
        status = explain_files(&request, &policy, question, operands);
    else
        status = explain_name(&policy, question);
    policy_free(&policy);
    return status;
}

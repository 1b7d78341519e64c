/* `certify explain`: the manual's entry for a finding, a family or a class of open sites. */
#include "policylang/vocabulary.h"
#include "verifier/cli/commands.h"
#include "verifier/cli/front.h"

#include <stdio.h>
#include <string.h>

static void list_names(void)
{
    puts("Findings:");
    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++)
        printf("  %s\n", finding_descriptions[kind].name);
    puts("Classes of open sites:");
    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        printf("  %s\n", open_descriptions[kind].name);
}

static int explain(const char *name)
{
    enum open_class open = open_class_named(name);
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
    if (entries)
        return STATUS_ACCEPTED;
    offer_finding_names(&nearest);
    offer_open_class_names(&nearest);
    return complain("no finding or class is called '%s'%s", name, nearest.hint);
}

int explain_command(int argc, char **argv)
{
    if (argc > 2)
        return complain("explain takes one name; try `certify explain --help`");
    if (argc == 1) {
        list_names();
        return STATUS_ACCEPTED;
    }

    /* The name may be pasted from a finding, as "[certify:stack.bounds]". */
    char *colon = strchr(argv[1], ':'), *name = colon ? colon + 1 : argv[1];
    name[strcspn(name, "]")] = '\0';
    return explain(name);
}

/* The host runs a module for one statement. It does what all modules share: scopes, exceptions,
   names, code that cannot be seen, waivers and paths. */
#ifndef CERTIFY_LINK_HOST_H
#define CERTIFY_LINK_HOST_H

#include "verifier/link/facts/search.h"

/* What the host leaves unproved for a module, if the scope leads to it. It always does so for a
   file that was not read. */
enum module_needs {
    NEEDS_IMPORTS = 1 << 0, /* a name that nothing defines or describes */
    NEEDS_CODE = 1 << 1,    /* data in a code section */
    NEEDS_BODIES = 1 << 2   /* a scope that names trusted code */
};

struct builtin_module {
    enum statement_kind kind;
    const struct certify_module *module;
    enum finding_kind unseen; /* what such code is reported as */
    unsigned needs;           /* enum module_needs */
};

/* NULL if nothing verifies statements of the kind. verifier/modules/table.c defines it. */
const struct builtin_module *builtin_module_for(enum statement_kind kind);

/* For built-in modules that need more than the public header gives. */
struct facts *host_facts(struct certify_host *host);
const struct statement *host_statement(struct certify_host *host);
/* One column: the code that the statement's exceptions name. */
const struct certify_relation *host_excepted(struct certify_host *public);
/* The check is being run again with an exception left out, so only `report` may be used to object.
 */
bool host_is_trial(struct certify_host *host);
/* Runs a site's module in place of the caller, with the subjects after the first. */
void host_hand_over(struct certify_host *public, const struct certify_module *module);

/* The rest is for host.c and restrictions.c. */

struct exception {
    struct relation nodes;
};

struct host {
    struct certify_host public;
    struct certify_statement told;
    struct judge *judge;
    struct search *search;
    const struct statement *statement;
    const struct certify_module *module;

    const struct certify_relation *roots;
    ARRAY(struct exception) exceptions;
    htab_t consulted; /* the excepted nodes that the module asked about, as terms */
    enum {
        SEARCHED_NOTHING,
        SEARCHED_FOR_GOAL,
        SEARCHED_ALL
    } searched;

    /* A trial leaves one exception out, and looks only for objections that are new. */
    const struct exception *left_out;
    const struct certify_relation *goal_roots; /* where a search for a goal starts */
    htab_t objections;
    bool objected_anew;

    uint32_t latest;  /* the finding that notes join, or NO_INDEX */
    uint64_t reports; /* so far */
    bool misused;
    ARRAY(struct relation *) lent; /* to the module, until its check returns */
};

/* Fills in all but the roots and the exceptions. */
void host_open(struct host *host, struct search *search, const struct statement *statement,
               const struct certify_module *module);
bool host_was_asked_about(const struct host *host, certify_term code);
/* Ends a run of the module: closes its last finding, and frees what it was lent. */
void host_settle(struct host *host);
void host_close(struct host *host);

/* The name under which a module reports this kind. */
static inline const char *finding_name(enum finding_kind kind)
{
    return finding_descriptions[kind].name;
}

#endif

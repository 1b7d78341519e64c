/* What some files can do, for the commands that describe them: init, diff and explain. */
#ifndef CERTIFY_CLI_SURVEY_H
#define CERTIFY_CLI_SURVEY_H

#include "verifier/cli/request.h"
#include "verifier/link/facts/capability-map.h"

struct survey {
    struct program program;
    struct verdict verdict; /* of the default policy, with the site's relaxations */
    struct judge judge;
    struct capability_map map;
    bool is_open;
};

/* Yields STATUS_BAD_INPUT, having said why, or else STATUS_ACCEPTED whatever the verdict. The
   survey is to be closed in any case. */
enum exit_status survey_open(struct survey *survey, const struct request *request,
                             const struct policy *policy, char *const *paths);
/* Leaves only the program, which may then be judged again. */
void survey_end(struct survey *survey);
void survey_close(struct survey *survey);

static inline bool is_surveyed(const struct unit *unit)
{
    return unit->kind == UNIT_OBJECT && unit->standing == STANDING_CHECKED;
}

capability_set unit_capabilities(struct survey *survey, const struct unit *unit);
capability_set all_capabilities(struct survey *survey);

/* The checked function that the unit defines under its global symbol number `index`, or 0. */
certify_term defined_function(struct survey *survey, struct unit *unit, uint32_t index);

/* Where a way to the goal is best told from: main, else a global function that nothing else leads
   to, else any code. 0 if there is no way. */
certify_term outermost_start(struct survey *survey, const struct goal *goal);

/* The steps from `start` to a use of the capability, as the notes of a finding. */
struct finding way_to_capability(struct survey *survey, certify_term start,
                                 enum capability capability);
/* Indented, on stdout. */
void print_notes(const struct finding *finding);

/* "memory, stdio", or "nothing". The caller frees it. */
char *spell_capabilities(capability_set capabilities);

#endif

/* What the parts of the proof linker share. */
#ifndef CERTIFY_LINK_JUDGE_H
#define CERTIFY_LINK_JUDGE_H

#include "verifier/link/scopes.h"
#include "verifier/link/symbols.h"
#include "verifier/link/verdict.h"

/* A waiver, or an `accept inferred`. */
struct relaxation {
    const struct statement *statement;
    struct selection selection;
    bool used;
};

struct judge {
    struct program *program;
    struct verdict *verdict;
    struct symbol_table symbols;
    struct function_index functions;
    ARRAY(struct relaxation) relaxations;
    struct facts *facts;           /* see verifier/link/facts/facts.h */
    struct rules *rules;           /* the site's, or NULL until they are needed */
    struct link_rules *link_rules; /* likewise the standard ones */
    htab_t causes;
    bool refused_input; /* a finding already says that some code cannot be seen */
    /* A stand-in has only `program`, `symbols` and the rulings so far, and may not change them. */
    bool stands_in, was_needed;
};

struct complaint {
    enum finding_kind kind;
    enum severity severity;
    struct site site;
    struct binding callee; /* a waiver of it covers the complaint too */
    /* Complaints of one kind and severity in one unit make one finding if these are equal. */
    const void *cause;
    uint64_t detail;
    bool across_units; /* and so do those in different units */
};

/* judge.c: the parts of judge_program, for those who have other questions than the policy's. */
void judge_open(struct judge *judge, struct program *program, struct verdict *verdict);
void judge_by_default(struct judge *judge);
void judge_close(struct judge *judge);

/* rehearsal.c */

/* `run` may be called for several checked objects at once, and again for the same. It changes only
   its state, the unit's `link_open` and the tally of uses, unless the judge is no stand-in. */
struct unit_pass {
    void (*run)(struct judge *judge, struct unit *unit, void *state);
    void *(*open)(struct judge *judge, void *context); /* a state for one thread; or NULL */
    void (*close)(void *state);
};

/* The findings are those of running the pass on each unit in turn. */
void judge_units(struct judge *judge, const struct unit_pass *pass, void *context);

/* If it is, the unit is left for the judge itself, so the caller can answer anything. */
bool judge_is_stand_in(struct judge *judge);

/* findings.c. A finding lasts until the next is added. */

/* NULL if the complaint is waived, or only repeats a finding. */
__attribute__((format(printf, 3, 4))) struct finding *
judge_report(struct judge *judge, struct complaint complaint, const char *format, ...);
__attribute__((format(printf, 4, 5))) void judge_report_policy(struct judge *judge,
                                                               enum finding_kind kind,
                                                               struct policy_place place,
                                                               const char *format, ...);
/* Does nothing to a NULL finding. */
__attribute__((format(printf, 3, 4))) void finding_note(struct finding *finding, struct site site,
                                                        const char *format, ...);

/* relaxations.c */
void bind_relaxations(struct judge *judge);
/* Selects what a relaxation's scope names, which must be one definition at most. */
void select_relaxed(struct judge *judge, const struct scope *scope, struct selection *selection);
/* Otherwise `expired` is set to a waiver that once did, or to NULL. */
bool is_excused(struct judge *judge, const struct complaint *complaint,
                const struct statement **expired);
void report_needless_relaxations(struct judge *judge);

/* obligations.c */
void discharge_obligations(struct judge *judge, struct unit *unit);
void check_entry_points(struct judge *judge);
/* For a trusted unit, or one of the toolchain's. */
void check_foreign_calls(struct judge *judge, const struct unit *unit);

/* sections.c */
void check_section_names(struct judge *judge);

/* libraries.c: for a library that has a manifest. */
void judge_library(struct judge *judge, const struct unit *unit);

/* restrictions.c */
void enforce_restrictions(struct judge *judge);

/* The kind of finding for code that the restriction covers but cannot see. */
enum finding_kind unseen_finding(const struct statement *statement);

/* unprovable.c: for a restriction that no module verifies. */
void report_unprovable(struct judge *judge, const struct statement *statement);

/* typos.c */
/* Reports the names in a restriction that stand for nothing, or for code that was not checked. */
void check_restriction_names(struct judge *judge, const struct statement *statement);
/* The same for one function or object that a restriction needs to see whole. */
void check_scope_name(struct judge *judge, const struct statement *statement,
                      const struct scope *scope);
/* The same for one function that may be foreign. */
void check_callee_name(struct judge *judge, struct word name);

#define NOWHERE ((struct site){0})

static inline struct site whole_unit(const struct unit *unit)
{
    return (struct site){unit, {{NO_INDEX, 0}, NO_INDEX}};
}

/* Some of its code was not read, and it is not trusted. */
static inline bool unit_is_unread(const struct unit *unit)
{
    return unit->standing == STANDING_REFUSED ||
           (unit->standing == STANDING_CHECKED && unit_has_unchecked_code(unit));
}

static inline enum link_kind link_kind_of(const struct judge *judge)
{
    return judge->program->options.kind;
}

/* The rest of the program is yet to come, and is judged then. */
static inline bool link_is_partial(const struct judge *judge)
{
    return link_kind_of(judge) == LINK_ONE_UNIT || link_kind_of(judge) == LINK_PARTIAL;
}

#endif

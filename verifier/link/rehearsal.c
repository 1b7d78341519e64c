/* Most units of a large program give a pass nothing to report. Finding that out changes nothing
   that units share, so it is rehearsed on all threads, each with a stand-in for the judge. A unit
   that needs the judge itself is done again afterwards, in order. */
#include "verifier/base/parallel.h"
#include "verifier/link/judge.h"

enum {
    UNREHEARSED_UNITS = 128, /* the first, from which the judge learns the usual rulings */
    UNITS_PER_TASK = 32
};

struct rehearsal {
    struct tasks tasks;
    const struct judge *judge;
    const struct unit_pass *pass;
    void *context;
    struct tally *tallies; /* for each task */
    bool *is_done;         /* for each unit */
};

bool judge_is_stand_in(struct judge *judge)
{
    judge->was_needed = true;
    return judge->stands_in;
}

static void add_tally(struct tally *sum, const struct tally *part)
{
    sum->linked += part->linked;
    sum->toolchain_uses += part->toolchain_uses;
    sum->trusted_uses += part->trusted_uses;
}

static bool rehearse_unit(const struct rehearsal *rehearsal, struct judge *stand_in,
                          struct unit *unit, void *state, struct tally *sum)
{
    uint32_t open_sites = unit->link_open.count;

    if (unit->standing != STANDING_CHECKED || unit->contents)
        return false;
    ARRAY_PREFETCH(unit->object.symbols);
    stand_in->was_needed = false;
    stand_in->verdict->tally = (struct tally){0};
    rehearsal->pass->run(stand_in, unit, state);
    if (stand_in->was_needed)
        unit->link_open.count = open_sites;
    else
        add_tally(sum, &stand_in->verdict->tally);
    return !stand_in->was_needed;
}

static void *rehearse(void *argument)
{
    struct rehearsal *rehearsal = argument;
    const struct unit_pass *pass = rehearsal->pass;
    struct program *program = rehearsal->judge->program;
    struct verdict verdict = {0};
    struct judge stand_in = {program, &verdict, rehearsal->judge->symbols,
                             .link_rules = rehearsal->judge->link_rules, .stands_in = true};
    void *state = pass->open ? pass->open(&stand_in, rehearsal->context) : NULL;

    for (uint32_t task; tasks_take(&rehearsal->tasks, &task);) {
        uint32_t first = UNREHEARSED_UNITS + task * UNITS_PER_TASK;

        for (uint32_t i = first; i < first + UNITS_PER_TASK && i < program->units.count; i++)
            rehearsal->is_done[i] = rehearse_unit(rehearsal, &stand_in, &program->units.items[i],
                                                  state, &rehearsal->tallies[task]);
    }
    if (pass->close)
        pass->close(state);
    return NULL;
}

static void rehearse_the_rest(struct judge *judge, struct rehearsal *rehearsal)
{
    uint32_t rest = judge->program->units.count - UNREHEARSED_UNITS;

    rehearsal->tasks.count = (rest + UNITS_PER_TASK - 1) / UNITS_PER_TASK;
    rehearsal->tallies = xcalloc(rehearsal->tasks.count, sizeof(struct tally));
    run_workers(&rehearsal->tasks, judge->program->jobs, rehearse, rehearsal);
    for (uint32_t task = 0; task < rehearsal->tasks.count; task++)
        add_tally(&judge->verdict->tally, &rehearsal->tallies[task]);
    free(rehearsal->tallies);
}

void judge_units(struct judge *judge, const struct unit_pass *pass, void *context)
{
    struct program *program = judge->program;
    struct rehearsal rehearsal = {.judge = judge,
                                  .pass = pass,
                                  .context = context,
                                  .is_done = xcalloc(program->units.count, sizeof(bool))};
    void *state = pass->open ? pass->open(judge, context) : NULL;

    for (uint32_t i = 0; i < program->units.count; i++) {
        if (i == UNREHEARSED_UNITS)
            rehearse_the_rest(judge, &rehearsal);
        if (!rehearsal.is_done[i])
            pass->run(judge, &program->units.items[i], state);
    }
    if (pass->close)
        pass->close(state);
    free(rehearsal.is_done);
}

/* Runs the checker over a program's units. They are plain arrays by now, so threads may. */
#include "verifier/base/heap.h"
#include "verifier/check/check.h"
#include "verifier/link/program.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/sysinfo.h>

enum {
    MAX_THREADS = 64,
    LARGE_JOB_BYTES = 256 << 10 /* of code */
};

struct work {
    struct program *program;
    atomic_uint next_unit;
};

/* `certify check` tells of a `trust` that a good certificate makes needless. */
static bool wants_check(const struct program *program, const struct unit *unit)
{
    return unit->kind == UNIT_OBJECT &&
           (unit->standing == STANDING_CHECKED ||
            (unit->standing == STANDING_TRUSTED && program->options.kind == LINK_FILES));
}

static void refuse(struct unit *unit, const struct error *why)
{
    if (unit->standing == STANDING_TRUSTED)
        return;
    unit->standing = STANDING_REFUSED;
    if (why) {
        free(unit->remark);
        unit->remark = xstrdup(why->text);
    }
}

static void check_unit(struct unit *unit, struct decoder *decoder)
{
    struct error error;

    unit->certificate_status = certificate_read(&unit->object, &unit->certificate, &error);
    bool is_absent = unit->certificate_status == CERTIFICATE_ABSENT;
    /* A certificate speaks only of code. Data alone is checked without one. */
    if (is_absent && unit_has_code(unit)) {
        refuse(unit, NULL);
    } else if (!is_absent && unit->certificate_status != CERTIFICATE_READ) {
        refuse(unit, &error);
    } else if (!check_object(&unit->object, &unit->certificate, decoder, &unit->interface,
                             &error)) {
        unit->unreadable = true;
        refuse(unit, &error);
    }
}

static void *take_units(void *argument)
{
    struct work *work = argument;
    struct decoder *decoder = decoder_create(X86_MODE_64);

    for (unsigned i; (i = work->next_unit++) < work->program->units.count;)
        if (wants_check(work->program, &work->program->units.items[i]))
            check_unit(&work->program->units.items[i], decoder);
    decoder_free(decoder);
    return NULL;
}

static uint64_t code_size(const struct unit *unit)
{
    uint64_t size = 0;

    FOR_EACH (section, unit->object.sections)
        size += section->code ? section->size : 0;
    return size;
}

bool program_check(struct program *program, unsigned jobs, struct error *error)
{
    struct work work = {.program = program};
    pthread_t threads[MAX_THREADS];
    unsigned wanted = 0, started = 0;
    uint64_t code = 0;

    FOR_EACH (unit, program->units) {
        if (wants_check(program, unit)) {
            wanted++;
            code += code_size(unit);
        }
    }
    if (code > LARGE_JOB_BYTES)
        heap_expect_large_job();
    if (wanted > 1 && jobs == 0)
        jobs = get_nprocs();
    while (started + 1 < wanted && started + 1 < jobs && started < MAX_THREADS &&
           pthread_create(&threads[started], NULL, take_units, &work) == 0)
        started++;
    take_units(&work);
    while (started)
        pthread_join(threads[--started], NULL);

    FOR_EACH (unit, program->units)
        if (unit->unreadable && unit->standing == STANDING_REFUSED)
            return fail(error, "%s: %s", unit->name, unit->remark);
    return true;
}

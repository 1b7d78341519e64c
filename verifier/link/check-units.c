/* Gives a program's units their objects and interfaces, on all threads: from signed interfaces,
   from the cache, or else from libbfd and the checker. */
#include "verifier/base/heap.h"
#include "verifier/base/parallel.h"
#include "verifier/cache/key.h"
#include "verifier/check/check.h"
#include "verifier/link/vouchers.h"

#include <sodium.h>

enum {
    HEAP_PER_INPUT_BYTE = 6,
    FEW_UNITS = 4,
    CACHED_FILE_LIMIT = 256 << 20 /* since it must be copied */
};

struct work {
    struct tasks tasks;
    struct program *program;
    ARRAY(struct unit *) units;
    unsigned jobs;
};

struct worker {
    struct store *cache;
    bool signs;
    unsigned jobs;           /* for the work on one unit */
    struct decoder *decoder; /* NULL until it is needed */
    byte_list entry;
};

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

/* Whether it now has an interface. */
static bool check_unit(struct worker *worker, struct unit *unit)
{
    struct error error;

    unit->certificate_status = certificate_read(&unit->object, &unit->certificate, &error);
    bool is_absent = unit->certificate_status == CERTIFICATE_ABSENT;
    /* A certificate speaks only of code. Data alone is checked without one. */
    if (is_absent ? unit_has_code(unit) : unit->certificate_status != CERTIFICATE_READ) {
        refuse(unit, is_absent ? NULL : &error);
        return false;
    }
    certificate_add_types(&unit->object, &unit->certificate);
    if (!worker->decoder)
        worker->decoder = decoder_create(X86_MODE_64);
    unit->unreadable =
        !check_object(&unit->object, &unit->certificate, worker->decoder, &unit->interface, &error);
    if (unit->unreadable)
        refuse(unit, &error);
    return !unit->unreadable;
}

static bool load_object(struct unit *unit)
{
    struct error error;

    if (!unit->file.backing || unit_read_object(unit, &unit->file, &error))
        return true;
    unit->load_error = xasprintf("%s: %s", unit->name, error.text);
    return false;
}

/* A file is copied first, so that the bytes which are hashed are those which are checked. A part of
   a shared library is in private memory already. */
static bool find_key(struct worker *worker, struct unit *unit, struct key *key)
{
    worker->entry.count = 0;
    if (!worker->cache || unit->file.size > CACHED_FILE_LIMIT)
        return false;
    if (unit->file.backing) {
        input_snapshot(&unit->file);
        *key = key_of(KEY_OF_FILE, unit->file.bytes, unit->file.size, worker->jobs);
        return true;
    }
    if (!encode_object(&unit->object, NULL, &worker->entry))
        return false;
    *key = key_of(KEY_OF_OBJECT, worker->entry.items, worker->entry.count, worker->jobs);
    return true;
}

static void adopt_certificate(struct unit *unit)
{
    unit->certificate_status =
        unit->certificate.records.count ? CERTIFICATE_READ : CERTIFICATE_ABSENT;
}

static bool recall(struct worker *worker, struct unit *unit, const struct key *key)
{
    byte_list entry;

    if (!store_get(worker->cache, key, &entry))
        return false;

    struct cursor rest = cursor_over(entry.items, entry.count);
    struct certificate certificate;
    struct interface interface;
    if (!decode_interface(&rest, &certificate, &interface) ||
        (unit->file.backing && !decode_object(&rest, &unit->file, &unit->object))) {
        ARRAY_FREE(entry);
        return false;
    }
    unit->entry = entry.items;
    unit->certificate = certificate;
    unit->interface = interface;
    adopt_certificate(unit);
    return true;
}

static void remember(struct worker *worker, const struct unit *unit, const struct key *key)
{
    worker->entry.count = 0;
    if (!encode_interface(&unit->certificate, &unit->interface, &worker->entry) ||
        (unit->file.backing && !encode_object(&unit->object, &unit->file, &worker->entry)))
        return;
    if (worker->jobs == 1)
        store_put(worker->cache, key, &worker->entry);
    else
        store_put_beside(worker->cache, key, &worker->entry);
}

static void obtain_interface(struct worker *worker, struct unit *unit)
{
    struct key key;
    bool has_key = find_key(worker, unit, &key);

    if (!(has_key && recall(worker, unit, &key)) && load_object(unit) && check_unit(worker, unit) &&
        has_key)
        remember(worker, unit, &key);
}

static void complete_unit(struct worker *worker, struct unit *unit)
{
    if (unit->file.backing && (unit->voucher || worker->signs)) {
        input_snapshot(&unit->file);
        crypto_hash_sha256(unit->sha256, unit->file.bytes, unit->file.size);
    }
    if (unit->voucher && voucher_redeem(unit)) {
        adopt_certificate(unit);
        load_object(unit);
    } else {
        obtain_interface(worker, unit);
    }
    input_close(&unit->file);
}

static uint64_t input_size(const struct unit *unit)
{
    uint64_t size = unit->file.size;

    FOR_EACH (section, unit->object.sections)
        size += section->bytes ? section->size : 0;
    return size;
}

static void *take_units(void *argument)
{
    struct work *work = argument;
    struct worker worker = {.cache = work->program->cache,
                            .signs = work->program->options.signs_interfaces,
                            .jobs = work->units.count <= FEW_UNITS ? work->jobs : 1};

    for (uint32_t i; tasks_take(&work->tasks, &i);) {
        heap_expect(HEAP_PER_INPUT_BYTE * input_size(work->units.items[i]));
        complete_unit(&worker, work->units.items[i]);
    }
    if (worker.decoder)
        decoder_free(worker.decoder);
    ARRAY_FREE(worker.entry);
    return NULL;
}

static void complete_units(struct program *program, unsigned jobs, bool in_libraries)
{
    struct work work = {.program = program, .jobs = jobs};

    FOR_EACH (unit, program->units)
        if (in_libraries ? unit->within && unit_wants_check(program, unit) : !!unit->file.backing)
            *ARRAY_PUSH(work.units) = unit;
    work.tasks.count = work.units.count;
    run_workers(&work.tasks, jobs, take_units, &work);
    ARRAY_FREE(work.units);
}

bool program_load(struct program *program, unsigned jobs, struct error *error)
{
    voucher_list vouchers = {0};

    program->jobs = jobs;
    vouchers_open(program, &vouchers);
    complete_units(program, jobs, false);
    vouchers_close(program, &vouchers);
    FOR_EACH (unit, program->units)
        if (unit->load_error)
            return fail(error, "%s", unit->load_error);
    return true;
}

bool program_check(struct program *program, unsigned jobs, struct error *error)
{
    if (!program_load(program, jobs, error))
        return false;
    complete_units(program, jobs, true);
    FOR_EACH (unit, program->units)
        if (unit->unreadable && unit->standing == STANDING_REFUSED)
            return fail(error, "%s: %s", unit->name, unit->remark);
    return true;
}

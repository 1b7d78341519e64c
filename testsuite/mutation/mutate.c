/* The mutation experiment: whatever the verifier accepts must keep the checked properties when it
   runs. Refused mutants run too, to show that the monitor can see a fault.

   Usage: mutate [--seed N] [--count N] [--only N] FOLDER...

   Each folder holds the certified objects of one program. Those whose names begin with "workload"
   are not mutated, and one of them defines `int workload(void)`, which returns 0 if all is well.
   A mutant that shows a fault in the verifier is kept as mutant-N.o; --only N makes it again. */
#include "testsuite/lib/unit.h"
#include "testsuite/mutation/isolate.h"
#include "testsuite/mutation/judge.h"
#include "testsuite/mutation/mutant.h"
#include "verifier/base/iberty.h"
#include "verifier/x86/decode.h"

#include <err.h>
#include <getopt.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    WORKLOAD_STEP_LIMIT = 100000000,
    /* How many times longer than the workload a mutant may run. */
    PATIENCE = 2
};

enum outcome {
    OUTCOME_SAME_RESULT,
    OUTCOME_OTHER_RESULT,
    OUTCOME_CRASHED,
    OUTCOME_TIMED_OUT,
    OUTCOME_EMULATOR_FAILED,
    OUTCOME_BROKE_THROUGH_OPEN_SITE,
    OUTCOME_BROKE_OTHERWISE,
    OUTCOME_COUNT
};

static const char *const outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_SAME_RESULT] = "ran clean, with the right result",
    [OUTCOME_OTHER_RESULT] = "ran clean, with a wrong result",
    [OUTCOME_CRASHED] = "crashed harmlessly",
    [OUTCOME_TIMED_OUT] = "timed out",
    [OUTCOME_EMULATOR_FAILED] = "stopped the emulator",
    [OUTCOME_BROKE_THROUGH_OPEN_SITE] = "broke a property through an open site",
    [OUTCOME_BROKE_OTHERWISE] = "broke a property otherwise",
};

struct trial {
    struct subject *subject;
    const struct mutant *mutant;
    enum outcome outcome;
    struct run run;
};

struct family_count {
    char name[FAMILY_SIZE];
    unsigned count;
};

struct experiment {
    uint64_t seed, first, end;
    unsigned mutants, code_mutants, certificate_mutants;
    unsigned accepted, refused, verifier_crashes;
    ARRAY(struct family_count) families;
    unsigned outcomes[OUTCOME_COUNT];
    unsigned excused_by_property[PROPERTY_COUNT];
    unsigned controls, controls_caught, controls_by_property[PROPERTY_COUNT];
};

struct subject {
    struct image image;
    struct monitor *monitor;
    struct sites sites;
    uint64_t workload, steps;
};

/* Running */

static void collect_sites(struct subject *subject)
{
    FOR_EACH (placement, subject->image.placements) {
        if (placement->address >= subject->image.code_end ||
            strncmp(lbasename(placement->unit->path), "workload", strlen("workload")) == 0)
            continue;
        for (uint32_t offset = 0; offset < placement->size; offset++) {
            uint8_t length = monitor_executed_length(subject->monitor, placement->address + offset);

            if (length)
                *ARRAY_PUSH(subject->sites) = (struct site){placement, offset, length};
        }
    }
}

/* The unchanged program must be accepted and run clean. Its run shows what is worth mutating. */
static void run_original(struct subject *subject, const char *folder)
{
    char family[FAMILY_SIZE];

    if (judge_files(&subject->image, NULL, NULL, family) != VERDICT_ACCEPTED)
        errx(2, "%s: certify check does not accept the unchanged objects", folder);

    struct run run = monitor_run(subject->monitor, subject->workload, WORKLOAD_STEP_LIMIT);

    if (run.ending == ENDING_BROKE_PROPERTY)
        errx(2, "%s: the unchanged workload breaks a property (%s) at %#" PRIx64, folder,
             property_names[run.property], run.address);
    if (run.ending != ENDING_RETURNED || run.result != 0)
        errx(2, "%s: the unchanged workload fails after %" PRIu64 " steps", folder, run.steps);
    subject->steps = run.steps;
    collect_sites(subject);
    if (!subject->sites.count)
        errx(2, "%s: the workload runs nothing but itself", folder);
    image_reset_data(&subject->image);
    printf("%s: %" PRIu64 " steps over %u instructions\n", folder, run.steps, subject->sites.count);
}

static enum outcome outcome_of(const struct image *image, const struct run *run)
{
    switch (run->ending) {
    case ENDING_RETURNED:
        return run->result == 0 ? OUTCOME_SAME_RESULT : OUTCOME_OTHER_RESULT;
    case ENDING_CRASHED:
        return OUTCOME_CRASHED;
    case ENDING_TIMED_OUT:
        return OUTCOME_TIMED_OUT;
    default:
        return broke_through_open_site(image, run) ? OUTCOME_BROKE_THROUGH_OPEN_SITE
                                                   : OUTCOME_BROKE_OTHERWISE;
    }
}

/* Spoils the subject, so only a child may call it. */
static void run_in_place(void *data)
{
    struct trial *trial = data;
    struct subject *subject = trial->subject;
    const struct mutant *mutant = trial->mutant;
    const struct site *site = mutant->site;
    struct unit *unit = site->placement->unit;
    const uint8_t *old = site_bytes(site, unit), *new = site_bytes(site, &mutant->unit);

    for (uint32_t i = 0; i < site->length; i++)
        if (new[i] != old[i])
            monitor_patch(subject->monitor, site->placement->address + site->offset + i, new[i]);
    *unit = mutant->unit;
    trial->run = monitor_run(subject->monitor, subject->workload, PATIENCE * subject->steps);
    trial->outcome = outcome_of(&subject->image, &trial->run);
}

/* A child starts with the code that the emulator has already translated, and may safely crash. */
static struct trial run_mutant(struct subject *subject, const struct mutant *mutant)
{
    struct trial trial = {subject, mutant, .outcome = OUTCOME_EMULATOR_FAILED};

    fflush(stdout);
    isolate(run_in_place, &trial, sizeof trial);
    return trial;
}

/* Reporting */

static void print_address(const struct image *image, const char *what, uint64_t address)
{
    const struct placement *placement = image_placement_at(image, address);

    if (placement)
        printf("  %s %s %s+%#" PRIx64 "\n", what, placement->unit->path,
               placement->unit->object.sections.items[placement->section].name,
               address - placement->address);
}

static void print_site(const struct subject *subject, const struct mutant *mutant)
{
    const struct site *site = mutant->site;
    const struct unit *versions[] = {site->placement->unit, &mutant->unit};
    struct decoder *decoder = decoder_create(X86_MODE_64);

    print_address(&subject->image, "the change is at", site->placement->address + site->offset);
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        const uint8_t *bytes = site_bytes(site, versions[i]);
        char text[128];

        printf("    %s", i ? "now" : "was");
        for (unsigned j = 0; j < site->length; j++)
            printf(" %02x", bytes[j]);
        if (disassemble(decoder, bytes, site->placement->size - site->offset, site->offset, text,
                        sizeof text))
            printf("  %s", text);
        putchar('\n');
    }
    decoder_free(decoder);
}

static void report_mutant(const struct experiment *experiment, const struct subject *subject,
                          const struct mutant *mutant, uint64_t number, const char *what)
{
    printf("mutant-%" PRIu64 ".o (--seed %" PRIu64 " --only %" PRIu64 "), from %s: %s\n", number,
           experiment->seed, number, mutant->unit.path, what);
    if (mutant->changes_code)
        print_site(subject, mutant);
    if (mutant->changes_certificate)
        printf("  its certificate is changed\n");
}

static void report_run(const struct image *image, const struct run *run)
{
    if (run->ending != ENDING_BROKE_PROPERTY)
        return;
    printf("  broken: %s\n", property_names[run->property]);
    print_address(image, "seen at", run->address);
    print_address(image, "a saved slot was overwritten at", run->overwriter);
}

static void print_properties(const unsigned counts[PROPERTY_COUNT])
{
    for (enum property property = 0; property < PROPERTY_COUNT; property++)
        if (counts[property])
            printf("    %s: %u\n", property_names[property], counts[property]);
}

static int family_order(const void *a, const void *b)
{
    return strcmp(((const struct family_count *)a)->name, ((const struct family_count *)b)->name);
}

static void print_counts(struct experiment *experiment)
{
    printf("mutants: %u (code changed in %u, certificate in %u)\n", experiment->mutants,
           experiment->code_mutants, experiment->certificate_mutants);
    printf("crashed the verifier: %u\nrefused: %u\n", experiment->verifier_crashes,
           experiment->refused);
    ARRAY_SORT(experiment->families, family_order);
    FOR_EACH (family, experiment->families)
        printf("  %s: %u\n", family->name, family->count);
    printf("accepted: %u\n", experiment->accepted);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        printf("  %s: %u\n", outcome_names[outcome], experiment->outcomes[outcome]);
        if (outcome == OUTCOME_BROKE_THROUGH_OPEN_SITE)
            print_properties(experiment->excused_by_property);
    }
    printf("refused code mutants run as a control: %u\n  %s: %u\n", experiment->controls,
           "broke a property with no open site to blame", experiment->controls_caught);
    print_properties(experiment->controls_by_property);
}

/* The experiment */

static void count_family(struct experiment *experiment, const char name[FAMILY_SIZE])
{
    FOR_EACH (family, experiment->families) {
        if (strcmp(family->name, name) == 0) {
            family->count++;
            return;
        }
    }

    struct family_count *family = ARRAY_PUSH(experiment->families);

    memcpy(family->name, name, FAMILY_SIZE);
    family->count = 1;
}

static void run_control(struct experiment *experiment, struct subject *subject,
                        const struct mutant *mutant)
{
    struct trial trial = run_mutant(subject, mutant);

    experiment->controls++;
    if (trial.outcome == OUTCOME_BROKE_OTHERWISE) {
        experiment->controls_caught++;
        experiment->controls_by_property[trial.run.property]++;
    }
}

static void write_unit(const struct unit *unit, const char *path)
{
    FILE *file = fopen(path, "wb");

    if (!file || fwrite(unit->input.bytes, unit->input.size, 1, file) != 1 || fclose(file))
        err(2, "%s", path);
}

static void try_mutant(struct experiment *experiment, struct subject *subject, uint64_t number)
{
    uint64_t seed = experiment->seed;
    char *path = xasprintf("mutant-%" PRIu64 ".o", number), family[FAMILY_SIZE];
    const char *fault = NULL;
    struct mutant mutant;
    struct trial trial = {0};

    mutant_make(&mutant, &subject->sites, unit_random(&seed) ^ number << 32);
    write_unit(&mutant.unit, path);
    experiment->mutants++;
    experiment->code_mutants += mutant.changes_code;
    experiment->certificate_mutants += mutant.changes_certificate;

    switch (judge_files(&subject->image, mutant.site->placement->unit, path, family)) {
    case VERDICT_CRASHED:
        experiment->verifier_crashes++;
        fault = "THE VERIFIER CRASHED";
        break;
    case VERDICT_REFUSED:
        experiment->refused++;
        count_family(experiment, family);
        if (mutant.changes_code && !mutant.changes_certificate)
            run_control(experiment, subject, &mutant);
        break;
    case VERDICT_ACCEPTED:
        trial = run_mutant(subject, &mutant);
        experiment->accepted++;
        experiment->outcomes[trial.outcome]++;
        if (trial.outcome == OUTCOME_BROKE_THROUGH_OPEN_SITE)
            experiment->excused_by_property[trial.run.property]++;
        if (trial.outcome == OUTCOME_BROKE_OTHERWISE)
            fault = "UNSOUND";
    }
    if (fault || experiment->end - experiment->first == 1) {
        report_mutant(experiment, subject, &mutant, number, fault ? fault : "no fault");
        report_run(&subject->image, &trial.run);
    } else {
        unlink(path);
    }
    unit_close(&mutant.unit);
    free(path);
}

/* Tries the mutants whose numbers leave the remainder `index` when divided by `folder_count`. */
static void try_folder(struct experiment *experiment, const char *folder, unsigned index,
                       unsigned folder_count)
{
    char *pattern = concat(folder, "/*.o", NULL);
    struct subject subject = {0};
    glob_t files;

    if (glob(pattern, 0, NULL, &files) != 0)
        errx(2, "%s holds no objects", folder);
    image_load(&subject.image, files.gl_pathv, files.gl_pathc);
    subject.workload = image_symbol(&subject.image, "workload");
    if (!subject.workload)
        errx(2, "%s: nothing defines workload", folder);
    subject.monitor = monitor_create(&subject.image);
    run_original(&subject, folder);
    for (uint64_t number = experiment->first; number < experiment->end; number++)
        if (number % folder_count == index)
            try_mutant(experiment, &subject, number);
    ARRAY_FREE(subject.sites);
    monitor_free(subject.monitor);
    image_free(&subject.image);
    globfree(&files);
    free(pattern);
}

static uint64_t number_argument(void)
{
    char *end;
    uint64_t number = strtoull(optarg, &end, 10);

    if (end == optarg || *end || number > UINT32_MAX)
        errx(2, "'%s' is not a number", optarg);
    return number;
}

static void read_options(struct experiment *experiment, int argc, char **argv)
{
    static const struct option options[] = {{"seed", required_argument, NULL, 's'},
                                            {"count", required_argument, NULL, 'c'},
                                            {"only", required_argument, NULL, 'o'},
                                            {0}};
    int option;

    while ((option = getopt_long(argc, argv, "", options, NULL)) != -1 && option != '?') {
        if (option == 's') {
            experiment->seed = number_argument();
        } else if (option == 'c') {
            experiment->end = number_argument();
        } else {
            experiment->first = number_argument();
            experiment->end = experiment->first + 1;
        }
    }
    if (option == '?' || optind == argc)
        errx(2, "usage: mutate [--seed N] [--count N] [--only N] FOLDER...");
}

int main(int argc, char **argv)
{
    static struct experiment experiment = {.seed = 1, .end = 10000};

    read_options(&experiment, argc, argv);
    for (int i = optind; i < argc; i++)
        try_folder(&experiment, argv[i], i - optind, argc - optind);
    print_counts(&experiment);
    return experiment.verifier_crashes || experiment.outcomes[OUTCOME_BROKE_OTHERWISE];
}

/* For the plugin: prints a unit's assembly without its markers, and then its certificate. Given
   the object that was kept by -save-temps in place of the assembly, prints only the certificate. */
#include "emit/assembler.h"
#include "emit/commands.h"
#include "emit/driver.h"
#include "emit/marker.h"
#include "emit/producer.h"
#include "verifier/object/input.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <sys/mman.h>

struct unit {
    struct producer producer;
    const char *source;      /* the C file's name */
    const char *temporaries; /* how the names of kept files start, or NULL */
    struct input facts;
    char *name; /* of the object that it will become */
};

static void print_without_markers(const struct input *assembly)
{
    static const char start[] = "\n" MARKER_LINE_START;
    const char *rest = (const char *)assembly->bytes, *end = rest + assembly->size;
    const char *marker;

    while (rest < end && (marker = memmem(rest, end - rest, start, sizeof start - 1))) {
        const char *line_end = memchr(marker + 1, '\n', end - marker - 1);

        fwrite_unlocked(rest, 1, marker - rest, stdout);
        rest = line_end ? line_end : end;
    }
    fwrite_unlocked(rest, 1, end - rest, stdout);
    /* Under -pipe the real assembler can now get on with it. */
    fflush(stdout);
}

/* The real assembly has no markers, so the certificate must not refer to one. */
static bool read_draft(struct unit *unit, char *facts, struct object *object, struct draft *draft,
                       struct error *error)
{
    if (!facts_read(facts, object, producer_decoder(&unit->producer), draft, error))
        return false;
    FOR_EACH (symbol, object->symbols)
        if (strncmp(symbol->name, MARKER_PREFIX, strlen(MARKER_PREFIX)) == 0)
            symbol->name = "";
    return true;
}

static enum exit_status print_certificate(struct unit *unit, const char *object_path)
{
    char *facts = xmemdup(unit->facts.bytes, unit->facts.size, unit->facts.size + 1);
    struct producer *producer = &unit->producer;
    struct object object = {0};
    struct draft draft = {0};
    struct additions additions = {0};
    struct error error;
    enum exit_status status;

    if (object_load(object_path, &object, &error) &&
        read_draft(unit, facts, &object, &draft, &error) &&
        producer_certify(producer, &object, &draft, &additions, &error) &&
        additions_print(&object, &additions, stdout, &error)) {
        fputs(CERTIFIED_TRAILER, stdout);
        status = producer_judge(producer, unit->name, &object, &draft.certificate);
    } else {
        status = producer_give_up(producer, unit->name, &error);
    }
    additions_free(&additions);
    draft_free(&draft);
    object_free(&object);
    free(facts);
    return status;
}

static bool keep_facts(const struct unit *unit)
{
    char *path = concat(unit->temporaries, ".certify.facts", NULL);
    FILE *file = fopen(path, "w");
    bool kept = file && fwrite(unit->facts.bytes, 1, unit->facts.size, file) == unit->facts.size;

    if ((file && fclose(file) != 0) || !kept) {
        complain("%s: %s", path, strerror(errno));
        kept = false;
    }
    free(path);
    return kept;
}

/* Where the first assembly goes, or NULL after a complaint. The caller frees it. */
static char *choose_object_path(const struct unit *unit)
{
    if (unit->temporaries && driver_saves_temporaries())
        return keep_facts(unit) ? concat(unit->temporaries, ".certify.obj", NULL) : NULL;

    int descriptor = memfd_create("object", 0);

    if (descriptor >= 0)
        return xasprintf("/proc/self/fd/%d", descriptor);
    complain("cannot make a file in memory: %s", strerror(errno));
    return NULL;
}

static enum exit_status certify_assembly(struct unit *unit, const char *path,
                                         const struct input *assembly)
{
    char *object_path = choose_object_path(unit);
    enum exit_status status = STATUS_ACCEPTED;

    if (!object_path)
        return STATUS_BAD_INPUT;
    print_without_markers(assembly);
    if (assembler_rehearse(path, object_path))
        status = print_certificate(unit, object_path);
    free(object_path);
    return status;
}

static enum exit_status certify_files(struct unit *unit, const char *facts_path, const char *path)
{
    struct input code = {0};
    struct error error;
    enum exit_status status;

    if (!input_open(facts_path, &unit->facts, &error))
        status = complain("%s: %s", facts_path, error.text);
    else if (!input_open(path, &code, &error))
        status = complain("%s: %s", path, error.text);
    else if (code.kind == INPUT_OBJECT)
        status = print_certificate(unit, path);
    else
        status = certify_assembly(unit, path, &code);
    input_close(&unit->facts);
    input_close(&code);
    return status;
}

static bool read_options(int argc, char **argv, struct unit *unit)
{
    static const struct option options[] = {{"source", required_argument, NULL, 's'},
                                            {"temporaries", required_argument, NULL, 't'},
                                            {"policy", required_argument, NULL, 'p'},
                                            {"quiet", no_argument, NULL, 'q'},
                                            {0}};
    int option;

    opterr = 0;
    while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
        if (option == 's')
            unit->source = optarg;
        else if (option == 't')
            unit->temporaries = optarg;
        else if (option == 'p')
            unit->producer.policy_path = optarg;
        else if (option == 'q')
            unit->producer.quiet = true;
        else
            return false;
    }
    return argc - optind == 2;
}

int run_unit(int argc, char **argv)
{
    static char output_buffer[1 << 16];
    struct unit unit = {.producer.origin = ORIGIN_COMPILED};

    if (!read_options(argc, argv, &unit))
        return complain("usage: certify-emit unit [--policy=FILE] [--quiet] [--source=NAME] "
                        "[--temporaries=PREFIX] FACTS ASSEMBLY-OR-OBJECT");
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    unit.name = driver_output_name(unit.source ? unit.source : argv[optind + 1]);
    unit.producer.enforce = unit.producer.policy_path != NULL;

    enum exit_status status = certify_files(&unit, argv[optind], argv[optind + 1]);

    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain("cannot write the assembly: %s", strerror(errno));
    producer_free(&unit.producer);
    free(unit.name);
    return status;
}

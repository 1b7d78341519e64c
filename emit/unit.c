/* For the plugin: prints a unit's assembly without its markers, and then its certificate. Given
   the object that was kept by -save-temps in place of the assembly, prints only the certificate. */
#include "emit/assembler.h"
#include "emit/assembly-text.h"
#include "emit/commands.h"
#include "emit/driver.h"
#include "emit/marker.h"
#include "emit/producer.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct compilation {
    struct producer producer;
    const char *source;      /* the C file's name */
    const char *temporaries; /* how the names of kept files start, or NULL */
    struct input facts;
    char *name; /* of the object that it will become */
};

/* An assembly of the unit with its markers, and the certificate that was made from that. */
struct rehearsal {
    struct object object;
    char *facts;
    struct draft draft;
    struct additions additions;
};

/* The real assembly has no markers, so the certificate must not refer to one. */
static void hide_markers(struct object *object)
{
    FOR_EACH (symbol, object->symbols)
        if (strncmp(symbol->name, MARKER_PREFIX, strlen(MARKER_PREFIX)) == 0)
            symbol->name = "";
}

static bool make_certificate(struct compilation *unit, const char *object_path,
                             struct rehearsal *made, struct error *error)
{
    made->facts = xmemdup(unit->facts.bytes, unit->facts.size, unit->facts.size + 1);
    if (!object_load(object_path, &made->object, error) ||
        !facts_read(made->facts, &made->object, producer_decoder(&unit->producer), &made->draft,
                    error))
        return false;
    hide_markers(&made->object);
    return producer_certify(&unit->producer, &made->object, &made->draft, &made->additions, error);
}

static bool print_certificate(const struct rehearsal *made, struct error *error)
{
    if (!additions_print(&made->object, &made->additions, stdout, error))
        return false;
    fputs(CERTIFIED_TRAILER, stdout);
    return true;
}

static void rehearsal_free(struct rehearsal *made)
{
    additions_free(&made->additions);
    draft_free(&made->draft);
    object_free(&made->object);
    free(made->facts);
}

static enum exit_status certify_object(struct compilation *unit, const char *path)
{
    struct rehearsal made = {0};
    struct error error;
    enum exit_status status =
        make_certificate(unit, path, &made, &error) && print_certificate(&made, &error)
            ? producer_judge(&unit->producer, unit->name, &made.object, &made.draft.certificate)
            : producer_give_up(&unit->producer, unit->name, &error);

    rehearsal_free(&made);
    return status;
}

/* It lasts until the process ends, and children inherit it. The caller frees the path. */
static char *make_memory_file(void)
{
    int made = memfd_create("certify", 0);

    if (made < 0)
        return NULL;

    /* It may have taken the number of a standard stream that is closed. */
    int descriptor = fcntl(made, F_DUPFD, STDERR_FILENO + 1);

    close(made);
    return descriptor < 0 ? NULL : xasprintf("/proc/self/fd/%d", descriptor);
}

static bool write_without_debug_information(const struct input *assembly, const char *path)
{
    FILE *file = fopen(path, "w");

    if (!file)
        return false;
    print_without_debug_information(assembly, file);

    bool written = !ferror(file);

    return fclose(file) == 0 && written;
}

/* Debug information only gives findings their lines, and most units have no finding. False, with
   nothing printed, if there is anything to say. */
static bool certify_quickly(struct compilation *unit, const struct input *assembly,
                            const char *object_path)
{
    char *source = make_memory_file();
    struct rehearsal made = {0};
    struct error ignored;
    bool done =
        source && write_without_debug_information(assembly, source) &&
        assembler_rehearse(source, object_path) &&
        make_certificate(unit, object_path, &made, &ignored) &&
        producer_is_content(&unit->producer, unit->name, &made.object, &made.draft.certificate) &&
        print_certificate(&made, &ignored);

    rehearsal_free(&made);
    free(source);
    return done;
}

static bool keep_facts(const struct compilation *unit, struct error *error)
{
    char *path = concat(unit->temporaries, ".certify.facts", NULL);
    bool kept = write_input(&unit->facts, path, error);

    free(path);
    return kept;
}

static enum exit_status certify_assembly(struct compilation *unit, const char *path,
                                         const struct input *assembly)
{
    bool keep = unit->temporaries && driver_saves_temporaries();
    enum exit_status status = STATUS_ACCEPTED;
    struct error error;

    if (keep && !keep_facts(unit, &error))
        return complain("%s", error.text);

    char *object = keep ? concat(unit->temporaries, ".certify.obj", NULL) : make_memory_file();

    if (!object)
        return complain("cannot make a file in memory: %s", strerror(errno));
    print_without_markers(assembly, stdout);
    /* Under -pipe the real assembler can now get on with it. */
    fflush(stdout);

    bool done = !keep && has_debug_information(assembly) && certify_quickly(unit, assembly, object);

    if (!done && assembler_rehearse(path, object))
        status = certify_object(unit, object);
    free(object);
    return status;
}

static enum exit_status certify_files(struct compilation *unit, const char *facts_path,
                                      const char *path)
{
    struct input code = {0};
    struct error error;
    enum exit_status status;

    if (!input_open(facts_path, &unit->facts, &error))
        status = complain("%s: %s", facts_path, error.text);
    else if (!input_open(path, &code, &error))
        status = complain("%s: %s", path, error.text);
    else if (code.kind == INPUT_OBJECT)
        status = certify_object(unit, path);
    else
        status = certify_assembly(unit, path, &code);
    input_close(&unit->facts);
    input_close(&code);
    return status;
}

static bool read_options(int argc, char **argv, struct compilation *unit)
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
    struct compilation unit = {.producer.origin = ORIGIN_COMPILED};

    if (!read_options(argc, argv, &unit))
        return complain("usage: certify-emit unit [--policy=FILE] [--quiet] [--source=NAME] "
                        "[--temporaries=PREFIX] FACTS ASSEMBLY-OR-OBJECT");
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    unit.name = driver_output_name(unit.source ? unit.source : argv[optind + 1]);
    unit.producer.probe_names[0] = unit.source;
    unit.producer.probe_names[1] = driver_output();
    unit.producer.enforce = unit.producer.policy_path != NULL;

    enum exit_status status = certify_files(&unit, argv[optind], argv[optind + 1]);

    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain("cannot write the assembly: %s", strerror(errno));
    producer_free(&unit.producer);
    free(unit.name);
    return status;
}

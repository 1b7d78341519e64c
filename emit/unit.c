/* For the plugin: prints a unit's assembly without its markers, and then its certificate. Given
   the object that was kept by -save-temps in place of the assembly, prints only the certificate. */
#include "emit/assembler.h"
#include "emit/assembly-text.h"
#include "emit/channel.h"
#include "emit/commands.h"
#include "emit/driver.h"
#include "emit/handover.h"
#include "emit/marker.h"
#include "emit/messages.h"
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
    const char *places;      /* the file of their offsets in the assembly */
    const char *finish;      /* for assembler_perform, if the hook will take an object; or NULL */
    FILE *channel;           /* to the plugin, or NULL */
    struct input facts, assembly;
    char *name;    /* of the object that it will become */
    bool abridged; /* it was assembled without debug information */
};

/* It lasts until the process ends, and children inherit it. The caller frees the path. */
static char *make_memory_file(void)
{
    int made = memfd_create("certify", 0);
    /* It may have taken the number of a standard stream that is closed. */
    int descriptor = made < 0 ? made : fcntl(made, F_DUPFD, STDERR_FILENO + 1);

    if (descriptor < 0)
        exit(complain("cannot make a file in memory: %s", strerror(errno)));
    close(made);
    return xasprintf("/proc/self/fd/%d", descriptor);
}

static bool rehearse(const struct input *assembly, bool abridged, const char *object)
{
    char *source = make_memory_file();
    FILE *file = fopen(source, "w");

    if (file && abridged)
        print_without_debug_information(assembly, file);
    else if (file)
        fwrite(assembly->bytes, 1, assembly->size, file);

    bool written = file && !ferror(file);
    bool assembled = file && fclose(file) == 0 && written && assembler_rehearse(source, object);

    free(source);
    return assembled;
}

/* Most units have no finding, so only then is it worth learning where each instruction lies. */
static void assemble_with_places(const struct compilation *unit, struct object *placed)
{
    struct input offsets = {0}, text = {0};
    struct error ignored;
    char *object = make_memory_file(), *bytes = NULL;
    FILE *stream = open_memstream(&bytes, &text.size);

    if (stream && input_open(unit->places, &offsets, &ignored))
        print_with_places(&unit->assembly, (const size_t *)offsets.bytes,
                          offsets.size / sizeof(size_t), stream);
    if (stream && fclose(stream) == 0) {
        text.bytes = (const uint8_t *)bytes;
        if (rehearse(&text, unit->abridged, object))
            object_load(object, placed, &ignored);
    }
    input_close(&offsets);
    free(bytes);
    free(object);
}

/* The policy ends before its mistakes, which the plugin is not ready for until later. */
static void end_policy(const struct compilation *unit)
{
    send_policy_files(unit->channel, &unit->producer.policy);
    putc(MESSAGE_POLICY_END, unit->channel);
    fflush(unit->channel);
}

static void report_to_plugin(const struct verdict *verdict, void *context)
{
    const struct compilation *unit = context;
    struct object placed = {0};

    if (unit->assembly.bytes)
        assemble_with_places(unit, &placed);
    else
        end_policy(unit);
    send_findings(unit->channel, verdict, &placed);
    object_free(&placed);
}

/* The real assembly has no markers, so the certificate must not refer to one. */
static void hide_markers(struct object *object)
{
    FOR_EACH (symbol, object->symbols)
        if (strncmp(symbol->name, MARKER_PREFIX, strlen(MARKER_PREFIX)) == 0)
            symbol->name = "";
}

/* If this fails, the hook assembles the text. */
static void print_finished(const struct compilation *unit, const struct object *object,
                           struct additions *additions)
{
    char *path = make_memory_file();
    struct input finished = {0};
    struct error ignored;

    additions->drop_labels = true;
    if (object_rewrite(object, additions, path, &ignored) &&
        input_open(path, &finished, &ignored)) {
        size_t size = fwrite(unit->finish, 1, strlen(unit->finish) + 1, stdout);

        size += fwrite(finished.bytes, 1, finished.size, stdout);
        printf(FINISHED_TRAILER "%0*zx\n", HANDOVER_DIGITS, size);
    }
    input_close(&finished);
    free(path);
}

static enum exit_status certify_object(struct compilation *unit, const char *path, bool is_real)
{
    char *facts = xmemdup(unit->facts.bytes, unit->facts.size, unit->facts.size + 1);
    struct object object = {0};
    struct draft draft = {0};
    struct additions additions = {0};
    struct error error;
    enum exit_status status;
    bool certified = object_load(path, &object, &error) &&
                     facts_read(facts, &object, producer_decoder(&unit->producer), &draft, &error);

    hide_markers(&object);
    if (certified && producer_certify(&unit->producer, &object, &draft, &additions, &error) &&
        additions_print(&object, &additions, stdout, &error)) {
        fputs(CERTIFIED_TRAILER, stdout);
        status = producer_judge(&unit->producer, unit->name, &object, &draft);
        if (is_real && status == STATUS_ACCEPTED)
            print_finished(unit, &object, &additions);
    } else {
        status = producer_give_up(&unit->producer, unit->name, &error);
    }
    additions_free(&additions);
    draft_free(&draft);
    object_free(&object);
    free(facts);
    return status;
}

static bool keep_facts(const struct compilation *unit, struct error *error)
{
    char *path = concat(unit->temporaries, ".certify.facts", NULL);
    bool kept = write_input(&unit->facts, path, error);

    free(path);
    return kept;
}

static enum exit_status certify_assembly(struct compilation *unit, const char *path)
{
    bool keep = unit->temporaries && driver_saves_temporaries();
    enum exit_status status = STATUS_ACCEPTED;
    struct error error;

    if (keep && !keep_facts(unit, &error))
        return complain("%s", error.text);

    char *object = keep ? concat(unit->temporaries, ".certify.obj", NULL) : make_memory_file();
    bool is_real = unit->finish && assembler_perform(path, object, unit->finish);

    print_without_markers(&unit->assembly, stdout);
    unit->abridged = !is_real && !keep && has_debug_information(&unit->assembly) &&
                     rehearse(&unit->assembly, true, object);
    if (is_real || unit->abridged || assembler_rehearse(path, object))
        status = certify_object(unit, object, is_real);
    free(object);
    return status;
}

static enum exit_status certify_files(struct compilation *unit, const char *facts_path,
                                      const char *path)
{
    struct error error;

    if (!input_open(facts_path, &unit->facts, &error))
        return complain("%s: %s", facts_path, error.text);
    if (!input_open(path, &unit->assembly, &error))
        return complain("%s: %s", path, error.text);
    return unit->assembly.kind == INPUT_OBJECT ? certify_object(unit, path, false)
                                               : certify_assembly(unit, path);
}

static enum exit_status serve_plugin(struct compilation *unit, const char *facts_path,
                                     const char *path)
{
    char ready;

    unit->producer.report = report_to_plugin;
    unit->producer.context = unit;
    if (unit->producer.policy_path) {
        if (!producer_load_policy(&unit->producer))
            return STATUS_BAD_INPUT;
        send_compiled_policy(unit->channel, &unit->producer.policy);
        end_policy(unit);
    }
    /* The compiler may make no code. */
    return read(fileno(unit->channel), &ready, 1) == 1 ? certify_files(unit, facts_path, path)
                                                       : STATUS_ACCEPTED;
}

static bool read_options(int argc, char **argv, struct compilation *unit)
{
    static const struct option options[] = {
        {"source", required_argument, NULL, 's'}, {"temporaries", required_argument, NULL, 't'},
        {"policy", required_argument, NULL, 'p'}, {"channel", required_argument, NULL, 'c'},
        {"places", required_argument, NULL, 'l'}, {"finish", required_argument, NULL, 'f'},
        {"quiet", no_argument, NULL, 'q'},        {0}};
    int option;

    opterr = 0;
    while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
        if (option == 's')
            unit->source = optarg;
        else if (option == 't')
            unit->temporaries = optarg;
        else if (option == 'p')
            unit->producer.policy_path = optarg;
        else if (option == 'c')
            unit->channel = fdopen((int)strtol(optarg, NULL, 10), "w");
        else if (option == 'l')
            unit->places = optarg;
        else if (option == 'f')
            unit->finish = optarg;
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
    struct compilation unit = {
        .producer = {.origin = ORIGIN_COMPILED, .policy.purpose = POLICY_FOR_COMPILING}};

    if (!read_options(argc, argv, &unit))
        return complain("usage: certify-emit unit [--policy=FILE] [--quiet] [--source=NAME] "
                        "[--temporaries=PREFIX] FACTS ASSEMBLY-OR-OBJECT");
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    unit.name = driver_output_name(unit.source ? unit.source : argv[optind + 1]);
    unit.producer.probe_names[0] = unit.source;
    unit.producer.probe_names[1] = driver_output();
    unit.producer.quiet |= driver_is_in_link();
    unit.producer.enforce = unit.producer.policy_path != NULL;

    enum exit_status status =
        (unit.channel ? serve_plugin : certify_files)(&unit, argv[optind], argv[optind + 1]);

    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain("cannot write the assembly: %s", strerror(errno));
    input_close(&unit.facts);
    input_close(&unit.assembly);
    producer_free(&unit.producer);
    free(unit.name);
    return status;
}

/* In the place of `as`: runs the real one, and certifies an output that has no certificate yet. */
#include "emit/assembler.h"
#include "emit/commands.h"
#include "emit/driver.h"
#include "emit/handover.h"
#include "emit/producer.h"
#include "verifier/base/iberty.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct request {
    const char *output;
    const char *source; /* gcc names it last; NULL for a pipe */
    const char *option; /* one that is not of the usual few, or an empty string */
    bool more_options, query, quiet;
};

static bool is_one_of(const char *word, const char *const *choices)
{
    while (*choices && strcmp(word, *choices) != 0)
        choices++;
    return *choices != NULL;
}

static void add_option(struct request *request, const char *option)
{
    request->more_options = *request->option != '\0';
    request->option = option;
}

static struct request read_request(int argc, char **argv)
{
    static const char *const queries[] = {"--version", "--help", "--target-help", "--dump-config",
                                          NULL};
    static const char *const silencers[] = {"-W", "--no-warn", NULL};
    static const char *const usual[] = {"--64", "-W", "-msse2avx", NULL};
    struct request request = {.output = "a.out", .option = ""};

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-o") == 0 && i + 1 < argc)
            request.output = argv[++i];
        else if (strncmp(argv[i], "-o", 2) == 0)
            request.output = argv[i] + 2;
        else if (i + 1 == argc && argv[i][0] != '-')
            request.source = argv[i];
        else if (strcmp(argv[i], "-I") == 0 && i + 1 < argc)
            i++;
        else if (!is_one_of(argv[i], usual))
            add_option(&request, argv[i]);
        request.query |= is_one_of(argv[i], queries);
        request.quiet |= is_one_of(argv[i], silencers);
    }
    return request;
}

/* Leaves it empty unless it is a regular file: opening a pipe would take the assembler's input. */
static void open_source(const char *path, struct input *source)
{
    struct stat status;
    struct error ignored;

    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        input_open(path, source, &ignored);
}

/* Whether `text` stands `distance` bytes before the source's end. */
static bool has_near_end(const struct input *source, const char *text, size_t distance)
{
    return source->size >= distance &&
           !memcmp(source->bytes + source->size - distance, text, strlen(text));
}

/* The bytes that `trailer` counts, if the source ends with it. Otherwise they are NULL. */
static struct input find_appendix(const struct input *source, const char *trailer)
{
    size_t length = strlen(trailer) + HANDOVER_DIGITS + 1;
    char digits[HANDOVER_DIGITS + 1] = "";

    if (!has_near_end(source, trailer, length))
        return (struct input){0};
    memcpy(digits, source->bytes + source->size - HANDOVER_DIGITS - 1, HANDOVER_DIGITS);

    size_t size = strtoull(digits, NULL, 16), end = source->size - length;

    return size > end ? (struct input){0}
                      : (struct input){source->bytes + end - size, .size = size};
}

/* Whether the object was assembled as this request would have it. */
static bool is_as_requested(const struct input *finished, const struct request *request)
{
    size_t length = strlen(request->option) + 1;

    return !request->more_options && finished->size > length &&
           memcmp(finished->bytes, request->option, length) == 0;
}

static int deliver_object(struct input finished, const struct request *request)
{
    size_t length = strlen(request->option) + 1;
    struct error error;

    finished.bytes += length;
    finished.size -= length;
    unlink_if_ordinary(request->output);
    return write_input(&finished, request->output, &error) ? 0 : complain("%s", error.text);
}

static bool is_device(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool needs_certificate(const struct object *object)
{
    FOR_EACH (section, object->sections)
        if (strcmp(section->name, CERTIFICATE_SECTION) == 0 ||
            strcmp(section->name, TYPES_SECTION) == 0)
            return false;
    return true;
}

/* What cannot be read, such as code for another processor, is left for the gate to explain. */
static enum exit_status certify_output(const struct request *request, char *facts)
{
    struct producer producer = {.origin = facts ? ORIGIN_COMPILED : ORIGIN_ASSEMBLED,
                                .quiet = request->quiet || driver_is_in_link()};
    enum exit_status status = STATUS_ACCEPTED;
    struct object object = {0};
    struct error ignored;

    if (object_load(request->output, &object, &ignored) && needs_certificate(&object))
        status = producer_annotate(&producer, request->output, &object, facts, request->output);
    object_free(&object);
    producer_free(&producer);
    return status;
}

static int assemble_and_certify(char **arguments, const struct request *request, char *facts)
{
    word_vector words = {0};
    struct error error;
    int status;

    for (char **word = arguments; *word; word++)
        *ARRAY_PUSH(words) = *word;
    if (facts)
        *ARRAY_PUSH(words) = "--keep-locals";
    *ARRAY_PUSH(words) = NULL;
    if (!assembler_run((char **)words.items, &status, &error))
        status = complain("%s", error.text);
    ARRAY_FREE(words);
    return status != 0 ? status : (int)certify_output(request, facts);
}

int run_hook(int argc, char **argv)
{
    char **arguments = argv;
    struct input source = {0};
    struct error error;

    expandargv(&argc, &argv);

    struct request request = read_request(argc, argv);

    open_source(request.source, &source);

    struct input finished = find_appendix(&source, FINISHED_TRAILER);

    if (finished.bytes && is_as_requested(&finished, &request))
        return deliver_object(finished, &request);
    if (finished.bytes && truncate(request.source, finished.bytes - source.bytes) != 0)
        return complain("%s: %s", request.source, strerror(errno));
    if (request.query || is_device(request.output) || finished.bytes ||
        has_near_end(&source, CERTIFIED_TRAILER, strlen(CERTIFIED_TRAILER))) {
        assembler_exec(arguments, &error);
        return complain("%s", error.text);
    }

    struct input handed = find_appendix(&source, HANDOVER_TRAILER);
    char *facts = handed.bytes ? xmemdup(handed.bytes, handed.size, handed.size + 1) : NULL;
    int status = assemble_and_certify(arguments, &request, facts);

    free(facts);
    input_close(&source);
    return status;
}

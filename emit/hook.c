/* In the place of `as`: runs the real one, and certifies an output that has no certificate yet. */
#include "emit/assembler.h"
#include "emit/commands.h"
#include "emit/producer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct request {
    const char *output;
    const char *source; /* gcc names it last; NULL for a pipe */
    bool query, quiet;
};

static bool is_one_of(const char *word, const char *const *choices)
{
    while (*choices && strcmp(word, *choices) != 0)
        choices++;
    return *choices != NULL;
}

static struct request read_request(int argc, char **argv)
{
    static const char *const queries[] = {"--version", "--help", "--target-help", "--dump-config",
                                          NULL};
    static const char *const silencers[] = {"-W", "--no-warn", NULL};
    struct request request = {.output = "a.out"};

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-o") == 0 && i + 1 < argc)
            request.output = argv[++i];
        else if (strncmp(argv[i], "-o", 2) == 0)
            request.output = argv[i] + 2;
        else if (i + 1 == argc && argv[i][0] != '-')
            request.source = argv[i];
        request.query |= is_one_of(argv[i], queries);
        request.quiet |= is_one_of(argv[i], silencers);
    }
    return request;
}

/* Opening a named pipe would take the assembler's input. */
static bool ends_with_trailer(const char *path)
{
    char tail[sizeof CERTIFIED_TRAILER - 1];
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return false;

    ssize_t length = pread(descriptor, tail, sizeof tail, status.st_size - (off_t)sizeof tail);

    close(descriptor);
    return length == sizeof tail && memcmp(tail, CERTIFIED_TRAILER, sizeof tail) == 0;
}

static bool is_device(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool needs_certificate(const struct object *object)
{
    FOR_EACH (section, object->sections)
        if (strcmp(section->name, CERTIFICATE_SECTION) == 0)
            return false;
    return !object->lto_bytecode;
}

/* What cannot be read, such as code for another processor, is left for the gate to explain. */
static enum exit_status certify_output(const struct request *request)
{
    struct producer producer = {.origin = ORIGIN_ASSEMBLED, .quiet = request->quiet};
    enum exit_status status = STATUS_ACCEPTED;
    struct object object = {0};
    struct error ignored;

    if (object_load(request->output, &object, &ignored) && needs_certificate(&object))
        status = producer_annotate(&producer, request->output, &object, request->output);
    object_free(&object);
    producer_free(&producer);
    return status;
}

int run_hook(int argc, char **argv)
{
    char **arguments = argv;
    struct error error;
    int status;

    expandargv(&argc, &argv);

    struct request request = read_request(argc, argv);

    if (request.query || is_device(request.output) ||
        (request.source && ends_with_trailer(request.source))) {
        assembler_exec(arguments, &error);
        return complain("%s", error.text);
    }
    if (!assembler_run(arguments, &status, &error))
        return complain("%s", error.text);
    return status != 0 ? status : (int)certify_output(&request);
}

/* certify annotate: infers certificates for objects that have no source. */
#include "config.h"
#include "emit/commands.h"
#include "emit/producer.h"
#include "verifier/object/input.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "Usage: certify annotate FILE -o OUT\n"
    "Copy an object or an archive, adding certificates inferred from its code alone.\n"
    "Any that it had are replaced. A policy must 'accept inferred' for the copy to be linked.\n"
    "\n"
    "  -o, --output OUT  the file to write, which may be FILE itself\n"
    "  -w, --quiet       do not warn of what the checker finds\n"
    "      --help        show this help\n"
    "      --version     show the version\n";

typedef ARRAY(char *) owned_words;

static enum exit_status annotate_object(struct producer *producer, const char *name,
                                        const struct input *input, const char *output)
{
    struct object object = {0};
    struct error error;
    enum exit_status status;

    if (!input_read_object(input, &object, &error))
        status = complain("%s: %s", name, error.text);
    else if (object.lto_bytecode)
        status = complain("%s: it was compiled with -flto, so a link may ignore its code", name);
    else
        status = producer_annotate(producer, name, &object, NULL, output);
    object_free(&object);
    return status;
}

static enum exit_status annotate_member(struct producer *producer, const char *archive_name,
                                        const struct input *archive, const struct member *member,
                                        const char *output)
{
    char *name = xasprintf("%s(%s)", archive_name, member->name);
    struct input input = {0};
    struct error error;
    enum exit_status status;

    if (!input_open_member(archive, member, &input, &error))
        status = complain("%s: %s", name, error.text);
    else if (input.kind == INPUT_OBJECT)
        status = annotate_object(producer, name, &input, output);
    else
        status = write_input(&input, output, &error) ? STATUS_ACCEPTED : complain("%s", error.text);
    input_close(&input);
    free(name);
    return status;
}

/* Each member gets a folder to itself, since names may recur. NULL after a complaint. */
static char *make_member_path(const char *scratch, uint32_t index, const char *name)
{
    char *folder = xasprintf("%s/%u", scratch, index), *path = NULL;

    if (mkdir(folder, S_IRWXU) == 0)
        path = concat(folder, "/", lbasename(name), NULL);
    else
        complain("%s: %s", folder, strerror(errno));
    free(folder);
    return path;
}

static enum exit_status run_archiver(char **arguments, const char *made, const char *output)
{
    int status, cause;

    if (pex_one(PEX_LAST | PEX_SEARCH, arguments[0], arguments, "ar", NULL, NULL, &status, &cause))
        return complain("cannot run 'ar': %s", strerror(cause));
    if (status != 0)
        return complain("%s: 'ar' could not make the archive", output);
    if (rename(made, output) != 0)
        return complain("%s: %s", output, strerror(errno));
    return STATUS_ACCEPTED;
}

static enum exit_status rebuild_archive(struct producer *producer, const char *name,
                                        const struct input *input, const struct archive *archive,
                                        const char *scratch, const char *output)
{
    char *made = concat(scratch, "/archive", NULL);
    enum exit_status status = STATUS_ACCEPTED;
    owned_words arguments = {0};

    *ARRAY_PUSH(arguments) = xstrdup("ar");
    *ARRAY_PUSH(arguments) = xstrdup("qcsD");
    *ARRAY_PUSH(arguments) = made;
    for (uint32_t i = 0; i < archive->members.count && status == STATUS_ACCEPTED; i++) {
        const struct member *member = &archive->members.items[i];
        char *path = make_member_path(scratch, i, member->name);

        *ARRAY_PUSH(arguments) = path;
        status = path ? annotate_member(producer, name, input, member, path) : STATUS_BAD_INPUT;
    }
    *ARRAY_PUSH(arguments) = NULL;
    if (status == STATUS_ACCEPTED)
        status = run_archiver(arguments.items, made, output);
    freeargv(arguments.items);
    return status;
}

/* The new archive is made beside the output, so that it replaces that at once or not at all. */
static enum exit_status annotate_archive(struct producer *producer, const char *name,
                                         const struct input *input, const char *output)
{
    char *scratch = concat(output[0] == '/' ? "" : "./", output, ".XXXXXX", NULL);
    struct archive archive = {0};
    struct error error;
    enum exit_status status;

    if (!input_read_archive(input, &archive, &error)) {
        status = complain("%s: %s", name, error.text);
    } else if (!mkdtemp(scratch)) {
        status = complain("%s: %s", output, strerror(errno));
    } else {
        status = rebuild_archive(producer, name, input, &archive, scratch, output);
        remove_folder(scratch);
    }
    archive_free(&archive);
    free(scratch);
    return status;
}

static enum exit_status annotate_file(struct producer *producer, const char *path,
                                      const char *output)
{
    struct input input = {0};
    struct error error;
    struct stat existing;
    enum exit_status status;

    if (stat(output, &existing) == 0 && !S_ISREG(existing.st_mode))
        status = complain("%s: the output must be a regular file", output);
    else if (!input_open(path, &input, &error))
        status = complain("%s: %s", path, error.text);
    else if (input.kind == INPUT_OBJECT)
        status = annotate_object(producer, path, &input, output);
    else if (input.kind == INPUT_ARCHIVE)
        status = annotate_archive(producer, path, &input, output);
    else
        status = complain("%s: it is neither a relocatable object nor an archive", path);
    input_close(&input);
    return status;
}

int run_annotate(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"quiet", no_argument, NULL, 'w'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {0}};
    struct producer producer = {.origin = ORIGIN_INFERRED};
    const char *output = NULL;
    int option;

    program_invocation_short_name = "certify";
    while ((option = getopt_long(argc, argv, ":o:w", options, NULL)) != -1) {
        if (option == 'h' || option == 'v') {
            fputs(option == 'h' ? usage : "certify " PACKAGE_VERSION "\n", stdout);
            return STATUS_ACCEPTED;
        }
        if (option == 'o')
            output = optarg;
        else if (option == 'w')
            producer.quiet = true;
        else
            return complain("option '%s' %s; see 'certify annotate --help'", argv[optind - 1],
                            option == ':' ? "needs an argument" : "is unknown");
    }
    if (argc - optind != 1 || !output)
        return complain("annotate needs one input and '-o OUT'; see 'certify annotate --help'");
    input_limit_resources();

    enum exit_status status = annotate_file(&producer, argv[optind], output);

    producer_free(&producer);
    return status;
}

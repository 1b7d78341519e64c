/* `certify keygen` and `certify seal`. */
#include "verifier/cli/commands.h"
#include "verifier/cli/gate/stage.h"
#include "verifier/cli/report.h"
#include "verifier/cli/request.h"
#include "verifier/link/needed.h"
#include "verifier/link/rollout.h"
#include "verifier/link/sealing.h"
#include "verifier/link/toolchain.h"
#include "verifier/seal/interfaces.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int keygen_command(int argc, char **argv)
{
    struct request request;
    struct error error;

    if (request_parse(&request, "", argc, argv) != STATUS_ACCEPTED)
        return STATUS_BAD_INPUT;
    if (countargv(request.operands) != 1 || !lbasename(request.operands[0])[0])
        return complain("give one name for the key; try `certify keygen --help`");

    char *secret = concat(request.operands[0], ".key", NULL);
    char *public = concat(request.operands[0], ".pub", NULL);
    int status =
        keys_generate(secret, public, &error) ? STATUS_ACCEPTED : complain("%s", error.text);
    free(secret);
    free(public);
    return status;
}

/* The sealing of one file. */
struct job {
    const struct request *request;
    struct source source;
    struct program program;
    struct sealing sealing;
};

/* The folders of the files to be sealed come last, since a build has yet to install them. */
static bool add_needed_libraries(struct job *job, struct error *error)
{
    char *folders = xstrdup("$ORIGIN");

    for (char **path = job->request->operands; *path; path++) {
        char *folder = xstrndup(*path, lbasename(*path) - *path);

        folders = reconcat(folders, folders, ":", folder, ".", NULL);
        free(folder);
    }

    bool added = program_add_needed(&job->program, folders, error);
    free(folders);
    return added;
}

static bool is_linked(const struct input *file)
{
    return file->kind == INPUT_SHARED_LIBRARY || file->kind == INPUT_EXECUTABLE;
}

static enum exit_status judge_file(struct job *job)
{
    struct program *program = &job->program;
    struct source held = {.name = job->source.name, .input = input_share(&job->source.input)};
    struct verdict verdict;
    struct error error;

    program->options.signs_interfaces = !is_linked(&held.input);
    program->sealing = is_linked(&held.input) ? &job->sealing : NULL;
    if (!program_add_source(program, &held, &error) || !add_needed_libraries(job, &error) ||
        !program_check(program, job->request->jobs, &error))
        return complain("%s", error.text);
    judge_program(program, &verdict);
    report_lapses(program->policy, &verdict);
    print_findings(&verdict);

    enum exit_status status = verdict_status(&verdict);
    verdict_free(&verdict);
    return status;
}

static bool write_staged(const struct stage *stage, const void *bytes, size_t size,
                         struct error *error)
{
    FILE *stream = fopen(stage->file, "we");
    bool written = stream && fwrite(bytes, 1, size, stream) == size;

    return (stream && fclose(stream) == 0 && written) || fail(error, "%s", strerror(errno));
}

static bool stage_sealed_file(struct job *job, const struct stage *stage, struct error *error)
{
    const struct input *judged = &job->source.input;
    struct stat old;

    if (stat(job->source.name, &old) != 0)
        return fail(error, "%s", strerror(errno));
    if (!write_staged(stage, judged->bytes, judged->size, error) ||
        !sealing_finish(&job->sealing, job->program.policy, judged, stage->file, error))
        return false;

    /* The set-id bits must not pass to another owner. */
    if (chown(stage->file, old.st_uid, old.st_gid) != 0)
        old.st_mode &= ~(S_ISUID | S_ISGID);
    return chmod(stage->file, old.st_mode & ALLPERMS) == 0 || fail(error, "%s", strerror(errno));
}

static bool stage_interfaces(const struct job *job, const struct stage *stage, struct error *error)
{
    byte_list file = {0};
    bool written = true;

    interfaces_begin(&file, &job->sealing.key);
    FOR_EACH (unit, job->program.units)
        if (written && unit->standing == STANDING_CHECKED)
            written = interfaces_add(&file, unit->sha256, &unit->certificate, &unit->interface) ||
                      fail(error, "the interfaces are too large");
    interfaces_sign(&file, &job->sealing.key);
    written = written && write_staged(stage, file.items, file.count, error);
    ARRAY_FREE(file);
    return written;
}

static bool output_replaces(const struct request *request, const char *path)
{
    char *output = request->output ? lrealpath(request->output) : NULL, *other = lrealpath(path);
    bool same = output && strcmp(output, other) == 0;

    free(output);
    free(other);
    return same;
}

/* Sealing through a symbolic link replaces the file that it leads to. */
static enum exit_status publish(struct job *job)
{
    bool linked = is_linked(&job->source.input);
    char *path = job->request->output ? xstrdup(job->request->output)
                 : linked             ? lrealpath(job->source.name)
                                      : concat(job->source.name, INTERFACES_SUFFIX, NULL);
    struct stage stage;
    struct error error;

    if (!linked && output_replaces(job->request, job->source.name)) {
        free(path);
        return complain("-o would replace %s with its signed interfaces", job->source.name);
    }

    bool done =
        stage_open(&stage, path, &error) &&
        (linked ? stage_sealed_file(job, &stage, &error) : stage_interfaces(job, &stage, &error)) &&
        stage_publish(&stage, NULL, &error);

    stage_close(&stage);
    free(path);
    return done ? STATUS_ACCEPTED : complain("cannot seal %s: %s", job->source.name, error.text);
}

static enum exit_status seal_file(const struct request *request, const struct secret_key *key,
                                  const char *path)
{
    struct job job = {.request = request, .sealing = {.key = *key, .level = LEVEL_NAME}};
    struct policy policy = {.output = request->output ? request->output : path};
    enum exit_status status = STATUS_BAD_INPUT;
    struct error error;

    if (!source_open(&job.source, path, &error))
        return complain("%s", error.text);
    input_snapshot(&job.source.input);
    if (load_policy(&policy, LIBRARY_FROM_BIN, chosen_policy(request->policy))) {
        files_open(&job.program, request, &policy, (char *[]){NULL});
        status = judge_file(&job);
        if (status == STATUS_ACCEPTED)
            status = publish(&job);
        files_close(&job.program);
    }
    sealing_free(&job.sealing);
    policy_free(&policy);
    input_close(&job.source.input);
    return status;
}

static enum exit_status seal_files(const struct request *request)
{
    const name_list *keys = &request->keys;
    const char *key_path = chosen_secret_key(keys->count ? keys->items[0] : NULL);
    enum exit_status status = STATUS_ACCEPTED;
    struct secret_key key;
    struct error error;

    if (!request->operands[0])
        return complain("no file to seal; try `certify seal --help`");
    if (request->output && request->operands[1])
        return complain("with -o, only one file can be sealed");
    if (!key_path || keys->count > 1)
        return complain("name one secret key, with --key or in $CERTIFY_KEY");
    if (output_replaces(request, key_path))
        return complain("-o would replace the secret key %s", key_path);
    if (!secret_key_read(key_path, &key, &error))
        return complain("%s", error.text);
    for (char **path = request->operands; *path && status == STATUS_ACCEPTED; path++)
        status = seal_file(request, &key, *path);
    return status;
}

int seal_command(int argc, char **argv)
{
    struct request request;
    int status = request_parse(&request, "pjnOok", argc, argv);

    if (status == STATUS_ACCEPTED)
        status = seal_files(&request);
    ARRAY_FREE(request.keys);
    return status;
}

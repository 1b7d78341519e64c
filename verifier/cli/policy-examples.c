#include "verifier/cli/policy-examples.h"

#include "policylang/vocabulary.h"
#include "verifier/cli/report.h"
#include "verifier/cli/request.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef ARRAY(char *) path_list;

/* Building */

/* Where a file of this name goes in the folder, whose subfolders this makes. The name's own folders
   stay, for globs to match, but it cannot lead out. */
static char *path_within(const char *folder, const char *name)
{
    char *path = xstrdup(folder), *parts = xstrdup(name), *rest;

    for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (strcmp(part, "..") == 0)
            continue;
        mkdir(path, S_IRWXU);
        path = reconcat(path, path, "/", part, NULL);
    }
    free(parts);
    return path;
}

static bool write_source(const char *folder, const struct example_input *input)
{
    char *path = path_within(folder, input->path.text);
    FILE *stream = fopen(path, "wxe");
    bool written = stream && fprintf(stream, "%s\n", input->text.text) >= 0;

    written = stream && fclose(stream) == 0 && written;
    if (!written)
        complain("cannot write the source '%s': %s", input->path.text, strerror(errno));
    free(path);
    return written;
}

static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(lbasename(path), '.');

    return dot ? dot : path + strlen(path);
}

/* -w silences what the plugin finds, which the verdict will tell. */
static bool compile(const struct example *example, const char *source, const char *object)
{
    char *compiler = installed_path(".", "certify-gcc");
    const char *fixed[] = {compiler, "-O2", "-g", "-w", "-c", "-o", object, source}, *problem;
    ARRAY(const char *) arguments = {0};
    int status = 0, cause = 0;

    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        *ARRAY_PUSH(arguments) = fixed[i];
    FOR_EACH (option, example->options)
        *ARRAY_PUSH(arguments) = option->text;
    *ARRAY_PUSH(arguments) = NULL;
    problem = pex_one(PEX_LAST, compiler, (char **)arguments.items, "certify", NULL, NULL, &status,
                      &cause);
    if (problem)
        complain("cannot run %s: %s", compiler, cause ? strerror(cause) : problem);
    ARRAY_FREE(arguments);
    free(compiler);
    return !problem && status == 0;
}

/* The object's path, or NULL. */
static char *build_source(const struct example *example, const char *folder,
                          const struct example_input *input)
{
    char *inside = path_within(folder, input->path.text), *outside = path_from_policy(input->path);
    char *source = lrealpath(input->text.text ? inside : outside);
    char *object = xasprintf("%.*s.o", (int)(suffix_of(inside) - inside), inside);
    bool built = false;

    if (access(source, R_OK) != 0)
        complain("cannot read the source '%s': %s", source, strerror(errno));
    else if (access(object, F_OK) == 0)
        complain("'%s' and another source would make the same object", input->path.text);
    else
        built = compile(example, source, object);
    free(inside);
    free(outside);
    free(source);
    if (!built)
        free(object);
    return built ? object : NULL;
}

static bool build_inputs(const struct example *example, const char *folder, path_list *objects)
{
    FOR_EACH (input, example->inputs)
        if (input->text.text && !write_source(folder, input))
            return false;
    FOR_EACH (input, example->inputs) {
        if (!input->is_object && strcmp(suffix_of(input->path.text), ".h") == 0)
            continue;
        char *object =
            input->is_object ? path_from_policy(input->path) : build_source(example, folder, input);
        if (!object)
            return false;
        *ARRAY_PUSH(*objects) = object;
    }
    return true;
}

/* Judging */

static bool is_error_named(const struct finding *finding, const char *name)
{
    return finding->severity != SEVERITY_WARNING && finding_is_named(finding->kind, name);
}

/* Each expected finding must be among the errors, and each error must be expected. */
static bool meets_expectation(const struct example *example, const struct verdict *verdict)
{
    bool met = true;

    FOR_EACH (expected, example->expected) {
        bool found = strcmp(expected->text, "accepted") == 0;
        FOR_EACH (finding, verdict->findings)
            found |= is_error_named(finding, expected->text);
        if (!found)
            complain("expected the finding '%s', but there is none", expected->text);
        met &= found;
    }
    FOR_EACH (finding, verdict->findings) {
        bool foreseen = finding->severity == SEVERITY_WARNING;
        FOR_EACH (expected, example->expected)
            foreseen |= is_error_named(finding, expected->text);
        if (!foreseen)
            print_findings(&(struct verdict){.findings = {finding, 1, 1}});
        met &= foreseen;
    }
    return met;
}

static bool judge_objects(const struct example *example, const char *policy_path,
                          char *const *objects)
{
    struct policy policy = {.output = example->output.text};
    struct program program;
    struct verdict verdict;
    bool met = false;

    if (load_policy(&policy, LIBRARY_FROM_BIN, policy_path)) {
        if (files_open(&program, &(struct request){.no_cache = true}, &policy, objects) ==
            STATUS_ACCEPTED) {
            judge_program(&program, &verdict);
            met = meets_expectation(example, &verdict);
            verdict_free(&verdict);
        }
        files_close(&program);
    }
    policy_free(&policy);
    return met;
}

/* The compiler gets no policy, so that an example of a violation still yields its object. */
static bool run_example(const struct example *example, const char *policy_path, const char *folder)
{
    path_list objects = {0};

    unsetenv("CERTIFY_POLICY");
    bool built = build_inputs(example, folder, &objects);
    *ARRAY_PUSH(objects) = NULL;
    bool passed = built && judge_objects(example, policy_path, objects.items);
    FOR_EACH (object, objects)
        free(*object);
    ARRAY_FREE(objects);
    return passed;
}

/* Judging limits the process's resources and loads modules, so each example has its own. */
bool example_passes(const struct example *example, const char *policy_path)
{
    char *folder = concat(choose_tmpdir(), "certify-example-XXXXXX", NULL);
    int status = -1;

    fflush(stdout);
    if (mkdtemp(folder)) {
        pid_t child = fork();
        if (child == 0)
            _exit(!run_example(example, policy_path, folder));
        if (child < 0 || waitpid(child, &status, 0) < 0)
            complain("cannot run the example: %s", strerror(errno));
        remove_folder(folder);
    } else {
        complain("cannot make the folder %s: %s", folder, strerror(errno));
    }
    free(folder);
    return status == 0;
}

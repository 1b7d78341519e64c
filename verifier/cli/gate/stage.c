#include "verifier/cli/gate/stage.h"

#include "verifier/base/array.h"
#include "verifier/base/iberty.h"
#include "verifier/cli/gate/stage-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_OPEN_FILES = 1024
};

/* Files in memory that ld inherits. */
enum channel {
    CHANNEL_ARGUMENTS,
    CHANNEL_PRINTED,
    CHANNEL_MESSAGES,
    CHANNEL_LOADS,
    CHANNEL_DEPENDENCIES,
    CHANNEL_MAP,
    CHANNEL_COUNT
};

enum {
    STEADY_DESCRIPTOR = 100
};

static const struct stage *volatile open_stage;
static volatile pid_t running_linker;
static int folder_lock = -1, nameless_file = -1;

static void remove_stage(void)
{
    if (open_stage) {
        unlink(open_stage->file);
        unlink(open_stage->map_file);
        rmdir(open_stage->folder);
    }
}

static void abandon(int number)
{
    if (running_linker > 0 && kill(running_linker, SIGKILL) == 0)
        waitpid(running_linker, NULL, 0);
    remove_stage();
    raise(number);
}

static void guard_stage(const struct stage *stage)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGBUS};
    struct sigaction action = {.sa_handler = abandon, .sa_flags = SA_RESETHAND}, previous;

    open_stage = stage;
    atexit(remove_stage);
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, as on a full disk */
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &previous) == 0 && previous.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
}

/* Such as /dev/null, which is written to and never replaced. */
static bool is_special(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool stage_open(struct stage *stage, const char *output, struct error *error)
{
    const char *name = lbasename(output);
    char *parent = is_special(output) ? xstrdup(choose_tmpdir()) : xstrndup(output, name - output);

    *stage = (struct stage){.output = output};
    stage->folder = stage_folder_make(parent, &folder_lock);
    free(parent);
    if (!stage->folder)
        return fail(error, "cannot open output file %s: %s", output, strerror(errno));
    stage->file = concat(stage->folder, "/", name, NULL);
    stage->map_file = concat(stage->file, ".map", NULL);
    guard_stage(stage);
    nameless_file = stage_folder_add_nameless(stage->folder, stage->file);
    return true;
}

/* Closes the descriptor. */
static bool read_text(int descriptor, struct text *text)
{
    struct stat status;
    bool whole = fstat(descriptor, &status) == 0;

    text->size = whole ? status.st_size : 0;
    free(text->bytes);
    text->bytes = xcalloc(text->size + 1, 1);
    whole = whole && pread(descriptor, text->bytes, text->size, 0) == (ssize_t)text->size;
    close(descriptor);
    return whole;
}

static bool write_text(const char *path, const struct text *text, struct error *error)
{
    FILE *stream = fopen(path, "we");
    bool written = stream && fwrite(text->bytes, 1, text->size, stream) == text->size;

    if (stream && fclose(stream) != 0)
        written = false;
    if (written)
        return true;
    fail(error, "cannot write %s: %s", path, strerror(errno));
    if (stream && !is_special(path))
        unlink(path);
    return false;
}

static void replace_all(struct text *text, const char *part, const char *replacement)
{
    char *old = text->bytes;
    const char *rest = old, *end = old + text->size;
    FILE *stream = strstr(old, part) ? open_memstream(&text->bytes, &text->size) : NULL;

    if (!stream)
        return;
    for (const char *found; (found = strstr(rest, part)); rest = found + strlen(part))
        fprintf(stream, "%.*s%s", (int)(found - rest), rest, replacement);
    fwrite(rest, 1, end - rest, stream);
    fclose(stream);
    free(old);
}

/* ld would put the output's path in place of a percent sign, or its name after a folder. */
static char *map_path(const char *map, const char *output)
{
    const char *percent = strchr(map, '%');
    struct stat status;

    if (percent)
        return xasprintf("%.*s%s%s", (int)(percent - map), map, output,
                         percent[1] ? percent + 1 : ".map");
    if (stat(map, &status) == 0 && S_ISDIR(status.st_mode))
        return concat(map, "/", lbasename(output), ".map", NULL);
    return map[0] ? xstrdup(map) : concat(output, ".map", NULL);
}

bool stage_write_map(const struct stage *stage, const char *path, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return (fwrite(stage->map.bytes, 1, stage->map.size, stdout) == stage->map.size &&
                fflush(stdout) == 0) ||
               fail(error, "cannot write the map: %s", strerror(errno));

    char *file = map_path(path, stage->output);
    bool written = write_text(file, &stage->map, error);
    free(file);
    return written;
}

/* It follows the line that names the output, and the sections that ld lists after that. The
   headings are translated, but only this one has an empty line on both sides. */
void stage_print_cross_references(const struct stage *stage)
{
    const char *at = strstr(stage->map.bytes, "\nOUTPUT(");
    const char *table = at ? NULL : strstr(stage->map.bytes, "\nCross Reference Table\n");

    if (table)
        fputs(table, stdout);
    while (at && (at = strstr(at + 1, "\n\n"))) {
        const char *end = strchr(at + 2, '\n');

        if (end && end[1] == '\n' && at[2] != '.' && !memmem(at, end - at, " 0x", strlen(" 0x"))) {
            fputs(at + 1, stdout);
            return;
        }
    }
}

/* In a response file, since the line may be longer than a command can be. */
static bool write_arguments(int descriptor, const char *const *arguments, size_t count)
{
    char **list = xmemdup(arguments, count * sizeof *list, (count + 1) * sizeof *list);
    FILE *stream = fdopen(dup(descriptor), "w");
    bool written = stream && writeargv(list, stream) == 0;

    free(list);
    return stream && fclose(stream) == 0 && written;
}

/* The linker ends with the gate, however that ends; posix_spawn cannot ask for this. It also ends
   at a limit on the size of files, since it does not check all of its writes. */
static pid_t start_linker(char **line, int output, int messages)
{
    static volatile int reason;
    pid_t gate = getpid();

    reason = 0;
    /* NOLINTBEGIN(clang-analyzer-*fork,bugprone-unsafe-functions) */
    pid_t child = vfork();
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == gate &&
            signal(SIGXFSZ, SIG_DFL) != SIG_ERR && dup2(output, STDOUT_FILENO) >= 0 &&
            dup2(messages, STDERR_FILENO) >= 0)
            execvp(line[0], line);
        reason = errno;
        _exit(EXIT_FAILURE);
    }
    /* NOLINTEND(clang-analyzer-*fork,bugprone-unsafe-functions) */
    if (child < 0 || !reason)
        return child;
    waitpid(child, NULL, 0);
    errno = reason;
    return -1;
}

static bool run_linker(char **line, int output, int messages, struct errand *errand, bool *linked,
                       struct error *error)
{
    pid_t child = start_linker(line, output, messages);
    int status;

    if (child < 0)
        return fail(error, "cannot run %s: %s", line[0], strerror(errno));
    running_linker = child;
    if (errand->run)
        errand->run(errand->context);
    errand->run = NULL;
    bool ended = waitpid(child, &status, 0) == child;
    running_linker = 0;
    if (!ended || !WIFEXITED(status))
        return fail(error, "%s did not finish: %s", line[0],
                    ended ? strsignal(WTERMSIG(status)) : strerror(errno));
    *linked = WEXITSTATUS(status) == 0;
    return true;
}

/* mold takes the response file for an input. */
static void hide_response_file(struct text *dependencies, int descriptor)
{
    char *target = xasprintf("\n/proc/self/fd/%d:\n", descriptor);
    char *prerequisite = xasprintf(" /proc/self/fd/%d", descriptor);

    replace_all(dependencies, target, "");
    replace_all(dependencies, prerequisite, "");
    free(target);
    free(prerequisite);
}

/* All linkers but ld.bfd write the output's whole path into a library that has no soname, so that
   must be the same each time. Yields the path, and a descriptor that it depends on, or -1. */
static char *steady_path(const struct stage *stage, const struct linker *linker, int *descriptor)
{
    int folder = linker->trace_prefix ? open(stage->folder, O_PATH | O_CLOEXEC) : -1;

    *descriptor = folder < 0 ? -1 : fcntl(folder, F_DUPFD, STEADY_DESCRIPTOR);
    if (folder >= 0)
        close(folder);
    return *descriptor < 0 ? xstrdup(stage->file)
                           : xasprintf("/proc/self/fd/%d/%s", *descriptor, lbasename(stage->file));
}

/* The gate needs no more either, and ld raises the limit if a plugin does. */
static void limit_open_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur > USUAL_OPEN_FILES)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){USUAL_OPEN_FILES, limit.rlim_max});
}

bool stage_link(struct stage *stage, const struct link_request *request, struct error *error)
{
    const struct linker *linker = request->linker;
    int channels[CHANNEL_COUNT], folder;
    ARRAY(char *) line = {0};

    for (unsigned i = 0; i < CHANNEL_COUNT; i++)
        if ((channels[i] = memfd_create("certify-ld", 0)) < 0)
            return fail(error, "cannot make a file in memory: %s", strerror(errno));
    if (!write_arguments(channels[CHANNEL_ARGUMENTS], request->arguments, request->count))
        return fail(error, "cannot pass the arguments on: %s", strerror(errno));

    char *given = steady_path(stage, linker, &folder);
    *ARRAY_PUSH(line) = xstrdup(request->program);
    *ARRAY_PUSH(line) = concat("--output=", given, NULL);
    if (linker->trace_prefix) {
        *ARRAY_PUSH(line) = xstrdup("--trace");
    } else {
        *ARRAY_PUSH(line) = concat("--plugin=", request->plugin, NULL);
        *ARRAY_PUSH(line) = xasprintf("--plugin-opt=%d", channels[CHANNEL_LOADS]);
    }
    *ARRAY_PUSH(line) =
        xasprintf("--dependency-file=/proc/self/fd/%d", channels[CHANNEL_DEPENDENCIES]);
    if (request->guards_stack)
        *ARRAY_PUSH(line) = xstrdup("-znoexecstack");
    *ARRAY_PUSH(line) = xasprintf("@/proc/self/fd/%d", channels[CHANNEL_ARGUMENTS]);
    if (linker->extra_option)
        *ARRAY_PUSH(line) = xstrdup(linker->extra_option);
    if (linker->traces_unused)
        *ARRAY_PUSH(line) = xstrdup("--print-gc-sections");
    if (linker->map_needs_folder)
        *ARRAY_PUSH(line) = concat("--Map=", stage->map_file, NULL);
    else if (request->wants_map)
        *ARRAY_PUSH(line) = xasprintf("--Map=/proc/self/fd/%d", channels[CHANNEL_MAP]);
    *ARRAY_PUSH(line) = NULL;
    if (linker->hoards_files && request->count > USUAL_OPEN_FILES)
        limit_open_files();
    clock_gettime(CLOCK_REALTIME, &stage->started);
    bool ran =
        run_linker(line.items, linker->trace_prefix ? channels[CHANNEL_PRINTED] : STDOUT_FILENO,
                   channels[CHANNEL_MESSAGES], &stage->errand, &stage->linked, error);
    freeargv(line.items);
    if (folder >= 0)
        close(folder);

    int map = linker->map_needs_folder ? open(stage->map_file, O_RDONLY | O_CLOEXEC) : -1;
    if (map >= 0) {
        close(channels[CHANNEL_MAP]);
        channels[CHANNEL_MAP] = map;
    }
    close(channels[CHANNEL_ARGUMENTS]);
    if (!read_text(channels[CHANNEL_MESSAGES], &stage->messages) ||
        !read_text(channels[CHANNEL_PRINTED], &stage->printed) ||
        !read_text(channels[CHANNEL_LOADS], &stage->loads) ||
        !read_text(channels[CHANNEL_MAP], &stage->map) ||
        !read_text(channels[CHANNEL_DEPENDENCIES], &stage->dependencies)) {
        free(given);
        return fail(error, "cannot read what %s loaded: %s", request->program, strerror(errno));
    }
    hide_response_file(&stage->dependencies, channels[CHANNEL_ARGUMENTS]);
    replace_all(&stage->messages, given, stage->output);
    replace_all(&stage->dependencies, given, stage->output);
    replace_all(&stage->map, given, stage->output);
    free(given);
    return ran;
}

bool trace_link(const char *program, const char *const *arguments, size_t count, struct text *trace,
                struct error *error)
{
    int listed = memfd_create("certify-ld", 0), printed = memfd_create("certify-ld", 0);
    char response[sizeof "@/proc/self/fd/2147483647"];
    char *line[] = {(char *)program, "--output=/dev/null", "--trace", "--trace", response, NULL};
    bool linked = false;

    snprintf(response, sizeof response, "@/proc/self/fd/%d", listed);
    bool ran = write_arguments(listed, arguments, count) &&
               run_linker(line, printed, printed, &(struct errand){0}, &linked, error);
    close(listed);
    return (read_text(printed, trace) && ran && linked) ||
           fail(error, "%s did not say which members it loaded", program);
}

/* A linker may have put a file of its own in place of the nameless one. */
static bool name_output(const struct stage *stage)
{
    struct stat status;

    if (lstat(stage->file, &status) != 0 || !S_ISLNK(status.st_mode))
        return rename(stage->file, stage->output) == 0;

    while (linkat(AT_FDCWD, stage->file, AT_FDCWD, stage->output, AT_SYMLINK_FOLLOW) != 0)
        if (errno != EEXIST || (unlink(stage->output) != 0 && errno != ENOENT))
            return false;
    return true;
}

bool stage_publish(const struct stage *stage, const char *dependency_file, struct error *error)
{
    struct text contents = {0};

    if (dependency_file && !write_text(dependency_file, &stage->dependencies, error))
        return false;
    if (!is_special(stage->output))
        return name_output(stage) ||
               fail(error, "cannot write %s: %s", stage->output, strerror(errno));

    bool copied = read_text(open(stage->file, O_RDONLY | O_CLOEXEC), &contents)
                      ? write_text(stage->output, &contents, error)
                      : fail(error, "cannot read %s: %s", stage->file, strerror(errno));
    free(contents.bytes);
    return copied;
}

void stage_close(struct stage *stage)
{
    remove_stage();
    open_stage = NULL;
    close(nameless_file);
    close(folder_lock);
    nameless_file = folder_lock = -1;
    free(stage->folder);
    free(stage->file);
    free(stage->map_file);
    free(stage->messages.bytes);
    free(stage->printed.bytes);
    free(stage->loads.bytes);
    free(stage->dependencies.bytes);
    free(stage->map.bytes);
}

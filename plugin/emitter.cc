#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "emit/handover.h"
#include "passes/gcc.h"
#include "plugin/diagnostics.h"
#include "plugin/emitter.h"

#include <diagnostic.h>
#include <flags.h>
#include <toplev.h>

/* certify-emit has then explained itself. */
enum {
    HIGHEST_ORDERLY_STATUS = 3
};

static const char *plugin_path, *policy_path;
static FILE *shared_files[SHARED_FILE_COUNT], *channel;
static pid_t child;

/* What certify-emit inherits must not take the place of a standard stream that is closed. */
static int above_standard_streams(int descriptor, int command)
{
    int moved = fcntl(descriptor, command, STDERR_FILENO + 1);

    if (moved < 0)
        fatal_error(UNKNOWN_LOCATION, "certify cannot open a file: %m");
    close(descriptor);
    return moved;
}

FILE *shared_file(shared_file_kind kind)
{
    if (!shared_files[kind]) {
        shared_files[kind] =
            fdopen(above_standard_streams(memfd_create("certify", 0), F_DUPFD), "w");
        /* From now on, ftello needs no system call. */
        rewind(shared_files[kind]);
    }
    return shared_files[kind];
}

size_t finish_writing(FILE *file)
{
    if (fflush(file) != 0 || ferror(file))
        fatal_error(UNKNOWN_LOCATION, "certify cannot write to a file in memory: %m");
    return lseek(fileno(file), 0, SEEK_END);
}

bool hook_gets_assembly(void)
{
    static const char *const hindrances[] = {"'-S'", "'-save-temps", "'-pipe'", "'/dev/"};
    const char *options = getenv("COLLECT_GCC_OPTIONS");

    if (!getenv(HOOK_IS_PRESENT) || !options || getenv("COLLECT_AS_OPTIONS"))
        return false;
    for (const char *hindrance : hindrances)
        if (strstr(options, hindrance))
            return false;
    return true;
}

void emitter_configure(const char *plugin, const char *policy)
{
    plugin_path = plugin;
    policy_path = policy;
}

/* GCC may know the plugin by a link in its own folder. */
char *installed_file(const char *name)
{
    char *plugin = lrealpath(plugin_path);
    char *path = xasprintf("%.*s../%s", (int)(lbasename(plugin) - plugin), plugin, name);

    free(plugin);
    return path;
}

static char *inherited_path(const char *option, shared_file_kind kind)
{
    return xasprintf("%s/proc/self/fd/%d", option, fileno(shared_file(kind)));
}

/* A guess at what gcc will tell the assembler, which the hook checks. */
static char *finish_option(void)
{
    return debug_info_level == DINFO_LEVEL_NONE ? xstrdup("--finish=")
                                                : xasprintf("--finish=--gdwarf-%d", dwarf_version);
}

static void list_arguments(auto_string_vec *arguments, int socket)
{
    arguments->safe_push(installed_file("certify-emit"));
    arguments->safe_push(xstrdup("unit"));
    arguments->safe_push(concat("--source=", main_input_filename, NULL));
    arguments->safe_push(concat("--temporaries=", aux_base_name, NULL));
    if (policy_path)
        arguments->safe_push(concat("--policy=", policy_path, NULL));
    if (inhibit_warnings)
        arguments->safe_push(xstrdup("--quiet"));
    if (hook_gets_assembly())
        arguments->safe_push(finish_option());
    arguments->safe_push(xasprintf("--channel=%d", socket));
    arguments->safe_push(inherited_path("--places=", SHARED_PLACES));
    arguments->safe_push(inherited_path("", SHARED_FACTS));
    arguments->safe_push(inherited_path("", SHARED_ASSEMBLY));
    arguments->safe_push(NULL);
}

FILE *emitter_start(void)
{
    auto_string_vec arguments;
    posix_spawn_file_actions_t actions;
    int ends[2] = {-1, -1};

    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    ends[0] = above_standard_streams(ends[0], F_DUPFD_CLOEXEC);
    ends[1] = above_standard_streams(ends[1], F_DUPFD);
    list_arguments(&arguments, ends[1]);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(shared_file(SHARED_RESULT)), STDOUT_FILENO);
    errno = posix_spawn(&child, arguments[0], &actions, NULL, arguments.address(), environ);
    if (errno)
        fatal_error(UNKNOWN_LOCATION, "cannot run %qs: %m", arguments[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    channel = fdopen(ends[0], "r");
    return channel;
}

bool emitter_is_running(void)
{
    return channel != NULL;
}

static bool hear_out(void)
{
    int status;

    shutdown(fileno(channel), SHUT_WR);
    report_diagnostics(channel);
    fclose(channel);
    channel = NULL;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        fatal_error(UNKNOWN_LOCATION, "cannot wait for %<certify-emit%>: %m");
    if (WIFSIGNALED(status))
        error_at(UNKNOWN_LOCATION, "%<certify-emit%> was stopped: %s", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) > HIGHEST_ORDERLY_STATUS)
        error_at(UNKNOWN_LOCATION, "%<certify-emit%> failed with status %d", WEXITSTATUS(status));
    else if (status != 0 && !seen_error())
        errorcount++;
    return status == 0;
}

bool emitter_certify(void)
{
    for (FILE *file : shared_files)
        if (file)
            finish_writing(file);
    if (!channel)
        emitter_start();
    send(fileno(channel), "", 1, MSG_NOSIGNAL);
    return hear_out();
}

void emitter_stop(void)
{
    if (channel)
        hear_out();
}

char *read_field(FILE *from)
{
    char *field = NULL;
    size_t capacity = 0;

    if (getdelim(&field, &capacity, '\0', from) > 0)
        return field;
    free(field);
    return xstrdup("");
}

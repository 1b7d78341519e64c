#include <spawn.h>
#include <sys/mman.h>

#include "emit/handover.h"
#include "passes/gcc.h"
#include "passes/markers.h"
#include "passes/passes.h"
#include "plugin/capture.h"

#include <diagnostic.h>
#include <flags.h>
#include <opts.h>
#include <toplev.h>

/* certify-emit has then explained itself. */
enum {
    HIGHEST_ORDERLY_STATUS = 3
};

static const char *plugin_path, *policy_path;
static void (*print_file_start)(void), (*print_file_end)(void);
static FILE *real_output, *facts;

static bool makes_precompiled_header(void)
{
    for (unsigned i = 1; i < save_decoded_options_count; i++)
        if (startswith(save_decoded_options[i].orig_option_with_args_text, "--output-pch"))
            return true;
    return false;
}

/* Under -flto the code that counts is made at the link. */
static bool makes_final_code(void)
{
    return TARGET_LP64 && !flag_generate_lto && !makes_precompiled_header();
}

/* certify-emit inherits it, so it must not take the place of a standard stream that is closed. */
static FILE *open_memory_file(const char *name)
{
    int made = memfd_create(name, 0);
    FILE *file = fdopen(fcntl(made, F_DUPFD, STDERR_FILENO + 1), "w");

    if (!file)
        fatal_error(UNKNOWN_LOCATION, "certify cannot make a file in memory: %m");
    close(made);
    return file;
}

static void finish_writing(FILE *file)
{
    if (fflush(file) != 0 || ferror(file))
        fatal_error(UNKNOWN_LOCATION, "certify cannot write to a file in memory: %m");
}

static char *inherited_path(FILE *file)
{
    return xasprintf("/proc/self/fd/%d", fileno(file));
}

/* GCC may know the plugin by a link in its own folder. */
static char *emit_path(void)
{
    char *plugin = lrealpath(plugin_path);
    char *path = xasprintf("%.*s../certify-emit", (int)(lbasename(plugin) - plugin), plugin);

    free(plugin);
    return path;
}

static void list_arguments(auto_string_vec *arguments, FILE *assembly)
{
    arguments->safe_push(emit_path());
    arguments->safe_push(xstrdup("unit"));
    arguments->safe_push(concat("--source=", main_input_filename, NULL));
    arguments->safe_push(concat("--temporaries=", aux_base_name, NULL));
    if (policy_path)
        arguments->safe_push(concat("--policy=", policy_path, NULL));
    if (inhibit_warnings)
        arguments->safe_push(xstrdup("--quiet"));
    arguments->safe_push(inherited_path(facts));
    arguments->safe_push(inherited_path(assembly));
    arguments->safe_push(NULL);
}

/* Returns the status that waitpid gives. */
static int run_with_output(char **arguments, FILE *output)
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    errno = posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ);
    if (errno || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        fatal_error(UNKNOWN_LOCATION, "cannot run %qs: %m", arguments[0]);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static void report_status(int status)
{
    if (WIFSIGNALED(status))
        error_at(UNKNOWN_LOCATION, "%<certify-emit%> was stopped: %s", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) > HIGHEST_ORDERLY_STATUS)
        error_at(UNKNOWN_LOCATION, "%<certify-emit%> failed with status %d", WEXITSTATUS(status));
    else if (status != 0)
        errorcount++;
}

/* Not if the assembly is kept or piped, the assembler is told more, or there is no object. Under a
   policy it is the compiler that must fail, and markers would shift the lines of errors in asm. */
static bool can_hand_over(void)
{
    static const char *const hindrances[] = {"'-S'", "'-save-temps", "'-pipe'", "'/dev/"};
    const char *options = getenv("COLLECT_GCC_OPTIONS");

    if (!getenv(HOOK_IS_PRESENT) || !options || getenv("COLLECT_AS_OPTIONS") || policy_path ||
        markers_are_in_asm())
        return false;
    for (const char *hindrance : hindrances)
        if (strstr(options, hindrance))
            return false;
    return true;
}

/* Returns its size. */
static size_t copy_out(FILE *file)
{
    size_t size = ftello(file);
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0) : NULL;

    if (bytes == MAP_FAILED)
        fatal_error(UNKNOWN_LOCATION, "certify cannot read a file in memory: %m");
    if (bytes) {
        fwrite(bytes, 1, size, asm_out_file);
        munmap(bytes, size);
    }
    return size;
}

static void hand_over(FILE *assembly)
{
    copy_out(assembly);
    fputs(HANDOVER_START, asm_out_file);

    size_t size = copy_out(facts);

    fprintf(asm_out_file, HANDOVER_TRAILER "%0*zx\n", HANDOVER_DIGITS, size);
}

static void run_emit(FILE *assembly)
{
    auto_string_vec arguments;

    fflush(asm_out_file);
    list_arguments(&arguments, assembly);
    report_status(run_with_output(arguments.address(), asm_out_file));
}

/* The end of the unit is too late: under -pipe the output is closed by then. */
static void end_file(void)
{
    FILE *assembly = asm_out_file;

    print_file_end();
    if (!real_output)
        return;
    passes_finish_unit();
    finish_writing(assembly);
    finish_writing(facts);
    asm_out_file = real_output;
    if (can_hand_over())
        hand_over(assembly);
    else
        run_emit(assembly);
    fclose(assembly);
    fclose(facts);
}

/* GCC gets here only if it is going to print assembly. */
static void start_file(void)
{
    if (makes_final_code()) {
        real_output = asm_out_file;
        asm_out_file = open_memory_file("assembly");
        facts = open_memory_file("facts");
        passes_start_unit(facts);
    }
    print_file_start();
}

void capture_install(const char *plugin, const char *policy)
{
    plugin_path = plugin;
    policy_path = policy;
    print_file_start = targetm.asm_out.file_start;
    print_file_end = targetm.asm_out.file_end;
    targetm.asm_out.file_start = start_file;
    targetm.asm_out.file_end = end_file;
}

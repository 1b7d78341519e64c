/* make reads the rule that -MD writes. ccache reads that too, or the preprocessor's line markers,
   and must also hear of certify's own files, since it takes them for no part of the compiler. */
#include <ftw.h>

#include "passes/gcc.h"
#include "plugin/ccache.h"
#include "plugin/dependencies.h"
#include "plugin/emitter.h"

#include <cpplib.h>
#include <diagnostic-core.h>
#include <langhooks.h>
#include <md5.h>

/* Only C's family of front ends has these. */
extern cpp_reader *parse_in __attribute__((weak));
extern char flag_no_output __attribute__((weak)), flag_no_line_commands __attribute__((weak));

/* GCC installs no header for it. */
void deps_add_dep(class mkdeps *, const char *);

enum {
    OPEN_FOLDERS = 8
};

struct dependency {
    const char *path;
    bool installed; /* it is known by its size and time, as ccache knows a compiler */
    struct stat status;
};

static vec<dependency> dependencies;
static void (*finish_front_end)(void);

bool front_end_preprocesses(void)
{
    return &parse_in != NULL;
}

/* A rule cannot depend on a pipe. */
static void add(const char *path, bool installed)
{
    dependency added = {path, installed, {}};

    if (!path || stat(path, &added.status) != 0 || !S_ISREG(added.status.st_mode))
        return;
    dependencies.safe_push(added);
    if (mkdeps *rule = cpp_get_deps(parse_in))
        deps_add_dep(rule, path);
}

void dependencies_add(const char *path)
{
    add(path, false);
}

static int add_installed(const char *path, const struct stat *, int)
{
    add(lrealpath(path), true);
    return 0;
}

static void add_own_files(void)
{
    for (const char *name : {"plugin", "certify-emit", "std"}) {
        char *path = installed_file(name);

        ftw(path, add_installed, OPEN_FOLDERS);
        free(path);
    }
    add(getenv(VOLATILE_FILE), true);
}

static void print_version(FILE *output, const dependency &file)
{
    unsigned char digest[16];

    if (file.installed) {
        fprintf(output, "%jd %jd.%ld", (intmax_t)file.status.st_size,
                (intmax_t)file.status.st_mtim.tv_sec, file.status.st_mtim.tv_nsec);
    } else if (FILE *text = fopen(file.path, "r")) {
        if (md5_stream(text, digest) == 0)
            for (unsigned char byte : digest)
                fprintf(output, "%02x", byte);
        fclose(text);
    }
}

/* A marker with no text after it changes nothing, but it is part of what ccache hashes. */
static void print_markers(FILE *output)
{
    for (const dependency &file : dependencies) {
        size_t length = strlen(file.path);
        unsigned char *quoted = XNEWVEC(unsigned char, 4 * length + 1);

        *cpp_quote_string(quoted, (const unsigned char *)file.path, length) = '\0';
        fprintf(output, "# 1 \"%s\"\n# 1 \"<", quoted);
        print_version(output, file);
        fputs(">\"\n", output);
        free(quoted);
    }
}

/* The preprocessor has printed all that it will, to a stream that only it can reach. */
static void append_markers(void)
{
    bool has_file = asm_file_name && strcmp(asm_file_name, "-") != 0;

    fflush(NULL);

    FILE *output = has_file ? fopen(asm_file_name, "a") : stdout;

    if (output)
        print_markers(output);
    if (!output || (has_file && fclose(output) != 0))
        fatal_error(UNKNOWN_LOCATION, "cannot write %qs: %m", asm_file_name);
}

static void finish(void)
{
    add_own_files();
    if (flag_preprocess_only && !flag_no_output && !flag_no_line_commands && !seen_error())
        append_markers();
    finish_front_end();
}

/* 0 if it is not known. */
static pid_t parent_of(pid_t process)
{
    char *path = xasprintf("/proc/%d/status", process), line[LINE_MAX];
    FILE *status = fopen(path, "r");
    pid_t parent = 0;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "PPid:", strlen("PPid:")) == 0)
            parent = strtol(line + strlen("PPid:"), NULL, 10);
    if (status)
        fclose(status);
    free(path);
    return parent;
}

/* People set the variable too, to turn ccache off. */
static bool is_run_by_ccache(void)
{
    bool found = false;

    for (pid_t process = getenv(RUN_BY_CCACHE) ? getppid() : 0; process > 0 && !found;
         process = parent_of(process)) {
        char *link = xasprintf("/proc/%d/exe", process), *program = lrealpath(link);

        found = strstr(lbasename(program), "ccache") != NULL;
        free(program);
        free(link);
    }
    return found;
}

void dependencies_install(void)
{
    if (!is_run_by_ccache() || !front_end_preprocesses())
        return;
    finish_front_end = lang_hooks.finish;
    lang_hooks.finish = finish;
}

/* The loader's calls, as in rtld-audit(7), and the schedule of docs/loading.md. No symbol binding
   is audited, so calls through the PLT cost what they always do. */
#include "verifier/runtime/audit/auditor.h"

#include <gnu/lib-names.h>
#include <sys/prctl.h>

#define EXPORTED __attribute__((visibility("default")))

/* In the order of loading, so the program is first. */
static struct {
    struct mapped_file items[FILE_LIMIT];
    unsigned count;
} files;

static uintptr_t vdso; /* 0 once the loader has told of it */
static bool started;

__attribute__((constructor)) static void begin(int argc, char **argv, char **environment)
{
    char **end = environment;

    (void)argc;
    (void)argv;
    while (*end)
        end++;
    for (const Elf64_auxv_t *entry = (void *)(end + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_SYSINFO_EHDR)
            vdso = entry->a_un.a_val;
    take_settings(environment);
    /* It was executed by descriptor, which some kernels then name it after. */
    SYSTEM(prctl, PR_SET_NAME, base_name(setting(TAG_PROGRAM)));
}

/* At exit the loader closes every file, the program first, but leaves them in use. */
static void forget_closed_files(void)
{
    bool exiting = files.items[0].closed;
    unsigned kept = 0;

    FOR_EACH (file, files)
        if ((!file->closed || (exiting && file->accepted)) && &files.items[kept++] != file)
            files.items[kept - 1] = *file;
    files.count = kept;
}

/* Yields 0, or the exit status of a refusal. */
static int judge_new_files(void)
{
    bool some = false;

    FOR_EACH (file, files)
        some |= !file->accepted && !file->closed;
    if (!some)
        return 0;
    forget_closed_files();

    int status = ask_about(files.items, files.count);
    FOR_EACH (file, files)
        file->accepted |= status == 0;
    return status;
}

static void judge_or_exit(void)
{
    int status = judge_new_files();

    if (status != 0)
        end_program(status);
}

/* Raises the loader's own kind of error, upon which it unmaps the new files and dlopen gives NULL.
   Before glibc 2.37 it is the C library's copy of the function that knows where to go. */
static void fail_dlopen(void)
{
    static const char *const homes[] = {LIBC_SO, LD_SO};
    const char *name = NULL;

    FOR_EACH (file, files)
        if (!name && !file->accepted)
            name = file->map->l_name;
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        FOR_EACH (file, files) {
            if (file->opened_later || strcmp(dynamic_soname(file->map), homes[i]) != 0)
                continue;
            void (*raise_error)(int, const char *, const char *, const char *) =
                /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
                (__typeof__(raise_error))dynamic_function(file->map, "_dl_signal_error");
            if (raise_error)
                raise_error(0, name, NULL, "refused by certify");
        }
    }
}

static void stamp_path(char stamp[STAMP_SIZE], const char *path)
{
    struct stat status = {0};

    SYSTEM(stat, path, &status);
    write_stamp(stamp, &status);
}

static void add_file(const struct link_map *map)
{
    if (started)
        forget_closed_files();
    if (files.count == FILE_LIMIT)
        end_program(cannot_judge("the program loads too many files"));

    struct mapped_file *file = &files.items[files.count++];
    *file = (struct mapped_file){map, (uintptr_t)map->l_ld, .opened_later = started};
    stamp_path(file->stamp, file == files.items ? "/proc/self/exe" : map->l_name);
}

static bool is_mapped(const char *path)
{
    char stamp[STAMP_SIZE];

    stamp_path(stamp, path);
    FOR_EACH (file, files)
        if (memcmp(file->stamp, stamp, STAMP_FILE_LENGTH) == 0)
            return true;
    return false;
}

/* NOLINTBEGIN(readability-non-const-parameter, readability-inconsistent-declaration-*) */

EXPORTED unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* If the last name that is needed leads to a file that is mapped already, no la_objopen follows. */
EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    if (!started && flag == LA_SER_ORIG)
        needs_add_name(name);
    if (!started && needs_are_met() && is_mapped(name))
        judge_or_exit();
    return (char *)name;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    (void)cookie;
    if (files.count == 0 && namespace != LM_ID_BASE)
        end_program(cannot_judge("another audit library would run unchecked"));
    if (vdso && map->l_addr == vdso && !started)
        vdso = 0;
    else
        add_file(map);
    if (!started) {
        needs_add_file(map);
        if (needs_are_met())
            judge_or_exit();
    }
    return 0;
}

/* In dlopen this comes when all the new files are mapped, and none is relocated. */
EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    if (flag != LA_ACT_CONSISTENT)
        return;

    int status = judge_new_files();
    if (status != 0 && started)
        fail_dlopen();
    if (status != 0)
        end_program(status);
    started = true;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    FOR_EACH (file, files)
        file->closed |= (uintptr_t)file->map == *cookie;
    return 0;
}

/* NOLINTEND(readability-non-const-parameter, readability-inconsistent-declaration-*) */

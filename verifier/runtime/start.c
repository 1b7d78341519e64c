/* This runs at each start, so it reads only the headers that the kernel and the loader go by. */
#include "verifier/runtime/start.h"

#include "verifier/base/iberty.h"
#include "verifier/runtime/question.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#define STANDARD_LOADER "/lib64/ld-linux-x86-64.so.2"

enum {
    HEADER_LIMIT = 64,
    AUDITOR_PATH_LIMIT = 255 /* the loader passes over a longer one in silence */
};

struct headers {
    int file;
    struct stat status;
    Elf64_Ehdr elf;
    Elf64_Phdr items[HEADER_LIMIT];
    unsigned count;
};

char *find_program(const char *name)
{
    char *folders = xstrdup(getenv("PATH") ? getenv("PATH") : _PATH_DEFPATH), *path = NULL;
    struct stat status;

    for (char *rest = folders, *folder; !strchr(name, '/') && (folder = strsep(&rest, ":"));) {
        path = concat(folder[0] ? folder : ".", "/", name, NULL);
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            break;
        free(path);
        path = NULL;
    }
    free(folders);
    return path ? path : xstrdup(name);
}

/* The caller closes the file, even if this fails. */
static bool read_headers(const char *path, struct headers *headers, struct error *error)
{
    Elf64_Ehdr *elf = &headers->elf;

    *elf = (Elf64_Ehdr){0};
    headers->count = 0;
    headers->file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (headers->file < 0 || fstat(headers->file, &headers->status) != 0)
        return fail(error, "%s", strerror(errno));
    if (!S_ISREG(headers->status.st_mode) || read(headers->file, elf, sizeof *elf) < 0)
        return fail(error, "not a regular file");
    if (memcmp(elf->e_ident, "#!", 2) == 0)
        return fail(error, "a script cannot be checked; run its interpreter");

    ssize_t size = (ssize_t)(elf->e_phnum * sizeof(Elf64_Phdr));
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_ident[EI_CLASS] != ELFCLASS64 ||
        elf->e_machine != EM_X86_64 || (elf->e_type != ET_DYN && elf->e_type != ET_EXEC) ||
        elf->e_phentsize != sizeof(Elf64_Phdr) || elf->e_phnum > HEADER_LIMIT ||
        pread(headers->file, headers->items, size, (off_t)elf->e_phoff) != size)
        return fail(error, "not a linked x86-64 ELF file");
    headers->count = elf->e_phnum;
    FOR_EACH (header, *headers)
        if (header->p_type == PT_LOAD && header->p_filesz &&
            header->p_offset + header->p_filesz > (uint64_t)headers->status.st_size)
            return fail(error, "the file is cut short");
    return true;
}

/* The kernel goes by the first such header. */
static bool has_standard_loader(const struct headers *headers, struct error *error)
{
    char path[sizeof STANDARD_LOADER] = "";

    FOR_EACH (header, *headers)
        if (header->p_type == PT_INTERP)
            return (header->p_filesz >= sizeof path &&
                    pread(headers->file, path, sizeof path, (off_t)header->p_offset) ==
                        sizeof path &&
                    memcmp(path, STANDARD_LOADER, sizeof path) == 0) ||
                   fail(error, "its loader is not " STANDARD_LOADER);
    return fail(error, "it is static, or no program, so there is no loader to check it in; "
                       "use `certify check` or `certify verify-seal`");
}

static bool is_unprivileged(const struct headers *headers, struct error *error)
{
    return (!(headers->status.st_mode & (S_ISUID | S_ISGID)) && getuid() == geteuid() &&
            getgid() == getegid() &&
            fgetxattr(headers->file, "security.capability", NULL, 0) < 0) ||
           fail(error, "the loader would not check it, since it runs setuid, setgid or with "
                       "capabilities");
}

int open_auditable(const char *path, struct error *error)
{
    struct headers headers = {.file = -1};

    if (!strchr(path, '/'))
        fail(error, "no such program in $PATH");
    else if (read_headers(path, &headers, error) && has_standard_loader(&headers, error) &&
             is_unprivileged(&headers, error))
        return headers.file;
    close(headers.file);
    return -1;
}

/* A mount can forbid execution. The settings' name tells the auditor from another library. */
static bool is_executable_auditor(const struct headers *headers, struct error *error)
{
    size_t size = 0;

    FOR_EACH (header, *headers)
        if (header->p_type == PT_LOAD && !(header->p_flags & PF_W))
            size = header->p_offset + header->p_filesz;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, headers->file, 0);
    if (bytes == MAP_FAILED)
        return fail(error, "it cannot be mapped: %s", strerror(errno));

    bool found = memmem(bytes, size, SETTING_PREFIX, sizeof SETTING_PREFIX) != NULL;
    munmap(bytes, size);
    return (found && headers->elf.e_type == ET_DYN) || fail(error, "not certify's audit library");
}

bool auditor_will_load(const char *path, struct error *error)
{
    struct headers headers;

    if (strpbrk(path, ":$") || strlen(path) >= AUDITOR_PATH_LIMIT)
        return fail(error, "LD_AUDIT cannot name a path that is so long, or has ':' or '$'");

    bool sound = read_headers(path, &headers, error) && is_executable_auditor(&headers, error);
    close(headers.file);
    return sound;
}

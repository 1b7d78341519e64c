/* Files as shared runs of bytes. */
#include "verifier/object/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reading a small file is quicker, and a process may have only so many mappings. */
enum {
    SMALLEST_MAPPED = 120 << 10
};

struct backing {
    char *path;
    void *memory;
    size_t mapped_size; /* 0 if `memory` is on the heap */
    atomic_size_t holders;
};

static void adopt(const char *path, void *memory, size_t size, bool mapped, struct input *input)
{
    struct backing *backing = xmalloc(sizeof *backing);

    *backing = (struct backing){xstrdup(path), memory, mapped ? size : 0, 1};
    *input = (struct input){.bytes = memory, .size = size, .backing = backing};
    headers_classify(input);
}

static bool read_file(const char *path, int descriptor, size_t size, struct input *input,
                      struct error *error)
{
    uint8_t *memory = xmalloc(size);
    size_t done = 0;
    ssize_t got = 0;

    while (done < size && (got = read(descriptor, memory + done, size - done)) > 0)
        done += got;
    if (got < 0) {
        free(memory);
        return fail(error, "%s", strerror(errno));
    }
    adopt(path, memory, done, false, input);
    return true;
}

static bool take_file(const char *path, int descriptor, struct input *input, struct error *error)
{
    struct stat status;
    void *memory;

    if (fstat(descriptor, &status) != 0)
        return fail(error, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail(error, "%s", strerror(EISDIR));
    /* Build scripts link /dev/null when they want no input. */
    if (!S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode))
        return fail(error, "not a regular file");
    if (status.st_size < SMALLEST_MAPPED)
        return read_file(path, descriptor, status.st_size, input, error);
    memory = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (memory == MAP_FAILED)
        return fail(error, "%s", strerror(errno));
    adopt(path, memory, status.st_size, true, input);
    return true;
}

bool input_open(const char *path, struct input *input, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool opened;

    *input = (struct input){0};
    if (descriptor < 0)
        return fail(error, "%s", strerror(errno));
    opened = take_file(path, descriptor, input, error);
    close(descriptor);
    return opened;
}

/* Closes the input on failure. */
static bool narrow(struct input *input, uint64_t offset, uint64_t size, struct error *error)
{
    if (offset > input->size || size > input->size - offset) {
        input_close(input);
        return fail(error, "truncated archive: a member runs past the end of the file");
    }
    input->bytes += offset;
    input->size = size;
    headers_classify(input);
    return true;
}

bool input_open_range(const char *path, uint64_t offset, uint64_t size, struct input *input,
                      struct error *error)
{
    return input_open(path, input, error) && narrow(input, offset, size, error);
}

void input_open_memory(const char *path, const void *bytes, size_t size, struct input *input)
{
    adopt(path, memcpy(xmalloc(size), bytes, size), size, false, input);
}

bool input_open_member(const struct input *archive, const struct member *member,
                       struct input *input, struct error *error)
{
    if (member->path)
        return input_open_range(member->path, member->offset, member->size, input, error);
    *input = input_share(archive);
    return narrow(input, member->offset, member->size, error);
}

void input_snapshot(struct input *input)
{
    struct input original = *input;

    if (!original.backing->mapped_size)
        return;
    input_open_memory(original.backing->path, original.bytes, original.size, input);
    input_close(&original);
}

struct input input_share(const struct input *input)
{
    input->backing->holders++;
    return *input;
}

const char *input_path(const struct input *input)
{
    return input->backing->path;
}

void input_close(struct input *input)
{
    struct backing *backing = input->backing;

    *input = (struct input){0};
    if (!backing || --backing->holders > 0)
        return;
    if (backing->mapped_size)
        munmap(backing->memory, backing->mapped_size);
    else
        free(backing->memory);
    free(backing->path);
    free(backing);
}

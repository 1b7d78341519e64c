#include "verifier/runtime/load.h"

#include "verifier/link/toolchain.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Where the string with this tag goes, or NULL. */
static const char **place_for(struct load *load, char tag)
{
    struct loaded_file *last = load->files.count ? &load->files.items[load->files.count - 1] : NULL;

    switch (tag) {
    case TAG_VERIFIER:
        return &load->verifier;
    case TAG_PROGRAM:
        return &load->program;
    case TAG_POLICY:
        return &load->policy;
    case TAG_CACHE:
        return &load->cache;
    case TAG_CACHE_SIZE:
        return &load->cache_size;
    case TAG_KEY:
        return ARRAY_PUSH(load->keys);
    case TAG_AT_START:
    case TAG_OPENED_LATER:
        last = ARRAY_PUSH(load->files);
        *last = (struct loaded_file){"", "", "", .opened_later = tag == TAG_OPENED_LATER};
        return &last->name;
    case TAG_MAPPING:
        return last ? &last->mapping : NULL;
    case TAG_STAMP:
        return last ? &last->stamp : NULL;
    default:
        return NULL;
    }
}

bool load_read(struct load *load, const char *question, size_t size, struct error *error)
{
    bool sound = size && !question[size - 1];

    *load = (struct load){.question = question, .size = size};
    clock_gettime(CLOCK_REALTIME_COARSE, &load->began);
    for (const char *at = question; sound && at < question + size - 1; at += strlen(at) + 1) {
        const char **place = place_for(load, *at);

        if (place)
            *place = at + 1;
        sound = place || *at == TAG_DAY;
    }
    return (sound && load->verifier && load->program && load->files.count) ||
           fail(error, "this command only answers `certify run`");
}

void load_free(struct load *load)
{
    FOR_EACH (file, load->files)
        input_close(&file->input);
    ARRAY_FREE(load->files);
    ARRAY_FREE(load->keys);
}

struct comparison {
    uintptr_t address;
    const char *mapping;
    bool equal;
};

static void compare_mapping(uintptr_t start, uintptr_t end, const char *mapping, void *context)
{
    struct comparison *comparison = context;

    if (comparison->address >= start && comparison->address < end)
        comparison->equal = strcmp(mapping, comparison->mapping) == 0;
}

/* On a stacked file system `stat` and the list of mappings disagree, so like is compared with like.
 */
static bool maps_as(int descriptor, const char *mapping)
{
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, descriptor, 0);
    struct comparison comparison = {(uintptr_t)page, mapping, false};

    if (page == MAP_FAILED)
        return false;
    visit_mappings(compare_mapping, &comparison);
    munmap(page, 1);
    return comparison.equal;
}

/* The stamp ties the mapping to the loader's name, as a file's headers could point into another. */
static bool open_mapped(struct load *load, const struct loaded_file *file, struct source *source,
                        struct stat *status, struct error *error)
{
    int descriptor = open(mapping_path(file->mapping), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char stamp[STAMP_SIZE] = "", *path = xasprintf("/proc/self/fd/%d", descriptor);

    if (fstat(descriptor, status) == 0 && maps_as(descriptor, file->mapping))
        write_stamp(stamp, status);
    bool opened = stamp[0] && strncmp(stamp, file->stamp, STAMP_FILE_LENGTH) == 0 &&
                  input_open(path, &source->input, error);
    free(path);
    close(descriptor);
    if (!opened)
        return fail(error, "%s: the file that is mapped has been removed or replaced", file->name);
    input_snapshot(&source->input);
    load->unsettled |= strcmp(stamp, file->stamp) != 0 || !load_is_settled(load, status);
    return true;
}

static bool add_file(struct load *load, struct loaded_file *file, struct program *program,
                     struct error *error)
{
    struct source source = {.name = file->name};
    struct stat status;

    if (!open_mapped(load, file, &source, &status, error))
        return false;
    source.status = &status;
    file->input = source.input;
    file->unit = program->units.count;
    if (source.input.kind != INPUT_SHARED_LIBRARY && source.input.kind != INPUT_EXECUTABLE)
        return fail(error, "%s: not a program or a shared library", file->name);
    return program_add(program, NULL, &source, error);
}

/* With dlmopen one file can be mapped twice. */
static struct loaded_file *first_mapping(struct load *load, struct loaded_file *file)
{
    struct loaded_file *first = load->files.items;

    while (strcmp(first->mapping, file->mapping) != 0 ||
           strncmp(first->stamp, file->stamp, STAMP_FILE_LENGTH) != 0)
        first++;
    return first;
}

static void set_load_time(struct program *program, uint32_t first, enum load_time time)
{
    const struct unit *file = &program->units.items[first];

    program->units.items[first].load_time |= time;
    for (uint32_t i = first + 1;
         i < program->units.count && file->contents && file->contents == file[i - first].within;
         i++)
        program->units.items[i].load_time |= time;
}

bool load_add_files(struct load *load, struct program *program, struct error *error)
{
    FOR_EACH (file, load->files) {
        const struct loaded_file *first = first_mapping(load, file);

        if (first == file && !add_file(load, file, program, error))
            return false;
        set_load_time(program, first->unit, file->opened_later ? LOADED_LATER : LOADED_AT_START);
    }
    return true;
}

static bool has_error(const struct verdict *verdict)
{
    FOR_EACH (finding, verdict->findings)
        if (finding->severity != SEVERITY_WARNING)
            return true;
    return false;
}

void load_judge(struct program *program, struct verdict *verdict)
{
    judge_program(program, verdict);
    while (!has_error(verdict) && ++program->rival_choice < program->most_rivals) {
        struct verdict next;

        FOR_EACH (unit, program->units)
            unit->link_open.count = 0;
        judge_program(program, &next);
        if (next.findings.count >= verdict->findings.count || has_error(&next)) {
            verdict_free(verdict);
            *verdict = next;
        } else {
            verdict_free(&next);
        }
    }
}

#include "verifier/link/foresight.h"

#include "verifier/base/heap.h"

#include <string.h>

struct foreseen {
    const char *path;
    struct input bytes; /* a private copy; closed once the unit is taken */
    uint32_t unit;
};

struct foresight {
    struct program program;
    ARRAY(struct foreseen) files; /* by path */
};

static int path_order(const void *a, const void *b)
{
    return strcmp(((const struct foreseen *)a)->path, ((const struct foreseen *)b)->path);
}

static void foresee_object(struct foresight *foresight, const char *path)
{
    uint32_t unit = foresight->program.units.count;
    struct source source;
    struct error ignored;

    if (source_open(&source, path, &ignored) && source.input.kind == INPUT_OBJECT) {
        heap_expect(source.input.size);
        input_snapshot(&source.input);
        if (source.input.kind == INPUT_OBJECT &&
            program_add(&foresight->program, NULL, &source, &ignored))
            *ARRAY_PUSH(foresight->files) =
                (struct foreseen){path, input_share(&source.input), unit};
    }
    input_close(&source.input);
}

void foresee_objects(struct program *program, const name_list *paths)
{
    struct foresight *foresight = xcalloc(1, sizeof *foresight);
    struct error ignored;

    foresight->program = *program;
    memset(&foresight->program.units, 0, sizeof foresight->program.units);
    FOR_EACH (path, *paths)
        foresee_object(foresight, *path);
    program_load(&foresight->program, 1, &ignored);
    ARRAY_SORT(foresight->files, path_order);
    program->foresight = foresight;
}

bool take_foreseen(struct program *program, const struct source *source)
{
    struct foresight *foresight = program->foresight;
    const struct foreseen key = {.path = source->name};
    struct foreseen *file = foresight ? ARRAY_SEARCH(foresight->files, &key, path_order) : NULL;

    if (!file || !file->bytes.backing || file->bytes.size != source->input.size ||
        memcmp(file->bytes.bytes, source->input.bytes, file->bytes.size) != 0)
        return false;
    *ARRAY_PUSH(program->units) = foresight->program.units.items[file->unit];
    foresight->program.units.items[file->unit] = (struct unit){0};
    input_close(&file->bytes);
    return true;
}

void foresight_free(struct foresight *foresight)
{
    if (!foresight)
        return;
    FOR_EACH (file, foresight->files)
        input_close(&file->bytes);
    ARRAY_FREE(foresight->files);
    program_free(&foresight->program);
    free(foresight);
}

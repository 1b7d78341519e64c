#include "verifier/cli/ld-carry.h"

#include "verifier/cli/ld-map.h"
#include "verifier/cli/report.h"

#include <fnmatch.h>

/* The name of the compiler's temporary file would make each build differ, so such an object goes by
   its first symbol, which names its source. */
static const char *carried_path(const struct unit *unit)
{
    if (unit->standing == STANDING_TOOLCHAIN)
        return lbasename(unit->path);
    if (fnmatch("/*/cc??????.o", unit->path, 0) != 0)
        return unit->path;

    const struct symbol *first = &unit->object.symbols.items[unit->object.symbols.count > 1];
    return first->section == SECTION_ABSOLUTE && first->name[0] ? first->name : "temporary.o";
}

/* The inputs only borrow their units' objects. */
static void list_inputs(const struct program *program, struct manifest *manifest, name_list *files)
{
    FOR_EACH (unit, program->units) {
        bool from_toolchain = unit->standing == STANDING_TOOLCHAIN;

        if (unit->kind != UNIT_OBJECT || unit->within || unit->standing == STANDING_UNUSED)
            continue;
        *ARRAY_PUSH(manifest->inputs) =
            (struct manifest_input){.path = carried_path(unit),
                                    .member = unit->member,
                                    .from_toolchain = from_toolchain,
                                    .identity = from_toolchain ? object_identity(&unit->object) : 0,
                                    .trusted = unit->standing == STANDING_TRUSTED,
                                    .object = unit->object};
        *ARRAY_PUSH(*files) = unit->thin_path ? unit->thin_path : unit->name;
    }
}

/* A library that the loader's view cannot be read from gets a manifest all the same, so that the
   audit is what explains it. */
static bool add_manifest(const struct program *program, const struct input *output,
                         struct stage *stage, struct error *error)
{
    const struct link_options *options = &program->options;
    struct manifest manifest = {.init = options->init,
                                .fini = options->fini,
                                .wrapped = options->wrapped,
                                .assignments = options->assignments};
    struct linked_file library;
    name_list files = {0};
    size_t size;

    linked_read(output, &library, error);
    list_inputs(program, &manifest, &files);
    place_by_map(stage->map.bytes, files.items, &library, &manifest);
    uint8_t *bytes = manifest_write(&manifest, &library, &size);
    bool added = linked_add_section(stage->file, MANIFEST_SECTION, bytes, size, error);

    free(bytes);
    FOR_EACH (input, manifest.inputs) {
        ARRAY_FREE(input->sections);
        ARRAY_FREE(input->commons);
    }
    ARRAY_FREE(manifest.inputs);
    ARRAY_FREE(files);
    linked_free(&library);
    return added;
}

static int audit_output(const struct program *linked, const struct stage *stage)
{
    struct program program = {
        linked->policy, {.kind = LINK_SHARED}, .toolchain = linked->toolchain};
    struct source source = {.name = stage->output};
    struct verdict verdict;
    struct error error;
    int status;

    if (input_open(stage->file, &source.input, &error) &&
        program_add(&program, NULL, &source, &error)) {
        judge_images(&program, &verdict);
        print_findings(&verdict);
        status = verdict_status(&verdict);
        verdict_free(&verdict);
    } else {
        status = complain("%s", error.text);
    }
    program_free(&program);
    input_close(&source.input);
    return status;
}

int carry_into_library(const struct program *program, struct stage *stage)
{
    struct input output;
    struct error error;
    bool carried = input_open(stage->file, &output, &error);
    bool is_library = carried && output.kind == INPUT_SHARED_LIBRARY;

    carried = carried && (!is_library || add_manifest(program, &output, stage, &error));
    input_close(&output);
    if (!carried)
        return complain("cannot write %s: %s", stage->output, error.text);
    return is_library && !program->options.probe ? audit_output(program, stage) : STATUS_ACCEPTED;
}

#include "verifier/cli/gate/ld-output.h"

#include "verifier/cli/gate/ld-place.h"
#include "verifier/cli/report.h"

#include <fnmatch.h>
#include <string.h>

enum {
    SIZE_WORTH_A_THREAD = 64 << 10
};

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

static void add_part(struct output *output, const struct unit *unit)
{
    bool from_toolchain = unit->standing == STANDING_TOOLCHAIN;
    struct unit *part = ARRAY_PUSH(output->parts.units);

    *part = *unit;
    part->within = &output->contents;
    *ARRAY_PUSH(output->contents.manifest.inputs) =
        (struct manifest_input){.path = carried_path(unit),
                                .member = unit->member,
                                .from_toolchain = from_toolchain,
                                .identity = from_toolchain ? object_identity(&unit->object) : 0,
                                .trusted = unit->standing == STANDING_TRUSTED,
                                .object = unit->object};
    output->contents.units.count++;
}

static void place_parts(struct output *output, const struct program *program,
                        const struct ld_command *command, const struct stage *stage)
{
    name_list files = {0};
    struct link_map map;

    *ARRAY_PUSH(output->parts.units) = (struct unit){.name = output->contents.path,
                                                     .path = output->contents.path,
                                                     .kind = UNIT_LIBRARY,
                                                     .contents = &output->contents};
    output->contents.units.first = 1;
    FOR_EACH (unit, program->units) {
        if (unit->kind != UNIT_OBJECT || unit->within || unit->standing == STANDING_UNUSED)
            continue;
        add_part(output, unit);
        *ARRAY_PUSH(files) = unit->thin_path ? unit->thin_path : unit->name;
    }
    link_map_read(&map, command->linker, stage->map.bytes);
    place_by_map(&map, files.items, &output->contents);
    if (!command->linker->map_is_whole)
        place_by_references(&output->parts, &output->contents, command->folds);
    link_map_free(&map);
    ARRAY_FREE(files);
}

static const char *global_at(const struct manifest_input *input, const char *preferred,
                             uint64_t address)
{
    const char *found = NULL;

    FOR_EACH (symbol, input->object.symbols)
        if (symbol->binding != BINDING_LOCAL && symbol_in_section(symbol) &&
            input->object.sections.items[symbol->section].code &&
            placement_address(&input->sections, symbol->section) == address - symbol->value &&
            (!found || strcmp(symbol->name, preferred) == 0))
            found = symbol->name;
    return found;
}

/* Where no input defines the entry symbol, ld starts the program at its first code. */
static const char *name_entry(const struct contents *contents, const char *asked)
{
    const char *found = NULL;

    FOR_EACH (input, contents->manifest.inputs) {
        const char *name = global_at(input, asked, contents->file.entry);

        if (name && strcmp(name, asked) == 0)
            return asked;
        found = found ? found : name;
    }
    return found ? found : asked;
}

static bool has_script(const struct program *program)
{
    FOR_EACH (unit, program->units)
        if (unit->kind == UNIT_SCRIPT && unit->standing == STANDING_REFUSED)
            return true;
    return false;
}

static void *pack(void *argument)
{
    struct output *output = argument;

    output->packing.bytes =
        manifest_write(&output->contents.manifest, &output->contents.file, &output->packing.size);
    return NULL;
}

static void wait_for_packing(struct packing *packing)
{
    if (packing->is_under_way)
        pthread_join(packing->thread, NULL);
    packing->is_under_way = false;
}

bool output_open(struct output *output, struct program *program, const struct ld_command *command,
                 struct stage *stage, struct error *error)
{
    struct link_options *options = &program->options;
    struct contents *contents = &output->contents;
    struct input file;

    *output = (struct output){.parts = {.policy = program->policy,
                                        .options.kind = LINK_SHARED,
                                        .toolchain = program->toolchain}};
    if (options->kind == LINK_PARTIAL)
        return scripts_follow(&output->scripts, program, &contents->file, error);
    output->is_audited = !options->probe || has_script(program);
    if (options->kind == LINK_EXECUTABLE && !output->is_audited)
        return true;
    if (!input_open(stage->file, &file, error))
        return false;
    output->is_carried = true;
    output->is_program = options->kind == LINK_EXECUTABLE;
    contents->path = xstrdup(stage->output);
    contents->manifest = (struct manifest){
        .init = options->init, .fini = options->fini, .entry = "", .wrapped = options->wrapped};
    contents_read_image(contents, &file);
    input_close(&file);
    if (!scripts_follow(&output->scripts, program, &contents->file, error))
        return false;
    contents->manifest.assignments = output->scripts.assignments;
    place_parts(output, program, command, stage);
    if (contents->file.is_program) {
        FOR_EACH (name, options->entries)
            *ARRAY_PUSH(output->entries) = *name;
        *ARRAY_PUSH(output->entries) = contents->manifest.entry =
            name_entry(contents, command->entry);
        options->entries = output->entries;
    }
    output->packing.is_under_way = contents->findings.count == 0 &&
                                   contents->file.input.size >= SIZE_WORTH_A_THREAD &&
                                   pthread_create(&output->packing.thread, NULL, pack, output) == 0;
    return true;
}

static enum exit_status report_audit(struct output *output)
{
    struct verdict verdict;

    judge_images(&output->parts, &verdict);
    print_findings(&verdict);

    enum exit_status status = verdict_status(&verdict);
    verdict_free(&verdict);
    return status;
}

static bool is_as_audited(const struct contents *contents, const struct stage *stage)
{
    const struct input *audited = &contents->file.input;
    struct input now;
    struct error ignored;
    bool is_same = input_open(stage->file, &now, &ignored) && now.size == audited->size &&
                   memcmp(now.bytes, audited->bytes, now.size) == 0;

    input_close(&now);
    return is_same;
}

static enum exit_status carry(struct output *output, const struct stage *stage)
{
    struct packing *packing = &output->packing;
    struct error error;

    wait_for_packing(packing);
    if (!packing->bytes)
        pack(output);

    bool added =
        (is_as_audited(&output->contents, stage) || fail(&error, "it changed during the link")) &&
        linked_add_section(stage->file, MANIFEST_SECTION, packing->bytes, packing->size, &error);
    return added ? STATUS_ACCEPTED : complain("cannot write %s: %s", stage->output, error.text);
}

enum exit_status output_audit(struct output *output, const struct stage *stage)
{
    struct contents *contents = &output->contents;
    bool is_readable = contents->findings.count == 0;
    enum exit_status status = STATUS_ACCEPTED;

    if (output->is_audited && is_readable)
        audit_image(&output->parts, contents);

    bool has_findings = contents->findings.count || foreign_interpreter(&contents->file);
    /* What a trusted script makes of a program is trusted with it, and `certify check` tells what
       that is. */
    if (has_findings && output->scripts.are_trusted && output->is_program)
        output->is_audited = false;
    if (output->is_audited && has_findings)
        status = report_audit(output);
    return status == STATUS_ACCEPTED && output->is_carried && is_readable ? carry(output, stage)
                                                                          : status;
}

void output_close(struct output *output)
{
    struct manifest *manifest = &output->contents.manifest;

    wait_for_packing(&output->packing);
    free(output->packing.bytes);
    FOR_EACH (input, manifest->inputs)
        input->object = (struct object){0};
    manifest->wrapped = (name_list){0};
    manifest->assignments = (assignment_list){0};
    contents_clear(&output->contents);
    ARRAY_FREE(output->parts.units);
    ARRAY_FREE(output->entries);
    scripts_free(&output->scripts);
}

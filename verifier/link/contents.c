/* Rebuilds a library's units from its manifest, and from the local toolchain's files. */
#include "verifier/link/contents.h"

#include "verifier/link/toolchain.h"

#include <stdarg.h>
#include <string.h>

struct toolchain_file {
    const char *name;
    struct input input;
    struct archive archive;
    bool *taken; /* for each member, or for the file itself: the linker loads none twice */
};

struct finder {
    struct toolchain *toolchain;
    ARRAY(struct toolchain_file) files;
};

bool contents_report(struct contents *contents, enum finding_kind kind, enum severity severity,
                     const char *format, ...)
{
    va_list arguments;

    FOR_EACH (finding, contents->findings) {
        if (finding->kind == kind && finding->severity == severity) {
            finding->repeats++;
            return false;
        }
    }
    va_start(arguments, format);
    *ARRAY_PUSH(contents->findings) =
        (struct image_finding){kind, severity, xvasprintf(format, arguments), 0};
    va_end(arguments);
    return false;
}

static struct toolchain_file *open_toolchain_file(struct finder *finder, const char *name)
{
    struct toolchain_file file = {.name = name};
    struct error ignored;

    FOR_EACH (known, finder->files)
        if (strcmp(known->name, name) == 0)
            return known;

    char *path = toolchain_path(finder->toolchain, name);
    if (path && input_open(path, &file.input, &ignored) && file.input.kind == INPUT_ARCHIVE)
        input_read_archive(&file.input, &file.archive, &ignored);
    free(path);
    file.taken = xcalloc(file.archive.members.count + 1, sizeof *file.taken);
    *ARRAY_PUSH(finder->files) = file;
    return &finder->files.items[finder->files.count - 1];
}

static bool take_if_identical(const struct input *file, bool *taken, struct manifest_input *input)
{
    struct error ignored;

    if (*taken || !file->backing || !input_read_object(file, &input->object, &ignored))
        return false;
    *taken = object_identity(&input->object) == input->identity;
    if (!*taken)
        object_free(&input->object);
    return *taken;
}

static bool find_in_toolchain(struct finder *finder, struct manifest_input *input)
{
    struct toolchain_file *file = open_toolchain_file(finder, input->path);
    uint32_t count = file->archive.members.count;
    bool found = !input->member && take_if_identical(&file->input, &file->taken[count], input);

    for (uint32_t i = 0; input->member && !found && i < count; i++) {
        const struct member *member = &file->archive.members.items[i];
        struct input opened;
        struct error ignored;

        if (strcmp(member->name, input->member) != 0 ||
            !input_open_member(&file->input, member, &opened, &ignored))
            continue;
        found = take_if_identical(&opened, &file->taken[i], input);
        input_close(&opened);
    }
    return found;
}

static bool find_toolchain_inputs(struct contents *contents, struct toolchain *toolchain)
{
    struct finder finder = {.toolchain = toolchain};
    bool found = true;

    FOR_EACH (input, contents->manifest.inputs)
        if (found && input->from_toolchain && !find_in_toolchain(&finder, input))
            found = contents_report(contents, FINDING_IMAGE_TOOLCHAIN, SEVERITY_UNPROVED,
                                    "the image's %s is the toolchain's: the one here differs",
                                    input->member ? input->member : input->path);
    FOR_EACH (file, finder.files) {
        archive_free(&file->archive);
        input_close(&file->input);
        free(file->taken);
    }
    ARRAY_FREE(finder.files);
    return found;
}

bool contents_read_image(struct contents *contents, const struct input *library)
{
    struct error error;

    if (linked_read(library, &contents->file, &error))
        return true;
    if (contents->file.unknown)
        return contents_report(contents, FINDING_IMAGE_LAYOUT, SEVERITY_UNPROVED,
                               "the loader runs only the checked code: %s", error.text);
    return contents_report(contents, FINDING_IMAGE_LAYOUT, SEVERITY_VIOLATED,
                           "the image is malformed: %s", error.text);
}

static bool read_manifest(struct contents *contents)
{
    size_t size = 0;
    const uint8_t *bytes = linked_find_section(&contents->file.input, MANIFEST_SECTION, &size);
    struct error error;

    switch (manifest_read(bytes, size, &contents->file, &contents->manifest, &error)) {
    case MANIFEST_READ:
        return true;
    case MANIFEST_STALE:
        return contents_report(contents, FINDING_IMAGE_BYTES, SEVERITY_VIOLATED,
                               "the image is not what its manifest describes: %s", error.text);
    case MANIFEST_TOO_NEW:
        return contents_report(contents, FINDING_IMAGE_MANIFEST, SEVERITY_UNPROVED,
                               "the image is what its manifest describes: %s", error.text);
    default:
        return contents_report(contents, FINDING_IMAGE_MANIFEST, SEVERITY_VIOLATED,
                               "the manifest cannot be read: %s", error.text);
    }
}

/* The file that a sha256 was taken of is not here, so only a `trust` without one can hold. */
static void decide_standing(const struct policy *policy, struct unit *unit)
{
    FOR_EACH (statement, policy->statements) {
        FOR_EACH (scope, statement->scopes) {
            if (statement->kind != STATEMENT_TRUST || !unit_matches(unit, scope->object.text))
                continue;
            if (!statement->sha256.text) {
                unit->standing = STANDING_TRUSTED;
                unit->trust = statement;
            } else if (!unit->remark) {
                unit->remark = xasprintf("the sha256 at %s:%u cannot be taken of a part of a "
                                         "linked file; trust %s itself",
                                         statement->place.file->path, statement->place.line,
                                         unit->within->path);
            }
        }
    }
}

static void add_unit(struct program *program, const struct contents *contents,
                     struct manifest_input *input)
{
    struct unit *unit = ARRAY_PUSH(program->units);
    const char *file = lbasename(input->path);

    *unit = (struct unit){.name = input->member
                                      ? xasprintf("%s(%s(%s))", contents->path, file, input->member)
                                      : xasprintf("%s(%s)", contents->path, file),
                          .path = xstrdup(input->path),
                          .member = input->member ? xstrdup(input->member) : NULL,
                          .within = contents,
                          .object = input->object,
                          .certificate_status = CERTIFICATE_ABSENT};
    input->object = (struct object){0};
    if (input->from_toolchain)
        unit->standing = STANDING_TOOLCHAIN;
    else
        decide_standing(program->policy, unit);
}

void contents_load(struct program *program, const struct input *library)
{
    struct unit *unit = &program->units.items[program->units.count - 1];
    size_t size;

    if (!linked_find_section(library, MANIFEST_SECTION, &size))
        return;

    struct contents *contents = unit->contents = xcalloc(1, sizeof *contents);
    contents->path = xstrdup(unit->path);
    if (!contents_read_image(contents, library) || !read_manifest(contents) ||
        !find_toolchain_inputs(contents, program->toolchain))
        return;

    /* From here on its units say what it defines. */
    unit->standing = STANDING_CHECKED;
    unit->object.symbols.count = 0;
    contents->units = (struct span){program->units.count, contents->manifest.inputs.count};
    FOR_EACH (input, contents->manifest.inputs)
        add_unit(program, contents, input);
    audit_image(program, contents);
}

void contents_clear(struct contents *contents)
{
    FOR_EACH (finding, contents->findings)
        free(finding->message);
    FOR_EACH (name, contents->exports)
        free(name->key);
    FOR_EACH (name, contents->imports)
        free(name->key);
    ARRAY_FREE(contents->findings);
    ARRAY_FREE(contents->exports);
    ARRAY_FREE(contents->imports);
    manifest_free(&contents->manifest);
    linked_free(&contents->file);
    free(contents->path);
}

void contents_free(struct contents *contents)
{
    if (contents)
        contents_clear(contents);
    free(contents);
}

/* Loading: from files to units, each with its standing. */
#include "verifier/link/program.h"

#include "verifier/base/heap.h"
#include "verifier/base/parallel.h"
#include "verifier/link/contents.h"
#include "verifier/link/foresight.h"
#include "verifier/link/needed.h"
#include "verifier/link/toolchain.h"

#include <sodium.h>
#include <string.h>
#include <strings.h>

enum {
    FILES_WORTH_THREADS = 64,
    UNITS_SLOW_TO_FREE = 64
};

static bool library_matches(const struct unit *unit, const char *glob)
{
    const struct contents *library = unit->within;
    char *own = unit->member ? xasprintf("%s(%s)", unit->path, unit->member) : NULL;
    bool matches = glob_matches_path(glob, library->path) ||
                   (library->file.soname && glob_matches_path(glob, library->file.soname)) ||
                   glob_matches_path(glob, unit->name) || (own && glob_matches_path(glob, own));

    free(own);
    return matches;
}

bool unit_matches(const struct unit *unit, const char *glob)
{
    if (glob_matches_path(glob, unit->path) || (unit->within && library_matches(unit, glob)) ||
        (unit->library.soname && glob_matches_path(glob, unit->library.soname)))
        return true;
    return unit->member &&
           (glob_matches_path(glob, unit->member) || glob_matches_path(glob, unit->name));
}

bool unit_has_code(const struct unit *unit)
{
    FOR_EACH (section, unit->object.sections)
        if (section->code && section->size)
            return true;
    return false;
}

bool unit_has_unchecked_code(const struct unit *unit)
{
    const struct code_finding *first = unit->interface.findings.items;

    /* The checker stops after such findings. */
    return unit->interface.findings.count &&
           (first->kind == FINDING_STALE_CERTIFICATE || first->kind == FINDING_UNCOVERED_CODE);
}

static const char *digest_of(struct source *source)
{
    unsigned char hash[crypto_hash_sha256_BYTES];

    if (!source->sha256[0]) {
        crypto_hash_sha256(hash, source->input.bytes, source->input.size);
        sodium_bin2hex(source->sha256, sizeof source->sha256, hash, sizeof hash);
    }
    return source->sha256;
}

bool source_is_thin_archive(const struct source *archive)
{
    return archive->input.kind == INPUT_ARCHIVE &&
           memcmp(archive->input.bytes, "!<thin>", strlen("!<thin>")) == 0;
}

/* A thin archive's own bytes say nothing of its members'. */
static bool pin_holds(const struct statement *trust, struct unit *unit, struct source *archive,
                      struct source *source)
{
    const char *pin = trust->sha256.text;
    bool whole = archive && !source_is_thin_archive(archive);

    if (!pin || (whole && strcasecmp(pin, digest_of(archive)) == 0) ||
        strcasecmp(pin, digest_of(source)) == 0)
        return true;
    free(unit->remark);
    unit->remark = xasprintf("%s:%u trusts other contents; the sha256 of %s is %s",
                             trust->place.file->path, trust->place.line,
                             whole ? unit->path : unit->name, digest_of(whole ? archive : source));
    return false;
}

static const struct statement *find_trust(const struct policy *policy, struct unit *unit,
                                          struct source *archive, struct source *source)
{
    FOR_EACH (statement, policy->statements)
        if (statement->kind == STATEMENT_TRUST)
            FOR_EACH (scope, statement->scopes)
                if (unit_matches(unit, scope->object.text) &&
                    pin_holds(statement, unit, archive, source))
                    return statement;
    return NULL;
}

bool unit_wants_check(const struct program *program, const struct unit *unit)
{
    return unit->kind == UNIT_OBJECT &&
           (unit->standing == STANDING_CHECKED ||
            (unit->standing == STANDING_TRUSTED && program->options.kind == LINK_FILES));
}

bool unit_read_object(struct unit *unit, const struct input *input, struct error *error)
{
    return input_read_object(input, &unit->object, error);
}

static bool read_library(struct unit *unit, const struct input *input, struct error *error)
{
    if (!input_read_library(input, &unit->library, error))
        return false;
    unit->object.symbols.items = unit->library.symbols.items;
    unit->object.symbols.count = unit->library.symbols.count;
    return true;
}

static bool fail_in(struct error *error, const char *name)
{
    struct error cause = *error;

    return fail(error, "%s: %s", name, cause.text);
}

bool program_add(struct program *program, struct source *archive, struct source *source,
                 struct error *error)
{
    if (!archive && take_foreseen(program, source))
        return true;

    struct unit *unit = ARRAY_PUSH(program->units);
    *unit = (struct unit){.name = archive ? xasprintf("%s(%s)", archive->name, source->name)
                                          : xstrdup(source->name),
                          .path = xstrdup(archive ? archive->name : source->name),
                          .member = archive ? xstrdup(source->name) : NULL,
                          .kind = source->input.kind == INPUT_OBJECT  ? UNIT_OBJECT
                                  : source->input.kind == INPUT_OTHER ? UNIT_SCRIPT
                                                                      : UNIT_LIBRARY,
                          .certificate_status = CERTIFICATE_ABSENT};
    if (source->input.kind == INPUT_SHARED_LIBRARY && !read_library(unit, &source->input, error))
        return fail_in(error, unit->name);

    if (source->status ? toolchain_owns_file(program->toolchain, unit->path, source->status)
                       : toolchain_owns(program->toolchain, unit->path))
        unit->standing = STANDING_TOOLCHAIN;
    else if ((unit->trust = find_trust(program->policy, unit, archive, source)))
        unit->standing = STANDING_TRUSTED;
    else
        unit->standing = unit->kind == UNIT_OBJECT ? STANDING_CHECKED : STANDING_REFUSED;

    if (program->sealing && unit->trust && !unit->trust->sha256.text)
        crypto_hash_sha256(unit->sha256, source->input.bytes, source->input.size);
    if (unit_wants_check(program, unit))
        unit->file = input_share(&source->input);
    else if (unit->kind == UNIT_OBJECT)
        return unit_read_object(unit, &source->input, error) || fail_in(error, unit->name);
    else if (unit->kind == UNIT_LIBRARY && unit->standing == STANDING_REFUSED)
        contents_load(program, &source->input);
    return true;
}

bool source_open(struct source *source, const char *path, struct error *error)
{
    *source = (struct source){.name = path};
    return input_open(path, &source->input, error) || fail_in(error, path);
}

bool source_read_archive(const struct source *source, struct archive *archive, struct error *error)
{
    return input_read_archive(&source->input, archive, error) || fail_in(error, source->name);
}

bool program_add_member(struct program *program, struct source *archive,
                        const struct member *member, struct error *error)
{
    struct source source = {.name = member->name};
    bool added;

    if (!input_open_member(&archive->input, member, &source.input, error))
        added = fail_in(error, archive->name);
    else if (source.input.kind != INPUT_OBJECT)
        added = fail(error, "%s(%s): not an object file", archive->name, member->name);
    else
        added = program_add(program, archive, &source, error);
    input_close(&source.input);
    return added;
}

static bool add_archive(struct program *program, struct source *source, struct error *error)
{
    struct archive archive = {0};
    bool added = source_read_archive(source, &archive, error);

    FOR_EACH (member, archive.members)
        added = added && program_add_member(program, source, member, error);
    archive_free(&archive);
    return added;
}

bool program_add_source(struct program *program, struct source *source, struct error *error)
{
    bool added;

    if (source->input.kind == INPUT_ARCHIVE)
        added = add_archive(program, source, error);
    else if (source->input.kind == INPUT_OTHER)
        added = fail(error, "%s: %s", source->name,
                     source->input.size ? "not an ELF object or an archive" : "the file is empty");
    else
        added = program_add(program, NULL, source, error);
    input_close(&source->input);
    return added;
}

bool program_add_file(struct program *program, const char *path, struct error *error)
{
    struct source source;

    return source_open(&source, path, error) && program_add_source(program, &source, error);
}

struct named_file {
    struct source source;
    struct span units;
    char *problem;
};

struct opening {
    struct tasks tasks;
    struct named_file *files;
};

static void *open_files(void *argument)
{
    struct opening *opening = argument;
    struct error error;

    for (uint32_t i; tasks_take(&opening->tasks, &i);) {
        struct named_file *file = &opening->files[i];

        if (source_open(&file->source, file->source.name, &error))
            heap_expect(file->source.input.size);
        else
            file->problem = xstrdup(error.text);
    }
    return NULL;
}

/* The caller frees it. */
static char *first_problem(const struct program *program, struct named_file *file)
{
    for (uint32_t i = 0; i < file->units.count; i++) {
        const char *problem = program->units.items[file->units.first + i].load_error;

        if (problem) {
            free(file->problem);
            return xstrdup(problem);
        }
    }
    return file->problem;
}

void program_load_files(struct program *program, char *const *paths, unsigned jobs,
                        problem_list *problems)
{
    uint32_t count = countargv(paths);
    struct named_file *files = xcalloc(count, sizeof *files);
    struct opening opening = {{.count = count}, files};
    struct error error;

    for (uint32_t i = 0; i < count; i++)
        files[i].source.name = paths[i];
    run_workers(&opening.tasks, count < FILES_WORTH_THREADS ? 1 : jobs, open_files, &opening);
    for (struct named_file *file = files; file < files + count; file++) {
        file->units.first = program->units.count;
        if (!file->problem && !program_add_source(program, &file->source, &error))
            file->problem = xstrdup(error.text);
        file->units.count = program->units.count - file->units.first;
    }
    program_load(program, jobs, &error);
    for (uint32_t i = 0; i < count; i++) {
        char *problem = first_problem(program, &files[i]);

        if (problem)
            *ARRAY_PUSH(*problems) = problem;
    }
    if (problems->count == 0 && !program_add_needed(program, NULL, &error))
        *ARRAY_PUSH(*problems) = xstrdup(error.text);
    free(files);
}

void unit_drop(struct unit *unit)
{
    if (unit->kind == UNIT_LIBRARY)
        library_free(&unit->library);
    else
        object_free(&unit->object);
    unit->object = (struct object){0};
    unit->standing = STANDING_UNUSED;
}

void program_free(struct program *program)
{
    FOR_EACH (unit, program->units) {
        free(unit->name);
        free(unit->path);
        free(unit->member);
        free(unit->thin_path);
        free(unit->remark);
        free(unit->unvouched);
        free(unit->load_error);
        input_close(&unit->file);
        ARRAY_FREE(unit->link_open);
        if (!unit->entry) {
            interface_free(&unit->interface);
            certificate_free(&unit->certificate);
        }
        unit_drop(unit);
        free(unit->entry);
        contents_free(unit->contents);
    }
    ARRAY_FREE(program->units);
}

void program_abandon(struct program *program)
{
    static struct unit *volatile reachable __attribute__((unused)); /* for leak checkers */

    if (program->units.count < UNITS_SLOW_TO_FREE || reachable)
        program_free(program);
    else
        reachable = program->units.items;
}

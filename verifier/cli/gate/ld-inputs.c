#include "verifier/cli/gate/ld-inputs.h"

#include "verifier/cli/gate/ld-lto.h"
#include "verifier/cli/gate/ld-trace.h"
#include "verifier/cli/ld-plugin/record.h"
#include "verifier/link/contents.h"
#include "verifier/link/merged.h"
#include "verifier/link/script.h"
#include "verifier/link/toolchain.h"

#include <string.h>
#include <unistd.h>

/* A file that ld read. It is opened once, however many of its members were loaded. */
struct file {
    char *path;
    struct source source;
    struct archive archive;
    bool listed;           /* `archive` has been read */
    bool loaded;           /* as a unit */
    struct file *thin;     /* the thin archive that names it, or NULL */
    uint32_t first_member; /* of that archive's, which is in this file */
    uint32_t raw_uses;     /* how often it is still to be loaded as raw data */
    bool lists_symbols;
};

struct loader {
    struct program *program;
    const struct ld_command *command;
    htab_t files;
    ARRAY(struct file *) read; /* in ld's order, whether loaded or not */
    struct error *error;
};

static hashval_t hash_file(const void *file)
{
    return htab_hash_string(((const struct file *)file)->path);
}

static int file_has_path(const void *file, const void *path)
{
    return strcmp(((const struct file *)file)->path, path) == 0;
}

static void free_file(void *entry)
{
    struct file *file = entry;

    archive_free(&file->archive);
    input_close(&file->source.input);
    free(file->path);
    free(file);
}

static struct file *file_named(struct loader *loader, const char *path)
{
    void **slot = htab_find_slot_with_hash(loader->files, path, htab_hash_string(path), INSERT);

    if (!*slot) {
        struct file *file = *slot = xcalloc(1, sizeof *file);
        file->path = xstrdup(path);
    }
    return *slot;
}

static bool open_file(struct loader *loader, struct file *file)
{
    return file->source.input.backing || source_open(&file->source, file->path, loader->error);
}

static bool list_members(struct loader *loader, struct file *file)
{
    file->listed =
        file->listed || source_read_archive(&file->source, &file->archive, loader->error);
    return file->listed;
}

/* ld knows the members of a thin archive by their own paths. */
static bool note_file(struct loader *loader, const char *path)
{
    struct file *file = file_named(loader, path);

    *ARRAY_PUSH(loader->read) = file;
    file->lists_symbols = names_same_file(&loader->command->symbol_lists, path);
    if (file->lists_symbols || file->listed || names_same_file(&loader->command->raw_files, path))
        return true;
    if (!open_file(loader, file))
        return false;
    if (!source_is_thin_archive(&file->source) || loader->command->linker->trace_prefix)
        return true;
    if (!list_members(loader, file))
        return false;
    for (uint32_t i = file->archive.members.count; i-- > 0;) {
        struct file *holder = file_named(loader, file->archive.members.items[i].path);

        holder->thin = file;
        holder->first_member = i;
    }
    return true;
}

static void unescape(char *path)
{
    for (const char *from = path; (*path = *from); path++, from++)
        if ((from[0] == '\\' && (from[1] == ' ' || from[1] == '#')) ||
            (from[0] == '$' && from[1] == '$'))
            *path = *++from;
}

/* After the rule, each file has a line "PATH:". A linker that tidies its paths may spoil one that
   passes through a symbolic link. */
static bool note_dependencies(struct loader *loader, const char *rule)
{
    const struct linker *linker = loader->command->linker;
    bool noted = true;

    for (const char *at = strstr(rule, "\n\n"), *end; noted && at && (end = strstr(at, ":\n"));
         at = end + 1) {
        at += strspn(at, "\n");
        char *path = xstrndup(at, end - at);
        if (linker->escapes_paths)
            unescape(path);
        noted = lto_made(loader->command->lto, path) ||
                (linker->trace_prefix && access(path, F_OK) != 0) || note_file(loader, path);
        free(path);
    }
    return noted;
}

static int compare_offset(const void *offset, const void *member)
{
    uint64_t wanted = *(const uint64_t *)offset, own = ((const struct member *)member)->offset;

    return (wanted > own) - (wanted < own);
}

static bool load_member(struct loader *loader, struct file *file, const struct load_record *record)
{
    if (!list_members(loader, file))
        return false;

    const struct member *member =
        bsearch(&record->offset, file->archive.members.items, file->archive.members.count,
                sizeof *member, compare_offset);
    return member ? program_add_member(loader->program, &file->source, member, loader->error)
                  : fail(loader->error, "%s: the linker loaded a member that is not there",
                         file->path);
}

/* What is neither ELF nor an archive, ld takes for a script. */
static bool load_script(struct loader *loader, struct file *file)
{
    const struct input *input = &file->source.input;

    if (file->loaded || !input->backing || input->kind != INPUT_OTHER ||
        script_only_names_inputs((const char *)input->bytes, input->size))
        return true;
    file->loaded = true;
    return program_add(loader->program, NULL, &file->source, loader->error);
}

static bool load_thin_member(struct loader *loader, struct file *file, const struct member *member)
{
    struct program *program = loader->program;

    if (!program_add_member(program, &file->thin->source, member, loader->error))
        return false;
    program->units.items[program->units.count - 1].thin_path = xstrdup(file->path);
    return true;
}

static bool load(struct loader *loader, struct file *file, const struct load_record *record)
{
    if (file->raw_uses) {
        file->raw_uses--;
        return true;
    }
    if (lto_compiled(loader->command->lto, file->path, record->offset))
        return true;
    for (uint32_t i = file->first_member; file->thin && i < file->thin->archive.members.count;
         i++) {
        const struct member *member = &file->thin->archive.members.items[i];

        if (member->offset == record->offset && strcmp(member->path, file->path) == 0)
            return load_thin_member(loader, file, member);
    }
    if (!open_file(loader, file))
        return false;
    /* ld first offers a whole archive, to learn what it is. */
    if (file->source.input.kind == INPUT_ARCHIVE)
        return record->offset == 0 || load_member(loader, file, record);
    if (file->source.input.kind == INPUT_OTHER)
        return load_script(loader, file);
    if (file->source.input.kind == INPUT_EXECUTABLE)
        return fail(loader->error, "%s: a program cannot be an input", file->path);
    if (file->source.input.kind == INPUT_SHARED_LIBRARY && file->loaded)
        return true;
    file->loaded = true;
    return program_add(loader->program, NULL, &file->source, loader->error);
}

/* Yields the path, or NULL after the last record. */
static const char *next_record(const struct text *loads, size_t *at, struct load_record *record)
{
    if (loads->size - *at < sizeof *record)
        return NULL;
    const char *path = loads->bytes + *at + sizeof *record;
    memcpy(record, loads->bytes + *at, sizeof *record);
    *at += sizeof *record + record->path_size;
    return *at <= loads->size ? path : NULL;
}

static bool load_if_library(struct loader *loader, struct file *file, const char *needed)
{
    if (file->loaded || !file->source.input.backing || file->source.input.foreign ||
        file->source.input.kind != INPUT_SHARED_LIBRARY ||
        strcmp(lbasename(file->path), lbasename(needed)) != 0)
        return true;
    file->loaded = true;
    return program_add(loader->program, NULL, &file->source, loader->error);
}

/* `folders` has colons between them. */
static bool search_folders(struct loader *loader, const char *folders, const struct contents *user,
                           const char *needed)
{
    char *list = xstrdup(folders ? folders : ""), *rest = list;
    bool loaded = true;

    for (char *folder; loaded && !program_has_library(loader->program, needed) &&
                       (folder = strsep(&rest, ":"));) {
        char *path = library_candidate(user, folder, needed);
        struct file *file = file_named(loader, path);

        if (*folder && access(path, R_OK) == 0)
            loaded = open_file(loader, file) && load_if_library(loader, file, needed);
        free(path);
    }
    free(list);
    return loaded;
}

/* ld.bfd tries files of that name until one suits it. The others do not look, so the gate does. */
static bool load_dependency(struct loader *loader, const struct contents *library,
                            const char *needed)
{
    struct program *program = loader->program;
    bool loaded = true;

    for (uint32_t i = loader->read.count;
         loaded && i-- > 0 && !program_has_library(program, needed);)
        loaded = load_if_library(loader, loader->read.items[i], needed);
    if (!loader->command->linker->trace_prefix || toolchain_provides(program->toolchain, needed))
        return loaded;

    FOR_EACH (folder, loader->command->folders)
        loaded = loaded && search_folders(loader, *folder, library, needed);
    loaded = loaded && search_folders(loader, getenv("LD_LIBRARY_PATH"), library, needed) &&
             search_folders(loader, library->file.run_path, library, needed);
    return loaded;
}

/* ld reads the libraries that others need, but does not offer them to its plugin. */
static bool load_dependencies(struct loader *loader)
{
    struct program *program = loader->program;

    for (uint32_t i = 0; i < program->units.count; i++) {
        const struct contents *library = program->units.items[i].contents;

        if (library && unit_is_checked_library(&program->units.items[i]))
            FOR_EACH (needed, library->file.needed)
                if (!program_has_library(program, *needed) &&
                    !load_dependency(loader, library, *needed))
                    return false;
    }
    return true;
}

static bool has_common_symbols(const struct program *program)
{
    FOR_EACH (unit, program->units)
        FOR_EACH (symbol, unit->object.symbols)
            if (symbol->section == SECTION_COMMON && unit->standing != STANDING_TOOLCHAIN &&
                !unit->within)
                return true;
    return false;
}

/* ld also offers its plugin the members that it only searches for a common symbol's definition.
   Its trace leaves those out; where two members share a name, both stay. */
static bool drop_searched_members(struct program *program, const struct ld_command *command,
                                  struct error *error)
{
    struct text trace = {0};
    const char *last = NULL;
    bool traced = true;

    if (command->linker->trace_prefix || !has_common_symbols(program))
        return true;
    FOR_EACH (unit, program->units) {
        if (!unit->member || unit->standing == STANDING_TOOLCHAIN || unit->within)
            continue;
        if (!trace.bytes)
            traced = trace_link(command->program, command->arguments.items,
                                command->arguments.count, &trace, error);
        if (!traced)
            break;
        /* The trace is in the units' order, so each is likely to follow the last. */
        const char *name = lbasename(unit->member), *found = last ? strstr(last, name) : NULL;
        if (found || (found = strstr(trace.bytes, name)))
            last = found;
        else
            unit_drop(unit);
    }
    free(trace.bytes);
    return traced;
}

bool load_linked_inputs(struct program *program, const struct ld_command *command,
                        const struct stage *stage, struct error *error)
{
    struct loader loader = {program, command, htab_create(0, hash_file, file_has_path, free_file),
                            .error = error};
    struct load_record record;
    const char *path;

    FOR_EACH (name, command->raw_files)
        file_named(&loader, *name)->raw_uses++;

    bool loaded = note_dependencies(&loader, stage->dependencies.bytes);
    if (loaded && command->linker->trace_prefix)
        loaded = load_traced_inputs(program, command, stage, error);
    else if (loaded && stage->linked && loader.read.count == 0)
        loaded = fail(error, "%s did not say which files it read", command->program);
    for (size_t at = 0; loaded && (path = next_record(&stage->loads, &at, &record));)
        loaded = load(&loader, file_named(&loader, path), &record);
    FOR_EACH (file, loader.read)
        loaded = loaded && ((*file)->lists_symbols || load_script(&loader, *file));
    loaded = loaded && lto_add_units(command->lto, program, error) && load_dependencies(&loader);
    ARRAY_FREE(loader.read);
    htab_delete(loader.files);
    return loaded && program_load(program, 0, error) &&
           lto_is_not_deferred(command, program, error) &&
           (!stage->linked || drop_searched_members(program, command, error));
}

bool named_objects_load(struct program *program, const struct ld_command *command,
                        struct error *error)
{
    bool loaded = true;

    FOR_EACH (path, command->files) {
        struct source source;
        struct error unopened;
        if (!loaded || !source_open(&source, *path, &unopened))
            continue;
        if (source.input.kind == INPUT_OBJECT && command->raw_files.count == 0)
            loaded = program_add(program, NULL, &source, error);
        input_close(&source.input);
    }
    return loaded && program_load(program, 0, error);
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* A time still to come is from another machine's clock. */
static bool changed_since(const char *path, struct timespec start)
{
    struct stat status;
    struct timespec now;

    return stat(path, &status) != 0 ||
           (clock_gettime(CLOCK_REALTIME, &now) == 0 && is_before(start, status.st_ctim) &&
            !is_before(now, status.st_ctim));
}

bool inputs_unchanged(const struct program *program, const struct ld_command *command,
                      const struct stage *stage, struct error *error)
{
    struct load_record record;
    struct stat now;
    const char *path;

    FOR_EACH (unit, program->units)
        if (command->linker->trace_prefix && !unit->within && !unit_is_merged(unit) &&
            unit->standing != STANDING_TOOLCHAIN && changed_since(unit->path, stage->started))
            return fail(error, "%s changed during the link", unit->path);
    for (size_t at = 0; (path = next_record(&stage->loads, &at, &record));)
        if (stat(path, &now) != 0 || now.st_dev != record.file.st_dev ||
            now.st_ino != record.file.st_ino || now.st_size != record.file.st_size ||
            memcmp(&now.st_ctim, &record.file.st_ctim, sizeof now.st_ctim) != 0)
            return fail(error, "%s changed during the link", path);
    return true;
}

/* A trace does not tell an archive's namesakes apart, so the output's bytes do. A wrong choice can
   only make the audit fail. */
#include "verifier/cli/gate/ld-trace.h"

#include "verifier/cli/gate/ld-lto.h"
#include "verifier/cli/gate/ld-place.h"

#include <stdio.h>
#include <sys/stat.h>

#define REMOVED_SECTION "removing unused section "

struct traced_file {
    struct source source;
    struct archive archive;
};

/* What a line of the trace can mean. */
struct traced {
    char *label;
    struct traced_file *file;
    ARRAY(const struct member *) members; /* none for the file itself */
    ARRAY(const struct map_row *) rows;
    uint32_t lines, loads;
    bool has_removed_sections;
};

struct tracer {
    struct program *program;
    const struct ld_command *command;
    const struct stage *stage;
    htab_t labels;
    ARRAY(struct traced_file *) files;
    ARRAY(struct traced *) lines;
    struct link_map map;
    struct linked_file output;
    bool has_tried_output, has_output;
    struct error *error;
};

static hashval_t hash_traced(const void *traced)
{
    return htab_hash_string(((const struct traced *)traced)->label);
}

static int has_label(const void *traced, const void *label)
{
    return strcmp(((const struct traced *)traced)->label, label) == 0;
}

static void free_traced(void *entry)
{
    struct traced *traced = entry;

    free(traced->label);
    ARRAY_FREE(traced->members);
    ARRAY_FREE(traced->rows);
    free(traced);
}

static struct traced *find_label(const struct tracer *tracer, const char *label)
{
    return htab_find_with_hash(tracer->labels, label, htab_hash_string(label));
}

/* Takes the label over. */
static struct traced *add_label(struct tracer *tracer, char *label, struct traced_file *file)
{
    void **slot = htab_find_slot_with_hash(tracer->labels, label, htab_hash_string(label), INSERT);

    if (*slot)
        free(label);
    else
        *slot = xmemdup(&(struct traced){.label = label, .file = file}, sizeof(struct traced),
                        sizeof(struct traced));
    return *slot;
}

static void add_member(struct tracer *tracer, struct traced_file *file, char *label,
                       const struct member *member)
{
    struct traced *traced = add_label(tracer, label, file);

    *ARRAY_PUSH(traced->members) = member;
}

/* Each linker spells the path of a thin archive's member in its own way. */
static char *thin_label(const char *archive, const char *path)
{
    char *real = lrealpath(path), *label = concat(archive, "\n", real, NULL);

    free(real);
    return label;
}

static void add_members(struct tracer *tracer, struct traced_file *file)
{
    const char *archive = file->source.name;

    FOR_EACH (member, file->archive.members) {
        if (!member->path || member->offset)
            add_member(tracer, file, concat(archive, "(", member->name, ")", NULL), member);
        if (member->path && member->offset)
            add_member(tracer, file, concat(member->path, "(", member->name, ")", NULL), member);
        else if (member->path)
            add_member(tracer, file, thin_label(archive, member->path), member);
    }
}

static struct traced *find_thin_member(const struct tracer *tracer, const char *archive,
                                       const char *path)
{
    char *label = thin_label(archive, path);
    struct traced *traced = find_label(tracer, label);

    free(label);
    return traced;
}

/* If the label is "ARCHIVE(PATH)", where `archive` is thin, it is added. */
static void add_thin_member(struct tracer *tracer, const char *label, const char *archive)
{
    const struct traced *whole = find_label(tracer, archive);
    const char *rest = label + strlen(archive);

    if (!whole || !*rest || !source_is_thin_archive(&whole->file->source))
        return;

    /* lld's path starts from the archive's folder, and the others' from here. */
    char *path = xasprintf("%.*s%.*s", (int)(lbasename(archive) - archive), archive,
                           (int)strlen(rest + 1) - 1, rest + 1);
    const struct traced *known = find_thin_member(tracer, archive, path);
    known =
        known ? known : find_thin_member(tracer, archive, path + (lbasename(archive) - archive));
    if (known)
        add_member(tracer, whole->file, xstrdup(label), known->members.items[0]);
    free(path);
}

/* It does no harm if there is no such file. */
static bool open_traced(struct tracer *tracer, const char *path)
{
    struct stat status;

    if (find_label(tracer, path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;

    struct traced_file *file = *ARRAY_PUSH(tracer->files) = xcalloc(1, sizeof *file);
    path = add_label(tracer, xstrdup(path), file)->label;
    if (!source_open(&file->source, path, tracer->error))
        return false;
    if (file->source.input.kind != INPUT_ARCHIVE ||
        names_same_file(&tracer->command->raw_files, path))
        return true;
    if (!source_read_archive(&file->source, &file->archive, tracer->error))
        return false;
    add_members(tracer, file);
    return true;
}

/* The label is "FILE" or "FILE(MEMBER)". `traced` is NULL if it is neither. */
static bool read_label(struct tracer *tracer, const char *label, struct traced **traced)
{
    for (const char *end = label; !(*traced = find_label(tracer, label)) && *end;) {
        end = strchrnul(end + 1, '(');
        char *path = xstrndup(label, end - label);
        bool opened = open_traced(tracer, path);

        if (opened)
            add_thin_member(tracer, label, path);
        free(path);
        if (!opened)
            return false;
    }
    return true;
}

static bool note_removed_section(struct tracer *tracer, const char *line)
{
    if (strncmp(line, REMOVED_SECTION, strlen(REMOVED_SECTION)) != 0)
        return false;

    char *label = xstrdup(line + strlen(REMOVED_SECTION));
    struct traced *traced = split_section_label(label) ? find_label(tracer, label) : NULL;
    if (traced)
        traced->has_removed_sections = true;
    free(label);
    return true;
}

static bool read_line(struct tracer *tracer, const char *line)
{
    const struct ld_command *command = tracer->command;
    const char *prefix = command->linker->trace_prefix;
    struct traced *traced = NULL;
    bool is_wanted = true;

    if (command->linker->traces_unused && note_removed_section(tracer, line))
        is_wanted = command->prints_removed_sections;
    else if (strncmp(line, prefix, strlen(prefix)) == 0 &&
             !read_label(tracer, line + strlen(prefix), &traced))
        return false;
    if (traced) {
        *ARRAY_PUSH(tracer->lines) = traced;
        traced->lines++;
        is_wanted = command->prints_trace;
    }
    if (is_wanted)
        puts(line);
    return true;
}

/* mold traces nothing in a partial link. */
static bool read_row(struct tracer *tracer, const struct map_row *row)
{
    struct traced *traced;

    if (lto_made(tracer->command->lto, row->file))
        return true;
    if (!read_label(tracer, row->file, &traced))
        return false;
    if (!traced)
        return true;
    *ARRAY_PUSH(traced->rows) = row;
    if (!traced->lines)
        do
            *ARRAY_PUSH(tracer->lines) = traced;
        while (++traced->lines < traced->members.count);
    return true;
}

static const struct linked_file *output_of(struct tracer *tracer)
{
    struct input input;
    struct error ignored;

    if (!tracer->has_tried_output && input_open(tracer->stage->file, &input, &ignored)) {
        tracer->has_output = linked_read(&input, &tracer->output, &ignored);
        input_close(&input);
    }
    tracer->has_tried_output = true;
    return tracer->has_output ? &tracer->output : NULL;
}

struct namesake {
    struct object object;
    bool *taken; /* for each section */
    bool chosen;
};

static uint32_t commons_likeness(const struct link_map *map, const struct map_row *row,
                                 const struct object *object)
{
    FOR_EACH (symbol, object->symbols)
        if (symbol->section == SECTION_COMMON && row->symbol_count &&
            strcmp(symbol->name, map->symbols.items[row->first_symbol].name) == 0)
            return 1;
    return 0;
}

/* The namesake that the row is most like, or NULL. Of equals, one that is chosen already. */
static struct namesake *owner_of(struct tracer *tracer, const struct map_row *row,
                                 struct namesake *all, uint32_t count)
{
    struct namesake *owner = NULL;
    uint32_t best = 0, section = NO_INDEX;

    for (struct namesake *namesake = all; namesake < all + count; namesake++) {
        const struct object *object = &namesake->object;

        for (uint32_t i = 0; i < object->sections.count; i++) {
            uint32_t likeness = 0;

            if (row_holds_commons(row) && i == 0)
                likeness = commons_likeness(&tracer->map, row, object);
            else if (!namesake->taken[i] &&
                     strcmp(object->sections.items[i].name, row->section) == 0)
                likeness = row_likeness(&tracer->map, row, output_of(tracer), object, i);
            if (likeness && 2 * likeness + namesake->chosen > best) {
                best = 2 * likeness + namesake->chosen;
                owner = namesake;
                section = i;
            }
        }
    }
    if (owner && !row_holds_commons(row))
        owner->taken[section] = true;
    return owner;
}

/* Leaves only the members that have something in the output. */
static void settle_namesakes(struct tracer *tracer, struct traced *traced)
{
    uint32_t count = traced->members.count;
    const struct member **members = traced->members.items;
    struct namesake *all = xcalloc(count, sizeof *all), *owner;

    for (uint32_t i = 0; i < count; i++) {
        struct input input = {0};
        struct error ignored;

        if (!input_open_member(&traced->file->source.input, members[i], &input, &ignored) ||
            !input_read_object(&input, &all[i].object, &ignored))
            all[i].object = (struct object){0};
        input_close(&input);
        all[i].taken = xcalloc(all[i].object.sections.count + 1, sizeof *all[i].taken);
    }
    FOR_EACH (row, traced->rows)
        if (((*row)->stretch.size || (*row)->symbol_count) &&
            (owner = owner_of(tracer, *row, all, count)))
            owner->chosen = true;
    traced->members.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (all[i].chosen)
            members[traced->members.count++] = members[i];
        object_free(&all[i].object);
        free(all[i].taken);
    }
    free(all);
}

static bool load_file(struct tracer *tracer, struct traced *traced)
{
    struct source *source = &traced->file->source;
    enum input_kind kind = source->input.kind;

    if (kind == INPUT_OTHER || kind == INPUT_ARCHIVE ||
        (kind == INPUT_SHARED_LIBRARY && traced->loads++) ||
        names_same_file(&tracer->command->raw_files, source->name))
        return true;
    if (kind == INPUT_EXECUTABLE)
        return fail(tracer->error, "%s: a program cannot be an input", source->name);
    return program_add(tracer->program, NULL, source, tracer->error);
}

static bool load_line(struct tracer *tracer, struct traced *traced)
{
    struct program *program = tracer->program;
    bool traces_unused = tracer->command->linker->traces_unused;

    if (traces_unused && traced->file->source.input.kind != INPUT_SHARED_LIBRARY &&
        !traced->rows.count && !traced->has_removed_sections)
        return true;
    if (traced->label == traced->file->source.name)
        return load_file(tracer, traced);
    if (!traced->loads && traced->members.count > 1 &&
        (traces_unused || traced->lines < traced->members.count))
        settle_namesakes(tracer, traced);
    if (traced->loads++ >= traced->members.count && (traces_unused || !traced->members.count))
        return true;

    const struct member *member =
        traced->members.items[(traced->loads - 1) % traced->members.count];
    if (!program_add_member(program, &traced->file->source, member, tracer->error))
        return false;
    if (member->path)
        program->units.items[program->units.count - 1].thin_path = xstrdup(traced->label);
    return true;
}

bool load_traced_inputs(struct program *program, const struct ld_command *command,
                        const struct stage *stage, struct error *error)
{
    struct tracer tracer = {program, command, stage,
                            htab_create(0, hash_traced, has_label, free_traced), .error = error};
    char *text = xstrdup(stage->printed.bytes);
    bool loaded = true;

    for (char *rest = text, *line; loaded && (line = strsep(&rest, "\n")) && (rest || *line);)
        loaded = read_line(&tracer, line);
    link_map_read(&tracer.map, command->linker, stage->map.bytes);
    FOR_EACH (row, tracer.map.rows)
        loaded = loaded && read_row(&tracer, row);
    FOR_EACH (line, tracer.lines)
        loaded = loaded && load_line(&tracer, *line);

    FOR_EACH (file, tracer.files) {
        archive_free(&(*file)->archive);
        input_close(&(*file)->source.input);
        free(*file);
    }
    ARRAY_FREE(tracer.files);
    ARRAY_FREE(tracer.lines);
    htab_delete(tracer.labels);
    link_map_free(&tracer.map);
    linked_free(&tracer.output);
    free(text);
    return loaded;
}

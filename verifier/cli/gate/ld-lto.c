#include "verifier/cli/gate/ld-lto.h"

#include "config.h"
#include "verifier/cli/gate/lto-shim.h"
#include "verifier/cli/gate/lto-sources.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct lto_product {
    const char *path;
    uint32_t source;
    struct input code;
};

struct lto {
    int line_file, record_file;
    struct input record; /* owns the names */
    name_list labels;
    ARRAY(struct lto_product) products;
    htab_t names; /* the labels, and the products' paths */
    struct lto_sources sources;
    uint32_t first_unit;
    enum exit_status failure;
};

/* The first option names the program to run, and others would be that program's. */
static bool is_passed_on(const char *option)
{
    static const char *const starts[] = {"-fresolution=", "-pass-through=", "-linker-output-"};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(option, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static void add_argument(struct ld_command *command, char *argument)
{
    *ARRAY_PUSH(command->arguments) = *ARRAY_PUSH(command->texts) = argument;
}

bool lto_open(struct ld_command *command, char **argv, struct error *error)
{
    if (!command->offers_lto || command->linker->lacks_plugins)
        return true;

    struct lto *lto = command->lto = xcalloc(1, sizeof *lto);
    lto->line_file = memfd_create("certify-lto", 0);
    lto->record_file = memfd_create("certify-lto", 0);

    FILE *line = lto->record_file < 0 ? NULL : fdopen(dup(lto->line_file), "w");
    bool written = line && writeargv((command->expanded ? command->expanded : argv) + 1, line) == 0;
    if (!line || fclose(line) != 0 || !written)
        return fail(error, "cannot make a file in memory: %s", strerror(errno));

    char *shim = installed_path(LIBRARY_FROM_BIN, SHIM_NAME);
    add_argument(command, xstrdup("--plugin=" CERTIFY_LTO_PLUGIN));
    add_argument(command, concat("--plugin-opt=", shim, NULL));
    add_argument(command,
                 xasprintf("--plugin-opt=" SHIM_OPTION "%d,%d", lto->line_file, lto->record_file));
    FOR_EACH (option, command->plugin_options)
        if (is_passed_on(*option))
            add_argument(command, concat("--plugin-opt=", *option, NULL));
    free(shim);
    return true;
}

static void forget_record(struct lto *lto)
{
    FOR_EACH (product, lto->products)
        input_close(&product->code);
    ARRAY_FREE(lto->products);
    ARRAY_FREE(lto->labels);
    if (lto->names)
        htab_delete(lto->names);
    lto->names = NULL;
    input_close(&lto->record);
}

void lto_close(struct lto *lto)
{
    if (!lto)
        return;
    forget_record(lto);
    lto_sources_free(&lto->sources);
    close(lto->line_file);
    close(lto->record_file);
    free(lto);
}

static void take_record(struct lto *lto, const struct lto_record *record, const char *name)
{
    *htab_find_slot(lto->names, name, INSERT) = (void *)name;
    if (record->kind == RECORD_SOURCE) {
        *ARRAY_PUSH(lto->labels) = name;
    } else if (record->kind == RECORD_FAILURE) {
        lto->failure = record->number;
    } else {
        struct lto_product *product = ARRAY_PUSH(lto->products);

        *product = (struct lto_product){name, record->number, {0}};
        input_open_memory(name, name + record->name_size, record->size, &product->code);
    }
}

static bool read_records(struct lto *lto)
{
    const char *bytes = (const char *)lto->record.bytes;
    struct lto_record record;

    lto->names = htab_create(0, htab_hash_string, htab_eq_string, NULL);
    for (size_t at = 0; at < lto->record.size; at += record.name_size + record.size) {
        if (lto->record.size - at < sizeof record)
            return false;
        memcpy(&record, bytes + at, sizeof record);
        at += sizeof record;
        if (lto->record.size - at < record.name_size + record.size)
            return false;
        take_record(lto, &record, bytes + at);
    }
    return true;
}

/* mold starts again once it knows which bytecode it needs, and a trace names the products. */
static void tidy_trace(const struct ld_command *command, struct text *trace)
{
    char *copy = xstrdup(trace->bytes), *end = trace->bytes;
    const char *prefix = command->linker->trace_prefix;
    bool may_restart = command->linker->traces_unused;

    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
        if (may_restart && line != copy && strcmp(line, copy) == 0) {
            end = trace->bytes;
            may_restart = false;
        }
        if (strncmp(line, prefix, strlen(prefix)) != 0 ||
            !lto_made(command->lto, line + strlen(prefix)))
            end = stpcpy(stpcpy(end, line), rest ? "\n" : "");
    }
    *end = '\0';
    trace->size = end - trace->bytes;
    free(copy);
}

static void offer_archives(struct lto *lto, const struct text *dependencies)
{
    char *copy = xstrdup(dependencies->bytes);

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        size_t length = strlen(line);

        if (length > 1 && line[length - 1] == ':') {
            line[length - 1] = '\0';
            lto_sources_offer_archive(&lto->sources, line);
        }
    }
    free(copy);
}

bool lto_read(const struct ld_command *command, struct stage *stage, struct error *error)
{
    struct lto *lto = command->lto;

    if (!lto || lseek(lto->record_file, 0, SEEK_END) <= 0)
        return true;

    char *path = xasprintf("/proc/self/fd/%d", lto->record_file);
    forget_record(lto);
    bool read = input_open(path, &lto->record, error);
    free(path);
    if (read)
        input_snapshot(&lto->record);
    if (!read || !read_records(lto))
        return fail(error, "cannot read what link-time optimization made");
    if (command->linker->trace_prefix)
        tidy_trace(command, &stage->printed);
    offer_archives(lto, &stage->dependencies);
    return true;
}

bool lto_was_tried(const struct lto *lto, enum exit_status *status)
{
    *status = lto && lto->failure ? lto->failure : STATUS_BAD_INPUT;
    return lto && lto->names;
}

/* `ld -r` may make bytecode again, which the final link compiles. */
static bool is_left_for_later(const struct program *program, const struct input *code)
{
    struct bytecode bytecode = {0};
    struct error ignored;
    bool is_left = program->options.kind == LINK_PARTIAL &&
                   input_read_bytecode(code, &bytecode, &ignored) && bytecode.options.count;

    bytecode_free(&bytecode);
    return is_left;
}

bool lto_add_units(struct lto *lto, struct program *program, struct error *error)
{
    if (!lto || !lto->names)
        return true;

    bool *apart = xcalloc(lto->labels.count + 1, sizeof *apart), added = true;
    lto->first_unit = program->units.count;
    FOR_EACH (label, lto->labels)
        added = added && lto_sources_add(&lto->sources, *label, error);
    FOR_EACH (product, lto->products) {
        bool is_apart = product->source < lto->labels.count;

        if (!added || is_left_for_later(program, &product->code))
            continue;
        apart[is_apart ? product->source : lto->labels.count] = true;
        added = program_add_compiled(program,
                                     is_apart ? &lto->sources.list.items[product->source] : NULL,
                                     product->path, &product->code, error);
    }
    FOR_EACH (source, lto->sources.list)
        if (added && !apart[source - lto->sources.list.items] &&
            program->options.kind != LINK_PARTIAL)
            program_add_husk(program, source->archive, &source->source, &source->bytecode);
    free(apart);
    return added;
}

void lto_follow_relink(const struct lto *lto, struct program *program)
{
    for (uint32_t i = 0;
         lto && i < lto->products.count && lto->first_unit + i < program->units.count; i++) {
        struct unit *unit = &program->units.items[lto->first_unit + i];

        unit->thin_path = reconcat(unit->thin_path, lto->products.items[i].path, NULL);
    }
}

bool lto_made(const struct lto *lto, const char *path)
{
    if (lto && lto->names && htab_find(lto->names, path))
        FOR_EACH (product, lto->products)
            if (strcmp(product->path, path) == 0)
                return true;
    return false;
}

bool lto_compiled(const struct lto *lto, const char *path, uint64_t offset)
{
    if (!lto || !lto->names)
        return false;

    char *label = offset ? xasprintf("%s@0x%" PRIx64, path, offset) : xstrdup(path);
    bool found = htab_find(lto->names, label);

    free(label);
    return found;
}

bool lto_is_not_deferred(const struct ld_command *command, const struct program *program,
                         struct error *error)
{
    const char *options = getenv("COLLECT_GCC_OPTIONS");

    if (command->offers_lto || !options || strstr(options, "'-fno-lto'"))
        return true;
    FOR_EACH (unit, program->units)
        if (unit->object.lto_bytecode)
            return fail(error,
                        "%s: without GCC's linker plugin its bytecode would be compiled behind the "
                        "gate; drop -fno-use-linker-plugin, or add -fno-lto",
                        unit->name);
    return true;
}

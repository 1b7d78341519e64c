/* Runs lto-wrapper: once for each object that the policy needs apart, and once for all the rest.
   The linker deletes what it makes, so the gate is left a copy. */
#include "verifier/cli/gate/lto-shim.h"

#include "config.h"
#include "policylang/vocabulary.h"
#include "verifier/cli/gate/ld-command.h"
#include "verifier/cli/gate/lto-resolution.h"
#include "verifier/cli/report.h"
#include "verifier/link/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define RESOLUTION_OPTION "-fresolution="
#define ALONE_OPTIONS " '-flto-partition=none' '-fno-whole-program'"
#define MISMATCH_WARNING "lto-type-mismatch"

enum {
    GATE_DESCRIPTOR_LIMIT = 64
};

struct product {
    char *path;
    uint32_t source; /* or NO_INDEX */
};

typedef ARRAY(struct product) product_list;

struct shim {
    struct ld_command command;
    struct policy policy;
    struct lto_sources sources;
    struct resolution resolution;
    name_list options; /* lto-wrapper's, but for the resolution */
    const char *resolution_path;
    char *compiler_options;
    bool *apart;
    bool saw_mismatch;
    FILE *record;
    struct error error;
};

static void write_record(struct shim *shim, enum record_kind kind, uint32_t number,
                         const char *name, const struct input *contents)
{
    struct lto_record record = {kind, number, strlen(name) + 1, contents ? contents->size : 0};

    fwrite(&record, sizeof record, 1, shim->record);
    fwrite(name, 1, record.name_size, shim->record);
    if (contents)
        fwrite(contents->bytes, 1, contents->size, shim->record);
}

/* make could take them for its jobserver's, if it was not handed those. */
static void hide_memory_files(void)
{
    for (int descriptor = STDERR_FILENO + 1; descriptor < GATE_DESCRIPTOR_LIMIT; descriptor++)
        if (fcntl(descriptor, F_GET_SEALS) >= 0)
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

static void offer_archives(struct shim *shim)
{
    const name_list *arguments = &shim->command.arguments;

    FOR_EACH (path, shim->command.files)
        lto_sources_offer_archive(&shim->sources, *path);
    for (uint32_t i = 1; i < arguments->count; i++) {
        const char *name = arguments->items[i];

        if (strcmp(arguments->items[i - 1], "-l") != 0)
            continue;
        FOR_EACH (folder, shim->command.folders) {
            char *path = name[0] == ':' ? concat(*folder, "/", name + 1, NULL)
                                        : concat(*folder, "/lib", name, ".a", NULL);

            lto_sources_offer_archive(&shim->sources, path);
            free(path);
        }
    }
}

static bool read_arguments(struct shim *shim, char **words)
{
    offer_archives(shim);
    for (; *words; words++) {
        if (strncmp(*words, RESOLUTION_OPTION, strlen(RESOLUTION_OPTION)) == 0)
            shim->resolution_path = *words + strlen(RESOLUTION_OPTION);
        else if (**words == '-')
            *ARRAY_PUSH(shim->options) = *words;
        else if (lto_sources_add(&shim->sources, *words, &shim->error))
            write_record(shim, RECORD_SOURCE, 0, *words, NULL);
        else
            return false;
    }
    if (!shim->resolution_path || !getenv("COLLECT_GCC_OPTIONS"))
        return fail(&shim->error, "LTO bytecode can only be linked through gcc");
    shim->compiler_options = xstrdup(getenv("COLLECT_GCC_OPTIONS"));
    return resolution_read(&shim->resolution, shim->resolution_path, &shim->sources, &shim->error);
}

/* What `ld -r` makes is one object in any case. */
static void choose_apart(struct shim *shim)
{
    struct program husks = {0};

    shim->apart = xcalloc(shim->sources.list.count, sizeof *shim->apart);
    for (uint32_t i = 0; i < shim->sources.list.count; i++) {
        const struct lto_source *source = &shim->sources.list.items[i];

        program_add_husk(&husks, source->archive, &source->source, &source->bytecode);
        shim->apart[i] = shim->command.link.kind != LINK_PARTIAL &&
                         policy_needs_apart(&shim->policy, &husks.units.items[i]);
    }
    resolution_part_losers(&shim->resolution, shim->apart);
    program_free(&husks);
}

/* These take the place of files that the plugin made, and will remove. */
static bool write_request(struct shim *shim, uint32_t alone, const char *arguments_path)
{
    char *resolution = concat(RESOLUTION_OPTION, shim->resolution_path, NULL);
    FILE *symbols = fopen(shim->resolution_path, "we"), *arguments = fopen(arguments_path, "we");
    name_list words = {0};

    if (alone == NO_INDEX || !resolution_has_loser(&shim->resolution, alone))
        *ARRAY_PUSH(words) = resolution;
    FOR_EACH (option, shim->options)
        *ARRAY_PUSH(words) = *option;
    if (alone != NO_INDEX)
        *ARRAY_PUSH(words) = shim->sources.list.items[alone].label;
    for (uint32_t i = 0; alone == NO_INDEX && i < shim->sources.list.count; i++)
        if (!shim->apart[i])
            *ARRAY_PUSH(words) = shim->sources.list.items[i].label;
    *ARRAY_PUSH(words) = NULL;
    if (symbols)
        resolution_print(&shim->resolution, &shim->sources, shim->apart, alone, symbols);

    bool written = arguments && writeargv((char **)words.items, arguments) == 0;
    written &= arguments && fclose(arguments) == 0;
    written &= symbols && fclose(symbols) == 0;
    ARRAY_FREE(words);
    free(resolution);
    return written || fail(&shim->error, "cannot write %s: %s", arguments_path, strerror(errno));
}

/* Under -save-temps each run uses the same names. */
static void add_product(product_list *products, char *path, uint32_t source)
{
    char *own = source == NO_INDEX ? NULL : xasprintf("%s.%u.o", path, source);

    *ARRAY_PUSH(*products) =
        (struct product){xstrdup(own && rename(path, own) == 0 ? own : path), source};
    free(own);
}

/* The gate keeps what is written to stderr in a file. */
static bool printed_mismatch(off_t since)
{
    off_t end = lseek(STDERR_FILENO, 0, SEEK_CUR);
    size_t size = end > since ? end - since : 0;
    char *text = xmalloc(size + 1);
    bool found = pread(STDERR_FILENO, text, size, since) == (ssize_t)size &&
                 memmem(text, size, MISMATCH_WARNING, strlen(MISMATCH_WARNING));

    free(text);
    return found;
}

static bool run_wrapper(struct shim *shim, uint32_t alone, const char *response,
                        product_list *products)
{
    if (!write_request(shim, alone, response + 1))
        return false;

    char *options = concat(shim->compiler_options, alone == NO_INDEX ? "" : ALONE_OPTIONS, NULL);
    char *line[] = {CERTIFY_LTO_WRAPPER, (char *)response, NULL}, *path = NULL;
    struct pex_obj *child = pex_init(PEX_USE_PIPES, SHIM_NAME, NULL);
    off_t earlier = lseek(STDERR_FILENO, 0, SEEK_CUR);
    int reason = 0, status = 1;
    size_t capacity = 0;

    setenv("COLLECT_GCC_OPTIONS", options, true);
    FILE *paths =
        pex_run(child, 0, line[0], line, NULL, NULL, &reason) ? NULL : pex_read_output(child, 0);
    while (paths && getline(&path, &capacity, paths) > 0) {
        path[strcspn(path, "\n")] = '\0';
        add_product(products, path, alone);
    }
    pex_get_status(child, 1, &status);
    pex_free(child);
    free(options);
    free(path);
    shim->saw_mismatch |= alone == NO_INDEX && printed_mismatch(earlier);
    return (paths && status == 0) || fail(&shim->error, "%s failed%s%s", line[0],
                                          reason ? ": " : "", reason ? strerror(reason) : "");
}

static bool compile(struct shim *shim, const char *response, product_list *products)
{
    bool compiled = true, merges = false;

    for (uint32_t i = 0; compiled && i < shim->sources.list.count; i++) {
        merges |= !shim->apart[i];
        compiled = !shim->apart[i] || run_wrapper(shim, i, response, products);
    }
    return compiled && (!merges || run_wrapper(shim, NO_INDEX, response, products));
}

static void free_products(product_list *products, bool with_files)
{
    FOR_EACH (product, *products) {
        if (with_files)
            unlink_if_ordinary(product->path);
        free(product->path);
    }
    ARRAY_FREE(*products);
}

static enum exit_status report_link_types(struct program *program)
{
    struct verdict verdict;
    struct judge judge;

    judge_open(&judge, program, &verdict);
    judge_by_default(&judge);

    struct verdict errors = verdict;
    errors.findings.count = errors.findings.capacity = 0;
    errors.findings.items = NULL;
    FOR_EACH (finding, verdict.findings)
        if (finding_is_named(finding->kind, "link-types") && finding->severity != SEVERITY_WARNING)
            *ARRAY_PUSH(errors.findings) = *finding;
    print_findings(&errors);

    enum exit_status status = verdict_status(&errors);
    ARRAY_FREE(errors.findings);
    judge_close(&judge);
    verdict_free(&verdict);
    return status;
}

/* Merging leaves one declaration of each name. If GCC found that they differ, which is often
   harmless, the objects are compiled apart as well, only to be held to each other. */
static enum exit_status check_declarations(struct shim *shim, const char *response)
{
    struct program program = {&shim->policy, shim->command.link,
                              .toolchain = toolchain_create(&shim->policy)};
    product_list products = {0};
    bool loaded = true;

    program.options.kind = LINK_PARTIAL;
    shim->compiler_options =
        reconcat(shim->compiler_options, shim->compiler_options, " '-w'", NULL);
    if (shim->command.link.kind == LINK_PARTIAL)
        *ARRAY_PUSH(shim->options) = "-flinker-output=nolto-rel";
    for (uint32_t i = 0; loaded && i < shim->sources.list.count; i++)
        loaded = shim->apart[i] || run_wrapper(shim, i, response, &products);
    FOR_EACH (product, products) {
        struct input code = {0};

        loaded = loaded && input_open(product->path, &code, &shim->error) &&
                 program_add_compiled(&program, &shim->sources.list.items[product->source],
                                      product->path, &code, &shim->error);
        input_close(&code);
    }
    free_products(&products, true);

    enum exit_status status = loaded && program_check(&program, 0, &shim->error)
                                  ? report_link_types(&program)
                                  : (enum exit_status)complain("%s", shim->error.text);
    toolchain_free(program.toolchain);
    program_free(&program);
    return status;
}

static enum exit_status deliver(struct shim *shim, const product_list *products)
{
    FOR_EACH (product, *products) {
        struct source file;

        if (!source_open(&file, product->path, &shim->error))
            return complain("%s", shim->error.text);
        write_record(shim, RECORD_PRODUCT, product->source, product->path, &file.input);
        input_close(&file.input);
    }
    if (fflush(shim->record) != 0 || ferror(shim->record))
        return complain("cannot write a file in memory: %s", strerror(errno));
    FOR_EACH (product, *products)
        puts(product->path);
    return STATUS_ACCEPTED;
}

static enum exit_status serve(struct shim *shim, char **words, const char *response)
{
    product_list products = {0};
    enum exit_status status = STATUS_ACCEPTED;

    if (!read_arguments(shim, words))
        return complain("%s", shim->error.text);
    choose_apart(shim);
    if (!compile(shim, response, &products))
        status = complain("%s", shim->error.text);
    else if (shim->saw_mismatch && !is_probe(&shim->policy, shim->command.output))
        status = check_declarations(shim, response);
    if (status == STATUS_ACCEPTED)
        status = deliver(shim, &products);
    free_products(&products, status != STATUS_ACCEPTED);
    return status;
}

static bool read_gate_line(struct shim *shim, int descriptor)
{
    char *response = xasprintf("@/proc/self/fd/%d", descriptor);
    bool read =
        ld_command_parse(&shim->command, 2, (char *[]){SHIM_NAME, response, NULL}, &shim->error);

    free(response);
    shim->policy.output = shim->command.output;
    if (!read)
        complain("%s", shim->error.text);
    return read &&
           load_policy(&shim->policy, LIBRARY_FROM_BIN, chosen_policy(shim->command.policy));
}

int run_shim(int argc, char **argv)
{
    const char *response = argc == 2 && argv[1][0] == '@' ? argv[1] : NULL;
    struct shim shim = {0};
    char *rest;

    if (response)
        expandargv(&argc, &argv);
    if (!response || argc < 2 || strncmp(argv[1], SHIM_OPTION, strlen(SHIM_OPTION)) != 0)
        return complain("only GCC's linker plugin runs " SHIM_NAME);

    int line = (int)strtol(argv[1] + strlen(SHIM_OPTION), &rest, 10);
    char *record = xasprintf("/proc/self/fd/%ld", strtol(rest + (*rest == ','), NULL, 10));
    if (!(shim.record = fopen(record, "we")))
        exit(complain("cannot write %s: %s", record, strerror(errno)));
    hide_memory_files();

    enum exit_status status =
        read_gate_line(&shim, line) ? serve(&shim, argv + 2, response) : STATUS_BAD_INPUT;
    if (status != STATUS_ACCEPTED)
        write_record(&shim, RECORD_FAILURE, status, "", NULL);
    fclose(shim.record);
    resolution_free(&shim.resolution);
    lto_sources_free(&shim.sources);
    policy_free(&shim.policy);
    ld_command_free(&shim.command);
    ARRAY_FREE(shim.options);
    free(shim.compiler_options);
    free(shim.apart);
    free(record);
    freeargv(argv);
    return status;
}

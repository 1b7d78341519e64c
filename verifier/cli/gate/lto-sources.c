#include "verifier/cli/gate/lto-sources.h"

#include <fnmatch.h>
#include <sodium.h>
#include <string.h>

struct lto_archive {
    char *path;
    struct source source;
    struct archive archive;
};

struct thin_member {
    char *label; /* with its real path */
    struct lto_archive *archive;
    const struct member *member;
};

/* Of what bytecode records, lto-wrapper passes on only options for code generation, and the
   assembler's. These of the latter name no file. */
static const char *const harmless_options[] = {"-m*",
                                               "-I*",
                                               "-O*",
                                               "-W",
                                               "--no-warn",
                                               "--warn",
                                               "--fatal-warnings",
                                               "--64",
                                               "--32",
                                               "--x32",
                                               "--noexecstack",
                                               "--execstack",
                                               "-g",
                                               "--gdwarf*",
                                               "-gdwarf*",
                                               "--*compress-debug-sections*",
                                               "--debug-prefix-map=*",
                                               "--defsym=*",
                                               "--generate-missing-build-notes=*"};

static bool is_harmless(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(harmless_options); i++)
        if (fnmatch(harmless_options[i], option, 0) == 0)
            return true;
    return false;
}

/* GCC quotes each word, and these have no need of an escape. Its own reader takes any other text in
   another way than buildargv, and knows more spellings than it writes. */
static bool check_options(const char *recorded, struct error *error)
{
    static const char *const spellings[] = {"-Wa,", "--for-a", "--warn-a,", "-foffload",
                                            "--offload"};
    char *copy = xstrdup(recorded), *rest = copy;
    bool harmless = true, is_for_assembler = false;

    for (char *word; harmless && (word = strsep(&rest, "'")) && rest;) {
        if (word[strspn(word, " ")])
            harmless = fail(error, "its bytecode records an option with a quote in it");
        word = strsep(&rest, "'");
        for (size_t i = 0; i < COUNT_OF(spellings); i++)
            if (strncmp(word, spellings[i], strlen(spellings[i])) == 0 &&
                strncmp(word, "-foffload-abi=", strlen("-foffload-abi=")) != 0)
                harmless = fail(error, "its bytecode records the option '%s'", word);
        if (is_for_assembler && !is_harmless(word))
            harmless = fail(error, "its bytecode would give the assembler the option '%s'", word);
        is_for_assembler = strcmp(word, "-Xassembler") == 0;
    }
    free(copy);
    return harmless;
}

static bool read_bytecode(struct lto_source *source, struct error *error)
{
    struct error cause;
    bool usable = input_read_bytecode(&source->source.input, &source->bytecode, &cause);

    if (usable && source->bytecode.offloads)
        usable = fail(&cause, "its bytecode is also for another processor");
    FOR_EACH (options, source->bytecode.options)
        usable = usable && check_options(*options, &cause);
    return usable || fail(error, "%s%s%s%s: %s; compile it without -flto",
                          source->archive ? source->archive->name : "", source->archive ? "(" : "",
                          source->source.name, source->archive ? ")" : "", cause.text);
}

static void free_archive(struct lto_archive *archive)
{
    archive_free(&archive->archive);
    input_close(&archive->source.input);
    free(archive->path);
    free(archive);
}

static struct lto_archive *open_archive(struct lto_sources *sources, const char *path,
                                        bool only_thin, struct error *error)
{
    for (uint32_t i = sources->archives.count; i-- > 0;)
        if (strcmp(sources->archives.items[i]->path, path) == 0)
            return sources->archives.items[i];

    struct lto_archive *archive = xcalloc(1, sizeof *archive);
    archive->path = xstrdup(path);
    if (source_open(&archive->source, archive->path, error) &&
        (!only_thin || source_is_thin_archive(&archive->source)) &&
        source_read_archive(&archive->source, &archive->archive, error))
        return *ARRAY_PUSH(sources->archives) = archive;
    free_archive(archive);
    return NULL;
}

static hashval_t hash_member(const void *member)
{
    return htab_hash_string(((const struct thin_member *)member)->label);
}

static int members_are_equal(const void *a, const void *b)
{
    return strcmp(((const struct thin_member *)a)->label, ((const struct thin_member *)b)->label) ==
           0;
}

static void free_member(void *member)
{
    free(((struct thin_member *)member)->label);
    free(member);
}

static char *real_label(const char *path, uint64_t offset)
{
    char *real = lrealpath(path), *label = xasprintf("%s@%llu", real, (unsigned long long)offset);

    free(real);
    return label;
}

void lto_sources_offer_archive(struct lto_sources *sources, const char *path)
{
    struct error ignored;
    uint32_t known = sources->archives.count;
    struct lto_archive *archive = open_archive(sources, path, true, &ignored);

    if (sources->archives.count == known)
        return;
    if (!sources->thin_members)
        sources->thin_members = htab_create(0, hash_member, members_are_equal, free_member);
    FOR_EACH (member, archive->archive.members) {
        struct thin_member thin = {real_label(member->path, member->offset), archive, member};
        void **slot = htab_find_slot(sources->thin_members, &thin, INSERT);

        if (*slot)
            free(thin.label);
        else
            *slot = xmemdup(&thin, sizeof thin, sizeof thin);
    }
}

static int compare_offsets(const void *a, const void *b)
{
    uint64_t left = ((const struct member *)a)->offset, right = ((const struct member *)b)->offset;

    return (left > right) - (left < right);
}

static bool open_source(struct lto_sources *sources, struct lto_source *source, const char *path,
                        uint64_t offset, struct error *error)
{
    struct thin_member found = {sources->thin_members ? real_label(path, offset) : NULL, 0, 0};
    const struct thin_member *thin = found.label ? htab_find(sources->thin_members, &found) : NULL;

    free(found.label);
    if (thin)
        found = *thin;
    else if (!offset)
        return source_open(&source->source, source->label, error);
    else if (!(found.archive = open_archive(sources, path, false, error)))
        return false;
    else
        found.member = ARRAY_SEARCH(found.archive->archive.members,
                                    &(struct member){.offset = offset}, compare_offsets);
    if (!found.member)
        return fail(error, "%s: the linker loaded a member that is not there", path);
    source->archive = &found.archive->source;
    source->source.name = found.member->name;
    return input_open_member(&source->archive->input, found.member, &source->source.input, error);
}

bool lto_sources_add(struct lto_sources *sources, const char *label, struct error *error)
{
    struct lto_source *source = ARRAY_PUSH(sources->list);
    char *path = xstrdup(label), *mark = strrchr(path, '@'), *end = NULL;
    uint64_t offset = mark ? strtoull(mark + 1, &end, 0) : 0;

    *source = (struct lto_source){.label = xstrdup(label)};
    if (offset && !*end)
        *mark = '\0';
    else
        offset = 0;

    bool added = open_source(sources, source, path, offset, error) && read_bytecode(source, error);
    free(path);
    return added;
}

bool program_add_compiled(struct program *program, struct lto_source *from, const char *path,
                          const struct input *code, struct error *error)
{
    struct source source = {.name = from ? from->source.name : "", .input = *code};
    unsigned char hash[crypto_hash_sha256_BYTES];

    /* A policy pins the file that it was given. */
    if (from) {
        crypto_hash_sha256(hash, from->source.input.bytes, from->source.input.size);
        sodium_bin2hex(source.sha256, sizeof source.sha256, hash, sizeof hash);
    }
    if (!program_add(program, from ? from->archive : NULL, &source, error))
        return false;

    struct unit *unit = &program->units.items[program->units.count - 1];
    unit->thin_path = xstrdup(path);
    if (!from)
        unit->name = reconcat(unit->name, MERGED_NAME, NULL);
    return true;
}

void lto_sources_free(struct lto_sources *sources)
{
    FOR_EACH (source, sources->list) {
        bytecode_free(&source->bytecode);
        input_close(&source->source.input);
        free(source->label);
    }
    FOR_EACH (archive, sources->archives)
        free_archive(*archive);
    if (sources->thin_members)
        htab_delete(sources->thin_members);
    ARRAY_FREE(sources->list);
    ARRAY_FREE(sources->archives);
}

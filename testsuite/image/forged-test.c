/* A forger can write a manifest whose digests fit any library, so the audit must do without them.
 */
#include "testsuite/lib/unit.h"
#include "verifier/cli/front.h"
#include "verifier/link/contents.h"
#include "verifier/link/toolchain.h"
#include "verifier/link/verdict.h"

#include <string.h>

#define LIBRARY_FROM_TEST "../../../lib/certify"

enum {
    SEED = 11,
    OPCODE_NOP = 0x90
};

struct forger {
    struct policy policy;
    struct toolchain *toolchain;
    struct input original;
    struct linked_file file;
    struct manifest manifest;
    uint8_t *bytes; /* a copy of the original's, to edit */
};

static void require(bool done, const char *what)
{
    if (!done) {
        unit_check(false, "cannot %s", what);
        exit(EXIT_FAILURE);
    }
}

static void build(const char *folder, char *option)
{
    char *first = concat(folder, "/data/first.c", NULL);
    char *second = concat(folder, "/data/second.c", NULL);
    char *words[] = {"certify-gcc", "-O2",  "-fPIC",     "-shared", first,
                     second,        option, "-ogood.so", NULL};
    int status = -1, cause;

    pex_one(PEX_SEARCH | PEX_LAST, words[0], words, words[0], NULL, NULL, &status, &cause);
    require(status == 0, "build the library");
    free(first);
    free(second);
}

/* Undoes all edits. */
static void start_over(struct forger *forger)
{
    struct error error;
    size_t size;
    const uint8_t *packed = linked_find_section(&forger->original, MANIFEST_SECTION, &size);

    manifest_free(&forger->manifest);
    require(packed && manifest_read(packed, size, &forger->file, &forger->manifest, &error) ==
                          MANIFEST_READ,
            "read the manifest");
    memcpy(forger->bytes, forger->original.bytes, forger->original.size);
}

static void write_forgery(const struct forger *forger)
{
    struct linked_file edited = forger->file;
    FILE *stream = fopen("forged.so", "w");
    struct error error;
    size_t size;

    edited.input.bytes = forger->bytes;
    uint8_t *packed = manifest_write(&forger->manifest, &edited, &size);
    require(stream && fwrite(forger->bytes, forger->original.size, 1, stream) == 1 &&
                fclose(stream) == 0 &&
                linked_add_section("forged.so", MANIFEST_SECTION, packed, size, &error),
            "write the forgery");
    free(packed);
}

/* Whether the name of such a finding starts with `prefix`. Undoes the edits. */
static bool is_judged(struct forger *forger, const char *prefix, enum severity severity)
{
    struct program program = {
        &forger->policy, {.kind = LINK_FILES}, .toolchain = forger->toolchain};
    struct verdict verdict;
    struct error error;
    bool found = false;

    write_forgery(forger);
    require(program_add_file(&program, "forged.so", &error) && program_check(&program, 1, &error),
            "check the forgery");
    judge_program(&program, &verdict);
    FOR_EACH (finding, verdict.findings)
        found |= finding->severity == severity &&
                 strncmp(finding_descriptions[finding->kind].name, prefix, strlen(prefix)) == 0;
    verdict_free(&verdict);
    program_free(&program);
    start_over(forger);
    return found;
}

static bool is_found(struct forger *forger, const char *prefix)
{
    return is_judged(forger, prefix, SEVERITY_VIOLATED);
}

static struct manifest_input *own_input(struct forger *forger, const char *path)
{
    FOR_EACH (input, forger->manifest.inputs)
        if (strcmp(input->path, path) == 0)
            return input;
    require(false, "find an input");
    return NULL;
}

static struct placement *placement_of(struct manifest_input *input, const char *name)
{
    FOR_EACH (placement, input->sections)
        if (strcmp(input->object.sections.items[placement->index].name, name) == 0)
            return placement;
    require(false, "find a section");
    return NULL;
}

static struct section *section_named(struct manifest_input *input, const char *name)
{
    return &input->object.sections.items[placement_of(input, name)->index];
}

/* Padding may be any filler, so the new byte is none. */
static void mutate_each_executable_byte(struct forger *forger, const char *option)
{
    uint64_t state = SEED, tried = 0, missed = 0;

    FOR_EACH (segment, forger->file.segments) {
        for (uint64_t i = 0; segment->executable && i < segment->file_size; i++) {
            uint8_t *byte = &forger->bytes[segment->offset + i], old = *byte;

            while (*byte == old || *byte == 0 || *byte == OPCODE_NOP)
                *byte = unit_random(&state);
            tried++;
            missed += !is_found(forger, "image.");
        }
    }
    unit_check(tried > 0 && missed == 0, "%s: of %lu changes to executable bytes, %lu pass", option,
               tried, missed);
}

static void forge_manifests(struct forger *forger)
{
    struct manifest_input *input = own_input(forger, "second.c");
    uint8_t *code = forger->bytes + placement_of(input, ".text")->stretch.address;

    *code = *(uint8_t *)section_named(input, ".text")->bytes = OPCODE_NOP;
    unit_check(is_found(forger, "certificate.stale"), "code that is changed in both places");

    input = own_input(forger, "first.c");
    placement_of(input, ".text.startup")->stretch.address += 16;
    unit_check(is_found(forger, "image.layout"), "a section placed over another");

    input = own_input(forger, "first.c");
    section_named(input, ".text.startup")->code = false;
    unit_check(is_found(forger, "image.code"), "code that is said to be data");

    input = own_input(forger, "first.c");
    section_named(input, ".init_array")->called_by_loader = false;
    unit_check(is_found(forger, "image.entry"), "a constructor that is said to be data");

    input = own_input(forger, "first.c");
    section_named(input, ".rodata")->relocations.items[0].addend++;
    unit_check(is_found(forger, "image.relocation"), "another jump table than the library's");

    input = own_input(forger, "first.c");
    FOR_EACH (section, input->object.sections)
        if (strcmp(section->name, ".eh_frame") == 0)
            section->name = ".unread";
    unit_check(is_found(forger, "image.unwind"), "unwind entries that the checker does not see");

    input = own_input(forger, "second.c");
    FOR_EACH (symbol, input->object.symbols)
        if (strcmp(symbol->name, "second_name") == 0)
            symbol->binding = BINDING_LOCAL;
    unit_check(is_found(forger, "image.entry"), "an export that no input defines");

    own_input(forger, "crtn.o")->sections.count = 0;
    unit_check(is_found(forger, "image.entry"), "_init without its end");

    own_input(forger, "second.c")->trusted = true;
    unit_check(is_found(forger, "uncertified.object"), "an input that says that it is trusted");

    own_input(forger, "crti.o")->identity++;
    unit_check(is_judged(forger, "image.toolchain", SEVERITY_UNPROVED), "another toolchain's file");
}

int main(int argc, char **argv)
{
    static char *const options[] = {"-Wl,-z,lazy", "-Wl,-z,ibtplt", "-Wl,-Bsymbolic"};
    struct forger forger = {0};
    struct error error;

    require(argc == 2 && load_policy(&forger.policy, LIBRARY_FROM_TEST, NULL), "start");
    forger.toolchain = toolchain_create(&forger.policy);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        build(argv[1], options[i]);
        require(input_open("good.so", &forger.original, &error) &&
                    linked_read(&forger.original, &forger.file, &error),
                "read the library");
        forger.bytes = xmalloc(forger.original.size);
        start_over(&forger);
        unit_check(!is_found(&forger, "") && !is_judged(&forger, "", SEVERITY_UNPROVED),
                   "%s: an honest manifest passes", options[i]);
        mutate_each_executable_byte(&forger, options[i]);
        if (i == 0)
            forge_manifests(&forger);
        manifest_free(&forger.manifest);
        linked_free(&forger.file);
        input_close(&forger.original);
        free(forger.bytes);
    }
    toolchain_free(forger.toolchain);
    policy_free(&forger.policy);
    return unit_status();
}

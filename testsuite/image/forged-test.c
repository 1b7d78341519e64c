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
    OPCODE_NOP = 0x90,
    OPCODE_TRAP = 0xcc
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

static bool succeeds(char *command)
{
    char *words[] = {"sh", "-c", command, NULL};
    int status = -1, cause;

    pex_one(PEX_SEARCH | PEX_LAST, words[0], words, words[0], NULL, NULL, &status, &cause);
    free(command);
    return status == 0;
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
    FILE *stream = fopen("forged", "w");
    struct error error;
    size_t size;

    edited.input.bytes = forger->bytes;
    uint8_t *packed = manifest_write(&forger->manifest, &edited, &size);
    require(stream && fwrite(forger->bytes, forger->original.size, 1, stream) == 1 &&
                fclose(stream) == 0 &&
                linked_add_section("forged", MANIFEST_SECTION, packed, size, &error),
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
    require(program_add_file(&program, "forged", &error) && program_check(&program, 1, &error),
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

/* The loader ignores the addend of a slot and the symbol of an address, and a weak symbol's slot
   may stay null. */
static bool matters_in_relocation(const uint8_t *table, size_t at)
{
    Elf64_Rela entry;
    size_t field = at % sizeof entry;

    memcpy(&entry, table + at - field, sizeof entry);
    if (field < offsetof(Elf64_Rela, r_info))
        return ELF64_R_TYPE(entry.r_info) != R_X86_64_GLOB_DAT;
    return field < offsetof(Elf64_Rela, r_info) + sizeof(uint32_t) ||
           (field < offsetof(Elf64_Rela, r_addend)) == (ELF64_R_SYM(entry.r_info) != 0);
}

/* The loader overwrites most slots, and nothing reads those that are blank. */
static bool matters_in_slot(const struct linked_file *file, uint64_t address)
{
    uint64_t slot = address - address % ABI_WORD;
    const struct dynamic_relocation *relocation = linked_relocation_at(file, slot);

    return relocation ? relocation->type == R_X86_64_JUMP_SLOT
                      : !linked_word_is(file, slot, 0) &&
                            !linked_word_is(file, slot, file->dynamic.address);
}

/* A linker may add or drop the zeros that end an unwind entry. */
static bool is_in_length(const uint8_t *entries, size_t at)
{
    size_t start = 0;

    for (uint32_t length; start + sizeof length <= at; start += sizeof length + length)
        memcpy(&length, entries + start, sizeof length);
    return at >= start;
}

/* Nothing reads the start of the unwind index, or a constant that no code names. */
static bool matters(const struct linked_file *file, const char *section, struct stretch stretch,
                    size_t at)
{
    if (!file->is_program || strstr(section, ".rodata"))
        return linked_segment(file, stretch.address, 1)->executable;
    if (strstr(section, ".rela"))
        return matters_in_relocation(linked_bytes(file, stretch.address, stretch.size), at);
    if (strstr(section, ".eh_frame"))
        return strstr(section, "_hdr")
                   ? at >= ABI_WORD
                   : !is_in_length(linked_bytes(file, stretch.address, stretch.size), at);
    return (strstr(section, ".got") != section && !strstr(section, "_array")) ||
           matters_in_slot(file, stretch.address + at);
}

/* Padding may be any filler, and a slot may be bound early, so the new byte means neither. */
static void mutate_each_byte(struct forger *forger, const char *what)
{
    static const char *const sections[] = {
        ".init",     ".plt",      ".plt.got",  ".plt.sec",     ".iplt",       ".text",
        ".fini",     ".rodata",   ".got",      ".got.plt",     ".init_array", ".fini_array",
        ".rela.dyn", ".rela.plt", ".eh_frame", ".eh_frame_hdr"};
    uint64_t state = SEED, tried = 0, missed = 0, address;
    size_t size;

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const uint8_t *bytes = linked_find_section(&forger->original, sections[i], &size);

        linked_section_address(&forger->original, sections[i], &address);
        for (size_t at = 0; bytes && at < size; at++) {
            uint8_t *byte = &forger->bytes[bytes - forger->original.bytes + at], old = *byte;

            if (!matters(&forger->file, sections[i], (struct stretch){address, size}, at))
                continue;
            while (*byte == old || *byte <= R_X86_64_JUMP_SLOT || *byte == R_X86_64_TPOFF64 ||
                   *byte == OPCODE_NOP || *byte == OPCODE_TRAP)
                *byte = unit_random(&state);
            tried++;
            if (!is_found(forger, "image.")) {
                printf("%s: %s+%#zx passes\n", what, sections[i], at);
                missed++;
            }
        }
    }
    unit_check(tried > 0 && missed == 0, "%s: of %lu changes to code and tables, %lu pass", what,
               tried, missed);
}

static void forge_fold(struct forger *forger, const char *what)
{
    struct manifest_input *input = own_input(forger, "small.o");

    unit_check(placement_of(input, ".text.first")->stretch.address ==
                   placement_of(input, ".text.second")->stretch.address,
               "%s: both are audited at one address", what);
    FOR_EACH (symbol, input->object.symbols)
        if (strcmp(symbol->name, "fputs") == 0)
            section_named(input, ".text.second")->relocations.items[0].symbol =
                symbol - input->object.symbols.items;
    unit_check(is_found(forger, "image.relocation"), "%s: a twin that calls another function",
               what);
}

static void forge_manifests(struct forger *forger, const char *what)
{
    struct manifest_input *input = own_input(forger, "second.c");
    uint8_t *code = forger->bytes + placement_of(input, ".text")->stretch.address;

    *code = *(uint8_t *)section_named(input, ".text")->bytes = OPCODE_NOP;
    unit_check(is_found(forger, "certificate.stale"), "%s: code that is changed in both places",
               what);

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

static void forge(struct forger *forger, const char *linker, const char *arguments,
                  void (*attack)(struct forger *, const char *))
{
    char *what = xasprintf("%s %s", linker, arguments);
    struct error error;

    require(succeeds(xasprintf("certify-gcc -fuse-ld=%s -o good", what)) &&
                input_open("good", &forger->original, &error) &&
                linked_read(&forger->original, &forger->file, &error),
            "link and read the file");
    forger->bytes = xmalloc(forger->original.size);
    start_over(forger);
    unit_check(!is_found(forger, "") && !is_judged(forger, "", SEVERITY_UNPROVED),
               "%s: an honest manifest passes", what);
    attack(forger, what);
    manifest_free(&forger->manifest);
    linked_free(&forger->file);
    input_close(&forger->original);
    free(forger->bytes);
    free(what);
}

int main(int argc, char **argv)
{
    static const char *const linkers[] = {"bfd", "gold", "lld", "mold"};
    struct forger forger = {0};

    require(argc == 2 && load_policy(&forger.policy, LIBRARY_FROM_TEST, NULL) &&
                succeeds(xasprintf(
                    "cp '%s'/data/*.c . && certify-gcc -O2 -fPIC -c first.c second.c small.c",
                    argv[1])),
            "start");
    forger.toolchain = toolchain_create(&forger.policy);
    forge(&forger, "bfd", "-O2 -fPIC -shared first.c second.c", forge_manifests);
    forge(&forger, "bfd", "-shared first.o second.o -Wl,-z,ibtplt", mutate_each_byte);
    forge(&forger, "bfd", "-shared first.o second.o -Wl,-Bsymbolic", mutate_each_byte);
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        if (!succeeds(xasprintf("command -v ld.%s >/dev/null", linkers[i]))) {
            printf("UNSUPPORTED: %s is not installed\n", linkers[i]);
            continue;
        }
        forge(&forger, linkers[i], "small.o", mutate_each_byte);
        forge(&forger, linkers[i], "small.o -no-pie", mutate_each_byte);
        if (strcmp(linkers[i], "bfd") != 0)
            forge(&forger, linkers[i], "small.o -Wl,--icf=all", forge_fold);
    }
    toolchain_free(forger.toolchain);
    policy_free(&forger.policy);
    return unit_status();
}

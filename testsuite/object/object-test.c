/* Loading objects: good ones, ones that must be refused, and damaged ones. */
#include "testsuite/object/guarantees.h"
#include "testsuite/object/tools.h"

#include "verifier/base/iberty.h"
#include "verifier/object/lines.h"

#include <elf.h>

static const char sample[] = ".globl f; .type f,@function; .hidden f; .weak w; .comm c,24\n"
                             "f: .cfi_startproc; .cfi_personality 0x1b,__gcc_personality_v0\n"
                             ".cfi_lsda 0x1b,table; jmp w; call *g@GOTPCREL(%rip); call g\n"
                             ".cfi_endproc; .size f,.-f\n"
                             ".section .text.g,\"axG\",@progbits,one,comdat; ret\n"
                             ".section .text.n,\"axG\",@progbits,many; ret\n"
                             ".section .gnu.linkonce.t.l,\"ax\"; ret\n"
                             ".section .gcc_except_table,\"a\"; table: .byte 255,255,1,4,0,5,11,0\n"
                             ".section .debug_x; .quad f";

static void test_contents(void)
{
    struct object object = load("sample.o");
    const struct section *text = section_named(&object, ".text");
    const struct symbol *f = symbol_named(&object, "f");
    const struct relocation *slot = section_relocation_at(text, 7);

    unit_check(f->type == SYMBOL_FUNCTION && f->binding == BINDING_GLOBAL && f->hidden &&
                   f->size == text->size && &object.sections.items[f->section] == text,
               "a defined symbol");
    unit_check(symbol_named(&object, "w")->binding == BINDING_WEAK &&
                   symbol_named(&object, "g")->section == SECTION_UNDEFINED &&
                   symbol_named(&object, "c")->section == SECTION_COMMON &&
                   symbol_named(&object, "c")->size == 24,
               "weak, undefined and common symbols");
    unit_check(text->relocations.count == 3 && text->relocations.items[0].offset == 1 && slot &&
                   slot->kind == RELOCATION_GOT_SLOT && slot->addend == -4 &&
                   &object.symbols.items[slot->symbol] == symbol_named(&object, "g") &&
                   !section_relocation_at(text, 8),
               "relocations are sorted and described");
    unit_check(strcmp(section_named(&object, ".text.g")->group, "one") == 0 &&
                   section_named(&object, ".gnu.linkonce.t.l")->group &&
                   !section_named(&object, ".text.n")->group && !text->group,
               "only what the linker may discard has a group");
    unit_check(!section_named(&object, ".debug_x")->bytes &&
                   !section_named(&object, ".debug_x")->relocations.count,
               "debugging sections are not read");
    object_free(&object);
}

/* Renames and reflags a section with objcopy, since the assembler corrects the flags of some. */
static void test_placement(const char *name, const char *flags, const char *expected)
{
    struct object object;
    const struct section *section;
    char *found;

    shell("objcopy --rename-section x=%s,contents,%s placed.o renamed.o", name, flags);
    object = load("renamed.o");
    section = section_named(&object, name);
    found = concat(section->loaded ? "loaded" : "absent", section->code ? " code" : "",
                   section->readonly ? "" : " writable", section->called_by_loader ? " called" : "",
                   section->intrusive ? " intrusive" : "", NULL);
    unit_check(strcmp(found, expected) == 0, "%s with flags %s is %s", name, flags, expected);
    free(found);
    object_free(&object);
}

static void test_placements(void)
{
    assemble(".section x; .quad 0", "placed.o");
    test_placement(".text.x", "readonly", "loaded code");
    test_placement(".init", "alloc,readonly", "loaded code");
    test_placement(".stub", "readonly", "loaded code");
    test_placement(".gnu.linkonce.t.x", "readonly", "loaded code");
    test_placement(".textual", "alloc,readonly", "loaded");
    test_placement(".text.x", "alloc", "loaded code writable intrusive");
    test_placement("own", "alloc,code", "loaded code writable");
    test_placement("own", "code,readonly", "absent");
    test_placement(".data.x", "alloc,readonly", "loaded writable");
    test_placement(".data.rel.ro.x", "alloc", "loaded");
    test_placement(".data.rel.rox", "alloc", "loaded writable");
    test_placement(".rodata.x", "alloc", "loaded writable intrusive");
    test_placement(".rodata.x", "alloc,code,readonly", "loaded code intrusive");
    test_placement(".ctors.1", "readonly", "loaded called");
    test_placement(".got", "alloc", "loaded writable intrusive");
}

static void expect_refusal(const char *path, const char *message)
{
    struct object object;
    struct error error;

    unit_check(!object_load(path, &object, &error) && strstr(error.text, message) &&
                   !strchr(error.text, '\n'),
               "refused: %s", message);
}

static void expect_refused_text(const char *text, const char *message)
{
    assemble(text, "bad.o");
    expect_refusal("bad.o", message);
}

static void test_refusals(void)
{
    struct object object;

    expect_refused_text(".quad 0; .reloc 0,R_X86_64_32,a; .reloc 3,R_X86_64_32,a",
                        "overlap at 0x3");
    expect_refused_text(".quad 0; .reloc 0,R_X86_64_COPY,a", "unknown type 5");
    expect_refused_text(".section code,\"ax\",@nobits; .zero 8", "NOBITS");
    expect_refused_text(".section \"a\\nb\",\"0x806\"; .quad 0,0,0,0", "'a?b': it is compressed");
    expect_refusal("absent.o", "No such file");
    expect_refusal(".", "directory");
    expect_refusal("input.s", "not an ELF object");
    shell(": >empty.o; echo ret | as --32 -o i386.o; echo ret | as --x32 -o x32.o; mkfifo pipe.o");
    expect_refusal("empty.o", "empty");
    expect_refusal("pipe.o", "not a regular file");
    expect_refusal("i386.o", "i386 architecture is not supported yet");
    expect_refusal("x32.o", "x32 architecture is not supported yet");

    write_text("unit.c", "int f(void) { return 1; }");
    shell("$gcc -flto -c unit.c -o slim.o; $gcc -flto -ffat-lto-objects -c unit.c -o fat.o");
    expect_refusal("slim.o", "LTO bytecode");
    object = load("fat.o");
    unit_check(object.lto_bytecode, "a fat LTO object says so");
    object_free(&object);
}

/* 0 if refused, 1 if read within the guarantees, and 2 otherwise. */
static unsigned outcome(const uint8_t *bytes, size_t size, struct error *error)
{
    struct input input;
    struct object object;
    struct unwind_table table;
    unsigned result = 0;

    input_open_memory("", bytes, size, &input);
    if (input_read_object(&input, &object, error))
        result = object_holds(&input, &object) ? 1 : 2;
    if (result == 1 && unwind_read(&object, &table, error)) {
        result += !unwind_holds(&object, &table);
        unwind_free(&table);
    }
    object_free(&object);
    input_close(&input);
    return result;
}

static void expect_patch_refused(const struct input *input, const void *field, size_t size,
                                 uint64_t value, const char *message)
{
    uint8_t *copy = xmemdup(input->bytes, input->size, input->size);
    struct error error;

    memcpy(copy + ((const uint8_t *)field - input->bytes), &value, size);
    unit_check(outcome(copy, input->size, &error) == 0 && strstr(error.text, message),
               "refused: %s", message);
    free(copy);
}

#define EXPECT_PATCH_REFUSED(input, field, value, message) \
    expect_patch_refused(input, &(field), sizeof(field), value, message)

static void test_patches(const struct input *input)
{
    const Elf64_Ehdr *file = (const void *)input->bytes;
    const Elf64_Shdr *headers = (const void *)(input->bytes + file->e_shoff), *table = headers;
    const Elf64_Rela *first;

    while (table->sh_type != SHT_RELA)
        table++;
    first = (const void *)(input->bytes + table->sh_offset);
    EXPECT_PATCH_REFUSED(input, file->e_machine, EM_AARCH64, "another architecture (AArch64)");
    EXPECT_PATCH_REFUSED(input, file->e_type, ET_CORE, "not a relocatable object");
    EXPECT_PATCH_REFUSED(input, headers[table->sh_info].sh_size, 40, "sections overlap");
    EXPECT_PATCH_REFUSED(input, headers[table->sh_info].sh_size, UINT64_MAX, "past its end");
    EXPECT_PATCH_REFUSED(input, headers[table->sh_link].sh_info, 1, "out of place");
    EXPECT_PATCH_REFUSED(input, table->sh_link, 0, "belongs to no section");
    EXPECT_PATCH_REFUSED(input, first->r_offset, headers[table->sh_info].sh_size - 3, "outside");
    EXPECT_PATCH_REFUSED(input, first->r_info, ELF64_R_INFO(999, R_X86_64_32), "names no symbol");
}

static void test_damage(const struct input *input)
{
    static const uint8_t masks[] = {1, 4, 16, 128, 255};
    uint8_t *bytes = xmemdup(input->bytes, input->size, input->size);
    unsigned cuts[3] = {0}, flips[3] = {0};
    struct error error;

    for (size_t i = 0; i < input->size; i++) {
        cuts[outcome(bytes, i, &error)]++;
        for (size_t j = 0; j < COUNT_OF(masks); j++) {
            bytes[i] ^= masks[j];
            flips[outcome(bytes, input->size, &error)]++;
            bytes[i] ^= masks[j];
        }
    }
    unit_check(cuts[0] == input->size, "all %zu truncations are refused", input->size);
    unit_check(flips[0] && flips[1] && !flips[2],
               "flipped bytes are refused (%u) or read within the guarantees (%u)", flips[0],
               flips[1]);
    free(bytes);
}

/* Each source has its first instruction on line 2. The shell expands `name`, and `$PWD` in it. */
static void test_line(const char *flags, const char *name, bool found)
{
    struct object object;
    struct source_line line = {"", 0};

    shell("$gcc %s -c %s -o lines.o", flags, name);
    object = load("lines.o");
    unit_check(object_source_line(&object, position_of(&object, "f"), &line) == found &&
                   (!found || (line.line == 2 && shell("test \"%s\" = '%s'", name, line.file))),
               "%s line for %s with %s", found ? "the" : "no", name, flags);
    object_free(&object);
}

static void test_lines(void)
{
    shell("mkdir -p source");
    write_text("here.c", "void f(void)\n{}");
    write_text("source/c.c", "void f(void)\n{}");
    write_text("source/s.S", "f:\nret");
    test_line("-g", "here.c", true);
    test_line("-g -ffile-prefix-map=\"$PWD\"=.", "here.c", true);
    test_line("-g -gz", "./source/c.c", true);
    test_line("-g", "$PWD/source/c.c", true);
    test_line("-g", "source/s.S", true);
    test_line("-g0", "source/c.c", false);
}

int main(void)
{
    struct input input;
    struct error error;

    assemble(sample, "sample.o");
    test_contents();
    test_placements();
    test_refusals();
    test_lines();
    if (unit_check(input_open("sample.o", &input, &error), "the sample opens")) {
        test_patches(&input);
        test_damage(&input);
    }
    input_close(&input);
    return unit_status();
}

#include "verifier/object/headers.h"

#include <string.h>

struct extent {
    uint64_t offset, size;
};

#define STARTS_WITH(input, magic) \
    ((input)->size >= sizeof(magic) - 1 && memcmp((input)->bytes, magic, sizeof(magic) - 1) == 0)

#define LLVM_BITCODE_MAGIC "BC\xc0\xde"

static bool within(const struct input *input, uint64_t offset, uint64_t size)
{
    return offset <= input->size && size <= input->size - offset;
}

/* A copy, since an archive does not align its members. */
static bool fetch(const struct input *input, uint64_t offset, void *into, size_t size)
{
    if (!within(input, offset, size))
        return false;
    memcpy(into, input->bytes + offset, size);
    return true;
}

static uint16_t in_host_order(const Elf64_Ehdr *file, uint16_t field)
{
    return file->e_ident[EI_DATA] == ELFDATA2MSB ? __builtin_bswap16(field) : field;
}

static bool is_native(const Elf64_Ehdr *file)
{
    return file->e_ident[EI_CLASS] == ELFCLASS64 && file->e_ident[EI_DATA] == ELFDATA2LSB &&
           file->e_machine == EM_X86_64;
}

static bool refuse_architecture(const Elf64_Ehdr *file, struct error *error)
{
    static const struct {
        uint16_t machine;
        const char *name;
    } known[] = {{EM_AARCH64, "AArch64"},  {EM_ARM, "Arm"},
                 {EM_RISCV, "RISC-V"},     {EM_PPC64, "PowerPC64"},
                 {EM_PPC, "PowerPC"},      {EM_S390, "s390"},
                 {EM_MIPS, "MIPS"},        {EM_SPARC, "SPARC"},
                 {EM_SPARCV9, "SPARC V9"}, {EM_LOONGARCH, "LoongArch"},
                 {EM_IA_64, "Itanium"},    {EM_BPF, "BPF"},
                 {EM_68K, "m68k"},         {EM_AVR, "AVR"},
                 {EM_XTENSA, "Xtensa"}};
    uint16_t machine = in_host_order(file, file->e_machine);

    if (machine == EM_386)
        return fail(error, "the i386 architecture is not supported yet");
    if (machine == EM_X86_64 && file->e_ident[EI_CLASS] == ELFCLASS32)
        return fail(error, "the x32 architecture is not supported yet");
    if (machine == EM_X86_64)
        return fail(error, "damaged ELF file: its class or byte order is not x86-64's");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].machine == machine)
            return fail(error, "built for another architecture (%s), not x86-64", known[i].name);
    return fail(error, "built for another architecture (ELF machine %u), not x86-64", machine);
}

static bool is_position_independent_executable(const struct input *input, const Elf64_Ehdr *file)
{
    Elf64_Phdr segment = {0};
    Elf64_Dyn entry;

    for (unsigned i = 0; segment.p_type != PT_DYNAMIC; i++)
        if (i == file->e_phnum ||
            !fetch(input, file->e_phoff + i * sizeof segment, &segment, sizeof segment))
            return false;
    for (uint64_t at = segment.p_offset;
         fetch(input, at, &entry, sizeof entry) && entry.d_tag != DT_NULL; at += sizeof entry)
        if (entry.d_tag == DT_FLAGS_1)
            return entry.d_un.d_val & DF_1_PIE;
    return false;
}

static enum input_kind elf_kind(const struct input *input, const Elf64_Ehdr *file)
{
    switch (in_host_order(file, file->e_type)) {
    case ET_EXEC:
        return INPUT_EXECUTABLE;
    case ET_DYN:
        return is_native(file) && is_position_independent_executable(input, file)
                   ? INPUT_EXECUTABLE
                   : INPUT_SHARED_LIBRARY;
    default:
        return INPUT_OBJECT;
    }
}

void headers_classify(struct input *input)
{
    Elf64_Ehdr file;

    input->foreign = false;
    if (STARTS_WITH(input, ELFMAG) && fetch(input, 0, &file, sizeof file)) {
        input->kind = elf_kind(input, &file);
        input->foreign = !is_native(&file);
    } else if (STARTS_WITH(input, ELFMAG) || STARTS_WITH(input, LLVM_BITCODE_MAGIC)) {
        input->kind = INPUT_OBJECT;
    } else if (STARTS_WITH(input, "!<arch>\n") || STARTS_WITH(input, "!<thin>\n")) {
        input->kind = INPUT_ARCHIVE;
    } else {
        input->kind = INPUT_OTHER;
    }
}

static bool read_section_table(const struct input *input, struct headers *headers,
                               struct error *error)
{
    const Elf64_Ehdr *file = &headers->file;
    uint64_t count = file->e_shnum;
    Elf64_Shdr first;

    if (file->e_shoff == 0)
        return fail(error, "the ELF file has no section headers");
    if (file->e_shentsize != sizeof first)
        return fail(error, "damaged ELF file: its section headers have the wrong size");
    if (!fetch(input, file->e_shoff, &first, sizeof first))
        return fail(error, "truncated ELF file: its section headers are missing");
    if (count == 0)
        count = first.sh_size;
    if (count == 0 || count > SECTION_COUNT_LIMIT)
        return fail(error, "the ELF file has no sections, or more than the limit of %u",
                    SECTION_COUNT_LIMIT);
    if (!within(input, file->e_shoff, count * sizeof first))
        return fail(error, "truncated ELF file: its section headers are cut short");
    ARRAY_RESERVE(headers->sections, count);
    headers->sections.count = (uint32_t)count;
    return fetch(input, file->e_shoff, headers->sections.items, count * sizeof first);
}

static int extent_order(const void *a, const void *b)
{
    const struct extent *left = a, *right = b;

    return (left->offset > right->offset) - (left->offset < right->offset);
}

static bool check_extents(const struct input *input, const struct headers *headers,
                          struct error *error)
{
    ARRAY(struct extent) extents = {0};
    uint64_t end = sizeof headers->file;
    bool valid = true;

    *ARRAY_PUSH(extents) =
        (struct extent){headers->file.e_shoff, headers->sections.count * sizeof(Elf64_Shdr)};
    FOR_EACH (section, headers->sections)
        if (section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS && section->sh_size)
            *ARRAY_PUSH(extents) = (struct extent){section->sh_offset, section->sh_size};
    ARRAY_SORT(extents, extent_order);
    FOR_EACH (extent, extents) {
        if (valid && !within(input, extent->offset, extent->size))
            valid = fail(error, "truncated ELF file: a section lies past its end");
        if (valid && extent->offset < end)
            valid = fail(error, "damaged ELF file: sections overlap at file offset %#lx",
                         extent->offset);
        end = extent->offset + extent->size;
    }
    ARRAY_FREE(extents);
    return valid;
}

bool headers_read(const struct input *input, struct headers *headers, struct error *error)
{
    *headers = (struct headers){0};
    if (STARTS_WITH(input, LLVM_BITCODE_MAGIC))
        return fail(error, "it holds LTO bytecode (LLVM's), not machine code; build without -flto");
    if (!STARTS_WITH(input, ELFMAG))
        return fail(error, input->size ? "not an ELF object file" : "the file is empty");
    if (!fetch(input, 0, &headers->file, sizeof headers->file))
        return fail(error, "truncated ELF file: its header is cut short");
    if (!is_native(&headers->file))
        return refuse_architecture(&headers->file, error);
    return read_section_table(input, headers, error) && check_extents(input, headers, error);
}

uint32_t headers_find(const struct headers *headers, uint32_t type)
{
    for (uint32_t i = 1; i < headers->sections.count; i++)
        if (headers->sections.items[i].sh_type == type)
            return i;
    return 0;
}

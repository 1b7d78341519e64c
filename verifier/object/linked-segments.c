/* A linked file's program headers. */
#include "verifier/object/dynamic.h"
#include "verifier/object/storage.h"

#include <inttypes.h>
#include <string.h>

enum {
    HEADER_COUNT_LIMIT = 256,
    TYPE_GNU_SFRAME = 0x6474e554 /* which <elf.h> does not name */
};

typedef ARRAY(Elf64_Phdr) header_list;

static int header_order(const void *a, const void *b)
{
    const Elf64_Phdr *left = a, *right = b;

    return (left->p_vaddr > right->p_vaddr) - (left->p_vaddr < right->p_vaddr);
}

/* Whether some loader other than Linux's is meant, which copies each segment to its address. */
static bool is_unpaged(const struct linked_file *file, const header_list *headers)
{
    bool misplaced = false;

    FOR_EACH (header, *headers) {
        if (header->p_type == PT_DYNAMIC || header->p_type == PT_INTERP)
            return false;
        misplaced |= header->p_type == PT_LOAD && header->p_filesz &&
                     (header->p_vaddr - header->p_offset) % LINKED_PAGE_SIZE;
    }
    return file->fixed && misplaced;
}

static bool add_segment(struct linked_file *file, const Elf64_Phdr *header, struct error *error)
{
    struct segment segment = {{header->p_vaddr, header->p_memsz},
                              header->p_filesz ? header->p_offset : 0,
                              header->p_filesz,
                              header->p_flags & PF_W,
                              header->p_flags & PF_X,
                              header->p_paddr};
    uint64_t page = file->unpaged ? 1 : LINKED_PAGE_SIZE, taken = 0;

    if (file->segments.count) {
        const struct segment *last = &file->segments.items[file->segments.count - 1];
        /* .bss follows a .data that is loaded elsewhere. */
        bool may_share = file->bare && last->writable && segment.writable && !segment.file_size;

        taken = BFD_ALIGN(stretch_end(last->memory), may_share ? 1 : page);
    }
    if (!stretch_holds((struct stretch){0, file->input.size}, segment.offset, segment.file_size) ||
        !stretch_is_sound(segment.memory) || !(header->p_flags & PF_R) ||
        (segment.file_size && (header->p_vaddr - segment.offset) % page) ||
        (segment.writable ? header->p_filesz > header->p_memsz
                          : header->p_filesz != header->p_memsz))
        return fail(error, "the segment at %#" PRIx64 " is malformed", header->p_vaddr);
    if (header->p_vaddr < taken)
        return fail(error, "the segment at %#" PRIx64 " shares a page with another",
                    header->p_vaddr);
    *ARRAY_PUSH(file->segments) = segment;
    return true;
}

static bool set_once(struct stretch *stretch, const Elf64_Phdr *header, struct error *error)
{
    if (stretch->address || stretch->size)
        return fail(error, "it has two program headers of type %#x", header->p_type);
    *stretch = (struct stretch){header->p_vaddr, header->p_memsz};
    return (header->p_vaddr && stretch_is_sound(*stretch)) ||
           fail(error, "its program header of type %#x is malformed", header->p_type);
}

/* The kernel reads the name from the file, and the loader from memory. */
static bool take_interpreter(struct linked_file *file, const Elf64_Phdr *header,
                             struct error *error)
{
    const uint8_t *name = linked_bytes(file, header->p_vaddr, header->p_filesz);

    if (file->interpreter || !name || (uint64_t)(name - file->input.bytes) != header->p_offset ||
        !header->p_filesz || name[header->p_filesz - 1])
        return fail(error, "the name of its interpreter is malformed");
    file->interpreter = (const char *)name;
    return true;
}

static bool take_header(struct linked_file *file, const Elf64_Phdr *header, uint64_t own_address,
                        struct error *error)
{
    switch (header->p_type) {
    case PT_NULL:
    case PT_LOAD:
        return true;
    case PT_DYNAMIC:
        return set_once(&file->dynamic, header, error);
    case PT_GNU_RELRO:
        return set_once(&file->relro, header, error);
    case PT_GNU_EH_FRAME:
        return set_once(&file->frame_index, header, error);
    case PT_TLS:
        file->tls_file_size = header->p_filesz;
        file->tls_alignment = header->p_align ? header->p_align : 1;
        return set_once(&file->tls, header, error) &&
               ((header->p_filesz <= header->p_memsz &&
                 __builtin_popcountll(file->tls_alignment) == 1) ||
                fail(error, "its TLS header is malformed"));
    case PT_GNU_STACK:
        file->executable_stack = header->p_flags & PF_X;
        return true;
    case PT_PHDR:
        return header->p_vaddr == own_address || fail(error, "it has other program headers too");
    case PT_INTERP:
    case PT_NOTE:
    case PT_GNU_PROPERTY:
    case TYPE_GNU_SFRAME:
        if (linked_bytes(file, header->p_vaddr, header->p_memsz))
            *ARRAY_PUSH(file->tables) = (struct stretch){header->p_vaddr, header->p_memsz};
        return header->p_type != PT_INTERP || !file->is_program ||
               take_interpreter(file, header, error);
    default:
        file->unknown = true;
        return fail(error, "a program header has the unknown type %#x", header->p_type);
    }
}

static bool has_c_library(const header_list *headers)
{
    FOR_EACH (header, *headers)
        if (header->p_type == PT_DYNAMIC || header->p_type == PT_INTERP || header->p_type == PT_TLS)
            return true;
    return false;
}

/* The loader and the unwinder read the headers again from memory, so they must be there and stay
   the same. A program that has neither need not load them. */
static bool take_headers(struct dynamic_reader *reader, const Elf64_Ehdr *top, header_list *headers)
{
    struct linked_file *file = reader->file;
    uint64_t size = headers->count * sizeof *headers->items;

    file->unpaged = is_unpaged(file, headers);
    file->bare = file->fixed && !has_c_library(headers);
    if (file->unpaged || file->bare)
        ARRAY_SORT(*headers, header_order);
    FOR_EACH (header, *headers)
        if (header->p_type == PT_LOAD && header->p_memsz &&
            !add_segment(file, header, reader->error))
            return false;

    const struct segment *first = file->segments.items;
    bool are_loaded = first && first->offset == 0 && top->e_phoff + size <= first->file_size;
    uint64_t own_address = are_loaded ? first->memory.address + top->e_phoff : 0;
    /* glibc makes stacks executable unless a header says otherwise; Linux does not. */
    file->executable_stack = !file->unpaged && !file->bare;
    FOR_EACH (header, *headers)
        if (!take_header(file, header, own_address, reader->error))
            return false;
    if (!are_loaded)
        return (file->fixed && !file->dynamic.address && !file->frame_index.address) ||
               fail(reader->error, "its program headers are not loaded");
    return dynamic_table(reader, first->memory.address, sizeof *top, "headers") &&
           dynamic_table(reader, own_address, size, "headers");
}

bool read_program_headers(struct dynamic_reader *reader)
{
    struct linked_file *file = reader->file;
    Elf64_Phdr items[HEADER_COUNT_LIMIT];
    Elf64_Ehdr top;

    memcpy(&top, file->input.bytes, sizeof top);
    header_list headers = {items, top.e_phnum, HEADER_COUNT_LIMIT};
    uint64_t size = top.e_phnum * sizeof *items;
    if (top.e_phentsize != sizeof *items || top.e_phnum > HEADER_COUNT_LIMIT ||
        !stretch_holds((struct stretch){0, file->input.size}, top.e_phoff, size))
        return fail(reader->error, "its program headers are malformed");
    memcpy(items, file->input.bytes + top.e_phoff, size);
    file->fixed = top.e_type == ET_EXEC;
    file->entry = file->is_program ? top.e_entry : 0;
    return take_headers(reader, &top, &headers);
}

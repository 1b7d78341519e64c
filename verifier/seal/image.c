/* The bytes of a linked file that a seal covers. Released seals depend on exactly these. */
#include "verifier/seal/seal.h"

#include <elf.h>
#include <sodium.h>
#include <string.h>

#define PAGE_MASK UINT64_C(4095)

struct image {
    struct cursor file;
    Elf64_Ehdr header;
    const uint8_t *table;
    uint64_t end; /* of the last segment in the file */
};

static struct cursor part_of(struct cursor file, uint64_t offset, uint64_t size)
{
    cursor_take(&file, offset);
    return cursor_take(&file, size);
}

static bool copy_part(struct cursor file, uint64_t offset, void *to, size_t size)
{
    struct cursor part = part_of(file, offset, size);

    if (!part.failed)
        memcpy(to, part.next, size);
    return !part.failed;
}

static bool read_header(struct cursor file, Elf64_Ehdr *header)
{
    return copy_part(file, 0, header, sizeof *header) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64;
}

uint64_t seal_find_header(struct cursor file, const char *name)
{
    Elf64_Shdr first, names, section;
    Elf64_Ehdr header;

    if (!read_header(file, &header) || !header.e_shoff ||
        !copy_part(file, header.e_shoff, &first, sizeof first))
        return 0;

    uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
    uint64_t names_index = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (!copy_part(file, header.e_shoff + names_index * sizeof names, &names, sizeof names) ||
        count > cursor_left(&file) / sizeof section)
        return 0;

    struct cursor strings = part_of(file, names.sh_offset, names.sh_size);
    while (count-- &&
           copy_part(file, header.e_shoff + count * sizeof section, &section, sizeof section)) {
        struct cursor found = part_of(strings, section.sh_name, strlen(name) + 1);

        if (section.sh_type == SHT_PROGBITS && section.sh_size && !found.failed &&
            memcmp(found.next, name, cursor_left(&found)) == 0)
            return header.e_shoff + count * sizeof section;
    }
    return 0;
}

struct cursor seal_find_section(struct cursor file, const char *name)
{
    uint64_t offset = seal_find_header(file, name);
    Elf64_Shdr section;

    return offset && copy_part(file, offset, &section, sizeof section)
               ? part_of(file, section.sh_offset, section.sh_size)
               : (struct cursor){.failed = true};
}

static Elf64_Phdr segment_at(const struct image *image, unsigned index)
{
    Elf64_Phdr segment;

    memcpy(&segment, image->table + index * sizeof segment, sizeof segment);
    return segment;
}

static bool open_image(struct cursor file, struct image *image)
{
    const Elf64_Ehdr *header = &image->header;

    *image = (struct image){.file = file};
    if (!read_header(file, &image->header) || header->e_phentsize != sizeof(Elf64_Phdr) ||
        header->e_phnum > SEAL_SEGMENT_LIMIT)
        return false;

    struct cursor table = part_of(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    image->table = table.next;
    for (unsigned i = 0; !table.failed && i < header->e_phnum; i++) {
        Elf64_Phdr segment = segment_at(image, i);

        if (segment.p_type != PT_LOAD || !segment.p_filesz)
            continue;
        if (part_of(file, segment.p_offset, segment.p_filesz).failed)
            return false;
        if (segment.p_offset + segment.p_filesz > image->end)
            image->end = segment.p_offset + segment.p_filesz;
    }
    return image->end != 0;
}

/* The last loaded segment that starts at or below another's address; or zeros. */
static Elf64_Phdr segment_below(const struct image *image, const Elf64_Phdr *other)
{
    for (unsigned i = image->header.e_phnum; i--;) {
        Elf64_Phdr segment = segment_at(image, i);

        if (segment.p_type == PT_LOAD && segment.p_vaddr <= other->p_vaddr)
            return segment;
    }
    return (Elf64_Phdr){0};
}

static bool has_offset_of_strip(const struct image *image, const Elf64_Phdr *segment)
{
    Elf64_Phdr below = segment_below(image, segment);

    return segment->p_offset == below.p_offset + (segment->p_vaddr - below.p_vaddr) ||
           segment->p_offset == image->end;
}

static bool is_unplaced(const struct image *image, Elf64_Phdr segment)
{
    if (segment.p_type == PT_TLS && !segment.p_filesz &&
        !(segment_below(image, &segment).p_flags & PF_W))
        return true;
    return (segment.p_type == PT_TLS || segment.p_type == PT_GNU_RELRO) && !segment.p_offset;
}

size_t seal_list_unplaced(struct cursor file, uint8_t indices[SEAL_SEGMENT_LIMIT])
{
    struct image image;
    unsigned segments = open_image(file, &image) ? image.header.e_phnum : 0;
    size_t count = 0;

    for (unsigned i = 0; i < segments; i++)
        if (is_unplaced(&image, segment_at(&image, i)))
            indices[count++] = i;
    return count;
}

/* Passes over the headers, which are hashed apart. */
static void hash_stretch(crypto_generichash_state *state, const struct image *image, uint64_t start,
                         uint64_t end)
{
    const Elf64_Ehdr *header = &image->header;
    uint64_t table_end = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
    uint64_t before = end < header->e_phoff ? end : header->e_phoff;

    start = start > sizeof *header ? start : sizeof *header;
    if (start < before)
        crypto_generichash_update(state, image->file.next + start, before - start);
    start = start > table_end ? start : table_end;
    if (start < end)
        crypto_generichash_update(state, image->file.next + start, end - start);
}

static uint64_t page_end(const Elf64_Phdr *segment)
{
    return (segment->p_offset + segment->p_filesz + PAGE_MASK) & ~PAGE_MASK;
}

bool seal_digest_image(struct cursor file, struct cursor unplaced, uint8_t digest[SEAL_DIGEST_SIZE])
{
    crypto_generichash_state state;
    struct image image;

    if (!open_image(file, &image))
        return false;

    Elf64_Ehdr header = image.header;
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    crypto_generichash_init(&state, NULL, 0, SEAL_DIGEST_SIZE);
    crypto_generichash_update(&state, (const uint8_t *)&header, sizeof header);
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment = segment_at(&image, i);

        if (cursor_left(&unplaced) && memchr(unplaced.next, (int)i, cursor_left(&unplaced)) &&
            has_offset_of_strip(&image, &segment))
            segment.p_offset = 0;
        crypto_generichash_update(&state, (const uint8_t *)&segment, sizeof segment);
        if (segment.p_type != PT_LOAD || !segment.p_filesz)
            continue;
        if (segment.p_flags & PF_X)
            hash_stretch(&state, &image, segment.p_offset & ~PAGE_MASK,
                         page_end(&segment) < image.end ? page_end(&segment) : image.end);
        else
            hash_stretch(&state, &image, segment.p_offset, segment.p_offset + segment.p_filesz);
    }
    crypto_generichash_final(&state, digest, SEAL_DIGEST_SIZE);
    return true;
}

uint64_t seal_loaded_end(struct cursor file)
{
    struct image image;

    return open_image(file, &image) ? image.end : 0;
}

bool seal_has_loose_page(struct cursor file)
{
    struct image image;
    unsigned segments = open_image(file, &image) ? image.header.e_phnum : 0;

    for (unsigned i = 0; i < segments; i++) {
        Elf64_Phdr segment = segment_at(&image, i);

        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && page_end(&segment) > image.end)
            return true;
    }
    return false;
}

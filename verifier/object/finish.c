#include "verifier/object/finish.h"

#include "verifier/object/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct amended_section {
    uint32_t group;            /* that it belongs to, or 0 */
    bool linked;               /* by an amendment */
    ARRAY(Elf64_Word) joiners; /* of a group: its new members */
};

struct image {
    uint8_t *bytes;
    size_t size;
    struct headers headers;
    struct amended_section *sections;
};

static void find_groups(struct image *image)
{
    for (uint32_t i = 0; i < image->headers.sections.count; i++) {
        const Elf64_Shdr *header = &image->headers.sections.items[i];

        if (header->sh_type != SHT_GROUP)
            continue;
        for (size_t word = 1; word < header->sh_size / sizeof(Elf64_Word); word++) {
            bfd_vma member =
                bfd_getl32(image->bytes + header->sh_offset + word * sizeof(Elf64_Word));

            if (member < image->headers.sections.count)
                image->sections[member].group = i;
        }
    }
}

static void join_group_of(struct image *image, uint32_t section, uint32_t member)
{
    uint32_t group = image->sections[section].group = image->sections[member].group;

    if (!group)
        return;
    image->headers.sections.items[section].sh_flags |= SHF_GROUP;
    *ARRAY_PUSH(image->sections[group].joiners) = section;
}

/* A group that grows moves to the end of the file. */
static void extend_group(struct image *image, Elf64_Shdr *header, const Elf64_Word *joiners,
                         size_t count)
{
    size_t offset = BFD_ALIGN(image->size, sizeof *joiners);
    size_t size = header->sh_size + count * sizeof *joiners;

    image->bytes = xrealloc(image->bytes, offset + size);
    memset(image->bytes + image->size, 0, offset - image->size);
    memcpy(image->bytes + offset, image->bytes + header->sh_offset, header->sh_size);
    memcpy(image->bytes + offset + header->sh_size, joiners, count * sizeof *joiners);
    image->size = offset + size;
    header->sh_offset = offset;
    header->sh_size = size;
}

static void amend(struct image *image, const struct amendments *amendments)
{
    Elf64_Shdr *headers = image->headers.sections.items;
    uint32_t count = image->headers.sections.count;

    image->sections = xcalloc(count, sizeof *image->sections);
    find_groups(image);
    FOR_EACH (signature, amendments->signatures)
        headers[signature->section].sh_info = signature->to;
    FOR_EACH (link, amendments->links) {
        headers[link->section].sh_flags |= SHF_LINK_ORDER;
        headers[link->section].sh_link = link->to;
        image->sections[link->section].linked = true;
        join_group_of(image, link->section, link->to);
    }
    for (uint32_t i = 0; i < count; i++)
        if (headers[i].sh_type == SHT_RELA && headers[i].sh_info < count &&
            image->sections[headers[i].sh_info].linked)
            join_group_of(image, i, headers[i].sh_info);
    for (uint32_t i = 0; i < count; i++) {
        if (image->sections[i].joiners.count)
            extend_group(image, &headers[i], image->sections[i].joiners.items,
                         image->sections[i].joiners.count);
        ARRAY_FREE(image->sections[i].joiners);
    }
    memcpy(image->bytes + image->headers.file.e_shoff, headers, count * sizeof *headers);
    free(image->sections);
}

/* Closes the stream. */
static bool write_image(const struct image *image, FILE *stream)
{
    bool written = stream && fwrite(image->bytes, 1, image->size, stream) == image->size;

    return stream && fclose(stream) == 0 && written;
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return DEFFILEMODE & ~mask;
}

static bool replace(const struct image *image, const char *path, mode_t mode)
{
    char *target = lrealpath(path);
    char *temporary = xasprintf("%.*s.certify-XXXXXX", (int)(lbasename(target) - target), target);
    int descriptor = mkostemp(temporary, O_CLOEXEC), cause;
    bool replaced = descriptor >= 0 && write_image(image, fdopen(descriptor, "wb")) &&
                    chmod(temporary, mode) == 0 && rename(temporary, target) == 0;

    cause = errno;
    if (!replaced && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    free(target);
    errno = cause;
    return replaced;
}

static bool save(const struct image *image, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return replace(image, path, default_mode());
    if (S_ISREG(status.st_mode) && status.st_nlink > 0)
        return replace(image, path, status.st_mode & ACCESSPERMS);
    /* /dev/null, or a file in memory, must be written to, not replaced. */
    return write_image(image, fopen(path, "wbe"));
}

/* A short read leaves a truncated file, which its headers then show. */
static bool load(int draft, struct image *image, struct error *error)
{
    off_t size = lseek(draft, 0, SEEK_END);

    image->bytes = xmalloc(size > 0 ? size : 0);
    while ((off_t)image->size < size) {
        ssize_t got =
            pread(draft, image->bytes + image->size, size - image->size, (off_t)image->size);

        if (got <= 0)
            break;
        image->size += got;
    }
    return headers_read(&(struct input){.bytes = image->bytes, .size = image->size},
                        &image->headers, error);
}

bool finish_copy(int draft, const struct amendments *amendments, const char *path,
                 struct error *error)
{
    struct image image = {0};
    bool finished = load(draft, &image, error);

    if (finished) {
        amend(&image, amendments);
        finished = save(&image, path) || fail(error, "cannot write %s: %s", path, strerror(errno));
    }
    ARRAY_FREE(image.headers.sections);
    free(image.bytes);
    return finished;
}

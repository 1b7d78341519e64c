/* Lists an archive's members. */
#include "verifier/object/storage.h"

#include <ar.h>
#include <sys/stat.h>

/* A thin archive names files, or members of ordinary archives. */
static bool describe_member(const struct input *input, bfd *parent, bfd *element,
                            struct member *member, struct error *error)
{
    bool own_file = bfd_is_thin_archive(element->my_archive);
    const char *name = bfd_get_filename(element);
    struct stat status;

    *member = (struct member){.name = xstrdup(name), .offset = element->origin};
    if (bfd_is_thin_archive(parent))
        member->path = xstrdup(own_file ? name : bfd_get_filename(element->my_archive));
    if ((own_file ? bfd_stat(element, &status) : bfd_stat_arch_elt(element, &status)) != 0)
        return fail(error, "damaged archive: a member's header is unreadable");
    member->size = status.st_size;
    if (!member->path &&
        (member->offset > input->size || member->size > input->size - member->offset))
        return fail(error, "truncated archive: a member runs past the end of the file");
    return true;
}

/* libbfd takes a header that is cut short for the end of the archive. */
static bool ends_after(const struct input *input, const struct member *last)
{
    return last->path || input->size - (last->offset + last->size) <= last->size % 2;
}

static bool index_is_within(const struct input *input, bfd *file)
{
    symindex next = BFD_NO_MORE_SYMBOLS;
    carsym *entry;

    while (bfd_has_map(file) &&
           (next = bfd_get_next_mapent(file, next, &entry)) != BFD_NO_MORE_SYMBOLS)
        if ((size_t)entry->file_offset >= input->size ||
            input->size - entry->file_offset < sizeof(struct ar_hdr))
            return false;
    return true;
}

static bool list_members(const struct input *input, bfd *file, struct archive *archive,
                         struct error *error)
{
    for (bfd *element = bfd_openr_next_archived_file(file, NULL), *next; element; element = next) {
        if (!describe_member(input, file, element, ARRAY_PUSH(archive->members), error))
            return false;
        next = bfd_openr_next_archived_file(file, element);
        /* So that the next can use its memory. A thin archive may yield one element twice. */
        if (next && !bfd_is_thin_archive(file))
            bfd_close(element);
    }
    if (bfd_get_error() != bfd_error_no_more_archived_files)
        return fail(error, "%s: %s",
                    bfd_is_thin_archive(file) ? "cannot read a member of the thin archive"
                                              : "damaged archive",
                    libbfd_problem());
    if (!index_is_within(input, file))
        return fail(error, "truncated archive: its index names a member that is missing");
    if (archive->members.count &&
        !ends_after(input, &archive->members.items[archive->members.count - 1]))
        return fail(error, "truncated archive: a member's header is cut short");
    return true;
}

bool input_read_archive(const struct input *input, struct archive *archive, struct error *error)
{
    bfd *file;
    bool listed;

    *archive = (struct archive){0};
    if (input->kind != INPUT_ARCHIVE)
        return fail(error, "not an archive");
    file = libbfd_open(input, bfd_archive, 0);
    if (!file)
        return fail(error, "damaged or truncated archive: its index is unreadable");
    listed = list_members(input, file, archive, error);
    bfd_close(file);
    if (!listed)
        archive_free(archive);
    return listed;
}

void archive_free(struct archive *archive)
{
    FOR_EACH (member, archive->members) {
        free(member->name);
        free(member->path);
    }
    ARRAY_FREE(archive->members);
}

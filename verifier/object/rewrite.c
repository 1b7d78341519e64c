/* Copies a file through libbfd, as objcopy does, adding sections on the way. */
#include "verifier/object/rewrite.h"

#include "verifier/object/finish.h"
#include "verifier/object/storage.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PADDING_LIMIT = 64 << 20 /* beyond the size of the original */
};

struct copy {
    struct object_storage *source; /* a view of its own, since copying marks it */
    const struct additions *additions;
    bfd *output;
    asection **sections; /* the output's, by the object's index; NULL if dropped */
    asection **added;
    struct amendments amendments;
};

/* libbfd writes a section's symbol only if something is said to use it. */
static asymbol **use_section_symbol(asection *section)
{
    section->symbol->flags |= BSF_SECTION_SYM_USED;
    return section->symbol_ptr_ptr;
}

static bool declare_section(struct copy *copy, asection *from)
{
    asection *to = bfd_make_section_anyway_with_flags(copy->output, from->name, from->flags);

    if (!to)
        return false;
    to->size = from->size;
    to->vma = from->vma;
    to->lma = from->lma;
    to->alignment_power = from->alignment_power;
    to->entsize = from->entsize;
    from->output_section = copy->sections[from->index] = to;
    /* It stands for the group's signature until the file is amended. */
    if (from->flags & SEC_GROUP)
        use_section_symbol(to);
    return bfd_copy_private_section_data(copy->source->file, from, copy->output, to);
}

static bool copy_relocations(struct copy *copy, asection *from)
{
    bfd *input = copy->source->file;
    long size = bfd_get_reloc_upper_bound(input, from), count;
    arelent **relocations = size > 0 ? bfd_alloc(copy->output, size) : NULL;

    if (!relocations)
        return false;
    count = bfd_canonicalize_reloc(input, from, relocations, copy->source->symbols);
    for (long i = 0; i < count; i++)
        (*relocations[i]->sym_ptr_ptr)->flags |= BSF_KEEP;
    if (count > 0)
        bfd_set_reloc(copy->output, from->output_section, relocations, count);
    return count >= 0;
}

static bool declare_addition(struct copy *copy, const struct added_section *addition,
                             asection **declared)
{
    uint32_t count = addition->anchors.count;
    flagword flags = SEC_HAS_CONTENTS | SEC_READONLY | SEC_EXCLUDE | (count ? SEC_RELOC : 0);
    arelent *relocations = bfd_zalloc(copy->output, count * sizeof(arelent));
    arelent **list = bfd_zalloc(copy->output, (count + 1) * sizeof(arelent *));

    *declared = bfd_make_section_anyway_with_flags(copy->output, addition->name, flags);
    if (!*declared || !relocations || !list)
        return false;
    (*declared)->size = addition->bytes.count;
    for (uint32_t i = 0; i < count; i++) {
        const struct anchor *anchor = &addition->anchors.items[i];

        if (!copy->sections[anchor->target.section])
            return false;
        relocations[i] =
            (arelent){.sym_ptr_ptr = use_section_symbol(copy->sections[anchor->target.section]),
                      .address = anchor->offset,
                      .addend = anchor->target.offset,
                      .howto = bfd_reloc_type_lookup(copy->output, BFD_RELOC_32_PCREL)};
        list[i] = &relocations[i];
    }
    if (count)
        bfd_set_reloc(copy->output, *declared, list, count);
    return true;
}

static bool is_dropped(const struct copy *copy, asymbol *symbol)
{
    return section_is_certificate(symbol->section->name) ||
           (copy->additions->drop_labels && !(symbol->flags & BSF_KEEP) &&
            bfd_is_local_label(copy->source->file, symbol));
}

static bool copy_symbols(struct copy *copy)
{
    const struct object_storage *source = copy->source;
    asymbol **kept = bfd_zalloc(copy->output, (source->symbol_count + 1) * sizeof(asymbol *));
    unsigned count = 0;

    for (uint32_t i = 0; kept && i < source->symbol_count; i++)
        if (!is_dropped(copy, source->symbols[i]))
            kept[count++] = source->symbols[i];
    return kept && bfd_set_symtab(copy->output, kept, count);
}

static bool declare_all(struct copy *copy)
{
    bfd *input = copy->source->file, *output = copy->output;

    if (!bfd_set_format(output, bfd_object) ||
        !bfd_set_arch_mach(output, bfd_get_arch(input), bfd_get_mach(input)) ||
        !bfd_set_file_flags(output, (input->flags & bfd_applicable_file_flags(output)) | HAS_RELOC))
        return false;
    for (asection *section = input->sections; section; section = section->next)
        if (!section_is_certificate(section->name) &&
            !(declare_section(copy, section) && copy_relocations(copy, section)))
            return false;
    for (uint32_t i = 0; i < copy->additions->sections.count; i++)
        if (!declare_addition(copy, &copy->additions->sections.items[i], &copy->added[i]))
            return false;
    return bfd_copy_private_header_data(input, output) && copy_symbols(copy);
}

static bool copy_contents(struct copy *copy, asection *from)
{
    bfd_byte *bytes = NULL;
    bool copied;

    /* libbfd makes a group's contents itself. */
    if (!from->output_section || !from->size || !(from->flags & SEC_HAS_CONTENTS) ||
        from->flags & SEC_GROUP)
        return true;
    copied = bfd_malloc_and_get_section(copy->source->file, from, &bytes) &&
             bfd_set_section_contents(copy->output, from->output_section, bytes, 0, from->size);
    free(bytes);
    return copied;
}

static bool fill_all(struct copy *copy)
{
    for (asection *section = copy->source->file->sections; section; section = section->next)
        if (!copy_contents(copy, section))
            return false;
    for (uint32_t i = 0; i < copy->additions->sections.count; i++)
        if (!bfd_set_section_contents(copy->output, copy->added[i],
                                      copy->additions->sections.items[i].bytes.items, 0,
                                      copy->added[i]->size))
            return false;
    return bfd_copy_private_bfd_data(copy->source->file, copy->output);
}

/* Once contents have been set, libbfd has numbered the output's sections and symbols. */
static void list_amendments(struct copy *copy)
{
    const struct object_storage *source = copy->source;
    uint32_t *numbers = xcalloc(copy->output->section_count + 1, sizeof *numbers);

    /* Each section may be followed by two tables of relocations. */
    for (uint32_t number = 1; number <= 3 * copy->output->section_count; number++) {
        const asection *section = bfd_section_from_elf_index(copy->output, number);

        if (section)
            numbers[section->index] = number;
    }
    for (uint32_t i = 1; i < source->headers.sections.count; i++) {
        const Elf64_Shdr *header = &source->headers.sections.items[i];
        const asection *group = bfd_section_from_elf_index(source->file, i);

        if (header->sh_type == SHT_GROUP && group && group->output_section && header->sh_info > 0 &&
            header->sh_info <= source->symbol_count && numbers[group->output_section->index])
            *ARRAY_PUSH(copy->amendments.signatures) =
                (struct tie){numbers[group->output_section->index],
                             source->symbols[header->sh_info - 1]->udata.i};
    }
    for (uint32_t i = 0; i < copy->additions->sections.count; i++) {
        const struct added_section *addition = &copy->additions->sections.items[i];

        if (addition->anchors.count)
            *ARRAY_PUSH(copy->amendments.links) = (struct tie){
                numbers[copy->added[i]->index],
                numbers[copy->sections[addition->anchors.items[0].target.section]->index]};
    }
    free(numbers);
}

/* A file with no contents at all has not been laid out yet, and would lose its groups' names. */
static bool force_numbering(const struct copy *copy)
{
    for (asection *from = copy->source->file->sections; from; from = from->next)
        if (from->flags & SEC_GROUP && !copy->output->output_has_begun)
            return bfd_set_section_contents(copy->output, from->output_section, "", 0, 0);
    return true;
}

/* libbfd aligns sections in the file too, which a small hostile one need not have done. */
static bool check_padding(const struct object_storage *source, struct error *error)
{
    uint64_t room = source->input.size + PADDING_LIMIT;

    FOR_EACH (header, source->headers.sections)
        if (__builtin_sub_overflow(room, header->sh_addralign, &room))
            return fail(error, "cannot copy the object: its sections' alignments are too large");
    return true;
}

static bool write_copy(struct copy *copy, int descriptor, struct error *error)
{
    copy->output = bfd_fdopenw("", BFD_TARGET_NAME, dup(descriptor));
    if (copy->output && declare_all(copy) && fill_all(copy) && force_numbering(copy)) {
        list_amendments(copy);
        if (bfd_close(copy->output))
            return true;
    } else if (copy->output) {
        bfd_close_all_done(copy->output);
    }
    return fail(error, "cannot copy the object: %s", libbfd_problem());
}

bool object_rewrite(const struct object *object, const struct additions *additions,
                    const char *path, struct error *error)
{
    struct copy copy = {.additions = additions};
    int draft = memfd_create("certify", MFD_CLOEXEC);
    bool written;

    if (draft < 0)
        return fail(error, "%s", strerror(errno));
    copy.source = storage_open(&object->storage->input, 0, error);
    copy.sections = xcalloc(object->sections.count, sizeof(asection *));
    copy.added = xcalloc(additions->sections.count, sizeof(asection *));
    written = copy.source && check_padding(copy.source, error) && write_copy(&copy, draft, error) &&
              finish_copy(draft, &copy.amendments, path, error);
    ARRAY_FREE(copy.amendments.signatures);
    ARRAY_FREE(copy.amendments.links);
    free(copy.added);
    free(copy.sections);
    storage_free(copy.source);
    close(draft);
    return written;
}

void additions_free(struct additions *additions)
{
    FOR_EACH (section, additions->sections) {
        ARRAY_FREE(section->bytes);
        ARRAY_FREE(section->anchors);
    }
    ARRAY_FREE(additions->sections);
}

/* What this folder's files share: an ELF file, open in libbfd. */
#ifndef CERTIFY_OBJECT_STORAGE_H
#define CERTIFY_OBJECT_STORAGE_H

#include "config.h"
#include "verifier/object/headers.h"

#include "verifier/base/iberty.h"

#include <bfd.h>

#define BFD_TARGET_NAME "elf64-x86-64"

/* libbfd exports this, but declares it in a header that is not installed. */
asection *bfd_section_from_elf_index(bfd *file, unsigned int index);

struct object_storage {
    struct input input;
    struct headers headers;
    bool is_restored; /* so it has only `input` and `lines` */
    char *names;      /* an object's, once `file` is closed */
    bfd *file;
    asymbol **symbols; /* ELF's, without the first; ends with NULL */
    uint32_t symbol_count;
    const Elf64_Shdr *symbol_table; /* NULL if there is none */
    struct line_reader *lines;      /* NULL until a line is asked for */
};

/* Opens an ELF file with these BFD_* flags. The symbols of a linked file are its dynamic ones. */
struct object_storage *storage_open(const struct input *input, flagword flags, struct error *error);
void storage_free(struct object_storage *storage);

/* Frees all that libbfd holds, names included. */
void storage_close_file(struct object_storage *storage);

/* Copies `symbols[index]`, with its section's index in libbfd. */
bool storage_symbol(const struct object_storage *storage, uint32_t index, struct symbol *symbol,
                    struct error *error);

/* Has libbfd read `input`, which must stay where it is, as this format. NULL on failure. */
bfd *libbfd_open(const struct input *input, bfd_format format, flagword flags);

/* Why libbfd failed, or the first thing that it complained of since it last opened a file. */
const char *libbfd_problem(void);

const char *input_path(const struct input *input);

/* Sets what the name and these SHF_* flags decide about a section. */
void place_section(struct section *section, uint64_t flags);

/* Fills a section's relocations from their table. */
bool relocations_read(const struct object_storage *storage, const Elf64_Shdr *table,
                      struct section *section, struct error *error);

/* Whether a section of this name is one of certify's own. */
bool section_is_certificate(const char *name);

void line_reader_free(struct line_reader *reader);

#endif

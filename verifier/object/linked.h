/* A program or a shared library as the loader sees it: through its program headers and dynamic
   table. Unless it is `fixed`, addresses are those of a load at 0. */
#ifndef CERTIFY_OBJECT_LINKED_H
#define CERTIFY_OBJECT_LINKED_H

#include "verifier/object/input.h"

#include <elf.h>

#define LINKED_PAGE_SIZE UINT64_C(4096)
/* A kernel lies near the top. No stretch passes this, so rounding an end up cannot overflow. */
#define LINKED_ADDRESS_LIMIT (0 - LINKED_PAGE_SIZE)

struct stretch {
    uint64_t address, size;
};

struct segment {
    struct stretch memory;
    uint64_t offset, file_size; /* the rest is zeros, and then the segment is writable */
    bool writable, executable;
    uint64_t load_address; /* the physical one, which Linux ignores */
};

struct dynamic_symbol {
    const char *name;
    const char *version; /* or NULL */
    uint64_t value, size;
    uint32_t hash; /* of the name, as DT_GNU_HASH has it */
    uint8_t type;  /* STT_* */
    bool defined, absolute;
    bool is_protected;
    bool is_hidden;   /* and undefined: the loader binds it to the image's own start */
    bool old_version; /* defined as "name@VERSION", not as the default */
};

struct dynamic_relocation {
    uint64_t address;
    int64_t addend;
    uint32_t type, symbol;
    uint32_t lazy_index; /* in DT_JMPREL, or NO_INDEX */
};

/* The arrays of functions that run at start and exit. */
enum called_array {
    ARRAY_PREINIT,
    ARRAY_INIT,
    ARRAY_FINI,
    CALLED_ARRAY_COUNT
};

struct linked_file {
    struct input input;
    bool is_program;
    bool fixed;   /* it is loaded at the addresses that it states */
    bool unpaged; /* a program that Linux cannot map, such as firmware */
    bool bare;    /* a fixed program with no loader and no C library */
    uint64_t entry;
    const char *interpreter;        /* of a program, or NULL */
    ARRAY(struct segment) segments; /* ascending; unless `unpaged`, with no page in common */
    ARRAY(struct stretch) tables;   /* headers, notes and all that the dynamic table names */
    struct stretch dynamic, relro, frame_index, tls;
    uint64_t tls_file_size, tls_alignment;
    bool executable_stack, text_relocations;
    bool binds_now;
    bool symbolic; /* it looks for each symbol in itself first */

    uint64_t init, fini, plt_got, tls_plt, tls_got; /* 0 if there is none */
    /* With no dynamic table these are the section headers' word, and the program's own code finds
       them by the linker's symbols. */
    struct stretch arrays[CALLED_ARRAY_COUNT], static_relocations;
    const char *soname, *run_path; /* or NULL */
    bool old_run_path;             /* it is a DT_RPATH, and there is no DT_RUNPATH */
    ARRAY(const char *) needed;
    /* The loader finds each one that is defined, and no other. The first is a blank. */
    ARRAY(struct dynamic_symbol) symbols;
    ARRAY(struct dynamic_relocation) relocations; /* by address, and apart */
    ARRAY(uint64_t) lazy_slots;                   /* the addresses in DT_JMPREL, in its order */

    bool unknown; /* reading failed on something that may be harmless, and is not understood */
};

/* Works on a private copy of the bytes. The file is to be freed even if this fails. */
bool linked_read(const struct input *input, struct linked_file *file, struct error *error);
void linked_free(struct linked_file *file);

static inline uint64_t stretch_end(struct stretch stretch)
{
    return stretch.address + stretch.size;
}

static inline bool stretch_holds(struct stretch outer, uint64_t address, uint64_t size)
{
    return address >= outer.address && size <= outer.size &&
           address - outer.address <= outer.size - size;
}

static inline bool stretch_is_sound(struct stretch stretch)
{
    return stretch_holds((struct stretch){0, LINKED_ADDRESS_LIMIT}, stretch.address, stretch.size);
}

/* By address, and then by size. It serves for whatever begins with a stretch. */
int stretch_order(const void *a, const void *b);

/* How many bytes the loader writes, of a word or of a copied variable. */
uint64_t linked_relocation_size(const struct linked_file *file,
                                const struct dynamic_relocation *relocation);

/* The segment that holds all these bytes, or NULL. */
const struct segment *linked_segment(const struct linked_file *file, uint64_t address,
                                     uint64_t size);

/* NULL unless all these bytes come from the file. */
const uint8_t *linked_bytes(const struct linked_file *file, uint64_t address, uint64_t size);

/* Likewise, and they must never be writable. */
const uint8_t *linked_constant(const struct linked_file *file, uint64_t address, uint64_t size);

/* How many bytes from the file there are between the address and its segment's end. */
uint64_t linked_bytes_left(const struct linked_file *file, uint64_t address);

/* Whether the file holds this 64-bit word there. */
bool linked_word_is(const struct linked_file *file, uint64_t address, uint64_t value);

const struct dynamic_relocation *linked_relocation_at(const struct linked_file *file,
                                                      uint64_t address);

/* linked-section.c: sections that are not loaded, which only the section headers tell of. */

/* The contents of the last section with this name, or NULL. */
const uint8_t *linked_find_section(const struct input *input, const char *name, size_t *size);

/* Likewise its address, be it loaded or not. */
bool linked_section_address(const struct input *input, const char *name, uint64_t *address);

/* Adds one to the file at `path`. Of the loaded bytes, only the fields of the ELF header that
   locate the section headers change. */
bool linked_add_section(const char *path, const char *name, const void *bytes, size_t size,
                        struct error *error);

#endif

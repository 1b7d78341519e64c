/* Between the readers of a linked file's headers (linked.c), of its dynamic symbols
   (linked-symbols.c) and of its dynamic relocations (linked-relocations.c). */
#ifndef CERTIFY_OBJECT_DYNAMIC_H
#define CERTIFY_OBJECT_DYNAMIC_H

#include "verifier/object/linked.h"

/* The entries that are understood. Any other may make the loader do more. */
/* clang-format off */
#define DYNAMIC_TAGS(X) \
    X(SONAME) X(RPATH) X(RUNPATH) X(FLAGS) X(FLAGS_1) X(SYMBOLIC) X(BIND_NOW) X(TEXTREL) X(DEBUG) \
    X(INIT) X(FINI) X(INIT_ARRAY) X(INIT_ARRAYSZ) X(FINI_ARRAY) X(FINI_ARRAYSZ) \
    X(PREINIT_ARRAY) X(PREINIT_ARRAYSZ) \
    X(HASH) X(GNU_HASH) X(STRTAB) X(STRSZ) X(SYMTAB) X(SYMENT) \
    X(VERSYM) X(VERDEF) X(VERDEFNUM) X(VERNEED) X(VERNEEDNUM) \
    X(RELA) X(RELASZ) X(RELAENT) X(RELACOUNT) X(RELR) X(RELRSZ) X(RELRENT) \
    X(PLTGOT) X(JMPREL) X(PLTRELSZ) X(PLTREL) X(TLSDESC_PLT) X(TLSDESC_GOT)

enum dynamic_tag {
#define X(name) TAG_##name,
    DYNAMIC_TAGS(X)
#undef X
    TAG_COUNT
};
/* clang-format on */

struct dynamic_reader {
    struct linked_file *file;
    uint64_t values[TAG_COUNT];
    bool present[TAG_COUNT];
    const char *strings;
    uint64_t name_budget; /* many entries could name one long string */
    struct error *error;
};

/* Notes a table that the loader reads. NULL, with an error, unless it is constant. */
const uint8_t *dynamic_table(struct dynamic_reader *reader, uint64_t address, uint64_t size,
                             const char *what);

/* NULL, with an error, if there is no such string. */
const char *dynamic_string(struct dynamic_reader *reader, uint64_t offset);

bool dynamic_read_relocations(struct dynamic_reader *reader);

/* After the relocations, which tell how far the table reaches. */
bool dynamic_read_symbols(struct dynamic_reader *reader);

/* After the symbols, which give the sizes of copies. */
bool dynamic_check_relocations(struct dynamic_reader *reader);

/* linked-segments.c */
bool read_program_headers(struct dynamic_reader *reader);

/* linked-section.c: sets `arrays` and `static_relocations`. */
void read_static_tables(struct linked_file *file);

#endif

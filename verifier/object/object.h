/* A relocatable ELF object as plain arrays. Every index and extent in them has been validated. */
#ifndef CERTIFY_OBJECT_OBJECT_H
#define CERTIFY_OBJECT_OBJECT_H

#include "verifier/base/array.h"
#include "verifier/base/error.h"
#include "verifier/base/position.h"

#define CERTIFICATE_SECTION ".certify"
#define NAMES_SECTION ".certify.names"
#define TYPES_SECTION ".certify.types"

/* How the error about a slim LTO object starts. */
#define NO_MACHINE_CODE "it holds LTO bytecode, not machine code"

/* Of a section whose bytes are read. */
#define SECTION_SIZE_LIMIT (1U << 30)
#define SECTION_COUNT_LIMIT (1U << 20)

/* What the linker puts in the field, for symbol S, addend A and the field's own address P. */
enum relocation_kind {
    RELOCATION_ABSOLUTE, /* S + A */
    RELOCATION_RELATIVE, /* S + A - P, perhaps through the PLT */
    RELOCATION_GOT_SLOT, /* (the address of S's GOT slot) + A - P */
    RELOCATION_OPAQUE,   /* a number that is not followed: TLS and GOT offsets, sizes */
    RELOCATION_MARKER    /* nothing: its size is 0 */
};

struct relocation {
    int64_t addend;
    uint32_t offset; /* offset + size is within the section */
    uint32_t symbol;
    uint16_t type; /* R_X86_64_* */
    uint8_t kind;  /* enum relocation_kind */
    uint8_t size;
};

struct section {
    const char *name;
    const char *group;    /* the signature of its COMDAT group, its name if `linkonce`, or NULL */
    const uint8_t *bytes; /* NULL if it has no contents, or is neither loaded nor certify's own */
    uint32_t size;        /* of code; saturates for huge data */
    uint32_t alignment;
    uint32_t entry_size; /* of a constant, or a character, if the section is merged */
    bool loaded;
    bool code;     /* executable once linked, by its flags or by its name */
    bool readonly; /* not writable once linked and relocated, by both its flags and its name */
    bool merged;   /* SHF_MERGE: the linker may rearrange it */
    bool strings;  /* SHF_STRINGS: what is merged are strings, each ending in a zero character */
    bool thread_local;
    bool linkonce; /* .gnu.linkonce.*: of sections with this name the linker keeps the first */
    /* It reaches beyond this object: its flags make all of .rodata writable, say, or its name puts
       its bytes in one of the linker's own tables. */
    bool intrusive;
    bool called_by_loader;                /* .init_array and its kin: each word is called */
    ARRAY(struct relocation) relocations; /* by offset; none overlap; only where `bytes` is set */
};

enum symbol_type {
    SYMBOL_UNTYPED,
    SYMBOL_FUNCTION,
    SYMBOL_IFUNC,
    SYMBOL_DATA,
    SYMBOL_SECTION
};

enum symbol_binding {
    BINDING_LOCAL,
    BINDING_GLOBAL,
    BINDING_WEAK
};

/* In place of a section's index. */
#define SECTION_UNDEFINED (NO_INDEX)
#define SECTION_ABSOLUTE (NO_INDEX - 1)
#define SECTION_COMMON (NO_INDEX - 2)

struct symbol {
    const char *name;
    uint64_t value; /* may lie beyond its section, as `.set` allows */
    uint64_t size;
    uint32_t section;
    uint8_t type;    /* enum symbol_type */
    uint8_t binding; /* enum symbol_binding */
    bool hidden;     /* not exported from the linked file */
};

struct object {
    ARRAY(struct section) sections;
    ARRAY(struct symbol) symbols; /* as ELF numbers them: the first is a nameless absolute 0 */
    bool lto_bytecode;     /* fat: a link may compile that instead. Slim objects fail to load. */
    bool executable_stack; /* its .note.GNU-stack asks for one */
    struct object_storage *storage; /* owns the names and bytes */
};

static inline bool symbol_in_section(const struct symbol *symbol)
{
    return symbol->section < SECTION_COMMON;
}

/* Reads one object file. verifier/object/input.h reads archives and tells files' kinds apart. */
bool object_load(const char *path, struct object *object, struct error *error);
void object_free(struct object *object);

/* Appends a relocation, unless its type is unknown or it is out of range. The caller keeps them in
   order. */
bool section_add_relocation(struct section *section, uint64_t offset, uint32_t type,
                            uint32_t symbol, int64_t addend, uint32_t last_symbol,
                            struct error *error);

/* The index of the first relocation that starts at `offset` or later; perhaps their count. */
uint32_t section_relocations_from(const struct section *section, uint32_t offset);

/* The relocation that starts at `offset`, or NULL. A marker gives way to any other. */
const struct relocation *section_relocation_at(const struct section *section, uint32_t offset);

/* The position `offset` bytes from a symbol's own definition, if that is in its section or at the
   end; otherwise nowhere. */
struct position symbol_position(const struct object *object, uint32_t symbol, int64_t offset);

/* Where S + A lies, if this object defines S and the sum is in its section or at the end. */
bool relocation_target(const struct object *object, const struct relocation *relocation,
                       struct position *target);

#endif

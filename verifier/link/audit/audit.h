/* What the parts of an image's audit share. A function that returns false has not always said
   why: those named for a question only answer it. */
#ifndef CERTIFY_LINK_AUDIT_H
#define CERTIFY_LINK_AUDIT_H

#include "verifier/link/contents.h"
#include "verifier/link/symbols.h"

#include <inttypes.h>

enum {
    FIELD_SIZE = 4 /* of a displacement */
};

/* Sections that a linker has folded are each audited at the one address. */
enum sharing {
    SHARED_BY_NONE,
    SHARED_AS_SLOT,
    SHARED_AS_PLT,
    SHARED_AS_CODE,
    SHARED_AS_CONSTANT
};

/* Memory that has one purpose. No two claims overlap, unless they are the same and shared alike. */
struct claim {
    struct stretch stretch;
    const char *what;
    enum sharing sharing;
};

typedef ARRAY(struct claim) claim_list;

/* What has accounted for a dynamic relocation. */
enum explanation {
    EXPLAINED_AS_FIELD = 1 << 0,
    EXPLAINED_AS_SLOT = 1 << 1
};

/* The tables that a program's start-up code finds by the linker's symbols. */
enum {
    TABLE_RELOCATIONS = CALLED_ARRAY_COUNT,
    TABLE_COUNT
};

/* What the image's references have said of such a table's start and end. */
struct table_bounds {
    uint64_t empty_at;
    bool seen[2];
};

struct audit {
    struct program *program;
    struct contents *contents;
    const struct linked_file *file;
    struct symbol_table symbols;
    claim_list claims, tls_claims; /* the latter are offsets in thread-local storage */
    claim_list marks;              /* of no size, and named for their symbols */
    struct table_bounds tables[TABLE_COUNT];
    /* Whether some of a program's local-dynamic code counts from the block of thread-local storage,
       and whether some counts from the thread pointer. */
    bool counts_from_block, counts_from_thread;
    uint64_t registered_frames;      /* what start-up code hands the unwinder, or 0 */
    ARRAY(struct stretch) constants; /* the unwind entries and their index */
    uint8_t *explanations;           /* for each dynamic relocation */
    uint64_t budget; /* of bytes to look at, where many things could name the same */
};

/* A symbol, as one of the library's units means it. */
struct use {
    struct global *global; /* NULL for a local symbol */
    struct binding target;
    bool is_weak;
    bool may_be_null; /* nothing defines it, and the linker may have taken it for 0 */
    bool is_optional; /* it may be null, and the toolchain's own code knows that */
};

/* Bytes in which an underscore stands for any. */
struct pattern {
    const char *bytes;
    size_t size;
};

#define PATTERN(literal)             \
    {                                \
        literal, sizeof(literal) - 1 \
    }

#define VIOLATION(audit, kind, ...) \
    contents_report((audit)->contents, FINDING_IMAGE_##kind, SEVERITY_VIOLATED, __VA_ARGS__)
#define DOUBT(audit, kind, ...) \
    contents_report((audit)->contents, FINDING_IMAGE_##kind, SEVERITY_UNPROVED, __VA_ARGS__)

/* audit.c */
bool audit_spend(struct audit *audit, uint64_t bytes);
void audit_claim(struct audit *audit, uint64_t address, uint64_t size, const char *what);
void audit_claim_slot(struct audit *audit, uint64_t address);
const struct manifest_input *audit_input(const struct audit *audit, const struct unit *unit);
/* UNPLACED if the link dropped the section. */
uint64_t audit_address(const struct audit *audit, const struct unit *unit, uint32_t section);
bool pattern_matches(struct pattern pattern, const uint8_t *bytes, uint64_t size);
/* The signed little-endian number in `size` bytes, at most 8. */
uint64_t signed_field(const uint8_t *bytes, unsigned size);
bool is_all_zeros(const uint8_t *bytes, uint64_t size);

/* gaps.c: after all claims are made and sorted. */
void audit_gaps(struct audit *audit, const struct segment *segment);

/* marks.c */
void audit_note_mark(struct audit *audit, const char *name, uint64_t address);
/* After all relocations. */
void audit_marks(struct audit *audit);

/* sections.c */
void audit_sections(struct audit *audit);

/* symbols.c */
struct use use_of(const struct audit *audit, struct unit *unit, uint32_t symbol);
bool use_is_ifunc(const struct use *use);
/* From `offset` in a pooled section to the end of its string or constant. */
uint64_t rest_of_entry(const struct section *section, uint64_t offset);
/* Whether `address` is the library's own definition plus the addend. */
bool is_own_address(struct audit *audit, const struct use *use, int64_t addend, uint64_t address);
/* Likewise for a number that does not move with the library. */
bool is_own_number(struct audit *audit, const struct use *use, int64_t addend, uint64_t number);
/* Likewise for an offset in the library's thread-local storage. */
bool is_own_tls_offset(struct audit *audit, const struct use *use, int64_t addend, uint64_t offset);
/* Likewise for a program's offset from the thread pointer. */
bool is_own_thread_offset(struct audit *audit, const struct use *use, int64_t addend,
                          uint64_t offset);
/* A program's block ends at the thread pointer, which is aligned as the block is. */
uint64_t block_distance(const struct linked_file *file);
/* Whether the offset is one that local-dynamic code adds to its base for the use. */
bool is_own_local_offset(struct audit *audit, const struct use *use, int64_t addend,
                         uint64_t offset);
/* Whether that base can be so far from a program's thread pointer. */
bool is_local_base(struct audit *audit, uint64_t offset);
/* Whether the dynamic symbol is the same name. The loader then decides what the name means. */
bool is_dynamic_name(struct audit *audit, const struct use *use, uint32_t symbol);
/* Whether `address` is the start of the function that the units call `name`. */
bool is_function_at(struct audit *audit, const char *name, uint64_t address);
void audit_exports(struct audit *audit);
/* After all relocations. */
void audit_imports(struct audit *audit);

/* program.c */
/* Whether `name` is a bound of a table; if so, `agrees` tells whether it can be at `address`. */
bool is_table_bound(struct audit *audit, const char *name, uint64_t address, bool *agrees);
/* Whether the loader copies the variable of a library that the use means to `address`. */
bool is_copy_of(struct audit *audit, const struct use *use, uint64_t address);
/* Whether a dynamic symbol that no unit defines is such a copy, or an entry of the PLT. */
bool is_stand_in(const struct audit *audit, const struct dynamic_symbol *symbol);
/* After all relocations. */
void audit_start(struct audit *audit);

/* slots.c */
/* Whether a reference to `address` reaches the use plus the addend: at its definition, at its copy
   or, if it `means_start` of a function, through the PLT. */
bool leads_to(struct audit *audit, const struct use *use, int64_t addend, bool means_start,
              uint64_t address);
/* Likewise for a number that the loader leaves as it is. */
bool is_absolute_value(struct audit *audit, const struct use *use, int64_t addend, uint64_t number);
/* Each of these says whether the loader will fill memory as the use needs. */
bool field_holds_address(struct audit *audit, const struct use *use, int64_t addend,
                         uint64_t field);
bool slot_holds_address(struct audit *audit, const struct use *use, uint64_t slot);
/* `type` is that of the relocation in the code. */
bool slot_holds_tls(struct audit *audit, const struct use *use, uint32_t type, uint64_t slot);
/* After all relocations. */
void audit_dynamic_relocations(struct audit *audit);

/* relaxations.c */
/* The bytes of a section from `from` up to `to`, in the object and in the image. */
struct code_window {
    const uint8_t *before, *after;
    uint32_t from, to;
};

/* Bytes that the linker has rewritten, and the field among them that is left to work out. */
struct relaxed {
    struct relocation field; /* its size is 0 if there is none */
    uint32_t start, end;
    bool yields_local_base; /* the thread pointer, less the field if there is one */
};

/* `relaxed` starts as the relocation itself, and stays so unless a known form fits. */
void find_relaxation(struct code_window window, bool in_program, struct relaxed *relaxed);

/* relocations.c: compares bytes `from` up to `to` of a section with those at `address`. */
void audit_contents(struct audit *audit, struct unit *unit, const struct section *section,
                    uint32_t from, uint32_t to, uint64_t address);

/* plt.c */
/* The size of the well-formed entry at this address, or 0. */
uint64_t plt_entry_size(const struct audit *audit, uint64_t address);
/* The slot that a call to this address jumps through, or UNPLACED. */
uint64_t plt_slot(const struct linked_file *file, uint64_t address);
/* Whether the slot at first leads to the loader, and tells it which relocation is its own. */
bool is_bound_lazily(const struct audit *audit, const struct dynamic_relocation *relocation);
/* Whether only its own entry of the PLT may jump through the slot, to pass its number along. */
bool needs_own_entry(const struct audit *audit, uint64_t slot);
bool is_tls_trampoline(const struct audit *audit, uint64_t address);

/* frames.c */
void audit_frames(struct audit *audit);

#endif

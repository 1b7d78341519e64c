/* What a linked file carries of the objects that it was linked from: enough to rebuild them,
   and hints of where their sections went. None of it is believed. docs/format.md has the bytes. */
#ifndef CERTIFY_FORMAT_MANIFEST_H
#define CERTIFY_FORMAT_MANIFEST_H

#include "verifier/object/linked.h"

#define MANIFEST_SECTION ".certify.manifest"

enum {
    MANIFEST_VERSION = 2,
    MANIFEST_INPUT_LIMIT = 1 << 16,
    MANIFEST_ASSIGNMENT_LIMIT = 1024,
    MANIFEST_ASSIGNED_NAME_LIMIT = 1024
};

/* In place of an address. */
#define UNPLACED UINT64_MAX

/* By --defsym or by a script. */
struct symbol_assignment {
    const char *name;
    const char *target; /* NULL for a number or a mark */
};

typedef ARRAY(const char *) name_list;
typedef ARRAY(struct symbol_assignment) assignment_list;

/* Where a section, or a common symbol, lies in the library. */
struct placement {
    uint32_t index;
    struct stretch stretch; /* merging may have made it smaller than the section */
};

typedef ARRAY(struct placement) placement_list;

struct manifest_input {
    const char *path;
    const char *member; /* or NULL */
    /* The reader leaves the object of such an input empty, to be found by its identity. */
    bool from_toolchain;
    uint64_t identity;
    bool trusted; /* the writer leaves out its certificate, so it has to be trusted again */
    struct object object;
    placement_list sections, commons; /* by index */
};

struct manifest {
    ARRAY(struct manifest_input) inputs; /* in the order in which the linker loaded them */
    const char *init, *fini;             /* the symbols that DT_INIT and DT_FINI are for */
    const char *entry;                   /* where a program starts; "" for a library */
    name_list wrapped;
    assignment_list assignments;
    uint64_t got;            /* the address of _GLOBAL_OFFSET_TABLE_, or 0 */
    ARRAY(uint8_t *) blocks; /* of a manifest that was read: they own its names and bytes */
};

enum manifest_status {
    MANIFEST_READ,
    MANIFEST_MALFORMED,
    MANIFEST_TOO_NEW,
    MANIFEST_STALE /* it was made for other bytes than the library has */
};

/* The objects keep the promises of object.h, and have no source lines. */
enum manifest_status manifest_read(const uint8_t *bytes, size_t size,
                                   const struct linked_file *library, struct manifest *manifest,
                                   struct error *error);

/* Frees the objects too. */
void manifest_free(struct manifest *manifest);

/* The caller frees the result. */
uint8_t *manifest_write(const struct manifest *manifest, const struct linked_file *library,
                        size_t *size);

/* Tells builds of an object apart by what they load. It is no defence against a forger. */
uint64_t object_identity(const struct object *object);

/* UNPLACED if the list does not have the index. */
uint64_t placement_address(const placement_list *list, uint32_t index);
int placement_order(const void *a, const void *b);

/* The linker keeps one copy of each string or constant in it, in an order of its own. */
static inline bool section_is_pooled(const struct section *section)
{
    return section->merged && section->entry_size && section->bytes && section->readonly &&
           !section->code && !section->called_by_loader && !section->relocations.count;
}

#endif

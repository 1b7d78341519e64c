/* What the manifest's reader and writer agree on. */
#ifndef CERTIFY_FORMAT_MANIFEST_LAYOUT_H
#define CERTIFY_FORMAT_MANIFEST_LAYOUT_H

#include "verifier/format/manifest.h"

/* The fields of a section that are one bit each, from bit 0. */
/* clang-format off */
#define SECTION_TRAITS(X) \
    X(loaded) X(code) X(readonly) X(merged) X(strings) X(thread_local) X(linkonce) X(intrusive) \
    X(called_by_loader)
/* clang-format on */

enum section_source {
    SOURCE_NONE,
    SOURCE_STORED,
    SOURCE_LIBRARY, /* with zeros under relocations, and then patched */
    SOURCE_COUNT
};

enum {
    SYMBOL_TYPE_BITS = 3,
    SYMBOL_BINDING_BITS = 2,
    SPECIAL_SECTIONS = 3 /* a symbol's section is stored this much higher, and wraps round */
};

/* Binds a placement to the library's bytes. This catches edits, not forgeries. */
uint64_t placement_digest(const struct linked_file *library, const struct section *section,
                          struct stretch stretch);

/* The library's bytes at `address`, which must be there, with zeros under relocations. */
uint8_t *section_recover(const struct linked_file *library, const struct section *section,
                         uint64_t address);

#endif

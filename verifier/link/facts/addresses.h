/* Where an address that a unit names lies, once the link has bound its symbol. */
#ifndef CERTIFY_LINK_FACTS_ADDRESSES_H
#define CERTIFY_LINK_FACTS_ADDRESSES_H

#include "verifier/link/judge.h"

/* It has no unit if it is in foreign code or in no section. The offset may be out of range. */
struct address {
    struct unit *unit;
    uint32_t section;
    int64_t offset;
    const struct symbol *symbol; /* the definition that it was reached by, or NULL */
};

/* So far from the unit's `symbol` or, if that is NO_INDEX, from the start of its `section`. */
struct address address_from(struct judge *judge, const struct unit *unit, uint32_t symbol,
                            uint32_t section, int64_t offset);

/* A KNOWN_ADDRESS, or the first word that a KNOWN_LOAD may read. */
static inline struct address address_of_value(struct judge *judge, const struct unit *unit,
                                              const struct known_value *value)
{
    return address_from(judge, unit, value->symbol, value->section, value->low);
}

/* NULL unless the address is inside one. */
const struct section *address_section(struct address address);

/* The function that starts there, among its unit's, or NO_INDEX. */
uint32_t address_function(struct address address);

/* The symbol of the variable that it lies in, or NULL. */
const struct symbol *address_variable(struct address address);

#endif

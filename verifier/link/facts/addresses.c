#include "verifier/link/facts/addresses.h"

struct address address_from(struct judge *judge, const struct unit *unit, uint32_t symbol,
                            uint32_t section, int64_t offset)
{
    if (symbol == NO_INDEX)
        return (struct address){(struct unit *)unit, section, offset, NULL};

    struct binding binding = symbols_bind(&judge->symbols, (struct unit *)unit, symbol);

    if (!binding.unit || binding_is_foreign(binding) || !symbol_in_section(binding.symbol))
        return (struct address){0};
    return (struct address){binding.unit, binding.symbol->section,
                            (int64_t)(binding.symbol->value + (uint64_t)offset), binding.symbol};
}

const struct section *address_section(struct address address)
{
    if (!address.unit || address.section >= address.unit->object.sections.count)
        return NULL;

    const struct section *section = &address.unit->object.sections.items[address.section];

    return address.offset >= 0 && address.offset < section->size ? section : NULL;
}

uint32_t address_function(struct address address)
{
    if (!address.unit || address.offset != (uint32_t)address.offset)
        return NO_INDEX;
    return interface_function_at(&address.unit->interface,
                                 (struct position){address.section, address.offset});
}

const struct symbol *address_variable(struct address address)
{
    if (address.symbol && address.symbol->type == SYMBOL_DATA && address.symbol->size)
        return address.symbol;
    FOR_EACH (symbol, address.unit->object.symbols)
        if (symbol->type == SYMBOL_DATA && symbol->section == address.section &&
            symbol->value <= (uint64_t)address.offset &&
            address.offset - symbol->value < symbol->size)
            return symbol;
    return NULL;
}

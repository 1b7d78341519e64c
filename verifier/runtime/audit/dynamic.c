#include "verifier/runtime/audit/auditor.h"

/* As for the loader, the last entry with a tag is the one that counts. */
static const Elf64_Dyn *find_entry(const struct link_map *map, int64_t tag)
{
    const Elf64_Dyn *found = NULL;

    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            found = entry;
    return found;
}

/* The loader has relocated the entry, unless the dynamic table is read-only. */
static const void *find_table(const struct link_map *map, int64_t tag)
{
    const Elf64_Dyn *entry = find_entry(map, tag);

    if (!entry)
        return NULL;
    uintptr_t address = entry->d_un.d_ptr;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (const void *)((intptr_t)address < (intptr_t)map->l_addr ? map->l_addr + address
                                                                    : address);
}

const char *dynamic_strings(const struct link_map *map)
{
    return find_table(map, DT_STRTAB);
}

const char *dynamic_soname(const struct link_map *map)
{
    const Elf64_Dyn *entry = find_entry(map, DT_SONAME);

    return entry ? dynamic_strings(map) + entry->d_un.d_val : "";
}

uintptr_t dynamic_function(const struct link_map *map, const char *name)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_size, filter_shift;
        uint64_t filter[];
    } *table = find_table(map, DT_GNU_HASH);
    const Elf64_Sym *symbols = find_table(map, DT_SYMTAB);
    uint32_t hash = 5381;

    if (!table)
        return 0;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;

    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_size);
    const uint32_t *chains = buckets + table->bucket_count;
    for (uint32_t i = buckets[hash % table->bucket_count]; i;
         i = chains[i - table->first_symbol] & 1 ? 0 : i + 1)
        if (symbols[i].st_value && strcmp(dynamic_strings(map) + symbols[i].st_name, name) == 0)
            return map->l_addr + symbols[i].st_value;
    return 0;
}

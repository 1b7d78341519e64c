/* At start-up the loader says that it is done only after it has relocated the files, and so has run
   their IFUNC resolvers. But while a DT_NEEDED entry matches no name that it knows, it must still
   search, and calls the auditor to do so. Only hashes of base names are compared, which errs on
   the early side. */
#include "verifier/runtime/audit/auditor.h"

static struct name {
    uint64_t hash;
    bool known; /* or else only needed */
} names[4 * FILE_LIMIT];

static unsigned name_count, unmet_count;

static void note_name(const char *path, bool known)
{
    const char *base = base_name(path);
    uint64_t hash = hash_bytes(base, strlen(base));
    struct name *name = names;

    while (name < names + name_count && name->hash != hash)
        name++;
    if (name == names + COUNT_OF(names))
        end_program(cannot_judge("the program needs too many libraries"));
    if (name == names + name_count) {
        names[name_count++].hash = hash;
        unmet_count++;
    }
    /* What "$PLATFORM" stands for is the loader's business. */
    if (!name->known && (known || strchr(base, '$'))) {
        name->known = true;
        unmet_count--;
    }
}

void needs_add_name(const char *name)
{
    note_name(name, true);
}

void needs_add_file(const struct link_map *map)
{
    const char *strings = dynamic_strings(map);

    needs_add_name(map->l_name);
    needs_add_name(dynamic_soname(map));
    for (const Elf64_Dyn *entry = map->l_ld; strings && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            note_name(strings + entry->d_un.d_val, false);
}

bool needs_are_met(void)
{
    return unmet_count == 0;
}

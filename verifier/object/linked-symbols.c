/* Dynamic symbols and their versions. No entry gives the size of their table: the loader reaches
   them through relocations and a hash table, which must lead to each definition. */
#include "verifier/base/iberty.h"
#include "verifier/object/cursor.h"
#include "verifier/object/dynamic.h"

#include <string.h>

enum {
    VERSION_COUNT = 0x8000,
    VERSION_OLD = 0x8000,
    BLOOM_BITS = 64
};

struct gnu_hash {
    uint32_t bucket_count, first_symbol, bloom_count, bloom_shift;
    const uint8_t *bloom, *buckets, *chains;
};

struct plain_hash {
    uint32_t bucket_count, chain_count;
    const uint8_t *buckets, *chains;
};

struct symbol_reader {
    struct dynamic_reader *dynamic;
    struct gnu_hash gnu;
    struct plain_hash plain;
    uint64_t count;
    const char **versions; /* by index */
};

static uint64_t entry_of(const uint8_t *table, uint64_t index, unsigned size)
{
    struct cursor entry = cursor_over(table + index * size, size);

    return cursor_fixed(&entry, size);
}

static uint32_t word_of(const uint8_t *table, uint64_t index)
{
    return entry_of(table, index, sizeof(uint32_t));
}

static uint32_t gnu_hash_of(const char *name)
{
    uint32_t hash = 5381;

    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static uint32_t plain_hash_of(const char *name)
{
    uint32_t hash = 0;

    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static bool bad_hash(const struct symbol_reader *reader)
{
    return fail(reader->dynamic->error, "its hash table does not match its symbols");
}

static void reach_symbols(struct symbol_reader *reader, uint64_t count)
{
    reader->count = count > reader->count ? count : reader->count;
}

static struct cursor open_hash(const struct symbol_reader *reader, enum dynamic_tag tag)
{
    const struct linked_file *file = reader->dynamic->file;
    uint64_t address = reader->dynamic->values[tag], size = linked_bytes_left(file, address);

    return cursor_over(size ? linked_bytes(file, address, size) : file->input.bytes, size);
}

static bool close_hash(struct symbol_reader *reader, enum dynamic_tag tag, struct cursor rest)
{
    if (rest.failed)
        return bad_hash(reader);
    return dynamic_table(reader->dynamic, reader->dynamic->values[tag],
                         rest.next - open_hash(reader, tag).next, "hash tables");
}

/* The chains end with that of the last bucket, at a word whose low bit is set. */
static bool read_gnu_hash(struct symbol_reader *reader)
{
    struct gnu_hash *hash = &reader->gnu;
    struct cursor rest = open_hash(reader, TAG_GNU_HASH);
    uint64_t last = 0;

    hash->bucket_count = cursor_fixed(&rest, sizeof(uint32_t));
    hash->first_symbol = cursor_fixed(&rest, sizeof(uint32_t));
    hash->bloom_count = cursor_fixed(&rest, sizeof(uint32_t));
    hash->bloom_shift = cursor_fixed(&rest, sizeof(uint32_t));
    hash->bloom = cursor_take(&rest, hash->bloom_count * sizeof(uint64_t)).next;
    hash->buckets = cursor_take(&rest, hash->bucket_count * sizeof(uint32_t)).next;
    hash->chains = rest.next;
    if (rest.failed || !hash->bucket_count || __builtin_popcount(hash->bloom_count) != 1 ||
        hash->bloom_shift >= 32)
        return bad_hash(reader);
    for (uint32_t i = 0; i < hash->bucket_count; i++) {
        uint32_t first = word_of(hash->buckets, i);
        if (first && first < hash->first_symbol)
            return bad_hash(reader);
        last = first > last ? first : last;
    }
    if (last) {
        cursor_take(&rest, (last - hash->first_symbol) * sizeof(uint32_t));
        while (!(cursor_fixed(&rest, sizeof(uint32_t)) & 1) && !rest.failed)
            last++;
        reach_symbols(reader, last + 1);
    }
    reach_symbols(reader, hash->first_symbol);
    hash->chains = last ? hash->chains : NULL;
    return close_hash(reader, TAG_GNU_HASH, rest);
}

static bool read_plain_hash(struct symbol_reader *reader)
{
    struct plain_hash *hash = &reader->plain;
    struct cursor rest = open_hash(reader, TAG_HASH);

    hash->bucket_count = cursor_fixed(&rest, sizeof(uint32_t));
    hash->chain_count = cursor_fixed(&rest, sizeof(uint32_t));
    hash->buckets = cursor_take(&rest, hash->bucket_count * sizeof(uint32_t)).next;
    hash->chains = cursor_take(&rest, hash->chain_count * sizeof(uint32_t)).next;
    reach_symbols(reader, hash->chain_count);
    return close_hash(reader, TAG_HASH, rest);
}

static bool is_in_bloom(const struct gnu_hash *table, uint32_t hash)
{
    uint64_t bits =
        entry_of(table->bloom, hash / BLOOM_BITS & (table->bloom_count - 1), sizeof bits);

    return bits >> hash % BLOOM_BITS & bits >> (hash >> table->bloom_shift) % BLOOM_BITS & 1;
}

static void follow_gnu_hash(const struct symbol_reader *reader, bool *found)
{
    const struct gnu_hash *table = &reader->gnu;
    const struct dynamic_symbol *symbols = reader->dynamic->file->symbols.items;

    /* A chain is left at a stranger, so each symbol is passed only from its own bucket. */
    for (uint32_t bucket = 0; table->chains && bucket < table->bucket_count; bucket++) {
        for (uint32_t i = word_of(table->buckets, bucket), link = 0; i && !(link & 1); i++) {
            link = word_of(table->chains, i - table->first_symbol);
            if (link / 2 != symbols[i].hash / 2 || symbols[i].hash % table->bucket_count != bucket)
                break;
            found[i] = is_in_bloom(table, symbols[i].hash);
        }
    }
}

static bool follow_plain_hash(const struct symbol_reader *reader, bool *found)
{
    const struct plain_hash *table = &reader->plain;
    const struct dynamic_symbol *symbols = reader->dynamic->file->symbols.items;

    for (uint32_t bucket = 0; bucket < table->bucket_count; bucket++) {
        for (uint32_t i = word_of(table->buckets, bucket); i; i = word_of(table->chains, i)) {
            if (i >= table->chain_count || found[i] ||
                plain_hash_of(symbols[i].name) % table->bucket_count != bucket)
                return false;
            found[i] = true;
        }
    }
    return true;
}

/* With both tables, the loader uses GNU's. */
static bool check_hash(const struct symbol_reader *reader)
{
    const struct linked_file *file = reader->dynamic->file;
    bool *found = xcalloc(reader->count, sizeof *found), complete = true;

    if (reader->dynamic->present[TAG_GNU_HASH])
        follow_gnu_hash(reader, found);
    else
        complete = follow_plain_hash(reader, found);
    for (uint32_t i = 0; i < file->symbols.count; i++)
        complete &= found[i] || !file->symbols.items[i].defined;
    free(found);
    return complete || bad_hash(reader);
}

static bool fetch_version(struct symbol_reader *reader, uint64_t address, void *into, size_t size)
{
    const uint8_t *bytes = dynamic_table(reader->dynamic, address, size, "versions");

    if (bytes)
        memcpy(into, bytes, size);
    return bytes;
}

/* No index recurs, which also bounds the lists. */
static bool name_version(struct symbol_reader *reader, unsigned index, uint32_t name, uint32_t hash)
{
    const char *text = dynamic_string(reader->dynamic, name);

    if (!text)
        return false;
    if (index >= VERSION_COUNT || reader->versions[index] || hash != plain_hash_of(text))
        return fail(reader->dynamic->error, "its symbol versions are malformed");
    reader->versions[index] = text;
    return true;
}

static bool read_defined_versions(struct symbol_reader *reader)
{
    Elf64_Verdef entry = {.vd_next = reader->dynamic->present[TAG_VERDEF]};
    Elf64_Verdaux name;

    for (uint64_t at = reader->dynamic->values[TAG_VERDEF]; entry.vd_next; at += entry.vd_next)
        if (!fetch_version(reader, at, &entry, sizeof entry) ||
            !fetch_version(reader, at + entry.vd_aux, &name, sizeof name) ||
            !dynamic_table(reader->dynamic, at + entry.vd_aux, entry.vd_cnt * sizeof name,
                           "versions") ||
            !name_version(reader, entry.vd_ndx, name.vda_name, entry.vd_hash))
            return false;
    return true;
}

static bool read_needed_versions(struct symbol_reader *reader)
{
    Elf64_Verneed entry = {.vn_next = reader->dynamic->present[TAG_VERNEED]};

    for (uint64_t at = reader->dynamic->values[TAG_VERNEED]; entry.vn_next; at += entry.vn_next) {
        Elf64_Vernaux name = {.vna_next = 1};

        if (!fetch_version(reader, at, &entry, sizeof entry))
            return false;
        for (uint64_t next = at + entry.vn_aux; name.vna_next; next += name.vna_next)
            if (!fetch_version(reader, next, &name, sizeof name) ||
                !name_version(reader, name.vna_other, name.vna_name, name.vna_hash))
                return false;
    }
    return true;
}

/* The loader takes an undefined symbol with a value for a definition, which only a program's entry
   of the PLT may be. It binds a local or hidden one to its value without looking further. */
static bool is_plain(const struct linked_file *file, const Elf64_Sym *entry)
{
    unsigned binding = ELF64_ST_BIND(entry->st_info);

    if (binding != STB_GLOBAL && binding != STB_WEAK && binding != STB_GNU_UNIQUE)
        return false;
    if (entry->st_shndx == SHN_UNDEF && entry->st_other == STV_HIDDEN)
        return binding == STB_WEAK && entry->st_value == 0;
    if (entry->st_shndx == SHN_UNDEF)
        return (entry->st_value == 0 || file->is_program) && entry->st_other == STV_DEFAULT;
    return entry->st_other == STV_DEFAULT || entry->st_other == STV_PROTECTED;
}

static bool add_symbol(struct symbol_reader *reader, const Elf64_Sym *entry, unsigned version)
{
    const char *name = dynamic_string(reader->dynamic, entry->st_name);
    unsigned index = version & ~VERSION_OLD;

    if (!name)
        return false;
    if (!is_plain(reader->dynamic->file, entry) || strchr(name, '@') ||
        (index > VER_NDX_GLOBAL && !reader->versions[index]))
        return fail(reader->dynamic->error, "its dynamic symbol '%.200s' is malformed", name);
    const char *version_name = index > VER_NDX_GLOBAL ? reader->versions[index] : NULL;
    *ARRAY_PUSH(reader->dynamic->file->symbols) =
        (struct dynamic_symbol){.name = name,
                                .version = version_name,
                                .value = entry->st_value,
                                .size = entry->st_size,
                                .hash = gnu_hash_of(name),
                                .type = ELF64_ST_TYPE(entry->st_info),
                                .defined = entry->st_shndx != SHN_UNDEF,
                                .absolute = entry->st_shndx == SHN_ABS,
                                .is_protected = entry->st_other == STV_PROTECTED,
                                .is_hidden = entry->st_other == STV_HIDDEN,
                                .old_version = version_name && version & VERSION_OLD};
    return !version_name ||
           dynamic_string(reader->dynamic, version_name - reader->dynamic->strings);
}

/* The loader binds a local symbol to its value, and finds it for nobody else. */
static bool is_local(const Elf64_Sym *entry)
{
    return ELF64_ST_BIND(entry->st_info) == STB_LOCAL && entry->st_shndx != SHN_UNDEF &&
           entry->st_shndx != SHN_ABS && ELF64_ST_TYPE(entry->st_info) != STT_GNU_IFUNC;
}

/* So a relocation that names one is the same as one with only an addend. */
static bool dissolve_local_symbols(struct dynamic_reader *dynamic, const uint8_t *entries)
{
    FOR_EACH (relocation, dynamic->file->relocations) {
        uint32_t type = relocation->type;
        Elf64_Sym entry;

        memcpy(&entry, entries + relocation->symbol * sizeof entry, sizeof entry);
        if (!is_local(&entry))
            continue;
        if (type == R_X86_64_64 || (type == R_X86_64_GLOB_DAT && !relocation->addend))
            relocation->type = R_X86_64_RELATIVE;
        else if (type != R_X86_64_TPOFF64 && type != R_X86_64_TLSDESC &&
                 type != R_X86_64_DTPOFF64 && type != R_X86_64_DTPMOD64)
            return fail(dynamic->error, "a relocation names a local symbol");
        relocation->symbol = 0;
        relocation->addend = (int64_t)(entry.st_value + relocation->addend);
    }
    return true;
}

static bool read_entries(struct symbol_reader *reader)
{
    struct dynamic_reader *dynamic = reader->dynamic;
    const uint8_t *versions = NULL;
    const uint8_t *entries = dynamic_table(dynamic, dynamic->values[TAG_SYMTAB],
                                           reader->count * sizeof(Elf64_Sym), "dynamic symbols");
    Elf64_Sym entry = {0};

    if (entries && dynamic->present[TAG_VERSYM])
        versions = dynamic_table(dynamic, dynamic->values[TAG_VERSYM],
                                 reader->count * sizeof(Elf64_Versym), "versions");
    if (!entries || (dynamic->present[TAG_VERSYM] && !versions))
        return false;
    if (memcmp(entries, &entry, sizeof entry) != 0)
        return fail(dynamic->error, "its first dynamic symbol is not blank");
    *ARRAY_PUSH(dynamic->file->symbols) = (struct dynamic_symbol){.name = ""};
    for (uint64_t i = 1; i < reader->count; i++) {
        memcpy(&entry, entries + i * sizeof entry, sizeof entry);
        if (is_local(&entry))
            *ARRAY_PUSH(dynamic->file->symbols) = (struct dynamic_symbol){.name = ""};
        else if (!add_symbol(reader, &entry,
                             versions ? entry_of(versions, i, sizeof(Elf64_Versym)) : 0))
            return false;
    }
    return dissolve_local_symbols(dynamic, entries);
}

bool dynamic_read_symbols(struct dynamic_reader *dynamic)
{
    struct symbol_reader reader = {
        .dynamic = dynamic, .count = 1, .versions = xcalloc(VERSION_COUNT, sizeof(char *))};

    FOR_EACH (relocation, dynamic->file->relocations)
        reach_symbols(&reader, (uint64_t)relocation->symbol + 1);
    bool read = (!dynamic->present[TAG_GNU_HASH] || read_gnu_hash(&reader)) &&
                (!dynamic->present[TAG_HASH] || read_plain_hash(&reader)) &&
                read_defined_versions(&reader) && read_needed_versions(&reader) &&
                read_entries(&reader) && check_hash(&reader);
    free(reader.versions);
    return read;
}

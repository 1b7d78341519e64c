#include "policylang/contract-index.h"

#include "policylang/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct contract_index {
    const struct index_header *header;
    size_t size;
    const struct index_file *files;
    const struct index_entry *entries;
    const struct index_system_call *system_calls;
    const char *strings;
    struct word path;
    const struct contract **parsed; /* by entry; NULL until the first is asked for */
    struct policy scratch;          /* holds what was parsed */
};

/* False unless the tables fill the file exactly. */
static bool locate_tables(struct contract_index *index)
{
    const struct index_header *header = index->header;

    if (index->size < sizeof *header ||
        memcmp(header->magic, CONTRACT_INDEX_MAGIC, sizeof header->magic) != 0 ||
        index->size != sizeof *header + header->file_count * sizeof *index->files +
                           header->entry_count * sizeof *index->entries +
                           header->system_call_count * sizeof *index->system_calls +
                           header->string_bytes)
        return false;
    index->files = (const void *)(header + 1);
    index->entries = (const void *)(index->files + header->file_count);
    index->system_calls = (const void *)(index->entries + header->entry_count);
    index->strings = (const void *)(index->system_calls + header->system_call_count);
    return header->string_bytes && index->strings[header->string_bytes - 1] == '\0';
}

void contract_index_open(struct policy *policy, struct word path)
{
    char *whole = path_from_policy(path);
    int descriptor = open(whole, O_RDONLY | O_CLOEXEC);
    struct stat status;
    void *bytes = descriptor >= 0 && fstat(descriptor, &status) == 0
                      ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;

    if (bytes == MAP_FAILED) {
        policy_mistake(policy, path.place, "cannot read '%s': %s", whole, strerror(errno));
    } else {
        struct contract_index *index = policy_allocate(policy, sizeof *index);
        *index = (struct contract_index){.header = bytes, .size = status.st_size, .path = path};
        if (!policy->index && locate_tables(index)) {
            policy->index = index;
        } else {
            policy_mistake(policy, path.place, "'%s' is not this release's index", whole);
            contract_index_close(index);
        }
    }
    if (descriptor >= 0)
        close(descriptor);
    free(whole);
}

void contract_index_close(struct contract_index *index)
{
    if (!index)
        return;
    munmap((void *)index->header, index->size);
    free(index->parsed);
    policy_free(&index->scratch);
}

static const char *string_at(const struct contract_index *index, uint32_t offset)
{
    return offset < index->header->string_bytes ? index->strings + offset : "";
}

uint32_t contract_index_count(const struct contract_index *index)
{
    return index ? index->header->entry_count : 0;
}

const char *contract_index_text(const struct contract_index *index, uint32_t file)
{
    return index && file < index->header->file_count ? string_at(index, index->files[file].text)
                                                     : NULL;
}

const char *contract_index_name(const struct contract_index *index, uint32_t entry)
{
    return string_at(index, index->entries[entry].name);
}

struct contract_summary contract_index_summary(const struct contract_index *index, uint32_t entry)
{
    return index->entries[entry].summary;
}

/* Leaves the entry's contract, and those declared with it, in the scratch policy. */
static void parse_entry(struct contract_index *index, const struct index_entry *entry)
{
    struct reader reader = {.policy = &index->scratch};

    if (entry->file >= index->header->file_count)
        return;
    const struct index_file *source = &index->files[entry->file];
    if ((uint64_t)source->text + source->size >= index->header->string_bytes ||
        (uint64_t)entry->offset + entry->length > source->size)
        return;

    char *path = path_from_policy((struct word){string_at(index, source->path), index->path.place});
    struct policy_file *file = READER_NEW(&reader, struct policy_file);
    *file = (struct policy_file){.path = reader_copy(&reader, path, strlen(path)),
                                 .text = index->strings + source->text,
                                 .size = source->size,
                                 .standard = true};
    free(path);
    reader.next = (struct policy_place){file, entry->line, entry->offset};
    reader_parse(&reader, entry->length);
}

const struct contract *contract_index_parse(struct contract_index *index, uint32_t entry)
{
    static struct contract_clause everything = {.kind = CLAUSE_USES,
                                                .capabilities = ALL_CAPABILITIES};
    const char *name = contract_index_name(index, entry);

    if (!index->parsed)
        index->parsed = xcalloc(contract_index_count(index), sizeof(const struct contract *));
    if (index->parsed[entry])
        return index->parsed[entry];

    struct contract *contract = policy_allocate(&index->scratch, sizeof *contract);
    *contract =
        (struct contract){.name = {name, index->path.place}, .clauses = {&everything, 1, 1}};
    parse_entry(index, &index->entries[entry]);
    FOR_EACH (parsed, index->scratch.contracts)
        if (strcmp(parsed->name.text, name) == 0 && !index->scratch.mistakes.count)
            *contract = *parsed;
    index->scratch.contracts.count = 0;
    return index->parsed[entry] = contract;
}

const struct export_family *contract_index_family(struct contract_index *index, uint32_t family)
{
    if (!index || index->header->exports_file >= index->header->file_count)
        return NULL;
    uint32_t file = index->header->exports_file;

    if (!index->scratch.exports.count)
        parse_entry(index, &(struct index_entry){
                               .file = file, .line = 1, .length = index->files[file].size});
    return family < index->scratch.exports.count && !index->scratch.mistakes.count
               ? &index->scratch.exports.items[family]
               : NULL;
}

int compare_index_system_calls(const void *a, const void *b)
{
    const struct index_system_call *first = a, *second = b;

    if (first->abi != second->abi)
        return first->abi < second->abi ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

struct syscall_contract contract_index_system_call(const struct contract_index *index, uint32_t abi,
                                                   uint32_t number)
{
    struct index_system_call key = {.abi = abi, .number = number};
    const struct index_system_call *found =
        index ? bsearch(&key, index->system_calls, index->header->system_call_count, sizeof key,
                        compare_index_system_calls)
              : NULL;

    if (!found)
        return (struct syscall_contract){NULL, ALL_CAPABILITIES, abi, number};
    return (struct syscall_contract){string_at(index, found->name), found->capabilities, abi,
                                     number};
}

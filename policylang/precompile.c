/* The build's own tool: `precompile CONTRACTS.policy INDEX` writes the index of standard contracts.
 */
#include "policylang/contract-index.h"

#include <stdio.h>
#include <string.h>

struct tables {
    ARRAY(struct index_file) files;
    ARRAY(struct index_entry) entries;
    ARRAY(struct index_system_call) system_calls;
    ARRAY(char) strings;
};

static uint32_t add_string(struct tables *tables, const char *text)
{
    uint32_t offset = tables->strings.count;
    size_t size = strlen(text) + 1;

    ARRAY_RESERVE(tables->strings, offset + size);
    memcpy(tables->strings.items + offset, text, size);
    tables->strings.count += size;
    return offset;
}

static uint32_t file_number(const struct policy *policy, struct policy_place place)
{
    uint32_t number = 0;

    while (policy->files.items[number] != place.file)
        number++;
    return number;
}

static void add_entry(struct tables *tables, const struct policy *policy,
                      const struct contract *contract)
{
    struct index_entry *entry = memset(ARRAY_PUSH(tables->entries), 0, sizeof *entry);
    struct contract_summary summary = summarise_contract(contract);

    entry->name = add_string(tables, contract->name.text);
    entry->file = file_number(policy, contract->start);
    entry->line = contract->start.line;
    entry->offset = contract->start.offset;
    entry->length = contract->length;

    /* Its padding stays zero, so that builds are reproducible. */
    memcpy(&entry->summary, &summary, offsetof(struct contract_summary, has_stack) + sizeof(bool));
}

/* The names come before the texts, so that searches touch few pages. */
static void fill_tables(struct tables *tables, const struct policy *policy, size_t folder_length)
{
    FOR_EACH (contract, policy->contracts)
        add_entry(tables, policy, contract);
    FOR_EACH (call, policy->system_calls)
        *ARRAY_PUSH(tables->system_calls) = (struct index_system_call){
            call->abi, call->number, add_string(tables, call->name), call->capabilities};
    ARRAY_SORT(tables->system_calls, compare_index_system_calls);
    FOR_EACH (file, policy->files) {
        uint32_t path = add_string(tables, (*file)->path + folder_length);
        *ARRAY_PUSH(tables->files) =
            (struct index_file){path, add_string(tables, (*file)->text), (*file)->size};
    }
}

#define WRITE_TABLE(array, stream) \
    ((array).count ? fwrite((array).items, sizeof *(array).items, (array).count, stream) : 0)

static bool write_index(const struct policy *policy, const char *source, const char *path)
{
    struct tables tables = {0};
    FILE *stream = fopen(path, "we");

    if (!stream)
        return false;
    fill_tables(&tables, policy, lbasename(source) - source);
    struct index_header header = {CONTRACT_INDEX_MAGIC, tables.files.count,
                                  tables.entries.count, tables.system_calls.count,
                                  tables.strings.count, NO_INDEX};
    if (policy->exports.count)
        header.exports_file = file_number(policy, policy->exports.items[0].glob.place);
    fwrite(&header, sizeof header, 1, stream);
    WRITE_TABLE(tables.files, stream);
    WRITE_TABLE(tables.entries, stream);
    WRITE_TABLE(tables.system_calls, stream);
    WRITE_TABLE(tables.strings, stream);
    ARRAY_FREE(tables.files);
    ARRAY_FREE(tables.entries);
    ARRAY_FREE(tables.system_calls);
    ARRAY_FREE(tables.strings);

    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}

int main(int argc, char **argv)
{
    struct policy policy = {0};

    if (argc != 3) {
        fputs("usage: precompile CONTRACTS.policy INDEX\n", stderr);
        return 2;
    }
    policy_read_standard(&policy, argv[1]);
    FOR_EACH (statement, policy.statements)
        policy_mistake(&policy, statement->place, "an index holds only contracts");
    FOR_EACH (family, policy.exports)
        if (family->glob.place.file != policy.exports.items[0].glob.place.file)
            policy_mistake(&policy, family->glob.place, "an index has its exports in one file");
    FOR_EACH (mistake, policy.mistakes)
        fprintf(stderr, "%s:%u: error: %s\n",
                mistake->place.file ? mistake->place.file->path : argv[1], mistake->place.line,
                mistake->message);

    bool written = !policy.mistakes.count && write_index(&policy, argv[1], argv[2]);
    if (!written && !policy.mistakes.count)
        perror(argv[2]);
    policy_free(&policy);
    return !written;
}

/* A policy as a whole: its storage, its mistakes, and what is done once its files are read. */
#include "policylang/contract-index.h"
#include "policylang/reader.h"
#include "policylang/rules.h"

#include <fnmatch.h>
#include <libiberty/objalloc.h>
#include <stdarg.h>
#include <string.h>

void *policy_allocate(struct policy *policy, size_t size)
{
    if (!policy->storage)
        policy->storage = objalloc_create();
    void *block = policy->storage ? objalloc_alloc(policy->storage, size) : NULL;
    if (!block)
        xmalloc_failed(size);
    return memset(block, 0, size);
}

void *reader_grow(struct reader *reader, void *items, uint32_t count, uint32_t *capacity,
                  size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? count * 2 : 2;
    void *larger = policy_allocate(reader->policy, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

char *reader_copy(struct reader *reader, const char *text, size_t length)
{
    return memcpy(policy_allocate(reader->policy, length + 1), text, length);
}

void policy_mistake(struct policy *policy, struct policy_place place, const char *format, ...)
{
    va_list arguments;

    if (policy->mistakes.count == POLICY_MAX_MISTAKES)
        return;
    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);

    /* A file that several blocks include has its mistakes told once. */
    FOR_EACH (told, policy->mistakes) {
        if (place.file && told->place.file && told->place.offset == place.offset &&
            strcmp(told->place.file->path, place.file->path) == 0 &&
            strcmp(told->message, message) == 0) {
            free(message);
            return;
        }
    }
    *ARRAY_PUSH(policy->mistakes) = (struct policy_mistake){place, message};
}

static int compare_contracts(const void *a, const void *b)
{
    return strcmp(((const struct contract *)a)->name.text, ((const struct contract *)b)->name.text);
}

/* A statement that failed to parse may have been the definition that others lack. */
static void resolve(struct policy *policy)
{
    if (policy->mistakes.count == 0)
        policy_resolve_names(policy);
    if (policy->mistakes.count == 0)
        policy_check_rules(policy);
}

/* Mistakes count in every block. What is left of the blocks must then make sense alone. */
static bool finish(struct policy *policy)
{
    resolve(policy);
    if (policy_settle_blocks(policy))
        resolve(policy);
    ARRAY_SORT(policy->contracts, compare_contracts);
    return policy->mistakes.count == 0;
}

bool policy_read(struct policy *policy, const char *path)
{
    reader_read_file(&(struct reader){.policy = policy}, (struct policy_place){0}, path, false);
    return finish(policy);
}

bool policy_read_standard(struct policy *policy, const char *path)
{
    reader_read_file(&(struct reader){.policy = policy}, (struct policy_place){0}, path, true);
    return finish(policy);
}

bool policy_read_text(struct policy *policy, const char *path, const char *text, size_t size)
{
    reader_read_bytes(&(struct reader){.policy = policy}, (struct policy_place){0},
                      (struct policy_file){.path = path}, text, size);
    return finish(policy);
}

void policy_free(struct policy *policy)
{
    FOR_EACH (mistake, policy->mistakes)
        free(mistake->message);
    for (unsigned list = 0; list < TOOLCHAIN_LIST_COUNT; list++)
        ARRAY_FREE(policy->toolchain[list]);
    contract_index_close(policy->index);
    ARRAY_FREE(policy->statements);
    ARRAY_FREE(policy->rules);
    ARRAY_FREE(policy->contracts);
    ARRAY_FREE(policy->system_calls);
    ARRAY_FREE(policy->exports);
    ARRAY_FREE(policy->examples);
    ARRAY_FREE(policy->lapses);
    ARRAY_FREE(policy->skipped);
    ARRAY_FREE(policy->chosen);
    ARRAY_FREE(policy->mistakes);
    ARRAY_FREE(policy->files);
    if (policy->storage)
        objalloc_free(policy->storage);
    *policy = (struct policy){0};
}

unsigned policy_known_flags(const char *name, void *policy)
{
    return contract_summary(policy, name).flags;
}

bool policy_toolchain_has(const struct policy *policy, enum toolchain_list list, const char *name)
{
    FOR_EACH (glob, policy->toolchain[list])
        if ((glob->text[0] == name[0] || glob->text[0] == '*') && fnmatch(glob->text, name, 0) == 0)
            return true;
    return false;
}

bool policy_restricts(const struct policy *policy)
{
    FOR_EACH (statement, policy->statements)
        if (statement_restricts(statement))
            return true;
    return false;
}

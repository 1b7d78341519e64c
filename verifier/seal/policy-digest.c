#include "verifier/seal/policy-digest.h"

#include "policylang/contract-index.h"
#include "verifier/object/input.h"
#include "verifier/seal/keys.h"

#include <sodium.h>
#include <string.h>

/* A text holds no zero byte, so one ends it. */
static void hash_text(crypto_generichash_state *state, const char *text)
{
    for (const char *end; (end = strstr(text, "\r\n")); text = end + 1)
        crypto_generichash_update(state, (const uint8_t *)text, end - text);
    crypto_generichash_update(state, (const uint8_t *)text, strlen(text) + 1);
}

static bool digest_module(const char *path, uint8_t *digest, struct error *error)
{
    struct error cause;
    struct input file;

    if (!input_open(path, &file, &cause))
        return fail(error, "cannot read the module %s: %s", path, cause.text);
    crypto_generichash(digest, SEAL_DIGEST_SIZE, file.bytes, file.size, NULL, 0);
    input_close(&file);
    return true;
}

static bool hash_named_file(crypto_generichash_state *state, const struct statement *statement,
                            struct error *error)
{
    char *path = path_from_policy(statement->subjects.items[0]);
    struct public_key value;
    bool read = statement->kind == STATEMENT_MODULE ? digest_module(path, value.bytes, error)
                                                    : public_key_read(path, &value, error);

    if (read)
        hash_text(state, hex_of(value.bytes).text);
    free(path);
    return read;
}

bool policy_digest(const struct policy *policy, uint8_t digest[SEAL_DIGEST_SIZE],
                   struct error *error)
{
    crypto_generichash_state state;
    const char *text;

    crypto_generichash_init(&state, NULL, 0, SEAL_DIGEST_SIZE);
    for (uint32_t i = 0; (text = contract_index_text(policy->index, i)); i++)
        hash_text(&state, text);
    FOR_EACH (file, policy->files)
        hash_text(&state, (*file)->text);
    FOR_EACH (statement, policy->statements)
        if ((statement->kind == STATEMENT_MODULE ||
             statement->kind == STATEMENT_ACCEPT_INTERFACES) &&
            !hash_named_file(&state, statement, error))
            return false;
    crypto_generichash_final(&state, digest, SEAL_DIGEST_SIZE);
    return true;
}

char *block_label(const struct policy_block *block)
{
    char *label = NULL;

    FOR_EACH (glob, block->outputs)
        label = reconcat(label, label ? label : "", label ? ", \"" : "\"", glob->text, "\"", NULL);
    return label;
}

bool seal_has_blocks(const struct seal *seal, const struct policy *policy)
{
    struct cursor records = seal->records;
    struct seal_entry entry;
    bool same = true;

    FOR_EACH (block, policy->chosen) {
        char *label = block_label(*block);

        same = same && seal_next(&records, SEAL_BLOCK, &entry) && strcmp(entry.text, label) == 0;
        free(label);
    }
    return same && !seal_next(&records, SEAL_BLOCK, &entry);
}

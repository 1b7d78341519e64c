#include "verifier/seal/writer.h"

#include "verifier/format/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

void append_bytes(byte_list *list, const void *bytes, size_t size)
{
    ARRAY_RESERVE(*list, list->count + size);
    memcpy(list->items + list->count, bytes, size);
    list->count += size;
}

void append_fixed(byte_list *list, uint32_t number, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        *ARRAY_PUSH(*list) = number >> 8 * i;
}

void append_heading(byte_list *list, const char *magic, const struct secret_key *key)
{
    append_bytes(list, magic, strlen(magic));
    append_fixed(list, SEAL_VERSION, 4);
    append_bytes(list, key->public.bytes, SEAL_KEY_SIZE);
}

void seal_put(byte_list *seal, unsigned tag, const void *bytes, size_t size)
{
    append_fixed(seal, tag, 2);
    append_fixed(seal, size, 4);
    append_bytes(seal, bytes, size);
}

void seal_put_string(byte_list *seal, enum seal_tag tag, const char *text)
{
    seal_put(seal, tag, text, strlen(text) + 1);
}

void seal_put_entry(byte_list *seal, enum seal_tag tag, struct seal_entry entry)
{
    byte_list strings = {0};

    append_bytes(&strings, entry.text, strlen(entry.text) + 1);
    append_bytes(&strings, entry.sha256, strlen(entry.sha256) + 1);
    append_bytes(&strings, entry.reason, strlen(entry.reason) + 1);
    seal_put(seal, tag, strings.items, strings.count);
    ARRAY_FREE(strings);
}

bool seal_put_image(byte_list *seal, struct cursor file)
{
    uint8_t record[SEAL_DIGEST_SIZE + SEAL_SEGMENT_LIMIT], *unplaced = record + SEAL_DIGEST_SIZE;
    size_t count = seal_list_unplaced(file, unplaced);

    if (!seal_digest_image(file, cursor_over(unplaced, count), record))
        return false;
    seal_put(seal, SEAL_IMAGE, record, SEAL_DIGEST_SIZE + count);
    return true;
}

void seal_put_manifest(byte_list *seal, struct cursor file)
{
    uint8_t digest[SEAL_DIGEST_SIZE];

    if (seal_digest_manifest(file, digest))
        seal_put(seal, SEAL_MANIFEST, digest, sizeof digest);
}

void seal_sign(byte_list *seal, const struct secret_key *key)
{
    uint8_t signature[SEAL_SIGNATURE_SIZE];

    crypto_sign_detached(signature, NULL, seal->items, seal->count, key->bytes);
    append_bytes(seal, signature, sizeof signature);
}

/* The new seal takes the old one's place if it has the same size, so that sealing again changes
   nothing. Otherwise it goes at the end. */
static bool replace(const char *path, const struct input *file, uint64_t header_offset,
                    const byte_list *seal, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    Elf64_Shdr header;

    memcpy(&header, file->bytes + header_offset, sizeof header);
    if (header.sh_size != seal->count)
        header.sh_offset = file->size;
    header.sh_size = seal->count;
    errno = descriptor < 0 ? errno : ENOSPC; /* what a short write means */

    bool written =
        descriptor >= 0 &&
        pwrite(descriptor, seal->items, seal->count, (off_t)header.sh_offset) == seal->count &&
        pwrite(descriptor, &header, sizeof header, (off_t)header_offset) == sizeof header;
    return (descriptor >= 0 && close(descriptor) == 0 && written) ||
           fail(error, "%s", strerror(errno));
}

/* A crafted table of sections must not steer the seal over the loaded bytes. */
static bool has_room(struct cursor file)
{
    struct cursor old = seal_find_section(file, SEAL_SECTION);
    uint64_t end = seal_loaded_end(file);
    Elf64_Ehdr header;

    if (!end)
        return false;
    memcpy(&header, file.next, sizeof header);
    return header.e_shoff >= end &&
           (!seal_find_header(file, SEAL_SECTION) || (!old.failed && old.next >= file.next + end));
}

bool seal_attach(const char *path, const byte_list *seal, struct error *error)
{
    struct input file;

    if (!input_open(path, &file, error))
        return false;

    struct cursor bytes = cursor_over(file.bytes, file.size);
    uint64_t old = seal_find_header(bytes, SEAL_SECTION);
    bool attached = !has_room(bytes) ? fail(error, "its section headers leave no place for a seal")
                    : old            ? replace(path, &file, old, seal, error)
                          : linked_add_section(path, SEAL_SECTION, seal->items, seal->count, error);
    input_close(&file);
    return attached;
}

/* The input is tried as a seal, as a sealed file, and as a key. */
#include "verifier/seal/seal.h"

#include <stdlib.h>
#include <string.h>

static void read_seal(struct cursor bytes, struct cursor file)
{
    uint8_t digest[SEAL_DIGEST_SIZE];
    struct seal_entry entry;
    struct seal seal;

    if (seal_read(bytes, &seal) != SEAL_VALID)
        return;
    for (enum seal_tag tag = SEAL_LEVEL; tag < SEAL_TAG_END; tag++)
        for (struct cursor records = seal.records; seal_next(&records, tag, &entry);)
            if (strlen(entry.text) + strlen(entry.sha256) + strlen(entry.reason) >=
                cursor_left(&bytes))
                abort();
    seal_has_expired(&seal, "2027-01-01");
    seal_check_signature(&seal, seal.signer, 1);
    seal_check_manifest(&seal, file);
    seal_digest_image(file, seal.unplaced, digest);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor input = cursor_over(bytes, size);
    uint8_t key[SEAL_KEY_SIZE], unplaced[SEAL_SEGMENT_LIMIT];

    read_seal(input, input);
    read_seal(seal_find_section(input, SEAL_SECTION), input);
    seal_list_unplaced(input, unplaced);
    seal_has_loose_page(input);
    seal_parse_key(input, PUBLIC_KEY_LABEL, key);
    return 0;
}

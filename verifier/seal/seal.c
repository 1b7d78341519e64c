#include "verifier/seal/seal.h"

#include "verifier/format/manifest.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

static const struct {
    const char *text;
    enum finding_kind finding;
} statuses[] = {
    [SEAL_VALID] = {"its seal is valid", FINDING_KIND_COUNT},
    [SEAL_MISSING] = {"it has no seal", FINDING_SEAL_MISSING},
    [SEAL_MALFORMED] = {"its seal is malformed", FINDING_SEAL_MALFORMED},
    [SEAL_TOO_NEW] = {"its seal needs a newer certify", FINDING_SEAL_MALFORMED},
    [SEAL_OTHER_KEY] = {"it was sealed with a key that is not trusted", FINDING_SEAL_KEY},
    [SEAL_FORGED] = {"its seal does not match its signature", FINDING_SEAL_CHANGED},
    [SEAL_CHANGED_IMAGE] = {"its loaded bytes have changed since it was sealed",
                            FINDING_SEAL_CHANGED},
    [SEAL_CHANGED_MANIFEST] = {"its manifest has changed since it was sealed",
                               FINDING_SEAL_CHANGED},
    [SEAL_OTHER_POLICY] = {"it was sealed under another policy", FINDING_SEAL_POLICY},
    [SEAL_EXPIRED] = {"its seal has expired", FINDING_SEAL_EXPIRED}};

const char *seal_status_text(enum seal_status status)
{
    return statuses[status].text;
}

enum finding_kind seal_finding(enum seal_status status)
{
    return statuses[status].finding;
}

static struct cursor take_record(struct cursor *records, unsigned *tag)
{
    *tag = cursor_fixed(records, 2);
    return cursor_take(records, cursor_fixed(records, 4));
}

static const char *take_string(struct cursor *cursor)
{
    const uint8_t *end = cursor_left(cursor) ? memchr(cursor->next, 0, cursor_left(cursor)) : NULL;

    if (end)
        return (const char *)cursor_take(cursor, end + 1 - cursor->next).next;
    cursor_fail(cursor);
    return "";
}

static struct seal_entry take_entry(struct cursor *record, unsigned tag)
{
    struct seal_entry entry = {take_string(record), "", ""};

    if (tag >= SEAL_TRUSTED) {
        entry.sha256 = take_string(record);
        entry.reason = take_string(record);
    }
    return entry;
}

static bool read_record(struct seal *seal, unsigned tag, struct cursor record)
{
    const uint8_t **digests[] = {&seal->image, &seal->manifest, &seal->policy};
    const char **strings[] = {&seal->level, &seal->verifier, &seal->until, &seal->soname};

    if (tag < SEAL_LEVEL) {
        if (*digests[tag - SEAL_IMAGE])
            return false;
        *digests[tag - SEAL_IMAGE] = cursor_take(&record, SEAL_DIGEST_SIZE).next;
        if (tag == SEAL_IMAGE)
            seal->unplaced = cursor_take(&record, cursor_left(&record));
    } else if (tag < SEAL_NEEDED) {
        if (*strings[tag - SEAL_LEVEL])
            return false;
        *strings[tag - SEAL_LEVEL] = take_string(&record);
    } else {
        take_entry(&record, tag);
    }
    return !record.failed && cursor_left(&record) == 0;
}

enum seal_status seal_read(struct cursor bytes, struct seal *seal)
{
    *seal = (struct seal){.whole = bytes};
    struct cursor magic = cursor_take(&bytes, strlen(SEAL_MAGIC));
    uint32_t version = cursor_fixed(&bytes, 4);

    if (bytes.failed || memcmp(magic.next, SEAL_MAGIC, strlen(SEAL_MAGIC)) != 0 || version == 0)
        return SEAL_MALFORMED;
    if (version > SEAL_VERSION)
        return SEAL_TOO_NEW;
    seal->signer = (const struct public_key *)cursor_take(&bytes, SEAL_KEY_SIZE).next;
    if (cursor_left(&bytes) < SEAL_SIGNATURE_SIZE)
        return SEAL_MALFORMED;
    seal->records = cursor_take(&bytes, cursor_left(&bytes) - SEAL_SIGNATURE_SIZE);

    for (struct cursor records = seal->records; cursor_left(&records);) {
        unsigned tag;
        struct cursor record = take_record(&records, &tag);

        if (record.failed || tag == 0 || (tag < SEAL_TAG_END && !read_record(seal, tag, record)))
            return SEAL_MALFORMED;
        if (tag >= SEAL_TAG_END && !(tag & SEAL_OPTIONAL))
            return SEAL_TOO_NEW;
    }
    return seal->image && seal->policy && seal->level && seal->verifier ? SEAL_VALID
                                                                        : SEAL_MALFORMED;
}

bool seal_next(struct cursor *records, enum seal_tag tag, struct seal_entry *entry)
{
    while (cursor_left(records)) {
        unsigned found;
        struct cursor record = take_record(records, &found);

        if (found == tag) {
            *entry = take_entry(&record, tag);
            return true;
        }
    }
    return false;
}

enum seal_status seal_check_signature(const struct seal *seal, const struct public_key *keys,
                                      size_t key_count)
{
    size_t signed_size = cursor_left(&seal->whole) - SEAL_SIGNATURE_SIZE;

    for (size_t i = 0; i < key_count; i++)
        if (memcmp(keys[i].bytes, seal->signer->bytes, SEAL_KEY_SIZE) == 0)
            return crypto_sign_verify_detached(seal->whole.next + signed_size, seal->whole.next,
                                               signed_size, keys[i].bytes) == 0
                       ? SEAL_VALID
                       : SEAL_FORGED;
    return SEAL_OTHER_KEY;
}

enum seal_status seal_verify(struct cursor file, const struct public_key *keys, size_t key_count,
                             struct seal *seal)
{
    struct cursor section = seal_find_section(file, SEAL_SECTION);
    enum seal_status status = section.failed ? SEAL_MISSING : seal_read(section, seal);
    uint8_t digest[SEAL_DIGEST_SIZE];

    if (status == SEAL_VALID)
        status = seal_check_signature(seal, keys, key_count);
    if (status == SEAL_VALID && (!seal_digest_image(file, seal->unplaced, digest) ||
                                 memcmp(digest, seal->image, sizeof digest) != 0))
        return SEAL_CHANGED_IMAGE;
    return status;
}

bool seal_digest_manifest(struct cursor file, uint8_t digest[SEAL_DIGEST_SIZE])
{
    struct cursor manifest = seal_find_section(file, MANIFEST_SECTION);

    return !manifest.failed && crypto_generichash(digest, SEAL_DIGEST_SIZE, manifest.next,
                                                  cursor_left(&manifest), NULL, 0) == 0;
}

enum seal_status seal_check_manifest(const struct seal *seal, struct cursor file)
{
    uint8_t digest[SEAL_DIGEST_SIZE];
    bool same = seal_digest_manifest(file, digest)
                    ? seal->manifest && memcmp(digest, seal->manifest, sizeof digest) == 0
                    : !seal->manifest;

    return same ? SEAL_VALID : SEAL_CHANGED_MANIFEST;
}

bool seal_has_expired(const struct seal *seal, const char *today)
{
    return seal->until && strcmp(today, seal->until) > 0;
}

enum seal_status seal_verify_today(struct cursor file, const struct public_key *keys,
                                   size_t key_count, struct seal *seal)
{
    enum seal_status status = seal_verify(file, keys, key_count, seal);
    char today[sizeof "YYYY-MM-DD"];
    time_t now = time(NULL);
    struct tm date;

    if (status == SEAL_VALID)
        status = seal_check_manifest(seal, file);
    if (status == SEAL_VALID && seal->until &&
        (!strftime(today, sizeof today, "%F", gmtime_r(&now, &date)) ||
         seal_has_expired(seal, today)))
        return SEAL_EXPIRED;
    return status;
}

bool seal_parse_key(struct cursor text, const char *label, uint8_t key[SEAL_KEY_SIZE])
{
    static const char ignored[] = " \t\r\n\xef\xbb\xbf"; /* white space, and a byte-order mark */
    size_t size;

    while (cursor_left(&text) && strchr(ignored, *text.next))
        text.next++;
    struct cursor found = cursor_take(&text, strlen(label));
    return !text.failed && memcmp(found.next, label, strlen(label)) == 0 &&
           sodium_hex2bin(key, SEAL_KEY_SIZE, (const char *)text.next, cursor_left(&text), ignored,
                          &size, NULL) == 0 &&
           size == SEAL_KEY_SIZE;
}

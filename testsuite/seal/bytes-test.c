/* Changes every byte of the sealed fixtures in turn, and makes seals that a later release might. */
#include "testsuite/lib/unit.h"
#include "verifier/base/iberty.h"
#include "verifier/object/linked.h"
#include "verifier/seal/writer.h"

#include <sodium.h>
#include <string.h>

struct fixture {
    const char *name;
    uint8_t *bytes;
    size_t size;
    struct public_key key;
};

static bool holds(const struct fixture *fixture, size_t size)
{
    struct cursor file = cursor_over(fixture->bytes, size);
    struct seal seal;

    return seal_verify_today(file, &fixture->key, 1, &seal) == SEAL_VALID;
}

static bool locates_sections(size_t at)
{
    return (at >= offsetof(Elf64_Ehdr, e_shoff) && at < offsetof(Elf64_Ehdr, e_flags)) ||
           (at >= offsetof(Elf64_Ehdr, e_shnum) && at < sizeof(Elf64_Ehdr));
}

static void change_each(struct fixture *fixture, size_t start, size_t end, const char *what)
{
    unsigned missed = 0;
    uint64_t seed = start;

    for (size_t at = start; at < end; at++) {
        uint8_t change = 1 + unit_random(&seed) % UINT8_MAX;

        fixture->bytes[at] ^= change;
        missed += !locates_sections(at) && holds(fixture, fixture->size);
        fixture->bytes[at] ^= change;
    }
    unit_check(start < end && missed == 0, "%s: each byte of %s, at %#zx", fixture->name, what,
               start);
}

static void change_segments(struct fixture *fixture)
{
    const Elf64_Ehdr *header = (const void *)fixture->bytes;
    const Elf64_Phdr *first = (const void *)(fixture->bytes + header->e_phoff);
    size_t loaded_end = 0;

    for (const Elf64_Phdr *segment = first + header->e_phnum; segment-- > first;) {
        size_t start = segment->p_offset, end = start + segment->p_filesz;
        size_t page_end = end + -end % LINKED_PAGE_SIZE;

        if (segment->p_type != PT_LOAD)
            continue;
        loaded_end = end > loaded_end ? end : loaded_end;
        change_each(fixture, start, end, "a segment");
        if (segment->p_flags & PF_X)
            change_each(fixture, start - start % LINKED_PAGE_SIZE,
                        page_end < loaded_end ? page_end : loaded_end, "the executable pages");
    }
}

static void change_section(struct fixture *fixture, const char *name)
{
    struct cursor section = seal_find_section(cursor_over(fixture->bytes, fixture->size), name);

    change_each(fixture, section.next - fixture->bytes, section.end - fixture->bytes, name);
}

/* Firmware has its headers outside every segment. */
static void change_unloaded_headers(struct fixture *fixture)
{
    const Elf64_Ehdr *header = (const void *)fixture->bytes;
    Elf64_Phdr *segment = (void *)(fixture->bytes + header->e_phoff);
    size_t end = header->e_phoff + header->e_phnum * sizeof *segment;
    struct cursor file = cursor_over(fixture->bytes, fixture->size), none = {0};
    uint8_t before[SEAL_DIGEST_SIZE], after[SEAL_DIGEST_SIZE];
    unsigned missed = 0;

    while (segment->p_type != PT_LOAD)
        segment++;
    segment->p_offset += end;
    segment->p_filesz -= end;
    missed += !seal_digest_image(file, none, before);
    for (size_t at = 0; at < end; at++) {
        fixture->bytes[at] ^= 1;
        missed += locates_sections(at) != (seal_digest_image(file, none, after) &&
                                           memcmp(before, after, sizeof after) == 0);
        fixture->bytes[at] ^= 1;
    }
    unit_check(missed == 0, "%s: each byte of headers that are not loaded", fixture->name);
}

static void test_fixture(const char *folder, const char *name)
{
    char *path = concat(folder, "/data/", name, NULL);
    char *key_path = concat(folder, "/data/version-1.pub", NULL);
    struct fixture fixture = {.name = name};
    struct input file = {0};
    struct error error;
    unsigned passed = 0;

    if (unit_check(input_open(path, &file, &error) &&
                       public_key_read(key_path, &fixture.key, &error),
                   "%s: opens", name)) {
        fixture.bytes = xmemdup(file.bytes, file.size, file.size + 1);
        fixture.size = file.size;
        unit_check(holds(&fixture, file.size), "%s: its seal holds", name);
        unit_check(holds(&fixture, file.size + 1), "%s: an appended byte is not loaded", name);
        for (size_t size = 0; size < file.size; size++)
            passed += holds(&fixture, size);
        unit_check(passed == 0, "%s: each truncation", name);
        change_segments(&fixture);
        change_section(&fixture, SEAL_SECTION);
        change_section(&fixture, ".certify.manifest");
        change_unloaded_headers(&fixture);
    }
    free(fixture.bytes);
    input_close(&file);
    free(key_path);
    free(path);
}

static enum seal_status read_with(unsigned tag, const char *bytes, size_t size, uint8_t version)
{
    const uint8_t digest[SEAL_DIGEST_SIZE] = {0};
    struct secret_key key;
    byte_list written = {0};
    struct seal seal;

    crypto_sign_seed_keypair(key.public.bytes, key.bytes, digest);
    append_heading(&written, SEAL_MAGIC, &key);
    written.items[strlen(SEAL_MAGIC)] = version;
    seal_put(&written, SEAL_IMAGE, digest, sizeof digest);
    seal_put(&written, SEAL_POLICY, digest, sizeof digest);
    seal_put(&written, tag, bytes, size);
    seal_put_string(&written, SEAL_LEVEL, "conformant");
    seal_put_string(&written, SEAL_VERIFIER, "9");
    seal_sign(&written, &key);

    enum seal_status status = seal_read(cursor_over(written.items, written.count), &seal);
    if (status == SEAL_VALID)
        status = seal_check_signature(&seal, &key.public, 1);
    ARRAY_FREE(written);
    return status;
}

int main(int argc, char **argv)
{
    const struct seal dated = {.until = "2027-12-31"};

    (void)argc;
    test_fixture(argv[1], "version-1-program");
    test_fixture(argv[1], "version-1-library");
    unit_check(read_with(SEAL_OPTIONAL | 99, "x", 1, 1) == SEAL_VALID, "an optional addition");
    unit_check(read_with(99, "x", 1, 1) == SEAL_TOO_NEW, "a required addition");
    unit_check(read_with(SEAL_NEEDED, "x", 2, 2) == SEAL_TOO_NEW, "a later version");
    unit_check(read_with(SEAL_NEEDED, "x", 1, 1) == SEAL_MALFORMED, "a string with no end");
    unit_check(read_with(SEAL_LEVEL, "x", 2, 1) == SEAL_MALFORMED, "two levels");
    unit_check(!seal_has_expired(&dated, "2027-12-31") && seal_has_expired(&dated, "2028-01-01"),
               "a seal holds through its last day");
    return unit_status();
}

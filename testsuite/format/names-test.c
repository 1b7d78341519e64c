#include "testsuite/format/sample.h"
#include "testsuite/lib/unit.h"

#include <string.h>
#include <zstd.h>

static void append_names(struct added_section *section, const struct type_name *names, size_t count)
{
    struct additions additions;
    struct error error;

    encode_certificate(&(struct object){0}, &(struct certificate){0}, names, count, &additions,
                       &error);
    FOR_EACH (addition, additions.sections)
        FOR_EACH (byte, addition->bytes)
            *ARRAY_PUSH(section->bytes) = *byte;
    additions_free(&additions);
}

static bool read_section(const struct added_section *section, struct type_names *names,
                         struct error *error)
{
    struct object object = {0};
    bool read;

    sample_attach(&object, section);
    read = names_read(&object, names, error);
    object_free(&object);
    return read;
}

static bool spells(const struct type_names *names, uint64_t type, const char *spelling)
{
    return names_find(names, type) && strcmp(names_find(names, type), spelling) == 0;
}

static void test_concatenated(void)
{
    static const struct type_name first[] = {{9, "int (void)"}, {2, ""}, {9, "int (void)"}};
    static const struct type_name second[] = {{UINT64_MAX, "void (char *)"}};
    struct added_section section = {.name = NAMES_SECTION};
    struct type_names names;
    struct error error;
    unsigned accepted = 0;

    append_names(&section, first, COUNT_OF(first));
    append_names(&section, second, COUNT_OF(second));
    unit_check(read_section(&section, &names, &error) && names.entries.count == 3 &&
                   spells(&names, 9, "int (void)") && spells(&names, 2, "") &&
                   spells(&names, UINT64_MAX, "void (char *)") && !names_find(&names, 3),
               "two units' names are read from one section");
    names_free(&names);
    while (--section.bytes.count > 0) {
        accepted += read_section(&section, &names, &error);
        names_free(&names);
    }
    unit_check(accepted == 1, "every truncation is refused, but the one between the units");
    ARRAY_FREE(section.bytes);
}

static void test_refused(size_t size, const char *message)
{
    uint8_t packed[4096];
    void *zeros = calloc(size, 1);
    struct added_section section = {
        .name = NAMES_SECTION,
        .bytes = {packed, (uint32_t)ZSTD_compress(packed, sizeof packed, zeros, size, 1), 0}};
    struct type_names names;
    struct error error;

    unit_check(!read_section(&section, &names, &error) && strstr(error.text, message) &&
                   !names_find(&names, 0),
               "refused: %s", message);
    free(zeros);
}

int main(void)
{
    test_concatenated();
    test_refused(NAMES_SIZE_LIMIT + 1, "past the limit");
    test_refused(sizeof(uint64_t), "middle of a name");
    return unit_status();
}

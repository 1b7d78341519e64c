/* The input is a file: an object, an archive or a shared library. */
#include "testsuite/object/guarantees.h"
#include "verifier/object/lines.h"
#include "verifier/object/rewrite.h"

#include <string.h>

/* libbfd does not free all that it took for a file that it then refuses. */
const char *__lsan_default_suppressions(void)
{
    return "leak:bfd_malloc\nleak:bfd_realloc\n";
}

/* libbfd asks for whatever size a file states, and copes with being refused. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}

static void rewrite(const struct object *object, uint32_t code)
{
    uint8_t zeros[ANCHOR_SIZE] = {0};
    struct anchor anchor = {.target.section = code};
    struct added_section addition = {
        CERTIFICATE_SECTION, {zeros, sizeof zeros, 0}, {&anchor, 1, 0}};
    struct error error;

    object_rewrite(object, &(struct additions){.sections = {&addition, 1, 0}, .drop_labels = true},
                   "/dev/null", &error);
}

static void read_object(const struct input *input)
{
    struct object object;
    struct source_line line;
    struct error error;

    if (input_read_object(input, &object, &error) && !object_holds(input, &object))
        abort();
    for (uint32_t i = 0; i < object.sections.count; i++) {
        if (!object.sections.items[i].code)
            continue;
        if (object_source_line(&object, (struct position){i, 0}, &line) && !line.file)
            abort();
        rewrite(&object, i);
    }
    object_free(&object);
}

static void read_archive(const struct input *input)
{
    struct archive archive;
    struct input opened;
    struct error error;

    /* A thin archive would have the fuzzer open this machine's files. */
    if (memcmp(input->bytes, "!<thin>", strlen("!<thin>")) == 0)
        return;
    input_read_archive(input, &archive, &error);
    FOR_EACH (member, archive.members) {
        if (!input_open_member(input, member, &opened, &error))
            abort();
        read_object(&opened);
        input_close(&opened);
    }
    archive_free(&archive);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input;
    struct library library;
    struct error error;

    input_open_memory("", bytes, size, &input);
    if (input.kind == INPUT_ARCHIVE)
        read_archive(&input);
    read_object(&input);
    input_read_library(&input, &library, &error);
    library_free(&library);
    input_close(&input);
    return 0;
}
